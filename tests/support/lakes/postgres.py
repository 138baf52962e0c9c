"""A real PostgreSQL server, which checks passwords."""

import contextlib
import os
import signal
import subprocess
import uuid
from urllib.parse import quote

import psycopg2
import pytest

from support.lakes.servers import HOST, free_port, running

USER = "lake"
PASSWORD = "pg/secret@4e1d?+7b"
# It will not run as root. In a user namespace it has another id, and can still read root's environments.
AS_USER = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


class Postgres:
    def __init__(self, port):
        self.port = port

    def connect(self, database="postgres"):
        return psycopg2.connect(host=HOST, port=self.port, user=USER, password=PASSWORD, dbname=database)

    def run(self, statement, database="postgres"):
        with contextlib.closing(self.connect(database)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def is_ready(self):
        with contextlib.suppress(psycopg2.OperationalError):
            return self.run("SELECT 1") == [(1,)]
        return False

    def uri(self, database, *, port=None, user=USER, password=PASSWORD):
        return (
            f"postgresql+psycopg2://{user}:{quote(password, safe='')}@{HOST}:{port or self.port}/{database}"
        )

    def new_database(self):
        name = f"lake_{uuid.uuid4().hex[:10]}"
        self.run(f"CREATE DATABASE {name} STRATEGY file_copy")
        return name


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    server, folder = Postgres(free_port()), tmp_path_factory.mktemp("postgres")
    (folder / "password").write_text(PASSWORD)
    initdb = ["initdb", "-D", "data", "-U", USER, "--pwfile=password", "-A", "scram-sha-256", "--no-sync"]
    subprocess.run([*AS_USER, *initdb, "-E", "UTF8", "--locale=C"], cwd=folder, check=True)
    command = ["postgres", "-D", "data", "-h", HOST, "-p", server.port, "-k", "", "-F", "--wal_level=logical"]
    with running([*AS_USER, *command], folder, server.is_ready) as process:
        yield server
        # Its workers leave its process group, so it must end them itself.
        process.send_signal(signal.SIGQUIT)
        process.wait(timeout=30)


@pytest.fixture
def postgres_catalog(postgres, minio):
    warehouse = f"s3://{minio.new_bucket()}/warehouse"
    return {"uri": postgres.uri(postgres.new_database()), "warehouse": warehouse, **minio.properties}
