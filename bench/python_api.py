"""Times the Python API: a call beside the bare program, and a scan into PyArrow beside PyIceberg's."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from harness import PROGRAM, ROOT, open_catalog, pin_cores, print_target, workload

sys.path.insert(0, str(ROOT / "python"))
os.environ["ICEKEEL_PROGRAM"] = str(PROGRAM)

import icekeel


def in_turn(repeats: int, *calls: Callable[[], object]) -> list[float]:
    """The median seconds of each call, after one run that is not timed."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]


def compare_calls(catalog: Path, name: str) -> bool:
    table = icekeel.connect(catalog).table(name)
    command = [str(PROGRAM), "doctor", name, "--catalog", str(catalog), "--json"]
    ours, bare = in_turn(
        30, table.doctor, lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    )
    print(f"doctor: {ours * 1000:.1f} ms from Python, {bare * 1000:.1f} ms for the program alone")
    return print_target("overhead of a call, in ms", (ours - bare) * 1000, "<=", 20)


def compare_scans(catalog: Path, name: str, repeats: int) -> bool:
    table, twin = icekeel.connect(catalog).table(name), open_catalog(catalog).load_table(name)
    if table.scan().to_arrow().num_rows != twin.scan().to_arrow().num_rows:
        sys.exit("icekeel and PyIceberg disagree about the table")
    ours, theirs = in_turn(repeats, lambda: pa.table(table.scan()), lambda: twin.scan().to_arrow())
    print(f"{name}: {ours:.2f} s, and {theirs:.2f} s in PyIceberg")
    return print_target("times PyIceberg's speed", theirs / ours, ">=", 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--scale", type=float, default=0.25, help="1 is 64,000,000 rows, and 5,000 tiny files"
    )
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    pin_cores()
    tables = {name: workload(name, arguments.scale) for name in ("batches", "trickle")}
    met = [compare_calls(tables["batches"], "bench.batches")]
    met += [compare_scans(folder, f"bench.{name}", arguments.repeats) for name, folder in tables.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
