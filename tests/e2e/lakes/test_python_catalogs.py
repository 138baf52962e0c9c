"""A PyIceberg table of each kind of catalog brings its configuration to the Python API."""

import pytest

import icekeel as api
from support.api import api_environment  # noqa: F401
from support.lakes.lake import CATALOGS


@pytest.mark.parametrize("kind", CATALOGS)
def test_a_pyiceberg_table_is_repaired_with_no_configuration_file(open_lake, icekeel, kind, request):
    lake = open_lake(kind)
    name = lake.trickle(commits=2)
    rows, twin = lake.rows(name), lake.catalog.load_table(name)
    (icekeel.home / ".pyiceberg.yaml").unlink()
    request.getfixturevalue("api_environment")
    api.table(twin).compact(min_input_files=2)
    assert len(twin.scan().plan_files()) == 2
    assert lake.rows(name) == rows
