"""The store suite, against fake-gcs-server."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from e2e.lakes.test_store_suite import *  # noqa: F403
from support.java import made_once
from support.lakes.lake import Lake
from support.lakes.servers import HOST, free_port, is_listening, running

MODULE = "github.com/fsouza/fake-gcs-server@v1.56.1"


def build_emulator(scratch):
    go = Path(os.environ["ICEKEEL_RUNTIMES"], "bin/go")
    env = os.environ | {"GOBIN": str(scratch / "made"), "CGO_ENABLED": "0"}
    subprocess.run([go, "install", MODULE], env=env, check=True)


@pytest.fixture
def lake(icekeel, tmp_path):
    port = free_port()
    url = f"http://{HOST}:{port}"
    (tmp_path / "buckets" / "lake").mkdir(parents=True)
    server = made_once("fake-gcs-server", MODULE, build_emulator) / "fake-gcs-server"
    address = ["-scheme", "http", "-host", HOST, "-port", port, "-external-url", url]
    command = [server, *address, "-backend", "memory", "-data", tmp_path / "buckets"]
    with running(command, tmp_path / "gcs", lambda: is_listening(port)):
        yield Lake(
            icekeel,
            {
                "uri": f"sqlite:///{tmp_path}/catalog.db",
                "warehouse": "gs://lake/warehouse",
                "gcs.service.host": url,
                "gcs.oauth2.token": "any",
                "gcs.oauth2.token-expires-at": str(int(time.time() + 3600) * 1000),
            },
        )
