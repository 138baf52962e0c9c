"""Times a full scan of `batches` beside PyIceberg's `to_arrow()`."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from harness import CORES, MIB, PROGRAM, Run, measure, pin_cores, print_runs, print_target, typical, workload

TABLE = "bench.batches"

# Only the call is timed, which leaves out PyIceberg's start-up.
PYICEBERG = f"""
import sys, time
import pyarrow.compute as pc
from pyiceberg.catalog.sql import SqlCatalog
table = SqlCatalog("default", uri=f"sqlite:///{{sys.argv[1]}}/catalog.db").load_table("{TABLE}")
start = time.perf_counter()
rows = table.scan().to_arrow()
print(time.perf_counter() - start, rows.num_rows, pc.sum(rows.column(0)).as_py())
"""


def scan_command(catalog: Path, row_format: str) -> list[str]:
    return [str(PROGRAM), "scan", TABLE, "--catalog", str(catalog), "--format", row_format]


def run_scan(catalog: Path, row_format: str) -> Run:
    return measure(["/bin/sh", "-c", f"exec {shlex.join(scan_command(catalog, row_format))} >{os.devnull}"])


def our_totals(catalog: Path) -> tuple[int, int]:
    """The number of rows, and the sum of the first column."""
    rows = total = 0
    with subprocess.Popen(scan_command(catalog, "arrow"), stdout=subprocess.PIPE) as scan:
        for batch in pa.ipc.open_stream(scan.stdout):
            rows += batch.num_rows
            total += pc.sum(batch.column(0)).as_py()
    return rows, total


def run_pyiceberg(catalog: Path, ours: tuple[int, int]) -> Run:
    run = measure([sys.executable, "-c", PYICEBERG, catalog])
    seconds, rows, total = run.output.split()
    if ours != (int(rows), int(total)):
        sys.exit("icekeel and PyIceberg disagree about the table")
    return Run(float(seconds), run.peak_bytes, b"")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is 64,000,000 rows")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    pin_cores()
    catalog = workload("batches", arguments.scale)

    totals = our_totals(catalog)  # It also brings the files into the page cache.
    # In turns, so that a slow spell of the machine falls on both sides of the ratio.
    pairs = [(run_scan(catalog, "arrow"), run_pyiceberg(catalog, totals)) for _ in range(arguments.repeats)]
    ours, peer = (typical(runs) for runs in zip(*pairs, strict=True))
    print_runs(
        f"{totals[0]:,} rows, {CORES} cores",
        {
            "PyIceberg scan().to_arrow()": peer,
            "icekeel scan --format arrow": ours,
            "icekeel scan --format csv": run_scan(catalog, "csv"),
        },
    )
    print()
    met = [
        print_target("times PyIceberg's speed", peer.seconds / ours.seconds, ">=", 1),
        print_target("peak memory, MiB", ours.peak_bytes / MIB, "<=", 512),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
