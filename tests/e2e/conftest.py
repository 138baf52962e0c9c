import os
import signal

import pytest

from support.forge import Forge
from support.nightly import Nightly
from support.program import NO_CLOUD, Icekeel
from support.warehouse import Warehouse

os.environ.update(NO_CLOUD)
# A job started in the background ignores these, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def icekeel(tmp_path):
    return Icekeel(tmp_path / "home")


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "warehouse"


@pytest.fixture
def house(icekeel, warehouse):
    return Warehouse(icekeel, warehouse)


@pytest.fixture
def nightly(icekeel, tmp_path):
    return Nightly(icekeel, tmp_path / "lakes" / "first")


@pytest.fixture
def forge(warehouse):
    """Makes tables in the `warehouse`: db.t, unless another name is given."""
    return lambda name="db/t", **options: Forge(warehouse / name, **options)
