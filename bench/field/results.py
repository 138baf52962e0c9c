"""The figures, kept as JSON so that any of them can be measured again alone."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from field.tools import OURS, TOOLS, Tool
from field.workloads import Workload


@dataclass(frozen=True)
class Figure:
    scale: float
    #: None if the tool did not do the work, and `reason` then says why.
    seconds: float | None = None
    reason: str = ""
    #: It was stopped at the limit, so `seconds` is less than it needs.
    is_cut_short: bool = False
    runs: int = 0
    cpu_seconds: float = 0
    peak_bytes: int = 0
    files_left: int = 0
    data_bytes: int = 0


@dataclass(frozen=True)
class Timed:
    tool: Tool
    figure: Figure
    seconds: float


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        saved = json.loads(path.read_text()) if path.exists() else {}
        self.figures: dict[str, dict[str, Figure]] = {
            work: {tool: Figure(**figure) for tool, figure in tools.items()} for work, tools in saved.items()
        }

    def record(self, work: Workload, tool: Tool, figure: Figure) -> None:
        """Figures from another scale are forgotten, since they cannot be compared with this one."""
        kept = {name: old for name, old in self.of(work).items() if old.scale == figure.scale}
        self.figures[work.name] = kept | {tool.name: figure}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps(self.figures, default=asdict, indent=1) + "\n")

    def of(self, work: Workload) -> dict[str, Figure]:
        return self.figures.get(work.name, {})

    def timed(self, work: Workload) -> list[Timed]:
        """Floors too; the fastest first."""
        figures = [(tool, self.of(work).get(tool.name)) for tool in TOOLS]
        found = [Timed(tool, f, f.seconds) for tool, f in figures if f and f.seconds is not None]
        return sorted(found, key=lambda timed: timed.seconds)

    def ours(self, work: Workload) -> Timed | None:
        return next((t for t in self.timed(work) if t.tool is OURS and not t.figure.is_cut_short), None)

    def best_peer(self, work: Workload) -> Timed | None:
        return next((t for t in self.timed(work) if t.tool is not OURS and not t.tool.floor_of), None)

    def lead(self, work: Workload) -> float | None:
        """icekeel's speed as a multiple of the best peer's; None unless both did the work."""
        ours, peer = self.ours(work), self.best_peer(work)
        return peer.seconds / ours.seconds if ours and peer else None

    def is_met(self, work: Workload) -> bool:
        return (self.lead(work) or 0) >= work.target


def spell_seconds(timed: Timed) -> str:
    digits = 3 if timed.seconds < 0.1 else 2 if timed.seconds < 10 else 0
    return f"{'over ' if timed.figure.is_cut_short else ''}{timed.seconds:.{digits}f} s"
