"""A real S3 server, which checks signatures and policies."""

import contextlib
import urllib.request
import uuid

import boto3
import pytest

from support.lakes.servers import HOST, free_port, running

ACCESS_KEY = "icekeel-tests"
SECRET_KEY = "minio-secret-8c1f27d4"


class Minio:
    def __init__(self, port):
        self.port = port
        self.url = f"http://{HOST}:{port}"
        self.s3 = self.client("s3")

    def client(self, service, config=None):
        keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
        return boto3.client(service, endpoint_url=self.url, region_name="us-east-1", config=config, **keys)

    @property
    def properties(self):
        """How PyIceberg and icekeel reach it."""
        return {
            "s3.endpoint": self.url,
            "s3.region": "us-east-1",
            "s3.access-key-id": ACCESS_KEY,
            "s3.secret-access-key": SECRET_KEY,
        }

    def new_bucket(self):
        name = f"lake-{uuid.uuid4().hex[:10]}"
        self.s3.create_bucket(Bucket=name)
        return name

    def objects(self, folder):
        """The size of each object below an s3:// folder, by location."""
        bucket, _, prefix = folder.split("://")[1].partition("/")
        pages = self.s3.get_paginator("list_objects_v2").paginate(
            Bucket=bucket, Prefix=prefix and prefix.rstrip("/") + "/"
        )
        return {f"s3://{bucket}/{o['Key']}": o["Size"] for page in pages for o in page.get("Contents", [])}

    def is_ready(self):
        try:
            with urllib.request.urlopen(f"{self.url}/minio/health/cluster", timeout=5):
                return True
        except OSError:
            return False


@contextlib.contextmanager
def running_minio(folder):
    minio = Minio(free_port())
    env = {
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        # It shares two cores with the program, so it uses the page cache and scans little.
        "MINIO_API_ODIRECT": "off",
        "MINIO_SCANNER_SPEED": "slowest",
        # One built-in key, for server-side encryption.
        "MINIO_KMS_SECRET_KEY": "tests:" + "A" * 43 + "=",
    }
    command = ["minio", "server", "data", "--address", f"{HOST}:{minio.port}", "--quiet"]
    with running(command, folder, minio.is_ready, env=env):
        yield minio


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio")) as server:
        yield server
