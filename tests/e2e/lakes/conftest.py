"""Each server is started once, when a test first needs it."""

from pathlib import Path

import pytest

from support.lakes.account import account  # noqa: F401
from support.lakes.azure import azure_store, azurite  # noqa: F401
from support.lakes.gcs import gcs_store  # noqa: F401
from support.lakes.glue import glue, glue_catalog, moto  # noqa: F401
from support.lakes.hive import hive, hive_catalog  # noqa: F401
from support.lakes.lake import Lake
from support.lakes.minio import minio  # noqa: F401
from support.lakes.postgres import postgres, postgres_catalog  # noqa: F401
from support.lakes.rest import rest_catalog, rest_server  # noqa: F401


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents and not item.get_closest_marker("spark"):
            item.add_marker(pytest.mark.xdist_group("lakes"))


@pytest.fixture
def sqlite_catalog(minio, tmp_path):  # noqa: F811
    """Each KIND_catalog fixture gives PyIceberg's properties for a catalog whose warehouse is in MinIO."""
    warehouse = f"s3://{minio.new_bucket()}/warehouse"
    return {"uri": f"sqlite:///{tmp_path}/catalog.db", "warehouse": warehouse, **minio.properties}


@pytest.fixture
def open_lake(request, icekeel):
    """Makes the Lake of a kind of catalog, such as "glue"."""
    return lambda kind: Lake(icekeel, request.getfixturevalue(f"{kind}_catalog"))
