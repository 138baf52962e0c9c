"""Iceberg's own REST server, from its Maven jars."""

import contextlib
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from support.java import QUICK_START, class_path
from support.lakes.servers import HOST, free_port, is_listening, running
from support.program import NO_CLOUD

#: As group:artifact:version, and perhaps :classifier. Maven adds what they depend on.
LIBRARIES = (
    "org.apache.iceberg:iceberg-core:1.12.0",
    "org.apache.iceberg:iceberg-core:1.12.0:tests",
    "org.apache.iceberg:iceberg-aws:1.12.0",
    "org.apache.iceberg:iceberg-aws-bundle:1.12.0",
    "org.apache.hadoop:hadoop-client-runtime:3.4.2",
    "org.eclipse.jetty.ee10:jetty-ee10-servlet:12.1.12",
    "org.slf4j:slf4j-simple:2.0.17",
    "org.xerial:sqlite-jdbc:3.50.3.0",
)
LAUNCHER = Path(__file__).with_name("RestServer.java")


class RestServer:
    def __init__(self, port):
        self.url = f"http://{HOST}:{port}"

    def reset(self, warehouse, storage=None):
        """Empties the catalog, and returns PyIceberg's properties for it."""
        query = urllib.parse.urlencode({"warehouse": warehouse, **(storage or {})})
        urllib.request.urlopen(f"{self.url}/reset?{query}", data=b"", timeout=120).close()
        return {"type": "rest", "uri": self.url, **(storage or {})}


@contextlib.contextmanager
def running_rest_server(folder):
    port = free_port()
    options = [*QUICK_START, "-Xmx512m", "-cp", class_path("rest-server", LIBRARIES, LAUNCHER)]
    with running(
        ["java", *options, "RestServer", HOST, port], folder, lambda: is_listening(port), env=NO_CLOUD
    ):
        yield RestServer(port)


@pytest.fixture(scope="session")
def rest_server(tmp_path_factory):
    with running_rest_server(tmp_path_factory.mktemp("rest")) as server:
        yield server


@pytest.fixture
def rest_catalog(rest_server, minio):
    return rest_server.reset(f"s3://{minio.new_bucket()}/warehouse", minio.properties)
