"""Shows how time and memory grow on tables of awkward shapes, from one size to four times that."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from harness import MIB, PROGRAM, ROOT, TABLES, Run, measure, pin_cores, print_runs, print_target

sys.path.insert(0, str(ROOT / "tests"))
forge, real = import_module("support.forge"), import_module("support.rows")

Command = Sequence[str | Path]


def icekeel(folder: Path, *command: str | Path) -> Run:
    return measure(
        [PROGRAM, *command, "--catalog", folder, "--state", folder / "state", "--yes", "--no-cache"],
        is_quiet=True,
    )


def forged(folder: Path, files: int, rows: int) -> tuple[Any, list[dict[str, Any]]]:
    table = forge.Forge(folder / "db" / "t", columns={"id": "long"})
    entries = [
        real.data_file(table, real.with_ids(id=(1, np.arange(n * rows, (n + 1) * rows))))
        for n in range(files)
    ]
    table.commit(entries)
    return table, entries


def crossed_deletes(folder: Path, size: int) -> list[Command]:
    """`size` deletes, in as many delete files as there are data files. Each names every data file."""
    count = round(size**0.5)
    table, entries = forged(folder, count, 2 * count)
    paths = sorted(entry["file_path"] for entry in entries)
    deletes = [
        real.with_ids(file_path=(real.FILE_PATH_ID, paths), pos=(real.POSITION_ID, [n] * count))
        for n in range(count)
    ]
    table.commit([real.data_file(table, rows) | {"content": forge.POSITION_DELETES} for rows in deletes])
    return [("scan", "db.t", "--count"), ("compact", "db.t")]


def wide_row(folder: Path, size: int) -> list[Command]:
    pq.write_table(pa.table({f"c{n}": [n] for n in range(size)}), folder / "row.parquet")
    return [("load", "db.t", folder / "row.parquet", "--create")]


def tags(folder: Path, size: int) -> list[Command]:
    """A tag on each snapshot."""
    table, _ = forged(folder, 1, 1)
    first = table.metadata["snapshots"][0]
    for number in range(1, size):
        later = {
            "snapshot-id": first["snapshot-id"] + number,
            "parent-snapshot-id": first["snapshot-id"] + number - 1,
        }
        table.metadata["snapshots"].append(first | later)
        table.metadata["refs"][f"tag-{number}"] = {"snapshot-id": later["snapshot-id"], "type": "tag"}
    table.metadata["refs"]["main"]["snapshot-id"] = table.metadata["current-snapshot-id"] = later[
        "snapshot-id"
    ]
    table.metadata["snapshot-log"][-1]["snapshot-id"] = later["snapshot-id"]
    table.save()
    return [("doctor", "db.t", "--json")]


def sql_filter(folder: Path, size: int) -> list[Command]:
    forged(folder, size, 10)
    return [("delete", "db.t", "--where", "id % 2 = 0", "--dry-run")]


def many_rows(folder: Path, size: int) -> list[Command]:
    forged(folder, 4, size // 4)
    return [
        ("scan", "db.t", "--out", folder / "out.parquet"),
        ("sql", "SELECT count(*) FROM (SELECT DISTINCT id FROM db.t)"),
        ("delete", "db.t", "--where", "id % 10 <> 0", "--mode", "merge-on-read"),
    ]


def partitions(folder: Path, size: int) -> list[Command]:
    pq.write_table(pa.table({"id": np.arange(size), "part": np.arange(size)}), folder / "rows.parquet")
    icekeel(folder, "create", "db.t", "--schema", "id long, part long", "--partition-by", "part")
    return [
        ("load", "db.t", folder / "rows.parquet", "--overwrite-partitions"),
        ("compact", "db.t", "--rewrite-all"),
    ]


def deep_structs(folder: Path, size: int) -> list[Command]:
    value: object = 1
    for _ in range(size - 1):
        value = {"a": value}
    (folder / "row.jsonl").write_text(json.dumps({"id": 1, "deep": value}))
    icekeel(folder, "load", "db.t", folder / "row.jsonl", "--create")
    return [("merge", "db.t", folder / "row.jsonl", "--on", "id")]


@dataclass(frozen=True)
class Shape:
    make: Callable[[Path, int], list[Command]]
    size: int
    memory_mib: int = 1024


SHAPES = {
    "crossed-deletes": Shape(crossed_deletes, 700 * 700),
    "columns": Shape(wide_row, 2000),
    "tags": Shape(tags, 8000),
    "sql-filter": Shape(sql_filter, 20_000),
    "rows": Shape(many_rows, 40_000_000, 128),
    "partitions": Shape(partitions, 100_000, 256),
    "depth": Shape(deep_structs, 96),
}


def run_all(shape: Shape, size: int) -> dict[str, Run]:
    with tempfile.TemporaryDirectory(dir=TABLES) as name:
        commands = shape.make(Path(name), size)
        return {
            str(command[0]): icekeel(Path(name), *command, "--memory", f"{shape.memory_mib}MiB")
            for command in commands
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"some of: {', '.join(SHAPES)}")
    chosen = parser.parse_args().shapes or SHAPES
    pin_cores()
    TABLES.mkdir(parents=True, exist_ok=True)
    met = []
    for name in chosen:
        shape = SHAPES[name]
        small, large = run_all(shape, shape.size // 4), run_all(shape, shape.size)
        print_runs(f"{name}, at {shape.size:,}", large)
        for command, run in large.items():
            met.append(
                print_target(f"{command}: growth in time", run.seconds / small[command].seconds, "<=", 5)
            )
            met.append(
                print_target(f"{command}: peak MiB", run.peak_bytes / MIB, "<=", shape.memory_mib + 64)
            )
        sys.stdout.flush()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
