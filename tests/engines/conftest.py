import os
import re
import subprocess

import pytest

from engines.lake import Lake
from engines.trino_server import trino  # noqa: F401
from support.lakes.minio import minio  # noqa: F401
from support.lakes.rest import rest_server  # noqa: F401
from support.program import NO_CLOUD, ROOT, Icekeel
from support.spark import Spark

os.environ.update(NO_CLOUD)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    # Queries are meant to fail here, and say why in their exceptions.
    root = tmp_path_factory.mktemp("spark")
    (root / "events").mkdir()
    logs = {
        "spark.log.level": "OFF",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": str(root / "events"),
    }
    session = Spark(root, logs)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def packages():
    """The folder with the wheel and the archive."""
    subprocess.run([ROOT / "dev", "package", "wheel", "archive"], check=True)
    return ROOT / "build" / "packages"


@pytest.fixture
def icekeel(tmp_path):
    return Icekeel(tmp_path / "home")


@pytest.fixture
def open_lake(spark, icekeel, request):
    """Makes the test's table, with those properties."""
    name = re.sub(r"\W", "_", request.node.name)
    return lambda properties=None: Lake(spark, icekeel, name, properties)
