"""Polars and DuckDB data go into the Python API and come out of it."""

import subprocess
import sys

import duckdb
import polars as pl
import pytest

from icekeel import UsageError
from support.api import api_environment, catalog  # noqa: F401
from support.every_type import ROWS
from support.program import PYTHON_API

pytestmark = pytest.mark.usefixtures("api_environment")


@pytest.mark.parametrize(
    "source", [lambda frame: frame, pl.DataFrame.lazy, duckdb.from_arrow], ids=["polars", "lazy", "duckdb"]
)
def test_rows_go_in_and_come_out_unchanged(catalog, source):  # noqa: F811
    table = catalog.table("db.t")
    table.load(source(pl.DataFrame(ROWS)), create=True)
    assert table.scan().to_polars().to_dicts() == pl.DataFrame(table.scan()).to_dicts() == ROWS
    rows = table.scan()
    assert duckdb.sql("SELECT count(*) FROM rows a JOIN rows b USING (id)").fetchall() == [(len(ROWS),)]
    assert rows.to_pylist() == ROWS
    assert table.doctor().file_sizes.to_polars()["files"].sum() == 1


def test_polars_needs_no_pyarrow(icekeel):
    script = f"""if True:
        import sys
        sys.path[:0], sys.modules["pyarrow"] = {sys.path!r}, None
        import icekeel, polars
        table = icekeel.connect("./lake").table("db.t")
        table.load(polars.DataFrame({{"id": [1], "note": ["a"]}}), create=True)
        assert table.scan().to_polars().rows() == [(1, "a")]"""
    subprocess.run([sys.executable, "-c", script], env=icekeel.environment | PYTHON_API, check=True)


@pytest.mark.parametrize("source", [lambda frame: frame, pl.DataFrame.lazy], ids=["eager", "lazy"])
def test_polars_categories_are_text_and_durations_are_refused(catalog, source):  # noqa: F811
    table = catalog.table("db.t")
    table.load(source(pl.DataFrame({"kind": ["a", None]}, {"kind": pl.Categorical})), create=True)
    assert table.scan().to_pylist() == [{"kind": "a"}, {"kind": None}]
    with pytest.raises(UsageError, match="Duration"):
        table.load(source(pl.DataFrame({"kind": [[1000]]}, {"kind": pl.List(pl.Duration("ms"))})))
