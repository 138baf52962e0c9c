"""Azurite, Microsoft's emulator of Blob Storage. It checks signatures, and has no hierarchical namespace."""

import base64
import contextlib
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from pyarrow.fs import AzureFileSystem

from support.java import jar_folder
from support.lakes.servers import HOST, free_port, is_listening, running

VERSION = "3.37.0"
#: Arrow knows the emulator by this name.
ACCOUNT = "devstoreaccount1"
KEY = base64.b64encode(b"azurite-secret-5e0b93aa-for-tests").decode()


def install_azurite():
    folder = jar_folder().with_name(f"azurite-{VERSION}")
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "made")
        made.mkdir()
        options = ["--prefix", made, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        done = subprocess.run(
            ["npm", "install", *options, f"azurite@{VERSION}"], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"npm could not install Azurite:\n{done.stdout}{done.stderr}")
        # Another process may have been quicker.
        with contextlib.suppress(OSError):
            made.rename(folder)
    return folder


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    """Its host and port."""
    port = free_port()
    command = [install_azurite() / "node_modules/.bin/azurite-blob", "--blobHost", HOST, "--blobPort", port]
    command += ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    preloaded = Path(__file__).with_name("azurite_continue.js")
    env = {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}", "NODE_OPTIONS": f'--require "{preloaded}"'}
    with running(command, tmp_path_factory.mktemp("azurite"), lambda: is_listening(port), env=env):
        yield f"{HOST}:{port}"


@pytest.fixture
def azure_store(azurite):
    """PyIceberg's properties, and a warehouse in a new container."""
    options = {
        "account_name": ACCOUNT,
        "account_key": KEY,
        "blob_storage_authority": azurite,
        "dfs_storage_authority": azurite,
        "blob_storage_scheme": "http",
        "dfs_storage_scheme": "http",
    }
    container = f"lake-{uuid.uuid4().hex[:10]}"
    AzureFileSystem(**options).create_dir(container)
    properties = {f"adls.{name.replace('_', '-')}": value for name, value in options.items()}
    return properties | {"py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO"}, f"abfs://{container}/warehouse"
