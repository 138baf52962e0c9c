"""A real Trino with its Iceberg connector, on Iceberg's REST server and MinIO."""

import os
import subprocess
from pathlib import Path

import pytest
from trino.dbapi import connect
from trino.exceptions import Error, TrinoQueryError

from support.java import QUICK_START, unpacked
from support.lakes.servers import HOST, free_port, is_listening, running
from support.program import NO_CLOUD

VERSION = 476
JVM_OPTIONS = (
    "-Xmx2g",
    "-Djdk.attach.allowAttachSelf=true",
    "-Duser.timezone=UTC",
    "--add-modules=jdk.incubator.vector",
    "--sun-misc-unsafe-memory-access=allow",
    "--enable-native-access=ALL-UNNAMED",
)


class Trino:
    """`properties` are PyIceberg's for the same catalog. `events` is the log of its completed queries."""

    def __init__(self, port, properties, events):
        self.port, self.properties, self.events = port, properties, events

    def sql(self, statement):
        with connect(HOST, self.port, user="tests", catalog="lake", timezone="UTC") as connection:
            return connection.cursor().execute(statement).fetchall()

    def is_ready(self):
        try:
            return is_listening(self.port) and self.sql(
                "SELECT count(*) FROM lake.information_schema.schemata"
            )
        except (Error, TrinoQueryError):
            return False


def write_properties(path, properties):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


def add_event_listener(folder, javac, jars):
    plugin = folder / "plugin" / "events"
    services = plugin / "classes" / "META-INF" / "services"
    services.mkdir(parents=True)
    (services / "io.trino.spi.Plugin").write_text("EventFile\n")
    for jar in jars.parent.iterdir():
        if any(
            name in jar.name
            for name in ("jackson", "json", "guava", "guice", "inject", "joda", "failureaccess")
        ):
            (plugin / jar.name).symlink_to(jar)
    source = Path(__file__).with_name("EventFile.java")
    subprocess.run([javac, "-proc:none", "-cp", jars, "-d", plugin / "classes", source], check=True)
    write_properties(folder / "etc" / "event-listener.properties", {"event-listener.name": "file"})


@pytest.fixture(scope="session")
def trino(tmp_path_factory, rest_server, minio):
    folder = tmp_path_factory.mktemp("trino")
    properties = rest_server.reset(f"s3://{minio.new_bucket()}/warehouse", minio.properties)
    server = Trino(free_port(), properties, folder / "events.json")
    (folder / "plugin").mkdir()
    (folder / "plugin" / "iceberg").symlink_to(unpacked(f"io.trino:trino-iceberg:{VERSION}:zip"))
    node = {
        "node.environment": "tests",
        "node.bind-ip": HOST,
        "node.internal-address": HOST,
        "http-server.http.port": server.port,
        "discovery.uri": f"http://{HOST}:{server.port}",
        "plugin.dir": folder / "plugin",
    }
    write_properties(folder / "etc" / "config.properties", node)
    catalog = {
        "connector.name": "iceberg",
        "iceberg.catalog.type": "rest",
        "iceberg.rest-catalog.uri": rest_server.url,
        "iceberg.rest-catalog.view-endpoints-enabled": "false",
        # Its cache ignores a file's bucket, and the tests' Hive tables differ only in that.
        "iceberg.metadata-cache.enabled": "false",
        "fs.native-s3.enabled": "true",
        "s3.endpoint": minio.url,
        "s3.region": "us-east-1",
        "s3.path-style-access": "true",
        "s3.aws-access-key": minio.properties["s3.access-key-id"],
        "s3.aws-secret-key": minio.properties["s3.secret-access-key"],
    }
    write_properties(folder / "etc" / "catalog" / "lake.properties", catalog)
    java = Path(os.environ["ICEKEEL_RUNTIMES"], "lib/jvm/bin/java")
    jars = unpacked(f"io.trino:trino-server-core:{VERSION}:tar.gz") / "lib" / "*"
    add_event_listener(folder, java.with_name("javac"), jars)
    options = [*QUICK_START, *JVM_OPTIONS, f"-Djava.io.tmpdir={folder}", "-Dconfig=etc/config.properties"]
    command = [java, *options, "-cp", jars, "io.trino.server.TrinoServer"]
    with running(command, folder, server.is_ready, env=NO_CLOUD):
        yield server
