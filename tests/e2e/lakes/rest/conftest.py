"""The REST catalog is Iceberg's own server. A proxy before it plays what that server lacks."""

import pytest

from support.lakes.proxy import Proxy


@pytest.fixture
def lake(open_lake):
    return open_lake("rest")


@pytest.fixture
def proxy(lake):
    """Between icekeel and the catalog. PyIceberg goes straight there."""
    with Proxy(lake.properties["uri"]) as server:
        lake.properties = lake.properties | {"uri": server.url}
        lake.configure()
        yield server
