"""The REST catalog, as particular services differ from Iceberg's own server."""

import json

import pyarrow as pa
import pytest
import requests

from support.lakes.rest_services import (
    DELEGATION,
    Glue,
    Gravitino,
    Lakekeeper,
    Nessie,
    Polaris,
    PolarisWithoutSts,
)
from support.lakes.rest_traffic import COMPACT, EXPIRE, Gate, is_load, listed, refusal, snapshots

SERVICES = [Glue, Polaris, PolarisWithoutSts, Lakekeeper, Nessie, Gravitino]


@pytest.fixture
def play(lake, proxy, minio):
    def start(kind, **settings):
        proxy.interceptor = service = kind(minio)
        lake.configure(service.settings | settings)
        return service

    return start


def rows_file(icekeel, ids):
    rows = [{"id": n, "part": "new", "note": f"row {n}"} for n in ids]
    (icekeel.home / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "rows.jsonl", rows


def refused(icekeel, *arguments):
    return " ".join(icekeel.run(*arguments, status=1).err.split())


@pytest.mark.parametrize("kind", SERVICES)
def test_a_table_is_diagnosed_fixed_loaded_and_checked(lake, play, icekeel, kind):
    name = lake.trickle(commits=5)
    rows = lake.rows(name)
    play(kind)
    assert listed(icekeel) == [name]
    assert icekeel.doctor(name)["inventory"]["data_files"] == 10
    icekeel.run("fix", name, "--yes")
    assert (len(lake.catalog.load_table(name).scan().plan_files()), lake.rows(name)) == (2, rows)
    file, added = rows_file(icekeel, [100, 101])
    icekeel.run("load", name, file)
    icekeel.run("check", name, "--deep")
    assert lake.rows(name) == rows + added
    if kind is Nessie:
        assert "expire is refused" in refused(icekeel, *EXPIRE, name)
    else:
        icekeel.run(*EXPIRE, name)
        assert (snapshots(lake, name), lake.rows(name)) == (1, rows + added)


@pytest.mark.parametrize("kind", SERVICES)
def test_a_load_creates_its_table(lake, play, icekeel, minio, kind):
    folder = f"s3://{minio.new_bucket()}/sales"
    lake.catalog.update_namespace_properties(lake.space, updates={"location": folder})
    play(kind)
    file, rows = rows_file(icekeel, [1, 2])
    icekeel.run("load", f"{lake.space}.made", file, "--create")
    assert lake.rows(f"{lake.space}.made") == rows


def test_glue_is_given_a_folder_that_no_table_has_used(lake, play, icekeel, minio):
    space, bucket = f"{lake.space}_new", minio.new_bucket()
    name = f"{space}.t"
    play(Glue)
    create = ("create", name, "--schema", "id int")
    assert "Pass --location" in refused(icekeel, *create)
    lake.catalog.update_namespace_properties(space, updates={"location": f"s3a://{bucket}/db"})
    icekeel.run(*create)
    assert lake.catalog.load_table(name).location() == f"s3://{bucket}/db/t"
    icekeel.run("drop", name, "--yes")
    icekeel.run(*create)
    assert lake.catalog.load_table(name).location().startswith(f"s3://{bucket}/db/t-")


def test_metadata_too_large_for_glue_is_given_another_way_in(lake, play, icekeel):
    name = lake.trickle(commits=1)
    play(Glue).max_metadata_bytes = 100
    assert "`type: glue`" in refused(icekeel, "doctor", name)


def test_nested_values_survive_a_rewrite_though_glue_renumbers_their_fields(lake, play, icekeel):
    name, rows = f"{lake.space}.t", [{"id": n, "at": {"x": n * 2}} for n in range(3)]
    table = lake.catalog.create_table(name, pa.Table.from_pylist(rows).schema)
    for row in rows:
        table.append(pa.Table.from_pylist([row]))
    play(Glue)
    icekeel.run(*COMPACT, name)
    assert (len(lake.catalog.load_table(name).scan().plan_files()), lake.rows(name)) == (1, rows)


def test_polaris_refusing_the_default_scope_is_explained(play, icekeel):
    play(Polaris, scope=None)
    assert "PRINCIPAL_ROLE:ALL" in refused(icekeel, "ls")


def test_delegation_that_the_user_chose_is_not_dropped(lake, play, proxy, icekeel):
    name = lake.trickle(commits=1)
    play(PolarisWithoutSts, **{f"header.{DELEGATION}": "vended-credentials"})
    assert "no credentials are available" in refused(icekeel, "doctor", name)
    proxy.requests.clear()
    play(PolarisWithoutSts, **{f"header.{DELEGATION}": ""})
    icekeel.run("doctor", name)
    assert not [request for request in proxy.requests if DELEGATION in request.headers]


@pytest.mark.parametrize(
    "reply",
    [
        refusal(403, "Principal 'p' is not authorized for op LOAD_TABLE_WITH_READ_DELEGATION"),
        refusal(500, "Doesn't support credential vending", "NotSupportedException"),
    ],
    ids=["polaris", "gravitino"],
)
def test_own_keys_are_used_where_none_may_be_vended(lake, proxy, icekeel, reply):
    name = lake.trickle(commits=1)
    proxy.interceptor = lambda request, forward: (
        reply if is_load(request) and DELEGATION in request.headers else forward()
    )
    assert icekeel.doctor(name)["inventory"]["records"] == 10


@pytest.mark.parametrize("source", ["own", "vended"])
def test_keys_are_preferred_to_nessies_signer(lake, play, minio, icekeel, source):
    name = lake.trickle(commits=1)
    nessie = play(Nessie, **(minio.properties if source == "own" else {}))
    nessie.assumes_a_role = source == "vended"
    assert (icekeel.doctor(name)["inventory"]["records"], nessie.signed) == (10, [])


def test_an_expired_address_of_nessies_signer_is_replaced(lake, play, proxy, icekeel):
    name = lake.trickle(commits=1)
    nessie = play(Nessie)
    expired = []

    def expire_once(request, forward):
        if nessie.signed and not expired:
            expired.extend(nessie.signers)
            nessie.signers.clear()
        return nessie(request, forward)

    proxy.interceptor = expire_once
    assert len(icekeel.run("scan", name, "--format", "jsonl").out.splitlines()) == 10
    assert expired


def test_an_expiry_removes_the_statistics_of_its_snapshots_and_no_others(lake, play, rest_server, icekeel):
    name = lake.trickle(commits=2)
    table = lake.catalog.load_table(name)
    sets = []
    for snapshot in table.snapshots():
        path = f"{table.location()}/metadata/{snapshot.snapshot_id}"
        file = {"snapshot-id": snapshot.snapshot_id, "file-size-in-bytes": 0}
        puffin = {"statistics-path": f"{path}.stats", "file-footer-size-in-bytes": 0, "blob-metadata": []}
        sets.append({"action": "set-statistics", "statistics": file | puffin})
        partitions = file | {"statistics-path": f"{path}.parquet"}
        sets.append({"action": "set-partition-statistics", "partition-statistics": partitions})
    url = f"{rest_server.url}/v1/namespaces/{lake.space}/tables/t"
    requests.post(url, json={"requirements": [], "updates": sets}, timeout=60).raise_for_status()
    lakekeeper = play(Lakekeeper)
    icekeel.run(*EXPIRE, name)
    assert [list(kept) for kept in lakekeeper.statistics.values()] == [
        [table.current_snapshot().snapshot_id]
    ] * 2


@pytest.mark.parametrize("credential", ["snowflake-token", ":snowflake-token"])
def test_a_secret_alone_is_sent_with_no_client_id(lake, proxy, icekeel, credential):
    proxy.interceptor = gate = Gate()
    lake.configure({"credential": credential, "scope": "session:role:LAKE"})
    icekeel.run("ls")
    assert b"client_id" not in proxy.requests[0].body
    assert gate.asked[0][0]["client_secret"] == "snowflake-token"
