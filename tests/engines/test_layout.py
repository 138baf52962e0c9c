"""Spark's and Trino's logs choose a layout, and they and DuckDB then read less. -s shows their times."""

import json
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from engines.test_readers import duckdb_with_iceberg
from support.events import DASHBOARDS, NOW, events, workload
from support.lakes.lake import Lake

# With one fixed time, an answer does not change between two runs.
LOGGED, MEASURED = (
    [
        sql.replace("current_timestamp", f"TIMESTAMP '{NOW:%Y-%m-%d %H:%M:%S}'")
        for sql, _ in workload(DASHBOARDS, seed, 40)
    ]
    for seed in (1, 2)
)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """The arguments that make the table."""
    path = tmp_path_factory.mktemp("events") / "rows.parquet"
    pq.write_table(events(4_000_000), path)
    return [
        path,
        "--create",
        "--partition-by",
        "day(ts)",
        "--property",
        "write.target-file-size-bytes=1048576",
    ]


def measure(query, bytes_so_far):
    start, before = time.perf_counter(), bytes_so_far()
    answers = [query(condition) for condition in MEASURED]
    seconds = time.perf_counter() - start
    return answers, bytes_so_far() - before, seconds


def check_layout(engine, icekeel, table, log, query, bytes_so_far, share=0.6):
    """`log` is where the engine writes its queries, or None."""
    for condition in LOGGED:
        query(condition)
    plain = icekeel.home / "plain.sql"
    plain.write_text(
        "".join(f"SELECT sum(payload % 1000) FROM {table[0]} WHERE {each};\n" for each in LOGGED)
    )
    expected, found = (
        icekeel.json("layout", *table, "--queries", each)["tables"][0] for each in (plain, log or plain)
    )
    assert found["queries"]["used"] == len(LOGGED)
    assert found["current"]["share_read"] == pytest.approx(expected["current"]["share_read"], rel=0.02)
    before = measure(query, bytes_so_far)
    icekeel.run("layout", *table, "--queries", log or plain, "--apply", "--yes")
    after = measure(query, bytes_so_far)
    print(
        f"\n{engine}: {before[1] >> 20} MiB in {before[2]:.1f} s before, and "
        f"{after[1] >> 20} MiB in {after[2]:.1f} s after"
    )
    assert after[0] == before[0]
    assert after[1] < share * before[1]


def test_spark(spark, icekeel, load):
    table = ["db.laid_out", "-c", spark.warehouses["default"]]
    spark.sql("CREATE NAMESPACE IF NOT EXISTS default.db")
    icekeel.run("load", table[0], *load, *table[1:])
    statistics = spark.session._jvm.org.apache.hadoop.fs.FileSystem.getAllStatistics

    def query(condition):
        return spark.sql(f"SELECT sum(payload % 1000) FROM default.db.laid_out WHERE {condition}")

    check_layout(
        "Spark",
        icekeel,
        table,
        spark.root / "events",
        query,
        lambda: sum(each.getBytesRead() for each in statistics()),
    )


def test_trino(trino, icekeel, load):
    name = f"{Lake(icekeel, trino.properties).space}.laid_out"
    icekeel.run("load", name, *load)
    sent = []

    def logged():
        text, decoder, found, at = trino.events.read_text(), json.JSONDecoder(), [], 0
        while at < text.rfind("\n}"):
            event, at = decoder.raw_decode(text, text.index("{", at))
            found += [event] * (name in event["metadata"]["query"])
        return found

    def query(condition):
        sent.append(trino.sql(f"SELECT sum(payload % 1000) FROM {name} WHERE {condition}"))
        # An event follows its query's result.
        deadline = time.monotonic() + 30
        while len(sent) % len(LOGGED) == 0 and len(logged()) < len(sent) and time.monotonic() < deadline:
            time.sleep(0.05)
        return sent[-1]

    check_layout(
        "Trino",
        icekeel,
        [name],
        trino.events,
        query,
        lambda: sum(event["statistics"]["physicalInputBytes"] for event in logged()),
    )


def test_duckdb(icekeel, load, tmp_path):
    table = ["db.laid_out", "-c", tmp_path / "lake"]
    icekeel.run("load", table[0], *load, *table[1:])
    connection = duckdb_with_iceberg()
    connection.execute("SET enable_external_file_cache = false; SET TimeZone = 'UTC'")

    def query(condition):
        metadata = max((tmp_path / "lake").rglob("*.metadata.json"))
        return connection.execute(
            f"SELECT sum(payload % 1000) FROM iceberg_scan('{metadata}') WHERE {condition}"
        ).fetchall()

    # The process's own count would include the programs that it has waited for.
    def bytes_so_far():
        return sum(int(path.read_text().split()[1]) for path in Path("/proc/self/task").glob("*/io"))

    # Even without a layout, it skips the other columns of a file in which its filter matches no row.
    check_layout("DuckDB", icekeel, table, None, query, bytes_so_far, share=0.95)
