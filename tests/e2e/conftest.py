import os
import signal

import pytest

from support import sanitizers
from support.browser import Browser, find_chromium
from support.forge import Forge
from support.nightly import Nightly
from support.program import NO_CLOUD, Icekeel
from support.warehouse import Warehouse

os.environ.update(NO_CLOUD)
# A job started in the background ignores these, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitizers")
    os.environ.update(sanitizers.logging_to(folder))
    return folder


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_reports):
    """Is torn down after the test's other fixtures, and so after the servers that they started."""
    yield
    if reports := sanitizers.take_reports(sanitizer_reports):
        pytest.fail("\n".join(reports), pytrace=False)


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


@pytest.fixture(scope="module")
def browser():
    chromium = find_chromium()
    if not chromium:
        refuse = pytest.fail if os.environ.get("ICEKEEL_REQUIRE_BROWSER") else pytest.skip
        refuse("Chromium is not on the PATH, and ICEKEEL_CHROMIUM is not set")
    with Browser(chromium) as started:
        yield started
