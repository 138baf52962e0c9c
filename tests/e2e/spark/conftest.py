from pathlib import Path

import pytest

from support.spark import Spark


# First, because xdist and -m both read the markers in this same hook.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.spark)
            item.add_marker(pytest.mark.xdist_group("spark"))


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    session = Spark(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()


@pytest.fixture
def create(spark, request):
    """Creates a table that is named after the test."""
    name = "".join(letter if letter.isalnum() else "_" for letter in request.node.name.lower())
    return lambda columns, name=name, **options: spark.create(name, columns, **options)
