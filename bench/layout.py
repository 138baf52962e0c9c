"""Measures, with PyIceberg, what queries read under a layout that was chosen from other queries."""

import argparse
import itertools
import json
import os
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from pyiceberg.expressions.parser import parse
from pyiceberg.table import Table

from harness import MIB, TABLES, Run, open_catalog, pin_cores, print_target, workload
from lineitem_queries import WORKLOADS
from repair import Copy, fresh_copy
from rewrite import install_peers

events = import_module("support.events")

TARGET = ("--property", f"write.target-file-size-bytes={MIB}")
MOST_READ = {"reports": 0.11, "two_teams": 0.10, "lookups": 0.012}
PARTS = [*WORKLOADS, "upkeep", "events", "scale"]

Queries = list[tuple[str, Any]]


def lineitem_queries(name: str, seed: int, count: int = 200) -> Queries:
    """The same as lineitem_queries.py prints."""
    rng = random.Random(seed)
    conditions = [rng.choice(WORKLOADS[name])(rng) for _ in range(count)]
    return [(sql, parse(sql.replace("DATE ", ""))) for sql in conditions]


def loaded(copy: Copy) -> Table:
    return open_catalog(copy.catalog).load_table(copy.table)


def share_read(copy: Copy, queries: Queries) -> float:
    return float(events.share_read(loaded(copy), queries))


def lay_out(copy: Copy, queries: Queries, *flags: str) -> tuple[Run, dict[str, Any]]:
    log = copy.catalog / "log.sql"
    column = "l_extendedprice" if copy.table == "bench.lineitem" else "payload"
    log.write_text("".join(f"SELECT sum({column}) FROM {copy.table} WHERE {sql};\n" for sql, _ in queries))
    run = copy.run("layout", "--queries", str(log), *flags)
    return run, json.loads(run.output)["tables"][0]


@contextmanager
def lineitem() -> Iterator[Copy]:
    with (
        tempfile.TemporaryDirectory(dir=TABLES) as root,
        fresh_copy(workload("lineitem", 1), "lineitem", Path(root), print) as copy,
    ):
        copy.run("alter", *TARGET)
        yield copy


def bench_workload(name: str) -> list[bool]:
    with lineitem() as copy:
        run, advice = lay_out(copy, lineitem_queries(name, seed=1), "--apply")
        best = advice["recommended"]
        print(f"\n{name}: {best['description'] if best else 'left alone'}, in {run.seconds:.1f} s")
        if name not in MOST_READ or not best:
            return [
                print_target(
                    "layouts recommended", bool(best), *((">=", 1) if name in MOST_READ else ("<=", 0))
                )
            ]
        for candidate in advice["candidates"]:
            print(f"  forecast {candidate['share_read']:.4f} for {candidate['description']}")
        measured = share_read(copy, lineitem_queries(name, seed=2))
        return [
            print_target("percent read", 100 * measured, "<=", 100 * MOST_READ[name]),
            print_target("files", len(copy.data_files()), "<=", 200),
            print_target(
                "percent that the forecast was off", 100 * abs(best["share_read"] / measured - 1), "<=", 20
            ),
        ]


def bench_upkeep() -> list[bool]:
    print("\nreports, after 20 appends of 1% with a fix after each")
    queries = lineitem_queries("reports", seed=2)
    with lineitem() as copy:
        rows = loaded(copy).scan().to_arrow()
        lay_out(copy, lineitem_queries("reports", seed=1), "--apply")
        rng, appended, rewritten, worst = np.random.default_rng(1), 0, 0, 0.0
        for night in range(20):
            pq.write_table(
                rows.take(rng.integers(0, len(rows), len(rows) // 100)), copy.catalog / "new.parquet"
            )
            before = set(copy.data_files())
            copy.run("load", str(copy.catalog / "new.parquet"))
            appended += sum(file.stat().st_size for file in set(copy.data_files()) - before)
            steps = json.loads(copy.run("fix", "--only", "compact").output)["steps"]
            rewritten += sum(step["actual"]["bytes_read"] for step in steps)
            if night >= 14:
                worst = max(worst, share_read(copy, queries))
        kept, files = share_read(copy, queries), len(copy.data_files())
        copy.run("alter", "--unset-property", "icekeel.layout")
        copy.run("compact", "--strategy", "sort", "--sort-order", "l_orderkey", "--rewrite-all")
        lay_out(copy, lineitem_queries("reports", seed=1), "--apply")
        fresh = share_read(copy, queries)
    print(
        f"  read {kept:.4f}, at worst {worst:.4f} in the last six nights, and {fresh:.4f} "
        "when laid out afresh"
    )
    return [
        print_target("files", files, "<=", 300),
        print_target("times a fresh layout's share", kept / fresh, "<=", 1.5),
        print_target("times the appended bytes rewritten", rewritten / appended, "<=", 5),
    ]


def orders(columns: Sequence[str]) -> Iterator[tuple[str, str]]:
    yield from (("sort", column) for column in columns)
    for count in range(2, len(columns) + 1):
        yield from (("zorder", ",".join(each)) for each in itertools.combinations(columns, count))


def bench_events() -> list[bool]:
    print("\nevents: 4,000,000 rows in 14 daily partitions, with skew")
    queries = events.workload(events.DASHBOARDS, seed=2, count=200)
    with tempfile.TemporaryDirectory(dir=TABLES) as root:
        copy = Copy(Path(root) / "lake", "bench.events", print)
        pq.write_table(events.events(4_000_000, days=14), Path(root) / "rows.parquet")
        copy.run("load", str(Path(root) / "rows.parquet"), "--create", "--partition-by", "day(ts)", *TARGET)
        first, shares = str(loaded(copy).metadata.current_snapshot_id), {}
        print(f"  {share_read(copy, queries):.4f} as it arrives")
        for strategy, order in orders(["ts", "user_id", "country", "amount"]):
            copy.run("compact", "--strategy", strategy, "--sort-order", order, "--rewrite-all")
            shares[f"{strategy} {order}"] = share_read(copy, queries)
            copy.run("rollback", "--to", first)
        searched = min(shares, key=shares.__getitem__)
        print(f"  {shares[searched]:.4f} for {searched}, the best of {len(shares)} sorts and Z-orders")
        best = lay_out(copy, events.workload(events.DASHBOARDS, seed=1, count=200), "--apply")[1][
            "recommended"
        ]
        measured = share_read(copy, queries)
        print(f"  {measured:.4f} for {best['description']}, forecast as {best['share_read']:.4f}")
    return [print_target("times the best sort or Z-order", measured / shares[searched], "<=", 1.1)]


def bench_scale() -> list[bool]:
    met = []
    for count in (10_000, 100_000):
        print(f"\nadvice from {count:,} queries")
        rng = random.Random(1)
        with lineitem() as copy:
            run, _ = lay_out(copy, [(rng.choice(WORKLOADS["reports"])(rng), None) for _ in range(count)])
        met.append(print_target("seconds", run.seconds, "<=", 30 * count / 10_000))
        met.append(print_target("peak memory, MiB", run.peak_bytes / MIB, "<=", 1024))
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default, all"
    )
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    pin_cores()
    os.environ["PATH"] += os.pathsep + str(install_peers())
    others = {"upkeep": bench_upkeep, "events": bench_events, "scale": bench_scale}
    met = [others[part]() if part in others else bench_workload(part) for part in parts]
    return 0 if all(map(all, met)) else 1


if __name__ == "__main__":
    sys.exit(main())
