"""A real Hive Metastore on Derby, from the jars that come with Spark."""

import contextlib
import importlib.util
import socket
import subprocess
from pathlib import Path

import pytest
from hive_metastore.ThriftHiveMetastore import Client
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

from support.java import QUICK_START
from support.lakes.servers import HOST, free_port, is_listening, running

FOLDERS = Path(__file__).with_name("Folders.java")


class Hive:
    def __init__(self, port):
        self.port = port

    def call(self, method, *arguments):
        with contextlib.closing(TBufferedTransport(TSocket(HOST, self.port))) as transport:
            transport.open()
            return getattr(Client(TBinaryProtocol(transport)), method)(*arguments)

    def send(self, request):
        """Delivers a call that was recorded, and waits for its reply."""
        with socket.create_connection((HOST, self.port)) as connection:
            connection.sendall(request)
            connection.recv(1)

    def table(self, name):
        return self.call("get_table", *name.split("."))


@pytest.fixture(scope="session")
def hive(tmp_path_factory, minio):
    folder = tmp_path_factory.mktemp("hive")
    jars = Path(importlib.util.find_spec("pyspark").origin).parent / "jars" / "*"
    sources = [Path(__file__).with_name("Metastore.java"), FOLDERS]
    javac = ["javac", *(f"-J{option}" for option in QUICK_START), "-proc:none", "-nowarn"]
    subprocess.run([*javac, "-cp", jars, "-d", folder, *sources], check=True)
    server = Hive(free_port())
    java = ["java", *QUICK_START, "-Xmx768m", f"-Djava.io.tmpdir={folder}", "-cp", f"{folder}:{jars}"]
    command = [*java, "Metastore", HOST, server.port, f"s3://{minio.new_bucket()}/warehouse"]
    with running(command, folder, lambda: is_listening(server.port)):
        yield server


@pytest.fixture
def hive_catalog(hive, minio):
    """It has no `warehouse`: the metastore says where tables go."""
    patience = {
        "lock-check-min-wait-time": "0.05",
        "lock-check-max-wait-time": "0.1",
        "lock-check-retries": "300",
    }
    return {
        "uri": f"thrift://{HOST}:{hive.port}",
        "hive.hive2-compatible": "true",
        **patience,
        **minio.properties,
    }
