"""DuckDB, Polars and ClickHouse read what we write, each with its own Iceberg reader."""

import importlib.util
from pathlib import Path

import chdb
import duckdb
import polars as pl
import pytest

from support.every_type import COLUMNS, ROWS, write_with_icekeel


def duckdb_with_iceberg():
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in ("avro", "iceberg"):
        (extension,) = Path(importlib.util.find_spec(f"duckdb_extension_{name}").origin).parent.rglob(
            "*.duckdb_extension"
        )
        connection.execute(f"LOAD '{extension}'")
    return connection


def read_duckdb(metadata, where):
    query = f"FROM iceberg_scan(?) WHERE {where} ORDER BY id"
    return duckdb_with_iceberg().execute(query, [metadata]).to_arrow_table()


def read_polars(metadata, where):
    return pl.scan_iceberg(metadata).filter(pl.sql_expr(where)).sort("id").collect().to_arrow()


def read_clickhouse(metadata, where):
    folder = Path(metadata.removeprefix("file://")).parents[1]
    query = f"SELECT * REPLACE (hex(v) AS v) FROM icebergLocal('{folder}') WHERE {where} ORDER BY id"
    return chdb.query(f"{query} SETTINGS session_timezone = 'UTC'", "ArrowTable")


def as_clickhouse_has_it(row):
    """It has no null list, no timestamp without a zone, and no type for bytes."""
    ts = row["ts"] and row["ts"].replace(tzinfo=row["tz"].tzinfo)
    return row | {"xs": row["xs"] or [], "ts": ts, "v": row["v"] and row["v"].hex().upper()}


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
@pytest.mark.parametrize("read", [read_duckdb, read_polars, read_clickhouse])
def test_it_reads_our_writes_and_repairs(icekeel, tmp_path, monkeypatch, read, mode):
    monkeypatch.chdir(tmp_path)  # ClickHouse reads only below its working folder.
    table = ["db.t", "-c", tmp_path / "lake"]
    expected = list(map(as_clickhouse_has_it, ROWS)) if read is read_clickhouse else ROWS
    for _stage in write_with_icekeel(icekeel, table, mode):
        metadata = icekeel.doctor(*table)["metadata_location"]
        assert read(metadata, "true").select(COLUMNS).to_pylist() == expected
        assert read(metadata, "s = 'b' AND n < -1").select(COLUMNS).to_pylist() == [expected[1]]
