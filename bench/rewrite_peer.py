"""Rewrites Parquet files as one, with zstd at level 1, and prints the call's wall and processor seconds.

    rewrite_peer.py PEER OUTPUT KEPT_ROWS ORDER_COLUMN FILE...

KEPT_ROWS is an SQL condition, and either may be empty. It runs in the peers' own environment.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

CORES = 2


@dataclass(frozen=True)
class Job:
    output: str
    kept: str
    order: str
    files: list[str]

    def query(self, source: str) -> str:
        where = f" WHERE {self.kept}" if self.kept else ""
        return f"SELECT * FROM {source}{where}" + (f" ORDER BY {self.order}" if self.order else "")


def polars(job: Job) -> None:
    module = import_module("polars")
    rows = module.scan_parquet(job.files, hive_partitioning=False)
    rows = rows.filter(module.sql_expr(job.kept)) if job.kept else rows
    (rows.sort(job.order) if job.order else rows).sink_parquet(
        job.output, compression="zstd", compression_level=1
    )


def duckdb(job: Job) -> None:
    query = job.query(f"read_parquet({job.files}, hive_partitioning = false)")
    connection = import_module("duckdb").connect(config={"threads": CORES})
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"COPY ({query}) TO '{job.output}' (COMPRESSION zstd, COMPRESSION_LEVEL 1)")


def datafusion(job: Job) -> None:
    context = import_module("datafusion").SessionContext()
    context.register_parquet("t", job.files[0].rsplit("/", 1)[0])
    options = "STORED AS PARQUET OPTIONS ('format.compression' 'zstd(1)')"
    context.sql(f"COPY ({job.query('t')}) TO '{job.output}' {options}").collect()


PEERS: dict[str, Callable[[Job], None]] = {"polars": polars, "duckdb": duckdb, "datafusion": datafusion}

if __name__ == "__main__":
    name, output, kept, order, *files = sys.argv[1:]
    import_module(name)
    wall, processor = time.perf_counter(), time.process_time()
    PEERS[name](Job(output, kept, order, files))
    print(time.perf_counter() - wall, time.process_time() - processor)
