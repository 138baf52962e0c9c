"""Credentials, encryption, permissions, requests and costs on S3."""

import io
import json
import threading
import uuid
from urllib.parse import parse_qs, urlsplit

import boto3
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.lakes.minio import ACCESS_KEY, SECRET_KEY
from support.lakes.proxy import Proxy, Reply
from support.lakes.s3_faults import s3_error

NO_KEYS = {"s3.access-key-id": None, "s3.secret-access-key": None}
NO_ENVIRONMENT_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
ROLE = "arn:aws:iam::123456789012:role/repairs"


@pytest.fixture
def lake(open_lake):
    return open_lake("sqlite")


@pytest.fixture
def proxy(minio, lake):
    with Proxy(minio.url) as proxy:
        lake.configure({"s3.endpoint": proxy.url})
        yield proxy


def write_aws_file(icekeel, name, text):
    (icekeel.home / ".aws").mkdir(exist_ok=True)
    (icekeel.home / ".aws" / name).write_text(text)


def count(icekeel, name, *flags, **options):
    return icekeel.run("scan", name, "--count", "--where", "id % 2 = 0", *flags, **options).out.strip()


@pytest.mark.asan
def test_keys_come_from_the_environment_a_profile_or_a_process(lake, icekeel, minio):
    name = lake.trickle(commits=1)
    lake.configure(NO_KEYS)
    assert "does not accept the credentials" in icekeel.run("doctor", name, status=1).err
    assert (
        count(icekeel, name, env={"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY})
        == "5"
    )

    keys = json.dumps({"Version": 1, "AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY})
    write_aws_file(icekeel, "keys.json", keys)
    write_aws_file(
        icekeel, "credentials", f"[ops]\naws_access_key_id={ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\n"
    )
    process = f"[profile tool]\ncredential_process=/bin/cat {icekeel.home}/.aws/keys.json\n"
    write_aws_file(icekeel, "config", f"{process}[profile ops]\nendpoint_url={minio.url}\n")
    assert count(icekeel, name, "--profile", "tool") == "5"
    assert count(icekeel, name, env=NO_ENVIRONMENT_KEYS | {"AWS_PROFILE": "ops"}) == "5"
    lake.configure(NO_KEYS | {"s3.endpoint": None})
    assert count(icekeel, name, "--profile", "ops", env={"AWS_ENDPOINT_URL": ""}) == "5"
    assert "no AWS profile named 'opps'" in icekeel.run("doctor", name, "--profile", "opps", status=1).err


def test_without_credentials_the_error_says_how_to_get_some(lake, icekeel):
    name = lake.trickle(commits=1)
    lake.configure(NO_KEYS)
    assert "aws sso login" in icekeel.run("doctor", name, env=NO_ENVIRONMENT_KEYS, status=1).err


@pytest.mark.asan
@pytest.mark.tsan
def test_a_role_is_assumed_and_assumed_again_when_its_token_expires(lake, icekeel, proxy):
    name = lake.trickle(commits=1)
    lake.configure({"s3.endpoint": proxy.url, "s3.role-arn": ROLE})
    tokens = []

    def expire_the_first(request, forward):
        if token := request.headers.get("x-amz-security-token"):
            tokens.append(token)
        return s3_error(400, "ExpiredToken") if len(tokens) == 1 and token else forward()

    proxy.interceptor = expire_the_first
    result = icekeel.run("doctor", name, "--verbose", env={"AWS_ENDPOINT_URL_STS": proxy.url})
    assumed = [request for request in proxy.requests if b"Action=AssumeRole" in request.body]
    assert len(assumed) == 2
    assert len(tokens) == len(proxy.requests) - 2
    assert not any(secret in result.out + result.err for secret in (SECRET_KEY, *tokens))


def test_a_profile_assumes_a_role_with_the_keys_of_its_source(lake, icekeel, proxy):
    name = lake.trickle(commits=1)
    lake.configure(NO_KEYS | {"s3.endpoint": proxy.url})
    write_aws_file(
        icekeel, "credentials", f"[me]\naws_access_key_id={ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\n"
    )
    write_aws_file(icekeel, "config", f"[profile ops]\nrole_arn={ROLE}\nsource_profile=me\n")
    assert count(icekeel, name, "--profile", "ops", env={"AWS_ENDPOINT_URL": proxy.url}) == "5"
    assert parse_qs(proxy.requests[0].body.decode())["RoleArn"] == [ROLE]
    assert all("x-amz-security-token" in request.headers for request in proxy.requests[1:])


@pytest.mark.asan
def test_a_secret_that_the_server_repeats_is_hidden(lake, icekeel, proxy):
    name = lake.trickle(commits=1)
    proxy.interceptor = lambda *_: Reply(
        400, f"<Error><Code>X</Code><Message>{SECRET_KEY}</Message></Error>".encode()
    )
    result = icekeel.run("doctor", name, "--verbose", "--json", status=1)
    assert "X: ***" in result.err
    assert SECRET_KEY not in result.out + result.err


@pytest.mark.parametrize(("kind", "expected"), [("s3", "AES256"), ("kms", "aws:kms")])
def test_every_new_object_is_encrypted_as_asked(lake, icekeel, minio, kind, expected):
    name = lake.trickle()
    folder, rows = lake.catalog.load_table(name).location(), lake.rows(name)
    before = minio.objects(folder)
    lake.configure({"s3.sse.type": kind, "s3.sse.key": "tests"})
    icekeel.run("compact", name, "--yes")
    icekeel.run("expire", name, "--older-than", "0s", "--yes")
    new = minio.objects(folder).keys() - before.keys()
    assert any("_quarantine" in location for location in new)
    for location in new:
        bucket, key = location.removeprefix("s3://").split("/", 1)
        assert minio.s3.head_object(Bucket=bucket, Key=key)["ServerSideEncryption"] == expected
    assert lake.rows(name) == rows


@pytest.mark.parametrize("are_manifests_bare", [False, True])
def test_rewritten_and_moved_files_keep_the_kms_key_of_their_writer(icekeel, house, moto, are_manifests_bare):
    s3 = boto3.client("s3", endpoint_url=moto)
    bucket = f"lake-{uuid.uuid4()}"
    s3.create_bucket(Bucket=bucket)
    icekeel.environment["AWS_ENDPOINT_URL"] = moto
    house.run("create", "db.t", "--schema", "id bigint", "--location", f"s3://{bucket}/t")
    for n in range(6):
        key = ["--prop", "s3.sse.type=kms", "--prop", f"s3.sse.key=alias/{n % 2}"]
        house.run("load", "db.t", house.file("rows.csv", f"id\n{n}\n"), *key)
    for item in (
        s3.list_objects_v2(Bucket=bucket, Prefix="t/metadata/")["Contents"] if are_manifests_bare else []
    ):
        s3.put_object(
            Bucket=bucket, Key=item["Key"], Body=s3.get_object(Bucket=bucket, Key=item["Key"])["Body"].read()
        )
    house.run("compact", "db.t", "--yes")
    assert len(house.json("inspect", "db.t", "files")["rows"]) == 2
    house.run("delete", "db.t", "--where", "id < 2", "--yes")
    house.run("compact-manifests", "db.t", "--rewrite-all", "--yes")
    house.run("expire", "db.t", "--older-than", "0s", "--quarantine-to", f"s3://{bucket}/held", "--yes")

    names = [item["Key"] for item in s3.list_objects_v2(Bucket=bucket)["Contents"]]
    assert sum(name.startswith("held/") and name.endswith(".parquet") for name in names) == 8
    for name in names:
        stored = s3.get_object(Bucket=bucket, Key=name)
        if name.endswith(".parquet"):
            ids = pq.read_table(io.BytesIO(stored["Body"].read()))["id"].to_pylist()
            assert {f"alias/{n % 2}" for n in ids} == {stored.get("SSEKMSKeyId")}, name
        elif name.endswith(".avro") and not are_manifests_bare:
            assert stored.get("SSEKMSKeyId"), name


def test_diagnosis_needs_only_read_permission_and_a_repair_names_what_it_lacks(lake, icekeel, minio):
    name, closed = lake.trickle(), lake.trickle("closed", commits=1)
    closed_folder = lake.catalog.load_table(closed).location().removeprefix("s3://")
    statements = [
        {"Effect": "Allow", "Action": ["s3:GetObject", "s3:ListBucket"], "Resource": "arn:aws:s3:::*"},
        {"Effect": "Deny", "Action": ["s3:GetObject"], "Resource": f"arn:aws:s3:::{closed_folder}/*"},
    ]
    policy = json.dumps({"Version": "2012-10-17", "Statement": statements})
    keys = minio.client("sts").assume_role(RoleArn=ROLE, RoleSessionName="reader", Policy=policy)[
        "Credentials"
    ]
    lake.configure(
        {
            "s3.access-key-id": keys["AccessKeyId"],
            "s3.secret-access-key": keys["SecretAccessKey"],
            "s3.session-token": keys["SessionToken"],
        }
    )
    for command in (["doctor", name], ["plan", name], ["inspect", name, "files"], ["check", name, "--deep"]):
        icekeel.run(*command)
    both = icekeel.json("doctor", status=1)
    assert [table["table"] for table in both["tables"]] == [name]
    assert "s3:GetObject" in both["errors"][0]["message"]
    assert "s3:PutObject" in icekeel.run("compact", name, "--yes", status=1).err


def test_an_archived_file_is_reported_and_fails_nothing(lake, icekeel, proxy):
    name = lake.trickle()
    rows = lake.rows(name)

    def archive_one_partition(request, forward):
        source = request.headers.get("x-amz-copy-source", request.target if request.method == "GET" else "")
        is_archived = "part%3Da" in source and source.endswith(".parquet")
        return s3_error(403, "InvalidObjectState") if is_archived else forward()

    proxy.interceptor = archive_one_partition
    (step,) = icekeel.json("compact", name, "--yes")["steps"]
    assert step["actual"]["data_files_removed"] == 6
    assert any("archived" in note for note in step["remarks"])
    assert "archived" in icekeel.run("check", name, "--deep").err
    proxy.interceptor = None
    icekeel.run("compact", name, "--yes")
    proxy.interceptor = archive_one_partition
    elsewhere = ("--quarantine-to", lake.properties["warehouse"] + "-quarantine")
    (step,) = icekeel.json("expire", name, "--older-than", "0s", *elsewhere, "--yes")["steps"]
    assert sum("is archived" in note for note in step["remarks"]) == 6
    assert lake.rows(name) == rows


@pytest.mark.asan
@pytest.mark.tsan
def test_a_small_file_takes_one_get_and_no_head(lake, icekeel, proxy):
    name = lake.trickle()
    inputs = [
        task.file.file_path.rsplit("/")[-1] for task in lake.catalog.load_table(name).scan().plan_files()
    ]
    icekeel.run("compact", name, "--yes")
    icekeel.run("expire", name, "--older-than", "0s", "--no-quarantine", "--yes")
    asked = [(request.method, request.target.rsplit("/")[-1]) for request in proxy.requests]
    assert sorted(pair for pair in asked if pair[1] in inputs) == sorted(("GET", file) for file in inputs)


@pytest.mark.tsan
def test_many_requests_are_in_flight_on_one_core(lake, icekeel, proxy):
    name = lake.trickle(commits=12)
    together = threading.Barrier(10, timeout=30)
    held = iter(range(10))

    def hold_ten_manifests(request, forward):
        if request.target.endswith("-m0.avro") and next(held, None) is not None:
            together.wait()
        return forward()

    proxy.interceptor = hold_ten_manifests
    icekeel.run("doctor", name, "--threads", "1", "--prop", "s3.max-retries=0")
    assert not together.broken
    proxy.requests.clear()
    icekeel.run("doctor", name)
    assert not any(request.target.endswith("-m0.avro") for request in proxy.requests)


@pytest.mark.asan
@pytest.mark.tsan
def test_a_listing_is_followed_through_short_pages(lake, icekeel, proxy, minio):
    name = lake.trickle(commits=2)
    bucket, prefix = lake.catalog.load_table(name).location().removeprefix("s3://").split("/", 1)
    for n in range(7):
        minio.s3.put_object(Bucket=bucket, Key=f"{prefix}/data/0{n % 2}/left {n}+.orc", Body=b"")
    grants = {"s3:ListBucket": bucket, "s3:GetObject": f"{bucket}/*"}
    statements = [
        {"Effect": "Allow", "Principal": "*", "Action": action, "Resource": f"arn:aws:s3:::{resource}"}
        for action, resource in grants.items()
    ]
    minio.s3.put_bucket_policy(
        Bucket=bucket, Policy=json.dumps({"Version": "2012-10-17", "Statement": statements})
    )

    def shorten(request, forward):
        if "list-type" in request.target and "max-keys" not in request.target:
            request.target += "&max-keys=2"
        return forward()

    proxy.interceptor = shorten
    flags = ("--older-than", "0s", "--unsafe-recent", "--dry-run", "--prop", "s3.anonymous=true")
    (step,) = icekeel.json("orphans", name, *flags)["steps"]
    assert sorted(file["location"][-11:] for file in step["files"]) == [f"left {n}+.orc" for n in range(7)]
    assert any("continuation-token" in urlsplit(request.target).query for request in proxy.requests)


@pytest.mark.parametrize(
    ("method", "marker", "reply"),
    [("PUT", "partNumber=2", s3_error(403, "AccessDenied")), ("POST", "uploadId", Reply(200))],
    ids=["a part is refused", "its end has no result"],
)
@pytest.mark.asan
@pytest.mark.tsan
def test_an_upload_that_fails_is_aborted(icekeel, lake, proxy, minio, method, marker, reply):
    name = f"{lake.space}.large"
    table = lake.catalog.create_table(name, pa.schema([("a", pa.int64())]))
    table.append(pa.table({"a": np.random.default_rng(1).integers(0, 1 << 62, 1_300_000)}))
    before = minio.objects(table.location())
    proxy.interceptor = lambda r, forward: reply if r.method == method and marker in r.target else forward()
    icekeel.run("compact", name, "--rewrite-all", "--yes", status=1)
    assert any(r.method == "DELETE" and "uploadId" in r.target for r in proxy.requests)
    assert minio.objects(table.location()) == before


def test_forecasts_have_costs_at_prices_that_can_be_changed(lake, icekeel):
    name = lake.trickle()
    icekeel.run("compact", name, "--yes")
    expire = ("expire", name, "--older-than", "0s", "--dry-run")
    prices = ("--price", "read=1000", "--price", "write=2000", "--price", f"storage={1 << 19}")
    plan = icekeel.json(*expire, *prices)
    (step,) = plan["steps"]
    files, month = step["forecast"]["objects_deleted"], step["forecast"]["bytes_freed"] / 2048
    assert step["cost"] == {
        "read_requests": files,
        "write_requests": 4,
        "requests_usd": pytest.approx(files + 8),
        "quarantine_usd": pytest.approx(month / 10),
        "monthly_storage_usd": pytest.approx(-month),
    }
    assert "your prices" in plan["cost_assumptions"]
    elsewhere = ("--quarantine-to", lake.properties["warehouse"] + "-quarantine")
    assert icekeel.json(*expire, *elsewhere)["steps"][0]["cost"]["write_requests"] == files + 4
    assert "us-east-1" in icekeel.run(*expire).out
    assert "--price" in icekeel.run(*expire, "--price", "reed=1", status=2).err


def test_a_versioned_bucket_gets_a_warning_and_no_saving(lake, icekeel, minio):
    name = lake.trickle()
    bucket = lake.properties["warehouse"].split("/")[2]
    minio.s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    plan = icekeel.json("expire", name, "--older-than", "0s", "--dry-run")
    assert any("frees nothing" in note["message"] for note in plan["notes"])
    assert plan["steps"][0]["cost"]["monthly_storage_usd"] == 0


def test_reading_a_copy_on_disk_asks_nothing_of_its_originals_bucket(lake, icekeel, proxy, forge):
    table = forge(properties={"write.data.path": lake.properties["warehouse"] + "/original"})
    table.commit([table.data()])
    proxy.requests.clear()
    icekeel.run("doctor", table, "--prop", f"s3.endpoint={proxy.url}")
    assert proxy.requests == []


def test_findings_price_the_problem(lake, icekeel):
    name = lake.trickle()
    (table,) = icekeel.json("doctor", name, "--price", "read=1")["tables"]
    forecast = icekeel.json("compact", name, "--dry-run")["steps"][0]["forecast"]
    requests = 2 * (forecast["data_files_removed"] - forecast["data_files_added"])
    (cost,) = (finding["cost"] for finding in table["findings"] if finding["id"] == "small-files")
    assert f"{requests} requests more, or ${requests}.00 for every 1,000 scans" in cost
