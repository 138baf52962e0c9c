"""What the benchmarks share: tables that are kept between runs, and timing."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ROOT / "build" / "icekeel"
TABLES = Path(os.environ.get("ICEKEEL_BENCH_TABLES", ROOT / "build" / "bench-tables")).resolve()
CORES = 2
MIB = 1 << 20


def pin_cores() -> None:
    """Holds this process, and all that it starts, to the same two cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])


def workload(name: str, scale: float) -> Path:
    """The folder of a catalog that holds the table bench.NAME, which is made on first use."""
    folder = TABLES / f"{name}-{scale:g}"
    if not (folder / "complete").exists():
        print(
            f"Writing {folder} with PyIceberg, once. The largest take a quarter of an hour.", file=sys.stderr
        )
        shutil.rmtree(folder, ignore_errors=True)
        script = Path(__file__).with_name("make_tables.py")
        command = [sys.executable, str(script), str(folder), name, "--scale", str(scale)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        (folder / "complete").touch()
    return folder


def open_catalog(folder: Path) -> SqlCatalog:
    return SqlCatalog("default", uri=f"sqlite:///{folder}/catalog.db")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: bytes


# A child starts out with its parent's peak memory, so a small process must stand between.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - start, usage.ru_maxrss * 1024, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(command: Sequence[str | Path], env: Mapping[str, str] | None = None, stdin: str = "") -> Run:
    """Wall time and peak resident memory of a whole process."""
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile() as output:
        launch = [sys.executable, "-ISc", LAUNCHER, report.name, *map(str, command)]
        subprocess.run(
            launch, input=stdin.encode(), stdout=output, env=os.environ | dict(env or {}), check=True
        )
        seconds, peak_bytes = report.read().split()
        output.seek(0)
        return Run(float(seconds), int(peak_bytes), output.read())


def typical(runs: Sequence[Run]) -> Run:
    """The median time and the highest peak."""
    return Run(
        statistics.median(run.seconds for run in runs), max(run.peak_bytes for run in runs), runs[0].output
    )


def print_runs(title: str, runs: Mapping[str, Run]) -> None:
    print(f"\n{title}")
    for name, run in runs.items():
        print(f"  {name:<46}{run.seconds:>9.3f} s{run.peak_bytes / MIB:>9,.0f} MiB")


def print_target(name: str, figure: float, sign: str, target: float) -> bool:
    met = figure >= target if sign == ">=" else figure <= target
    print(f"  {name:<46}{figure:>9.2f}   target {sign} {target:<7.4g}{'met' if met else 'MISSED'}")
    return met
