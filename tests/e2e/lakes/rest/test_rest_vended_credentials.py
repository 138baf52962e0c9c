"""The REST catalog: the credentials and signatures that it vends for the files."""

import json
import re
import time

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from support.lab import Lab, column, create
from support.lakes.minio import ACCESS_KEY, SECRET_KEY
from support.lakes.proxy import Proxy, Reply
from support.lakes.rest_traffic import (
    COMPACT,
    EXPIRE,
    NO_KEYS,
    answer,
    assert_hidden,
    edited,
    is_config,
    is_load,
    refusal,
    snapshots,
)


class CredentialVendor:
    """Vends MinIO's own temporary keys, each good for one table's folder only."""

    def __init__(self, minio, form="storage-credentials", lifetime_ms=3_600_000):
        self.minio, self.form, self.lifetime_ms = minio, form, lifetime_ms
        self.vended = []
        self.refreshed = 0

    def vend(self, location):
        bucket, _, folder = location.removeprefix("s3://").partition("/")
        resources = [f"arn:aws:s3:::{bucket}/{folder}/*", f"arn:aws:s3:::{bucket}"]
        policy = {
            "Version": "2012-10-17",
            "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": resources}],
        }
        keys = self.minio.client("sts").assume_role(
            RoleArn="arn:aws:iam::111122223333:role/any", RoleSessionName="vended", Policy=json.dumps(policy)
        )["Credentials"]
        self.vended.append(keys)
        return {
            "s3.access-key-id": keys["AccessKeyId"],
            "s3.secret-access-key": keys["SecretAccessKey"],
            "s3.session-token": keys["SessionToken"],
            "s3.session-token-expires-at-ms": str(int(time.time() * 1000) + self.lifetime_ms),
        }

    def __call__(self, request, forward):
        if is_config(request) and self.form == "storage-credentials":
            reply = forward()
            endpoint = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials"
            return edited(reply, {"endpoints": [*json.loads(reply.body)["endpoints"], endpoint]})
        self.refreshed += request.target.endswith("/credentials")
        request.target = request.target.removesuffix("/credentials")
        reply = forward()
        if reply.status != 200 or not (
            is_load(request) or request.method + request.target[-7:] == "POST/tables"
        ):
            return reply
        assert request.headers["x-iceberg-access-delegation"] == "vended-credentials"
        location = json.loads(reply.body)["metadata"]["location"]
        if self.form == "config":
            return edited(reply, {"config": self.vend(location)})
        useless = {"s3.access-key-id": "useless", "s3.secret-access-key": "useless"}
        vended = [{"prefix": "s3://", "config": useless}, {"prefix": location, "config": self.vend(location)}]
        return edited(reply, {"config": useless, "storage-credentials": vended})


@pytest.mark.parametrize("form", ["storage-credentials", "config"])
@pytest.mark.asan
@pytest.mark.tsan
def test_vended_credentials_are_enough_for_every_repair(lake, proxy, icekeel, minio, form):
    name = lake.trickle(commits=2)
    lake.trickle("neighbour", commits=0)
    rows = lake.rows(name)
    lake.configure(NO_KEYS)
    icekeel.run("doctor", name, status=1)
    proxy.interceptor = vendor = CredentialVendor(minio, form)
    for command in (COMPACT, EXPIRE, ("quarantine", "purge", "--yes"), ("check", "--deep")):
        done = icekeel.run(*command, name, "--verbose")
        assert_hidden(
            done, *(keys[part] for keys in vendor.vended for part in ("SecretAccessKey", "SessionToken"))
        )
    assert (snapshots(lake, name), lake.rows(name)) == (1, rows)


@pytest.mark.asan
def test_a_new_table_is_filled_with_vended_credentials(lake, proxy, icekeel, minio):
    lake.configure(NO_KEYS)
    proxy.interceptor = CredentialVendor(minio)
    name = f"{lake.space}.made"
    columns = [column("id", "bigint", "rand_int", max=99)]
    icekeel.run("lab", Lab(icekeel, ".").spec(create(columns, name, commits=2, rows_per_commit=5)))
    assert len(lake.rows(name)) == 10


@pytest.mark.parametrize("form", ["storage-credentials", "config"])
@pytest.mark.parametrize("cause", ["refused", "old"])
def test_vended_credentials_are_renewed(lake, proxy, icekeel, minio, form, cause):
    name = lake.trickle(commits=1)
    proxy.interceptor = vendor = CredentialVendor(minio, form, 1000 if cause == "old" else 3_600_000)
    stale = []

    def store(request, forward):
        key = re.search("Credential=([^/]+)", request.headers["authorization"])[1]
        if not stale:
            stale.append(key)
            time.sleep(1.1 if cause == "old" else 0)
        elif key in stale:
            assert cause == "refused"
            return Reply(400, b"<Error><Code>ExpiredToken</Code></Error>")
        return forward()

    with Proxy(minio.url, store) as s3:
        lake.configure(NO_KEYS | {"s3.endpoint": s3.url})
        assert len(icekeel.run("scan", name, "--format", "jsonl").out.splitlines()) == 10
    assert vendor.vended[-1]["AccessKeyId"] not in stale
    assert (vendor.refreshed > 0) == (form == "storage-credentials")


@pytest.mark.parametrize(
    ("grant", "path"),
    [
        (
            {"remote-signing-config": {"properties": {"a": "b"}, "headers": {"X-Signer": ["1"]}}},
            "/tables/t/sign",
        ),
        ({"config": {"s3.signer": "S3V4RestSigner"}}, "/v1/aws/s3/sign"),
        (
            {"config": {"s3.remote-signing-enabled": "true", "signer.endpoint": "/elsewhere/sign"}},
            "/elsewhere/sign",
        ),
    ],
    ids=["spec", "pyiceberg", "java"],
)
def test_the_catalog_signs_each_request_to_s3(lake, proxy, icekeel, grant, path):
    name = lake.trickle(commits=2)
    rows = lake.rows(name)
    asked = []

    def signer(request, forward):
        if is_config(request):
            return answer({"defaults": {}, "overrides": {}})
        if is_load(request):
            return edited(forward(), {"config": {"s3.remote-signing-enabled": "true"}} | grant)
        if not request.target.endswith(path):
            return forward()
        asked.append(wanted := json.loads(request.body))
        if "remote-signing-config" in grant:
            assert (wanted["properties"], request.headers["x-signer"]) == ({"a": "b"}, "1")
        signed = AWSRequest(wanted["method"], wanted["uri"], {k: v[0] for k, v in wanted["headers"].items()})
        auth = S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", wanted["region"])
        auth._should_sha256_sign_payload = lambda _: False
        auth.add_auth(signed)
        return answer({"uri": signed.url, "headers": {k: [v] for k, v in signed.headers.items()}})

    proxy.interceptor = signer
    lake.configure(NO_KEYS)
    icekeel.run(*COMPACT, name)
    icekeel.run(*EXPIRE, name, "--no-quarantine")
    assert (snapshots(lake, name), lake.rows(name)) == (1, rows)
    with_body = [wanted for wanted in asked if "body" in wanted]
    assert with_body
    assert all("<Delete" in wanted["body"] for wanted in with_body)
    proxy.interceptor = lambda request, forward: (
        refusal(403) if path in request.target else signer(request, forward)
    )
    assert "refuses to sign a GET" in icekeel.run("scan", name, status=1).err
