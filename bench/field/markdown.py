"""The figures as Markdown tables."""

from collections.abc import Iterable, Sequence

from field.results import Results, Timed, spell_seconds
from field.tools import NOT_TIMED, TOOLS
from field.workloads import Workload
from harness import MIB


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def heading(results: Results, work: Workload) -> str:
    scale = next(iter(results.of(work).values())).scale
    return work.title if scale == 1 else f"{work.title}, at {scale:g}"


def times(results: Results, works: Sequence[Workload]) -> str:
    """With the reason for each gap beneath."""
    rows, notes = [], []
    for tool in TOOLS:
        if tool.floor_of or not any(tool.name in results.of(work) for work in works):
            continue
        cells, gaps = [tool.title], dict[str, list[str]]()
        for work in works:
            timed = next((timed for timed in results.timed(work) if timed.tool is tool), None)
            if timed and timed.figure.is_cut_short:
                cells.append(spell_seconds(timed))
            elif timed:
                cells.append(f"{spell_seconds(timed)}, {timed.figure.peak_bytes / MIB:,.0f} MiB")
            elif figure := results.of(work).get(tool.name):
                cells.append("cannot")
                gaps.setdefault(figure.reason, []).append(work.name)
            else:
                cells.append("not run")
        rows.append(cells)
        notes += [f"- {tool.title} ({', '.join(names)}): {reason}." for reason, names in gaps.items()]
    notes += [f"- {title} is not timed: {reason}." for title, reason in NOT_TIMED.items()]
    return "\n".join([table(["", *(heading(results, work) for work in works)], rows), "", *notes])


def verdicts(results: Results, works: Sequence[Workload]) -> str:
    def row(work: Workload) -> list[str]:
        ours, peer, lead = results.ours(work), results.best_peer(work), results.lead(work)
        floors = [
            f"{floor.tool.title}, {spell_seconds(floor)}: {ours.seconds / floor.seconds:.2f}"
            for floor in results.timed(work)
            if floor.tool.floor_of and ours
        ]
        return [
            work.title,
            peer.tool.title if peer else "none",
            "unknown" if lead is None else f"{lead:.1f}",
            f"{work.target:g}" + ("" if results.is_met(work) else ": missed"),
            "; ".join(floors),
        ]

    return table(
        ["Work", "Best peer", "Times its speed", "Target", "Times the floor's time"], map(row, works)
    )


def details(results: Results, works: Sequence[Workload]) -> str:
    def row(work: Workload, timed: Timed) -> list[str]:
        figure = timed.figure
        data = f"{figure.data_bytes / MIB:,.1f} MiB" if figure.data_bytes else ""
        left = "" if timed.tool.floor_of else f"{figure.files_left:,}"
        used = f"{figure.cpu_seconds:.2f} s"
        return [work.name, timed.tool.title, spell_seconds(timed), used, str(figure.runs), left, data]

    rows = [row(work, t) for work in works for t in results.timed(work) if not t.figure.is_cut_short]
    return table(["Work", "Tool", "Time", "Processor time", "Runs", "Files left", "Live data"], rows)


def report(results: Results, works: Sequence[Workload]) -> str:
    return "\n\n".join(part(results, works) for part in (details, times, verdicts))
