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
PROGRAM = Path(os.environ.get("ICEKEEL_PROGRAM", ROOT / "build" / "icekeel")).absolute()
INFLATE_FLOOR = ROOT / "build" / "release" / "inflate_floor"
TABLES = Path(os.environ.get("ICEKEEL_BENCH_TABLES", ROOT / "build" / "bench-tables")).resolve()
CORES = 2
MIB = 1 << 20
# The tests' Spark is set up to start quickly. This one is set up to run quickly.
FAST_SPARK = {
    "spark.driver.memory": "8g",
    "spark.driver.extraJavaOptions": "-Duser.timezone=UTC",
    "spark.sql.codegen.wholeStage": "true",
    "spark.sql.codegen.factoryMode": "FALLBACK",
    "spark.sql.adaptive.enabled": "true",
}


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
    cpu_seconds: float = 0.0


# A child starts out with its parent's peak memory, so a small process must stand between.
LAUNCHER = """
import os, signal, sys, time
start = time.perf_counter()
child = os.posix_spawn(sys.argv[3], sys.argv[3:], os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, float(sys.argv[2]))
_, status, usage = os.wait4(child, 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - start, usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(
    command: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    *,
    limit_seconds: float = 0,
    folder: Path | None = None,
    is_quiet: bool = False,
    statuses: Sequence[int] = (0,),
) -> Run:
    """Wall time, peak resident memory and processor time of a whole process.

    It is killed at `limit_seconds`, with `TimeoutExpired`. Other `statuses` are a `CalledProcessError`, which
    holds the standard error if `is_quiet` kept that from the terminal.
    """
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile() as output:
        words = list(map(str, command))
        done = subprocess.run(
            [sys.executable, "-ISc", LAUNCHER, report.name, str(limit_seconds), *words],
            input=stdin.encode(),
            stdout=output,
            stderr=subprocess.PIPE if is_quiet else None,
            env=os.environ | dict(env or {}),
            cwd=folder,
            check=False,
        )
        output.seek(0)
        figures = list(map(float, report.read().split()))
        if figures and 0 < limit_seconds <= figures[0]:
            raise subprocess.TimeoutExpired(words, limit_seconds)
        if done.returncode not in statuses:
            raise subprocess.CalledProcessError(done.returncode, words, output.read(), done.stderr)
        seconds, peak_bytes, cpu_seconds = figures
        return Run(seconds, int(peak_bytes), output.read(), cpu_seconds)


def typical(runs: Sequence[Run]) -> Run:
    """The median times and the highest peak."""
    return Run(
        statistics.median(run.seconds for run in runs),
        max(run.peak_bytes for run in runs),
        runs[0].output,
        statistics.median(run.cpu_seconds for run in runs),
    )


def print_runs(title: str, runs: Mapping[str, Run]) -> None:
    print(f"\n{title}")
    for name, run in runs.items():
        print(f"  {name:<46}{run.seconds:>9.3f} s{run.peak_bytes / MIB:>9,.0f} MiB")


def print_target(name: str, figure: float, sign: str, target: float) -> bool:
    met = figure >= target if sign == ">=" else figure <= target
    print(f"  {name:<46}{figure:>9.2f}   target {sign} {target:<7.4g}{'met' if met else 'MISSED'}")
    return met
