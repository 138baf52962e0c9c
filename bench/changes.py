"""Times `analyze` and `changes` beside a warm Spark, on lineitem."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyarrow.compute as pc
import pyarrow.dataset

from harness import CORES, FAST_SPARK, MIB, TABLES, Run, pin_cores, print_target, workload
from repair import Copy, fresh_copy, spark_support


def compare(name: str, ours: Run, spark_seconds: float) -> list[bool]:
    print(f"\n{name}: icekeel {ours.seconds:.2f} s, Spark {spark_seconds:.2f} s")
    return [
        print_target("times Spark's speed", spark_seconds / ours.seconds, ">=", 5),
        print_target("peak memory, MiB", ours.peak_bytes / MIB, "<=", 1024),
    ]


def time_analyze(copy: Copy) -> tuple[Run, float]:
    return copy.run("analyze"), copy.spark("CALL default.system.compute_table_stats('{t}')")


def worst_error(copy: Copy, run: Run) -> float:
    rows = pyarrow.dataset.dataset(copy.data_files())
    estimates: dict[str, int] = json.loads(run.output)["steps"][0]["distinct_values"]
    exact = {name: pc.count_distinct(rows.to_table(columns=[name])[0]).as_py() for name in estimates}
    return float(max(abs(estimates[name] / exact[name] - 1) for name in exact))


def head_of(copy: Copy) -> str:
    return str(json.loads(copy.run("inspect", "snapshots", "--limit", "0").output)["snapshot_id"])


def our_changes(copy: Copy, since: str) -> Run:
    return copy.run("changes", "--since", since, "--out", str(copy.catalog / "ours.parquet"))


def time_changes(copy: Copy, spark: Any, condition: str) -> tuple[Run, float]:
    """Both write the changes of one copy-on-write update to Parquet."""
    since = head_of(copy)
    copy.run("update", "--set", "l_linenumber = l_linenumber + 10", "--where", condition)
    ours, folder = our_changes(copy, since), copy.catalog / "theirs"
    options = f"changelog_view => 'changed', options => map('start-snapshot-id', '{since}')"
    seconds = copy.spark(f"CALL default.system.create_changelog_view(table => '{{t}}', {options})")
    seconds += copy.spark(f"INSERT OVERWRITE DIRECTORY '{folder}' USING parquet SELECT * FROM changed")
    if json.loads(ours.output)["count"] != spark.session.read.parquet(str(folder)).count():
        sys.exit("icekeel and Spark found different numbers of changes")
    return ours, seconds


def time_small_change(copy: Copy) -> float:
    """One merge-on-read update of one order, which Spark cannot read as changes."""
    since = head_of(copy)
    copy.run("update", "--set", "l_linenumber = 99", "--where", "l_orderkey = 1", "--mode", "merge-on-read")
    return min(our_changes(copy, since).seconds for _ in range(3))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    scale = parser.parse_args().scale
    pin_cores()
    met = []
    with tempfile.TemporaryDirectory(dir=TABLES) as root:
        spark = spark_support.Spark(root, FAST_SPARK | {"spark.sql.shuffle.partitions": str(CORES)})
        catalog: Path = spark.warehouses["default"]
        spark.sql("CREATE NAMESPACE default.bench")
        # Spark first does the same on a table a tenth of the size, so that its code is loaded and compiled.
        with fresh_copy(workload("lineitem", scale / 10), "lineitem", catalog, spark.sql) as copy:
            time_analyze(copy)
            time_changes(copy, spark, "l_orderkey % 20 = 0")
            small_seconds = time_small_change(copy)
        with fresh_copy(workload("lineitem", scale), "lineitem", catalog, spark.sql) as copy:
            ours, seconds = time_analyze(copy)
            met += compare("analyze", ours, seconds)
            met.append(
                print_target("percent that the worst estimate is off", 100 * worst_error(copy, ours), "<=", 5)
            )
            met += compare(
                "changes of 5% of the rows, in every file", *time_changes(copy, spark, "l_orderkey % 20 = 0")
            )
            seconds = time_small_change(copy)
            print(
                f"\nchanges of one order: {seconds:.3f} s, and {small_seconds:.3f} s in a tenth of the table"
            )
            met.append(print_target("times the small table's time", seconds / small_seconds, "<=", 2))
        spark.stop()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
