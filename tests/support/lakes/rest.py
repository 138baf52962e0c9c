"""Iceberg's own REST server, from its Maven jars."""

import contextlib
import hashlib
import os
import subprocess
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from support.lakes.servers import HOST, free_port, is_listening, running
from support.program import NO_CLOUD
from support.spark import COPY_GOAL, SYSTEM_TRUST_STORES, jar_folder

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
DEPENDENCY = (
    "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version><classifier>{}</classifier>"
)


def build_server():
    """A folder with the jars and the compiled launcher, which is made on first use."""
    digest = hashlib.sha256((repr(LIBRARIES) + LAUNCHER.read_text()).encode()).hexdigest()[:12]
    folder = jar_folder() / f"rest-server-{digest}"
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    needs = "".join(
        f"<dependency>{DEPENDENCY.format(*name.split(':'), '')}</dependency>" for name in LIBRARIES
    )
    trust = [f"-Djavax.net.ssl.trustStore={store}" for store in SYSTEM_TRUST_STORES if store.exists()]
    env = os.environ | {"MAVEN_OPTS": " ".join([*trust[:1], os.environ.get("MAVEN_OPTS", "")])}
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        Path(scratch, "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>tests</groupId><artifactId>rest</artifactId>"
            f"<version>1</version><dependencies>{needs}</dependencies></project>"
        )
        for command in (
            ["mvn", "-B", "-q", f"{COPY_GOAL}-dependencies", "-DoutputDirectory=made"],
            ["javac", "-proc:none", "-cp", "made/*", "-d", "made", LAUNCHER],
        ):
            done = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                raise RuntimeError(
                    f"{command[0]} could not make the REST server:\n{done.stdout}{done.stderr}"
                )
        # Another process may have been quicker.
        with contextlib.suppress(OSError):
            Path(scratch, "made").rename(folder)
    return folder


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
    made = build_server()
    options = [
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-Xmx512m",
        "-cp",
        f"{made}{os.pathsep}{made}/*",
    ]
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
