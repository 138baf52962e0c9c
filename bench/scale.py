"""Runs doctor, orphans, compact and expire on tables of the usual size, and of ten times that."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import MIB, PROGRAM, ROOT, TABLES, Run, measure, pin_cores

WRITER = ROOT / "build" / "release" / "scale_table"
ROWS_PER_FILE = 200
ORPHANS = 100
MOST_BYTES = 1024 * MIB


@dataclass(frozen=True)
class Shape:
    commits: int
    files_per_commit: int
    partitions: int
    merged_every: int = 1
    # Compacting ten million files would only repeat the `files` table two hundred times.
    compacted: Sequence[str] = ()


ONE_PARTITION = ("--where", "part = 7")
SHAPES = {
    "entries": (Shape(1000, 1000, 1000, 1, ONE_PARTITION), Shape(1000, 10_000, 1000, 1, ONE_PARTITION)),
    "files": (Shape(250, 20, 20), Shape(250, 200, 200)),
    "snapshots": (Shape(1000, 1, 20, 100), Shape(10_000, 1, 20, 100)),
}


@dataclass(frozen=True)
class Measured:
    run: Run
    must_read_bytes: int


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"{what}: {found}, where {wanted} was expected")


def run_all(shape: Shape) -> dict[str, Measured]:
    TABLES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TABLES) as folder:
        numbers = (shape.commits, shape.files_per_commit, shape.partitions, shape.merged_every)
        subprocess.run([WRITER, folder, *map(str, numbers)], check=True)
        table = Path(folder) / "bench" / "t"
        for number in range(ORPHANS):
            orphan = table / "data" / f"orphan-{number}.parquet"
            orphan.touch()
            os.utime(orphan, (0, 0))
        subprocess.run(["sync"], check=True)

        def run(command: str, *flags: str) -> Run:
            common = ("--catalog", folder, "--state", f"{folder}/state", "--json", "--yes", "--no-cache")
            return measure([PROGRAM, command, "bench.t", *common, *flags])

        def timed(command: str, *flags: str) -> Measured:
            metadata_bytes = sum(file.stat().st_size for file in (table / "metadata").iterdir())
            done = run(command, *flags)
            steps = json.loads(done.output).get("steps", [])
            return Measured(
                done, metadata_bytes + sum(step["actual"].get("bytes_read") or 0 for step in steps)
            )

        measured = {
            "doctor": timed("doctor"),
            "orphans": timed("orphans"),
            "compact": timed("compact", *shape.compacted),
            "expire": timed("expire", "--older-than", "0s"),
        }
        files = shape.commits * shape.files_per_commit
        compacted = files // shape.partitions if shape.compacted else files
        said = {command: json.loads(done.run.output) for command, done in measured.items()}
        expect("data files", said["doctor"]["tables"][0]["inventory"]["data_files"], files)
        expect("orphans", said["orphans"]["steps"][0]["actual"]["objects_quarantined"], ORPHANS)
        expect("rows compacted", said["compact"]["steps"][0]["proof"]["rows"], compacted * ROWS_PER_FILE)
        expect("snapshots expired", said["expire"]["steps"][0]["actual"]["snapshots_removed"], shape.commits)
        return measured


def report(name: str, usual: dict[str, Measured], large: dict[str, Measured]) -> bool:
    met = True
    for command, ten in large.items():
        one = usual[command]
        time_growth = ten.run.seconds / one.run.seconds
        byte_growth = ten.must_read_bytes / one.must_read_bytes
        is_met = time_growth <= byte_growth and ten.run.peak_bytes < MOST_BYTES
        met = met and is_met
        print(
            f"| {name} | `{command}` | {one.run.seconds:.2f} s | {ten.run.seconds:.2f} s | {time_growth:.1f}"
            f"{'' if is_met else ': missed'} | {byte_growth:.1f} | {ten.run.peak_bytes / MIB:,.0f} MiB |",
            flush=True,
        )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"some of: {', '.join(SHAPES)}")
    names = parser.parse_args().tables or list(SHAPES)
    if unknown := set(names) - set(SHAPES):
        parser.error(f"there is no table {min(unknown)}")
    pin_cores()
    print("| Table | Command | Usual | Ten times | Growth in time | In bytes | Peak memory |")
    print("|---|---|---|---|---|---|---|")
    met = [report(name, *map(run_all, SHAPES[name])) for name in names]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
