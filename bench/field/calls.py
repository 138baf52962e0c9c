"""Makes one call of a library, in that library's environment, and prints its times and answer as JSON.

    calls.py CALL ARGUMENT...

Starting Python, importing and opening the table are left out of the times.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

Call = Callable[[], object]


def repark(metadata: str, warehouse: str, name: str, statement: str) -> Call:
    from repark import ReparkSession

    session = ReparkSession.builder.getOrCreate()
    session.register_memory_catalog("default", warehouse)
    session.sql("CREATE NAMESPACE default.bench")
    session.sql(f"CALL default.system.register_table(table => '{name}', metadata_file => '{metadata}')")
    return lambda: str(session.sql(statement).collect()[:1])


def pyiceberg(database: str, name: str, action: str) -> Call:
    from pyiceberg.catalog.sql import SqlCatalog

    table = SqlCatalog("default", uri=f"sqlite:///{database}").load_table(name)
    if action == "diagnose":
        return lambda: sum(table.inspect.partitions()["file_count"].to_pylist())
    return lambda: table.maintenance.expire_snapshots().older_than(datetime.now(UTC)).commit()


def by_partition(data: str, job: Callable[[list[Path], Path], int]) -> Call:
    """Makes each partition's files into one, a partition to a core."""
    groups = [sorted(folder.glob("*.parquet")) for folder in Path(data).iterdir()]

    def call() -> int:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return sum(pool.map(lambda files: job(files, files[0].with_name("floor")), groups))

    return call


def copy_bytes(data: str) -> Call:
    def join(files: list[Path], to: Path) -> int:
        with to.open("wb") as output:
            return sum(output.write(file.read_bytes()) for file in files)

    return by_partition(data, join)


def recode(data: str) -> Call:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def rewrite(files: list[Path], to: Path) -> int:
        rows = pa.concat_tables(pq.ParquetFile(file).read(use_threads=False) for file in files)
        pq.write_table(rows, to, compression="zstd", compression_level=1)
        return int(rows.num_rows)

    return by_partition(data, rewrite)


CALLS: dict[str, Callable[..., Call]] = {
    call.__name__: call for call in (repark, pyiceberg, copy_bytes, recode)
}

if __name__ == "__main__":
    prepared = CALLS[sys.argv[1]](*sys.argv[2:])
    start, cpu_start = time.perf_counter(), time.process_time()
    answer = prepared()
    print(json.dumps([time.perf_counter() - start, time.process_time() - cpu_start, str(answer)]))
