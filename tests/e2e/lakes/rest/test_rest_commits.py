"""The REST catalog: commits, and what can go wrong with them."""

import json

import pytest
from pyiceberg.types import StringType

from support.lakes.lake import SCHEMA
from support.lakes.proxy import Proxy, Reply
from support.lakes.rest_traffic import (
    COMPACT,
    EXPIRE,
    Gate,
    break_commits,
    commits,
    is_commit,
    is_load,
    listed,
    refusal,
    snapshots,
)


def applied_then(reply):
    return lambda forward: (forward(), reply)[1]


@pytest.mark.parametrize("command", [COMPACT, EXPIRE], ids=["compact", "expire"])
def test_a_commit_that_lands_though_its_reply_says_otherwise_is_found(lake, proxy, icekeel, command):
    replies = [None, refusal(500), refusal(503, headers={"retry-after": "0"}), refusal(409), refusal(400)]
    replies += [Reply(200, b"{}"), Reply(200, b'{"metadata": {}}', is_cut=True)]
    name = lake.trickle(commits=1)
    for number, reply in enumerate(replies):
        lake.append(name, [100 + 2 * number, 101 + 2 * number])
        before, rows = snapshots(lake, name), lake.rows(name)
        proxy.requests.clear()
        break_commits(proxy, applied_then(reply))
        icekeel.run(*command, name)
        assert len(commits(proxy)) == 1
        assert (snapshots(lake, name), lake.rows(name)) == (before + 1 if command == COMPACT else 1, rows)
    icekeel.run("check", name, "--deep")


@pytest.mark.parametrize("command", [COMPACT, EXPIRE], ids=["compact", "expire"])
@pytest.mark.parametrize(
    "reply", [None, refusal(500), refusal(504), refusal(408)], ids=["cut", "500", "504", "408"]
)
def test_a_commit_of_unknown_outcome_deletes_nothing_and_may_land_later(
    lake, proxy, icekeel, minio, command, reply
):
    name = lake.trickle(commits=2)
    rows, folder = lake.rows(name), lake.catalog.load_table(name).location()
    stored = minio.objects(folder)
    held = []
    break_commits(proxy, lambda forward: (held.append(forward), reply)[1])
    icekeel.run(*command, name, status=4)
    assert len(commits(proxy)) == 1
    assert stored.items() <= minio.objects(folder).items()
    assert held[0]().status == 200
    assert (snapshots(lake, name), lake.rows(name)) == (3 if command == COMPACT else 1, rows)
    icekeel.run("check", name, "--deep")


@pytest.mark.asan
def test_a_throttled_commit_is_made_anew(lake, proxy, icekeel):
    name = lake.trickle(commits=2)
    rows = lake.rows(name)
    break_commits(proxy, lambda _: refusal(429), times=2)
    icekeel.run(*COMPACT, name)
    assert len({json.dumps(commit) for commit in commits(proxy)}) == 3
    assert (snapshots(lake, name), lake.rows(name)) == (3, rows)


def test_a_commit_whose_token_has_expired_is_made_anew(lake, proxy, icekeel):
    name = lake.trickle(commits=2)
    gate = Gate()

    def interceptor(request, forward):
        if is_commit(request) and len(gate.asked) == 1:
            gate.left.clear()
        return gate(request, forward)

    proxy.interceptor = interceptor
    lake.configure({"credential": "me:client-secret"})
    icekeel.run(*COMPACT, name)
    assert (len(gate.asked), snapshots(lake, name)) == (2, 3)


@pytest.mark.parametrize(
    ("status", "words"), [(403, "refuses to commit to"), (401, "credentials"), (429, "429")]
)
@pytest.mark.asan
def test_a_refused_commit_leaves_nothing_behind(lake, proxy, icekeel, minio, status, words):
    name = lake.trickle(commits=2)
    folder = lake.catalog.load_table(name).location()
    stored = minio.objects(folder)
    break_commits(proxy, lambda _: refusal(status), times=1000)
    done = icekeel.run(*COMPACT, name, status=1, env={"AWS_MAX_ATTEMPTS": "2"})
    assert words in done.out + done.err
    assert minio.objects(folder) == stored


@pytest.mark.asan
def test_an_append_during_a_commit_is_kept(lake, proxy, icekeel):
    name = lake.trickle(commits=2)
    break_commits(proxy, lambda forward: (lake.append(name, [100]), forward())[1])
    icekeel.run(*COMPACT, name)
    assert (len(commits(proxy)), snapshots(lake, name), len(lake.rows(name))) == (2, 4, 21)


def test_a_commit_does_not_land_on_another_table_of_the_same_name(lake, proxy, icekeel):
    name = lake.trickle(commits=1)

    def replace(forward):
        lake.catalog.drop_table(name)
        lake.catalog.create_table(name, SCHEMA)
        return forward()

    break_commits(proxy, replace)
    icekeel.run("alter", name, "--property", "a=b", status=5)
    assert "a" not in lake.catalog.load_table(name).properties


def test_a_column_added_meanwhile_keeps_its_id(lake, proxy, icekeel):
    name = lake.trickle(commits=0)

    def add_column(forward):
        with lake.catalog.load_table(name).update_schema() as schema:
            schema.add_column("theirs", StringType())
        return forward()

    break_commits(proxy, add_column)
    icekeel.run("alter", name, "--add-column", "ours int", status=5)
    icekeel.run("alter", name, "--add-column", "ours int")
    fields = lake.catalog.load_table(name).schema().fields
    assert [(field.field_id, field.name) for field in fields[3:]] == [(4, "theirs"), (5, "ours")]


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.asan
def test_every_kind_of_update_is_understood(lake, proxy, icekeel, version):
    name = "new.nested.t"
    definition = ["--schema", "id bigint, tags map<string, array<int>>, ts timestamp", "--sort-by", "id desc"]
    icekeel.run("create", name, *definition, "--partition-by", "days(ts)", "--format-version", version)
    icekeel.run("alter", name, "--unsorted", "--property", "a=1", "--property", "b=2")
    assert lake.catalog.load_table(name).sort_order().is_unsorted
    changes = ["--add-column", "n int", "--add-partition-field", "bucket(4, n)", "--sort-by", "n"]
    icekeel.run("alter", name, *changes, "--unset-property", "a")
    table = lake.catalog.load_table(name)
    assert (table.format_version, table.properties.get("a"), table.properties["b"]) == (version, None, "2")
    new_id = table.schema().find_field("n").field_id
    assert [table.spec().fields[-1].source_id, table.sort_order().fields[0].source_id] == [new_id] * 2

    name = lake.trickle(commits=2)
    icekeel.run("ref", "create", name, "b", "--branch", "--min-snapshots-to-keep", "3")
    assert lake.catalog.load_table(name).refs()["b"].min_snapshots_to_keep == 3
    absent = {"type": "assert-ref-snapshot-id", "ref": "b", "snapshot-id": None}
    assert absent in commits(proxy)[-1]["requirements"]
    icekeel.run("ref", "drop", name, "b", "--yes")
    assert list(lake.catalog.load_table(name).refs()) == ["main"]


def tag_oldest(lake, name):
    table = lake.catalog.load_table(name)
    oldest = min(table.snapshots(), key=lambda snapshot: snapshot.sequence_number).snapshot_id
    table.manage_snapshots().create_tag(oldest, "late").commit()
    return oldest


def tagged_rows(lake, name):
    table = lake.catalog.load_table(name)
    return table.scan(snapshot_id=table.refs()["late"].snapshot_id).to_arrow().num_rows


def test_a_tag_made_while_an_expiry_is_worked_out_is_kept(lake, icekeel, minio):
    name = lake.trickle(commits=3)
    once = iter([True])

    def store(request, forward):
        if request.method == "PUT" and next(once, False):
            tag_oldest(lake, name)
        return forward()

    with Proxy(minio.url, store) as s3:
        lake.configure({"s3.endpoint": s3.url})
        icekeel.run(*EXPIRE, name, "--no-quarantine")
    assert (snapshots(lake, name), tagged_rows(lake, name)) == (2, 10)


def test_a_tag_that_is_moved_as_the_expiry_commits_is_kept(lake, proxy, icekeel):
    name = lake.trickle(commits=3)
    icekeel.run("ref", "create", name, "late", "--tag")
    break_commits(proxy, lambda forward: (tag_oldest(lake, name), forward())[1])
    icekeel.run(*EXPIRE, name, "--no-quarantine")
    assert (snapshots(lake, name), tagged_rows(lake, name)) == (2, 10)


@pytest.mark.parametrize("flags", [(), ("--no-quarantine",)])
def test_a_new_tag_that_the_server_drops_is_put_back_before_any_file_goes(lake, proxy, icekeel, flags):
    name = lake.trickle(commits=3)
    break_commits(proxy, lambda forward: (tag_oldest(lake, name), forward())[1])
    assert "Put back the tag 'late'" in " ".join(icekeel.run(*EXPIRE, name, *flags).out.split())
    icekeel.run("quarantine", "purge", name, "--yes")
    assert tagged_rows(lake, name) == 10


def test_nothing_is_deleted_under_nessie(lake, proxy, icekeel):
    def as_nessie(request, forward):
        reply = forward()
        if "/v1/config" in request.target:
            config = json.loads(reply.body)
            config["overrides"]["nessie.is-nessie-catalog"] = "true"
            reply.body = json.dumps(config).encode()
        return reply

    name = lake.trickle(commits=3)
    proxy.interceptor = as_nessie
    for command in [EXPIRE, ("orphans", "--yes"), ("claim", "--yes")]:
        assert "Nessie" in icekeel.run(*command, name, status=1).err
    assert snapshots(lake, name) == 3


def test_a_lost_reply_to_a_change_of_name_is_not_sent_again(lake, proxy, icekeel):
    name = lake.trickle(commits=0)
    proxy.interceptor = lambda request, forward: (
        (forward(), None)[1] if request.method == "POST" else forward()
    )
    assert "not known whether" in icekeel.run("rename", name, name + "2", status=1).err
    assert [request.method for request in proxy.requests].count("POST") == 1
    assert listed(icekeel) == [name + "2"]


def test_a_dry_run_and_a_remap_change_nothing(lake, proxy, icekeel, minio):
    name = lake.trickle(commits=2)
    table = lake.catalog.load_table(name)
    stored = minio.objects(table.location())
    copy = f"s3://{minio.new_bucket()}/copy"
    for location in stored:
        bucket, key = location.replace(table.location(), copy).split("/", 3)[2:]
        minio.s3.copy_object(Bucket=bucket, Key=key, CopySource=location.removeprefix("s3://"))
    remap = ("--remap", f"{table.location()}={copy}")
    assert icekeel.run("scan", name, "--count", *remap).out.strip() == "20"
    for command in (
        (*COMPACT, name),
        (*EXPIRE, name),
        ("alter", name, "--property", "a=b"),
        ("create", "other.t", "--schema", "id int"),
        ("register", "other.t", table.metadata_location),
        ("rename", name, "other.t"),
        ("drop", name, "--yes"),
    ):
        icekeel.run(*command, "--dry-run")
        refused = icekeel.run(*command, *remap, status=None)
        assert refused.status in (1, 2)
        assert "keeps the original tables" in " ".join((refused.out + refused.err).split())
    assert {request.method for request in proxy.requests} <= {"GET", "HEAD"}
    assert minio.objects(table.location()) == stored


@pytest.mark.parametrize(("failed_loads", "status"), [(1, 0), (100, 4)])
def test_a_commit_that_conflicts_with_itself_and_cannot_be_looked_for_keeps_its_files(
    lake, proxy, icekeel, failed_loads, status
):
    name = lake.trickle(commits=2)
    rows, failures = lake.rows(name), []

    def sent_twice(request, forward):
        if is_commit(request):
            forward()
            failures.extend([refusal(503)] * failed_loads)
        return failures.pop() if is_load(request) and failures else forward()

    proxy.interceptor = sent_twice
    done = icekeel.run(*COMPACT, name, env={"AWS_MAX_ATTEMPTS": "1"}, status=None)
    assert lake.rows(name) == rows
    assert (done.status, snapshots(lake, name)) == (status, 3)
