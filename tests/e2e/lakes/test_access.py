"""`doctor --access` where something is missing, and plans for stores that do not do everything."""

import json

import pytest

from support.lakes.glue import fault
from support.lakes.lake import path_based_table
from support.lakes.proxy import Proxy
from support.lakes.rest_traffic import is_commit, refusal

ALL_OF_S3 = {"s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:ListBucket"}


def failures(icekeel, name):
    checks = icekeel.doctor(name, "--access", status=3)["access"]
    return {c["operation"]: f"{c['detail']} {c['next_step']}" for c in checks if c["outcome"] == "failed"}


@pytest.mark.parametrize(
    ("action", "operation"),
    [
        ("s3:GetObject", "load"),
        ("s3:ListBucket", "list"),
        ("s3:PutObject", "write"),
        ("s3:DeleteObject", "delete"),
    ],
)
def test_the_missing_s3_permission_is_named(open_lake, icekeel, minio, action, operation):
    lake = open_lake("sqlite")
    name = lake.trickle(commits=1)
    statement = {"Effect": "Allow", "Action": sorted(ALL_OF_S3 - {action}), "Resource": ["arn:aws:s3:::*"]}
    keys = minio.client("sts").assume_role(
        RoleArn="arn:aws:iam::111122223333:role/any",
        RoleSessionName="limited",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
    )["Credentials"]
    names = {
        "access-key-id": "AccessKeyId",
        "secret-access-key": "SecretAccessKey",
        "session-token": "SessionToken",
    }
    lake.configure({f"s3.{ours}": keys[theirs] for ours, theirs in names.items()})
    found = failures(icekeel, name)
    assert list(found) == [operation]
    assert action in found[operation]


def test_a_glue_commit_that_would_be_denied(open_lake, icekeel, glue):
    name = open_lake("glue").trickle(commits=1)
    glue.break_next("UpdateTable", lambda _serve: fault("AccessDeniedException", "not authorized"))
    assert "glue:UpdateTable" in failures(icekeel, name)["commit"]


def test_a_rest_commit_that_would_be_denied(open_lake, icekeel):
    lake = open_lake("rest")
    name = lake.trickle(commits=1)

    def read_only(request, forward):
        return refusal(403, "read only", "ForbiddenException") if is_commit(request) else forward()

    with Proxy(lake.properties["uri"], read_only) as proxy:
        lake.configure({"uri": proxy.url})
        assert f"the right to commit to {name}" in failures(icekeel, name)["commit"]


def test_a_postgres_commit_that_would_be_denied(open_lake, icekeel, postgres):
    lake = open_lake("postgres")
    name, database = lake.trickle(commits=1), lake.properties["uri"].rpartition("/")[2]
    postgres.run(
        f"CREATE USER {lake.space} PASSWORD 'reader-password'; "
        f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {lake.space}",
        database,
    )
    lake.configure({"uri": postgres.uri(database, user=lake.space, password="reader-password")})
    assert "permission denied" in failures(icekeel, name)["commit"]


def test_a_dry_run_tries_only_what_reads(open_lake, icekeel):
    name = open_lake("sqlite").trickle(commits=1)
    checks = icekeel.doctor(name, "--access", "--dry-run")["access"]
    assert [check["outcome"] for check in checks] == ["allowed", "allowed", "allowed", "unknown"]


def test_a_store_that_must_not_delete_gets_only_rewrites(open_lake, icekeel):
    lake = open_lake("sqlite")
    name = lake.trickle(properties={"history.expire.max-snapshot-age-ms": "1"})
    assert {"expire", "orphans"} <= icekeel.steps(name).keys()
    lake.configure({"s3.delete-enabled": "false"})
    done = icekeel.json("fix", name, "--yes")
    assert not {"expire", "orphans"} & {step["action"] for step in done["steps"]}
    assert "s3.delete-enabled=false" in icekeel.run("expire", name, "--yes", status=1).err
    checks = icekeel.doctor(name, "--access")["access"]
    assert [check["operation"] for check in checks if check["outcome"] == "unavailable"] == ["delete"]


def test_no_command_deletes_from_a_store_that_must_not_delete(open_lake, icekeel, minio):
    lake = open_lake("sqlite")
    name = lake.trickle()
    icekeel.run("expire", name, "--older-than", "0s", "--yes")
    lake.configure({"s3.delete-enabled": "false"})
    location = lake.catalog.load_table(name).location()
    before = set(minio.objects(location))
    assert "s3.delete-enabled=false" in icekeel.run("quarantine", "purge", name, "--yes", status=1).err
    icekeel.doctor(name, "--access")
    assert set(minio.objects(location)) == before
    icekeel.run(
        "alter",
        name,
        "--property",
        "write.metadata.delete-after-commit.enabled=true",
        "--property",
        "write.metadata.previous-versions-max=1",
    )
    assert set(minio.objects(location)) > before


def test_a_table_without_a_catalog_commits_in_a_store_that_must_not_delete(open_lake, icekeel):
    lake = open_lake("sqlite")
    location = path_based_table(lake)
    lake.configure({"s3.delete-enabled": "false"})
    assert icekeel.json("alter", location, "--property", "a=b")["status"] == "done"
