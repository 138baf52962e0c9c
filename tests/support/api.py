"""The Python API, cut off from the user's configuration like the program in `program`."""

import pytest

from icekeel import connect
from support.program import PROGRAM


@pytest.fixture
def api_environment(icekeel, monkeypatch):
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "ICEKEEL_CATALOG"):
        monkeypatch.delenv(name, raising=False)
    for name, value in (icekeel.environment | {"ICEKEEL_PROGRAM": str(PROGRAM)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(icekeel.home)


@pytest.fixture
def catalog(api_environment, tmp_path):
    """In the folder of the fixture `house`."""
    return connect(tmp_path / "warehouse")


@pytest.fixture
def table(catalog):
    """Six files of two rows each."""
    table = catalog.table("db.t")
    for start in range(0, 12, 2):
        table.load([{"id": n, "note": f"row {n}"} for n in (start, start + 1)], create=True)
    return table
