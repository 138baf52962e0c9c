"""Times `load` beside PyIceberg's append, and `merge` beside a warm Spark's MERGE INTO."""

import argparse
import shutil
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from harness import (
    CORES,
    FAST_SPARK,
    MIB,
    PROGRAM,
    ROOT,
    TABLES,
    Run,
    measure,
    open_catalog,
    pin_cores,
    print_runs,
    print_target,
    typical,
)
from make_tables import EVENTS, events

SHARDS = 4
MERGES = [(2, "copy-on-write"), (2, "merge-on-read"), (3, "copy-on-write"), (3, "merge-on-read")]

# Only the calls are timed, which leaves out PyIceberg's start-up.
PYICEBERG = """
import sys, time
import pyarrow.csv, pyarrow.parquet
from pyiceberg.catalog.sql import SqlCatalog
table = SqlCatalog("default", uri=f"sqlite:///{sys.argv[1]}/catalog.db").load_table("bench.t")
start = time.perf_counter()
if sys.argv[2].endswith(".csv"):
    types = pyarrow.csv.ConvertOptions(column_types=table.schema().as_arrow())
    rows = pyarrow.csv.read_csv(sys.argv[2], convert_options=types)
else:
    rows = pyarrow.parquet.read_table(sys.argv[2])
read = time.perf_counter()
table.append(rows)
print(time.perf_counter() - start, time.perf_counter() - read)
"""

MERGE_INTO = f"""
MERGE INTO {{table}} t USING parquet.`{{feed}}` s ON t.event_id = s.event_id
WHEN MATCHED AND s._op = 'D' THEN DELETE
WHEN MATCHED THEN UPDATE SET {", ".join(f"{name} = s.{name}" for name in EVENTS.names)}
WHEN NOT MATCHED AND s._op <> 'D' THEN INSERT ({", ".join(EVENTS.names)})
VALUES ({", ".join(f"s.{name}" for name in EVENTS.names)})
"""


def make_inputs(folder: Path, count: int) -> None:
    """The rows, and a feed that changes 1% of them at random: 8 updates for each delete and each insert."""
    rng = np.random.default_rng(1)
    rows = events(rng, 0, count, SHARDS)
    pq.write_table(rows, folder / "rows.parquet", compression="zstd")
    pyarrow.csv.write_csv(rows, folder / "rows.csv")
    tenth = count // 1000
    ids = np.concatenate([rng.choice(count, 9 * tenth, replace=False), count + np.arange(tenth)])
    feed = events(rng, count, len(ids), SHARDS)
    feed = feed.set_column(0, "shard", pa.array(ids % SHARDS, pa.int32()))
    feed = feed.set_column(1, "event_id", pa.array(ids))
    operations = pa.array(["D"] * tenth + ["U"] * (8 * tenth) + ["I"] * tenth)
    pq.write_table(feed.append_column("_op", operations), folder / "feed.parquet")


def empty_table(folder: Path, is_partitioned: bool) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    catalog = open_catalog(folder)
    catalog.create_namespace("bench")
    table = catalog.create_table("bench.t", EVENTS, location=(folder / "t").as_uri())
    if is_partitioned:
        with table.update_spec() as spec:
            spec.add_identity("shard")


def stored(folder: Path) -> tuple[bytes, int]:
    """A digest of the rows, and the bytes of the data files."""
    query = "SELECT count(*), sum(hash(t)::HUGEINT) FROM bench.t t"
    digest = measure([PROGRAM, "sql", query, "-c", folder, "--format", "csv"]).output
    return digest, sum(path.stat().st_size for path in folder.rglob("*.parquet"))


def time_load(scratch: Path, name: str, is_partitioned: bool, repeats: int) -> list[bool]:
    ours, theirs = scratch / "ours", scratch / "theirs"
    runs = []
    # In turns, so that a slow spell of the machine falls on both sides of the ratio.
    for _ in range(repeats):
        for folder in (ours, theirs):
            empty_table(folder, is_partitioned)
        run = measure([sys.executable, "-c", PYICEBERG, theirs, scratch / name])
        whole, append = (Run(float(seconds), run.peak_bytes, b"") for seconds in run.output.split())
        runs.append((measure([PROGRAM, "load", "bench.t", scratch / name, "-c", ours]), whole, append))
    load, whole, append = (typical(column) for column in zip(*runs, strict=True))
    (our_rows, our_bytes), (their_rows, their_bytes) = stored(ours), stored(theirs)
    if our_rows != their_rows:
        sys.exit("icekeel and PyIceberg loaded different rows")
    print_runs(
        f"{name}, into {SHARDS if is_partitioned else 1} partition(s)",
        {"PyIceberg, read and append": whole, "  its append alone": append, "icekeel load": load},
    )
    print(f"  {'our bytes over theirs':<46}{our_bytes / their_bytes:>9.2f}")
    return [
        print_target("times PyIceberg's speed", whole.seconds / load.seconds, ">=", 1.3),
        print_target("peak memory, MiB", load.peak_bytes / MIB, "<=", 1024),
    ]


def time_merge(spark: Any, scratch: Path, version: int, mode: str, repeats: int) -> list[bool]:
    """Spark writes the table, and both sides start from that one snapshot."""
    table = spark.create(
        f"v{version}_{mode[:4]}",
        "shard int, event_id bigint, event_ts timestamp, user_id bigint, kind string, page string, "
        "trace string, amount double, latency_ms int, mobile boolean",
        partitioned_by="shard",
        properties={"format-version": version, "write.merge.mode": mode},
    )
    table.sql(f"INSERT INTO {{t}} SELECT * FROM parquet.`{scratch / 'rows.parquet'}`")
    first = table.java().currentSnapshot().snapshotId()
    feed = scratch / "feed.parquet"

    def start_again() -> None:
        table.java().manageSnapshots().setCurrentSnapshot(first).commit()

    def by_spark() -> Run:
        start_again()
        start = time.perf_counter()
        spark.sql(MERGE_INTO.format(table=table, feed=feed))
        return Run(time.perf_counter() - start, 0, b"")

    def by_icekeel() -> Run:
        start_again()
        name, *catalog = table.arguments
        return measure(
            [PROGRAM, "merge", name, feed, *catalog, "--on", "event_id", "--delete-when", "_op = 'D'"]
        )

    digest = "SELECT count(*), sum(CAST(xxhash64(*) AS DECIMAL(38))) FROM {t}"
    by_spark()  # The warm-up.
    expected = table.sql(digest)
    pairs = [(by_spark(), by_icekeel()) for _ in range(repeats)]
    if table.sql(digest) != expected:
        sys.exit("icekeel's merge and Spark's gave different rows")
    shutil.rmtree(table.folder)
    peer, ours = (typical(runs) for runs in zip(*pairs, strict=True))
    print(f"\nmerge, version {version}, {mode}")
    print(f"  {'Spark MERGE INTO':<46}{peer.seconds:>9.3f} s\n  {'icekeel merge':<46}{ours.seconds:>9.3f} s")
    return [
        print_target("times Spark's speed", peer.seconds / ours.seconds, ">=", 3),
        print_target("peak memory, MiB", ours.peak_bytes / MIB, "<=", 1024),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is 10,000,000 rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["load", "merge"])
    arguments = parser.parse_args()
    pin_cores()
    TABLES.mkdir(parents=True, exist_ok=True)
    met = []
    with tempfile.TemporaryDirectory(dir=TABLES) as folder:
        scratch, count = Path(folder), round(10_000_000 * arguments.scale)
        make_inputs(scratch, count)
        print(f"{count:,} rows, {CORES} cores")
        if arguments.only != "merge":
            for name, is_partitioned in (
                ("rows.parquet", False),
                ("rows.parquet", True),
                ("rows.csv", False),
            ):
                met += time_load(scratch, name, is_partitioned, arguments.repeats)
        if arguments.only != "load":
            sys.path.insert(0, str(ROOT / "tests"))
            settings = FAST_SPARK | {"spark.sql.shuffle.partitions": str(SHARDS)}
            spark = import_module("support.spark").Spark(scratch / "spark", settings)
            try:
                for version, mode in MERGES:
                    met += time_merge(spark, scratch, version, mode, arguments.repeats)
            finally:
                spark.stop()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
