"""Times each repair beside a warm Spark, on copies of the same tables."""

import argparse
import ctypes
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from harness import (
    CORES,
    FAST_SPARK,
    MIB,
    PROGRAM,
    ROOT,
    TABLES,
    Run,
    measure,
    pin_cores,
    print_target,
    workload,
)

sys.path.insert(0, str(ROOT / "tests"))
spark_support = import_module("support.spark")

REWRITE = "rewrite_data_files(table => '{t}'"
LATER = "TIMESTAMP '2100-01-01 00:00:00'"


def icekeel(catalog: Path, table: str, command: str, *flags: str) -> Run:
    return measure([PROGRAM, command, table, "--catalog", catalog, "--json", "--yes", "--no-cache", *flags])


@dataclass(frozen=True)
class Copy:
    """A table in Spark's catalog that shares the data files of a workload, and can be changed freely."""

    catalog: Path
    table: str
    sql: Callable[[str], object]

    def run(self, command: str, *flags: str) -> Run:
        return icekeel(self.catalog, self.table, command, *flags)

    def spark(self, statement: str) -> float:
        start = time.perf_counter()
        self.sql(statement.replace("{t}", f"default.{self.table}"))
        return time.perf_counter() - start

    def data_files(self) -> list[Path]:
        rows = json.loads(self.run("inspect", "files").output)["rows"]
        return [spark_support.local_path(row["file_path"]) for row in rows if row["content"] == 0]


def upgrade(copy: Copy) -> None:
    copy.spark("ALTER TABLE {t} SET TBLPROPERTIES ('format-version' = '3')")
    copy.run("compact-manifests", "--rewrite-all")  # Any commit gives the rows their ids.


def delete_some(copy: Copy) -> None:
    copy.run("delete", "--where", "latency_ms <= 100", "--mode", "merge-on-read")


def compact_first(copy: Copy) -> None:
    copy.run("compact")


def plant_orphans(copy: Copy) -> None:
    long_ago = time.time() - 10 * 86_400
    for number, beside in zip(range(5000), copy.data_files() * 5000, strict=False):
        path = beside.with_name(f"orphan-{number}.parquet")
        path.write_bytes(b"orphan")
        os.utime(path, (long_ago, long_ago))


@dataclass(frozen=True)
class Work:
    name: str
    workload: str
    ours: Sequence[str]
    call: str
    target: float
    prepare: Callable[[Copy], None] = field(default=lambda _: None)


SORT = ["compact", "--strategy", "sort", "--sort-order", "user_id"]
WORKS = [
    Work("trickle", "trickle", ["compact"], REWRITE + ")", 10),
    Work("manifests", "trickle", ["compact-manifests"], "rewrite_manifests('{t}')", 10),
    Work(
        "expire",
        "trickle",
        ["expire", "--older-than", "0s"],
        f"expire_snapshots('{{t}}', {LATER})",
        10,
        compact_first,
    ),
    Work("orphans", "trickle", ["orphans"], "remove_orphan_files('{t}')", 10, plant_orphans),
    Work("v2", "batches", ["compact"], REWRITE + ")", 10),
    Work("v3", "batches", ["compact"], REWRITE + ")", 8, upgrade),
    Work("no-copy", "batches", ["compact", "--no-copy"], REWRITE + ")", 2),
    Work("sorted", "batches", SORT, REWRITE + ", strategy => 'sort', sort_order => 'user_id')", 2),
    Work("deletes", "batches", ["compact"], REWRITE + ")", 2, delete_some),
]


@contextmanager
def fresh_copy(source: Path, name: str, catalog: Path, sql: Callable[[str], object]) -> Iterator[Copy]:
    """A table's files name their own folder, so the original steps aside and links to it take its place."""
    folder, aside = source / "bench" / name, source / "original"
    if not aside.exists():
        folder.rename(aside)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(aside, folder, copy_function=os.link)
    with closing(sqlite3.connect(source / "catalog.db")) as database:
        (location,) = database.execute("SELECT metadata_location FROM iceberg_tables").fetchone()
    copy = Copy(catalog, f"bench.{name}", sql)
    copy.run("register", location)
    try:
        yield copy
    finally:
        copy.run("drop")
        shutil.rmtree(folder)
        aside.rename(folder)


@dataclass(frozen=True)
class Result:
    run: Run
    data_bytes: int
    duckdb_seconds: float
    rows: int


def duckdb_seconds(files: Sequence[Path]) -> float:
    """The better of two scans of every column, by the toolchain's DuckDB."""
    duckdb = ctypes.CDLL(f"{os.environ['ICEKEEL_TOOLCHAIN']}/lib/libduckdb.so")
    database, connection = ctypes.c_void_p(), ctypes.c_void_p()
    duckdb.duckdb_open(None, ctypes.byref(database))
    duckdb.duckdb_connect(database, ctypes.byref(connection))
    source = f"read_parquet({list(map(str, files))})"
    query = f"SET threads = {CORES}; SELECT sum(hash(COLUMNS('^[^_].*'))) FROM {source}"
    times = []
    for _ in range(2):
        start = time.perf_counter()
        if duckdb.duckdb_query(connection, query.encode(), None) != 0:
            sys.exit(f"DuckDB cannot read the files beside {files[0]}")
        times.append(time.perf_counter() - start)
    duckdb.duckdb_disconnect(ctypes.byref(connection))
    duckdb.duckdb_close(ctypes.byref(database))
    return min(times)


def attempt(work: Work, copy: Copy, *, in_spark: bool) -> Result:
    # PyIceberg names no codec, and Java's default for such a table is gzip.
    copy.run("alter", "--property", "write.parquet.compression-codec=zstd")
    work.prepare(copy)
    subprocess.run(["sync"], check=True)
    run = Run(copy.spark(f"CALL default.system.{work.call}"), 0, b"") if in_spark else copy.run(*work.ours)
    files = copy.data_files()
    scan_seconds = duckdb_seconds(files) if work.ours[0] == "compact" else 0
    rows = json.loads(copy.run("scan", "--count").output)["count"]
    return Result(run, sum(file.stat().st_size for file in files), scan_seconds, rows)


def report(work: Work, ours: Result, spark: Result) -> bool:
    if ours.rows != spark.rows:
        sys.exit(f"{work.name}: icekeel left {ours.rows} rows, and Spark {spark.rows}")
    print(f"\n{work.name}: icekeel {ours.run.seconds:.2f} s, Spark {spark.run.seconds:.2f} s")
    met = [
        print_target("times Spark's speed", spark.run.seconds / ours.run.seconds, ">=", work.target),
        print_target("peak memory, MiB", ours.run.peak_bytes / MIB, "<=", 1024),
    ]
    if work.ours[0] == "compact":
        if json.loads(ours.run.output)["steps"][0]["proof"]["copied_bytes"] == 0:
            met.append(print_target("times Spark's bytes", ours.data_bytes / spark.data_bytes, "<=", 1.05))
        met.append(
            print_target(
                "times DuckDB's time on Spark's", ours.duckdb_seconds / spark.duckdb_seconds, "<=", 1.1
            )
        )
    sys.stdout.flush()
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", help=f"some of: {', '.join(work.name for work in WORKS)}")
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    works = [work for work in WORKS if work.name in arguments.works or not arguments.works]
    pin_cores()
    sources = {work.workload: workload(work.workload, arguments.scale) for work in works}
    warm_up = workload("trickle", 0.1)

    met = []
    with tempfile.TemporaryDirectory(dir=TABLES) as root:
        spark = spark_support.Spark(root, FAST_SPARK)
        catalog = spark.warehouses["default"]
        spark.sql("CREATE NAMESPACE default.bench")
        timed: dict[tuple[str, str, object], Result] = {}

        def once(work: Work, source: Path, name: str, *, in_spark: bool) -> Result:
            with fresh_copy(source, name, catalog, spark.sql) as copy:
                return attempt(work, copy, in_spark=in_spark)

        for work in works:
            source = sources[work.workload]
            tries = 3 if work.workload == "trickle" else 1  # Short runs vary the most.
            runs = [once(work, source, work.workload, in_spark=False) for _ in range(tries)]
            ours = sorted(runs, key=lambda result: result.run.seconds)[tries // 2]
            # Spark has no copy path, so one of its runs serves for both of ours.
            key = (work.workload, work.call, work.prepare)
            if key not in timed:
                # It first does the same on a small table, untimed, so that its code is loaded and compiled.
                once(work, warm_up, "trickle", in_spark=True)
                timed[key] = once(work, source, work.workload, in_spark=True)
            met.append(report(work, ours, timed[key]))
        spark.stop()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
