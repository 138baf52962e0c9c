"""Data frames and streams, in and out."""

import datetime as dt
import gc
import io
import os
import signal
from decimal import Decimal

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.feather
import pytest

import icekeel as api


def test_arrow_types_load_as_their_parquet_forms_do(catalog, house):
    rows = pa.table(
        {
            "id": pa.array([1, 2], pa.uint8()),
            "view": pa.array(["a", None], pa.string_view()),
            "large": pa.array(["é", ""], pa.large_string()),
            "category": pa.array(["x", "y"]).dictionary_encode(),
            "at": pa.array(
                [dt.datetime(2026, 1, 31, tzinfo=dt.UTC), None], pa.timestamp("ns", "Europe/Oslo")
            ),
            "price": [Decimal("1.50"), None],
            "nested": pa.array([{"k": [1]}, {"k": None}], pa.struct({"k": pa.large_list(pa.int64())})),
        }
    )
    table = catalog.table("db.t")
    assert table.load(rows, create=True).rows == 2
    assert house.load().scan().to_arrow().to_pylist() == table.scan().to_pylist() == rows.to_pylist()
    with pytest.raises(api.Error, match="duration"):
        catalog.load("db.other", pa.table({"wait": [dt.timedelta(1)]}), create=True)


def test_a_pandas_index_is_a_column_only_if_it_has_a_name(catalog, house):
    frame = pd.DataFrame({"id": range(70_000), "note": [None] * 69_999 + ["last"]})
    table = catalog.table("db.t")
    table.load(frame[frame.id != 5], create=True)
    table.load(frame.set_index("id").loc[[5]])
    assert list(house.types()) == ["id", "note"]
    assert table.scan().to_pandas().sort_values("id").note.count() == 1
    assert table.scan(count=True) == 70_000


@pytest.mark.parametrize("kind", ["reader", "dictionaries"])
def test_a_source_that_fails_half_way_loads_nothing(table, house, kind):
    batch = pa.record_batch({"id": [100]})

    def source():
        yield batch if kind == "reader" else {"id": 100}
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        table.load(
            pa.RecordBatchReader.from_batches(batch.schema, source()) if kind == "reader" else source()
        )
    assert len(house.records()) == 12


def test_the_program_loads_whole_arrow_files_only(house):
    rows, stream = pa.table({"id": [2**32 - 1]}), io.BytesIO()
    with pa.ipc.new_stream(stream, rows.schema) as writer:
        writer.write_table(rows)
    house.fill(stream.getvalue())
    pyarrow.feather.write_feather(rows, house.icekeel.home / "rows.feather")
    house.run("load", "db.t", "rows.feather")
    assert "cut short" in house.refused("load", "db.t", house.file("cut", stream.getvalue()[:-8]))
    house.refused("load", "db.t", house.file("cut", stream.getvalue()[:-12]))
    assert house.tuples() == [(2**32 - 1,)] * 2


def test_rows_are_those_of_the_call_and_can_be_read_again(table, catalog):
    rows = table.scan("id < 4", columns=["id"])
    table.delete("id = 0")
    assert sorted(pa.table(rows)["id"].to_pylist()) == [0, 1, 2, 3]
    assert sorted(row["id"] for row in rows) == [1, 2, 3]
    assert catalog.load("db.copy", table.scan(), create=True).rows == 11
    assert table.scan("id > 99").to_arrow().schema.names == ["id", "note"]
    assert table.scan(out="rows.parquet").count == 11
    with pytest.raises(api.UsageError, match="nowhere"):
        table.scan("nowhere = 1")


@pytest.fixture
def endless(catalog, table):
    return lambda: catalog.sql("SELECT * FROM range(10000000000)")


def running_children():
    return [child.pid for child in psutil.Process().children() if child.name() == "icekeel"]


def test_a_stream_that_is_dropped_ends_its_program(endless):
    reader = endless().to_reader()
    assert reader.read_next_batch().num_rows > 0
    assert len(running_children()) == 1
    del reader
    gc.collect()
    assert running_children() == []


def test_a_stream_that_is_cut_short_is_an_error(endless):
    rows = endless()
    os.kill(*running_children(), signal.SIGKILL)
    with pytest.raises(api.Error, match="SIGKILL"):
        rows.to_arrow()


def test_a_file_that_is_lost_half_way_is_an_error(table, house):
    for task in house.load().scan().plan_files()[-1:]:
        house.load().io.delete(task.file.file_path)
    with pytest.raises(Exception, match="no such file"):
        pa.table(table.scan())
