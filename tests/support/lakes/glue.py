"""Glue: moto keeps the definitions, behind a mock for what moto leaves out."""

import json
import sys
import threading
import urllib.request

import boto3
import botocore.validate
import pytest

from support.lakes.proxy import Proxy, Reply, Request
from support.lakes.servers import HOST, free_port, is_listening, running

ACCOUNT = "123456789012"
KEYS = {
    "access-key-id": "glue-tests",
    "secret-access-key": "glue-secret-5a90c3e1",
    "session-token": "glue-token-77d2",
}
LISTS = {"GetDatabases": "DatabaseList", "GetTables": "TableList", "GetPartitions": "Partitions"}


def answer(body, status=200):
    return Reply(status, json.dumps(body).encode(), {"content-type": "application/x-amz-json-1.1"})


def fault(name, message="", status=400):
    return answer({"__type": name, "Message": message}, status)


def operation_of(request):
    return request.headers["x-amz-target"].removeprefix("AWSGlue.")


def is_ours(request):
    return request.headers.get("user-agent") == "icekeel"


class Glue(Proxy):
    """Holds each request against AWS's model of Glue, enforces VersionId, pages, and knows optimizers.

    Set `inject_fault` to a function of (operation, body, serve) that returns a Reply, or None to hang up.
    It sees only icekeel's requests; `serve()` gives the reply that is due.
    """

    def __init__(self, moto):
        super().__init__(moto, self.intercept)
        self.client = boto3.client("glue", endpoint_url=self.url, region_name="us-east-1")
        self.inject_fault = lambda _operation, _body, serve: serve()
        #: By table name: whether each type of optimizer is enabled.
        self.optimizers = {}
        #: Members that GetTable adds to every table.
        self.extras = {}
        self.stale_updates = 0
        self.updating = threading.Lock()

    def sent(self, operation):
        """The bodies that icekeel sent."""
        return [json.loads(r.body) for r in self.requests if is_ours(r) and operation_of(r) == operation]

    def break_next(self, operation, how, times=1):
        """`how` is a function of `serve`."""
        left = [None] * times

        def inject_fault(name, _body, serve):
            if name != operation or not left:
                return serve()
            left.pop()
            return how(serve)

        self.inject_fault = inject_fault

    def table(self, name):
        database, table = name.split(".")
        return self.client.get_table(DatabaseName=database, Name=table)["Table"]

    def intercept(self, request, _forward):
        operation, body = operation_of(request), json.loads(request.body)
        if not is_ours(request):
            return self.serve(request, operation, body)
        shape = self.client.meta.service_model.operation_model(operation).input_shape
        report = botocore.validate.ParamValidator().validate(body, shape)
        if report.has_errors():
            return fault("InvalidInputException", report.generate_report())
        return self.inject_fault(operation, body, lambda: self.serve(request, operation, body))

    def ask(self, request, operation, body):
        headers = request.headers | {"x-amz-target": f"AWSGlue.{operation}"}
        return self.forward(Request("POST", "/", headers, json.dumps(body).encode()))

    def serve(self, request, operation, body):
        if operation == "UpdateTable":
            return self.update(request, body)
        if operation == "BatchGetTableOptimizer":
            return self.find_optimizers(body["Entries"])
        token = int(body.pop("NextToken", 0))
        body.pop("MaxResults", None)
        reply = self.ask(request, operation, body)
        if reply.status == 200 and operation == "GetTable":
            return answer({"Table": json.loads(reply.body)["Table"] | self.extras})
        if reply.status == 200 and operation in LISTS:
            # An empty page, and then two to a page.
            items = json.loads(reply.body)[LISTS[operation]]
            more = {"NextToken": str(token + 2)} if token < len(items) else {}
            return answer({LISTS[operation]: items[max(token - 2, 0) : token]} | more)
        return reply

    def update(self, request, body):
        with self.updating:
            name = {"DatabaseName": body["DatabaseName"], "Name": body["TableInput"]["Name"]}
            current = self.ask(request, "GetTable", name)
            if current.status != 200:
                return current
            version = json.loads(current.body)["Table"]["VersionId"]
            if body.get("VersionId", version) != version:
                self.stale_updates += 1
                return fault(
                    "ConcurrentModificationException", "Update table failed due to concurrent modifications."
                )
            return self.ask(request, "UpdateTable", body)

    def find_optimizers(self, entries):
        found, failures = [], []
        for entry in entries:
            enabled = self.optimizers.get(entry["tableName"], {}).get(entry["type"])
            if entry.get("catalogId") != ACCOUNT:
                return fault("InvalidInputException", "catalogId is wrong")
            if enabled is None:
                failures.append(entry | {"error": {"ErrorCode": "EntityNotFoundException"}})
            else:
                found.append(
                    {"tableOptimizer": {"type": entry["type"], "configuration": {"enabled": enabled}}}
                )
        return answer({"TableOptimizers": found, "Failures": failures})


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", HOST, "-p", port]
    with running(command, tmp_path_factory.mktemp("moto"), lambda: is_listening(port)):
        yield f"http://{HOST}:{port}"


@pytest.fixture
def glue(moto):
    """An empty catalog."""
    urllib.request.urlopen(f"{moto}/moto-api/reset", b"", timeout=60).close()
    with Glue(moto) as mock:
        yield mock


@pytest.fixture
def glue_catalog(glue, minio):
    properties = {
        f"glue.{key}": value for key, value in (KEYS | {"endpoint": glue.url, "region": "us-east-1"}).items()
    }
    return {
        "type": "glue",
        "warehouse": f"s3://{minio.new_bucket()}/warehouse",
        **properties,
        **minio.properties,
    }
