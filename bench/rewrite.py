"""Times `compact`, with its proof and its commit, beside the fastest Parquet writers, which do neither."""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from harness import CORES, FAST_SPARK, MIB, TABLES, Run, measure, pin_cores, print_target, typical, workload
from repair import Copy, fresh_copy, spark_support

PEERS = {"Polars": "polars==2.2.0", "DuckDB": "duckdb==2.0.1", "DataFusion": "datafusion==55.0.0"}
JOBS = ["join", "sort", "deletes"]


@dataclass(frozen=True)
class Table:
    name: str
    scale: float
    order: str
    # It holds for 5% of the rows.
    deleted: str
    # It picks one partition.
    where: str = "true"
    folder: str = "data"


CASES = [
    Table("lineitem", 1, "l_shipdate", "l_partkey % 20 = 0"),
    Table("batches", 0.5, "user_id", "latency_ms <= 100", "shard = 0", "shard=0"),
    Table("nested", 1, "user_id", "event_id % 20 = 0"),
]


@dataclass(frozen=True)
class Result:
    run: Run
    size_bytes: int
    rows: int


def install_peers() -> Path:
    """The folder of the programs in their own environment, which is made on first use."""
    folder = TABLES / "rewrite-peers"
    if not (folder / "complete").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run(
            [folder / "bin" / "pip", "install", "--quiet", *PEERS.values(), "tpchgen-cli"], check=True
        )
        (folder / "complete").touch()
    return folder / "bin"


def result_of(run: Run, files: Sequence[Path]) -> Result:
    return Result(
        run,
        sum(file.stat().st_size for file in files),
        sum(pq.read_metadata(file).num_rows for file in files),
    )


def files_of(table: Table, copy: Copy) -> list[Path]:
    return [file for file in copy.data_files() if file.parent.name == table.folder]


def run_peer(python: Path, name: str, table: Table, job: str, files: Sequence[Path]) -> Result:
    """Only the call is timed, which leaves out Python's start-up and the import."""
    with tempfile.TemporaryDirectory(dir=TABLES) as folder:
        output = Path(folder) / "out.parquet"
        kept, order = (
            f"NOT ({table.deleted})" if job == "deletes" else "",
            table.order if job == "sort" else "",
        )
        run = measure(
            [python, Path(__file__).with_name("rewrite_peer.py"), name.lower(), output, kept, order, *files]
        )
        seconds, cpu_seconds = map(float, run.output.split())
        return result_of(Run(seconds, run.peak_bytes, b"", cpu_seconds), [output])


def run_compaction(copy: Copy, table: Table, job: str, *, in_spark: bool) -> Result:
    copy.run("alter", "--property", "write.parquet.compression-codec=zstd")
    if job == "deletes":
        copy.run("delete", "--where", f"{table.where} AND {table.deleted}", "--mode", "merge-on-read")
    subprocess.run(["sync"], check=True)
    if in_spark:
        order = f", strategy => 'sort', sort_order => '{table.order}'" if job == "sort" else ""
        run = Run(
            copy.spark(
                f"CALL default.system.rewrite_data_files(table => '{{t}}', where => '{table.where}'{order})"
            ),
            0,
            b"",
        )
    else:
        flags = ["--strategy", "sort", "--sort-order", table.order] if job == "sort" else []
        run = copy.run("compact", "--no-copy", "--where", table.where, *flags)
        if json.loads(run.output)["steps"][0]["proof"]["copied_bytes"] != 0:
            sys.exit("A row group was copied.")
    return result_of(run, files_of(table, copy))


def codec_floor(files: Sequence[Path]) -> float:
    """Processor seconds for zstd to decompress and compress the files' pages, taken in blocks of 1 MiB."""
    codec, seconds = pa.Codec("zstd", 1), 0.0
    for file in files:
        pq.write_table(pq.ParquetFile(file).read(), plain := io.BytesIO(), compression="none")
        plain.seek(0)
        while block := plain.read(MIB):
            start = time.thread_time()
            codec.decompress(codec.compress(block), len(block))
            seconds += time.thread_time() - start
    return seconds


def report(title: str, results: dict[str, Result]) -> bool:
    ours = results["icekeel"]
    print(f"\n{title:<22}seconds      CPU   peak MiB   output MiB")
    for name, result in results.items():
        run = result.run
        sizes = f"{run.peak_bytes / MIB:>11,.0f}{result.size_bytes / MIB:>13,.1f}"
        print(f"  {name:<18}{run.seconds:>9.2f}{run.cpu_seconds:>9.2f}{sizes}")
        if result.rows != ours.rows:
            sys.exit(f"icekeel left {ours.rows} rows, and {name} {result.rows}")
    fastest = min(result.run.seconds for name, result in results.items() if name != "icekeel")
    met = [
        print_target("times the fastest peer's speed", fastest / ours.run.seconds, ">=", 1),
        print_target("times DuckDB's bytes", ours.size_bytes / results["DuckDB"].size_bytes, "<=", 1.05),
        print_target("peak memory, MiB", ours.run.peak_bytes / MIB, "<=", 1024),
        print_target("wall time over processor time", ours.run.seconds / ours.run.cpu_seconds, "<=", 0.56),
    ]
    serial = (CORES * ours.run.seconds - ours.run.cpu_seconds) / (CORES - 1)
    print(f"  {'seconds that are serial, or wait for the disk':<46}{serial:>9.2f}", flush=True)
    return all(met)


def middle(results: Sequence[Result]) -> Result:
    return Result(typical([result.run for result in results]), results[0].size_bytes, results[0].rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", action="append", choices=[table.name for table in CASES])
    parser.add_argument("--job", action="append", choices=JOBS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--no-spark", action="store_true", help="it takes longer than all the others together"
    )
    arguments = parser.parse_args()
    pin_cores()
    programs = install_peers()
    os.environ["PATH"] += os.pathsep + str(programs)

    met = []
    with tempfile.TemporaryDirectory(dir=TABLES) as root:
        spark = None if arguments.no_spark else spark_support.Spark(root, FAST_SPARK)
        catalog, sql = (spark.warehouses["default"], spark.sql) if spark else (Path(root), print)

        def compact(table: Table, job: str, *, in_spark: bool = False) -> Result:
            with fresh_copy(workload(table.name, table.scale), table.name, catalog, sql) as copy:
                return run_compaction(copy, table, job, in_spark=in_spark)

        if spark:
            compact(
                Table("trickle", 0.1, "user_id", ""), "sort", in_spark=True
            )  # It loads and compiles its code.
        for table in CASES:
            if table.name not in (arguments.table or [table.name]):
                continue
            with fresh_copy(workload(table.name, table.scale), table.name, catalog, sql) as copy:
                files = sorted(files_of(table, copy))
            print(f"\n{table.name}: {len(files)} files. zstd alone takes {codec_floor(files):.2f} s of CPU.")
            for job in arguments.job or JOBS:
                # The tools take turns, so that a busy spell of the machine falls on all of them.
                rounds = [
                    {"icekeel": compact(table, job)}
                    | {name: run_peer(programs / "python", name, table, job, files) for name in PEERS}
                    for _ in range(arguments.runs)
                ]
                results = {name: middle([each[name] for each in rounds]) for name in rounds[0]}
                if spark:
                    results["Spark, once"] = compact(table, job, in_spark=True)
                met.append(report(f"{table.name}, {job}", results))
        if spark:
            spark.stop()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
