"""Values that a command line would take for something else."""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pytest

import icekeel as api

MISTAKES = [
    lambda table: table.expire(older_than="0s", no_quarantine=0),
    lambda table: table.expire(older_than="0s", no_quarantine=np.False_),
    lambda table: table.orphans(include_foreign="false"),
    lambda table: table.load([{"id": 50}], overwrite=True, where=[]),
    lambda table: table.load([{"id": 50}], overwrite=True, where=False),
    lambda table: table.delete({"note": "note"}),
    lambda table: table.delete("id = 1", branch=[]),
    lambda table: table.delete(pc.field("note") != "note"),
    lambda table: table.update({"note": np.datetime64("2020-01-02")}, where="true"),
    lambda table: table.update({"note": Path("4/2")}, where="true"),
    lambda table: table.scan(where=False),
    lambda table: table.plan().apply(dry_run=0),
]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_value_of_the_wrong_kind_is_refused_before_anything_runs(table, house, mistake):
    files = house.files()
    with pytest.raises(TypeError, match=r" takes |expected text|cannot hold"):
        mistake(table)
    assert house.files() == files


def test_large_integers_survive_pandas_and_rounded_ones_are_refused(catalog, house):
    table = catalog.table("db.t")
    rows = [{"k": 1, "n": 1234567890123456789}, {"k": 2, "n": None}]
    table.load(rows, create=True)
    table.merge(table.scan().to_pandas(), on="k")
    with pytest.raises(api.Error, match="every digit"):
        table.merge(table.scan().to_arrow().to_pandas(), on="k")
    assert sorted(house.tuples()) == [(1, 1234567890123456789), (2, None)]


def test_update_takes_python_values_as_they_are(catalog, house):
    table = catalog.table("db.t")
    table.load([{"id": 1, "day": dt.date(2000, 1, 1), "note": "a", "other": "b"}], create=True)
    table.update(
        {"id": "id + 1", "day": dt.date(2020, 1, 2), "note": dt.date(2020, 1, 2), "other": None}, where="true"
    )
    assert house.tuples() == [(2, dt.date(2020, 1, 2), "2020-01-02", None)]


def test_a_missing_time_is_null_and_an_index_of_values_is_not_dropped(catalog, house):
    table = catalog.table("db.t")
    frame = pd.DataFrame({"id": [1, 2], "at": pd.to_datetime(["2026-01-31 12:00", None])})
    table.load(frame.to_dict("records"), create=True)
    assert house.load().scan().to_arrow()["at"].null_count == 1
    with pytest.raises(api.UsageError, match="index"):
        table.load(frame.set_index("at").rename_axis(None))
    with pytest.raises(api.UsageError, match="a mix"):
        table.load(pd.DataFrame({"at": [dt.date(2020, 1, 1), pd.Timestamp("2020-01-01 05:00")]}))
    with pytest.raises(api.UsageError, match="periods"):
        table.load(pd.DataFrame({"id": [pd.Period("2020-01")]}))


DAY, NOON = dt.date(2020, 1, 1), pd.Timestamp("2020-01-01 12:00")
MONTHS = pd.period_range("2020", periods=2, freq="M")


@pytest.mark.parametrize(
    "column",
    [
        [[DAY, NOON]],
        [{"a": DAY}, {"a": NOON}],
        [DAY, 0],
        [dt.time(5, tzinfo=dt.UTC)],
        pd.Series([NOON + pd.Timedelta(1)], dtype=object),
        pd.Series([DAY, NOON], dtype=object).astype("category"),
        MONTHS.astype("category"),
    ],
)
def test_times_that_pyarrow_would_cut_down_are_refused(catalog, column):
    with pytest.raises(api.UsageError, match="column 'at'"):
        catalog.load("db.t", pd.DataFrame({"at": column}), create=True)


def test_dates_as_objects_load_and_a_pandas_timestamp_is_an_instant(catalog, house):
    catalog.load("db.t", pd.DataFrame({"at": [DAY, None], "all": [[NOON], []]}), create=True)
    assert house.tuples() == [(None, []), (DAY, [NOON.isoformat()])]
    assert catalog.table("db.t").scan(at=pd.Timestamp.now("UTC") + pd.Timedelta("1s"), count=True) == 2


def test_cancelling_while_the_rows_are_gathered_loads_nothing(catalog, table, house):
    def rows():
        yield {"id": 50}
        catalog.cancel()

    head = house.head()
    with pytest.raises(api.CancelledError):
        table.load(rows(), overwrite=True)
    assert house.head() == head
