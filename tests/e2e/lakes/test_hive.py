"""The Hive Metastore: its locks, what a commit keeps, and replies that are lost."""

import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hive_metastore.ThriftHiveMetastore import get_all_tables_result, get_table_req_result
from hive_metastore.ttypes import (
    GetTableResult,
    LockComponent,
    LockLevel,
    LockRequest,
    LockType,
    MetaException,
    ShowLocksRequest,
    UnlockRequest,
)
from thrift.Thrift import TApplicationException, TMessageType
from thrift.TSerialization import serialize

from support.lakes.relay import CUT, LOSE_REPLY, Relay
from support.lakes.servers import HOST

COMPACT = ("--min-input-files", "2", "--yes")


def call(method):
    """How a call's name is sent."""
    return struct.pack(">i", len(method)) + method.encode()


def reply(method, body):
    kind = TMessageType.EXCEPTION if isinstance(body, TApplicationException) else TMessageType.REPLY
    return struct.pack(">HH", 0x8001, kind) + call(method) + bytes(4) + serialize(body)


ALTER = call("alter_table_with_environment_context")


@pytest.fixture
def lake(open_lake):
    return open_lake("hive")


@pytest.fixture
def name(lake):
    return lake.trickle(commits=2)


@pytest.fixture
def relay(lake, hive):
    with Relay(hive.port) as relay:
        lake.configure({"uri": f"thrift://{HOST}:{relay.port}"})
        yield relay


def replaces(lake, name):
    return sum(s.summary.operation.value == "replace" for s in lake.catalog.load_table(name).snapshots())


def locks(hive, lake):
    return hive.call("show_locks", ShowLocksRequest(dbname=lake.space)).locks


def take_lock(hive, name):
    component = LockComponent(LockType.EXCLUSIVE, LockLevel.TABLE, *name.split("."))
    return hive.call("lock", LockRequest([component], user="rival", hostname="rival")).lockid


def test_a_commit_waits_for_the_lock_and_sees_what_its_holder_committed(icekeel, lake, hive, name):
    base = hive.table(name)
    lake.append(name, [20])
    rival = hive.table(name)
    hive.call("alter_table", lake.space, "t", base)
    held = take_lock(hive, name)
    with ThreadPoolExecutor(1) as pool:
        repair = pool.submit(icekeel.run, "compact", name, *COMPACT)
        while not repair.done() and len(locks(hive, lake)) < 2:
            time.sleep(0.02)
        assert replaces(lake, name) == 0
        hive.call("alter_table", lake.space, "t", rival)
        hive.call("unlock", UnlockRequest(held))
        repair.result()
    assert (replaces(lake, name), len(lake.rows(name)), locks(hive, lake)) == (1, 21, [])


def test_a_lock_that_never_comes_is_withdrawn(icekeel, lake, hive, minio, name):
    folder = hive.table(name).sd.location
    held, before = take_lock(hive, name), minio.objects(folder)
    lake.configure({"iceberg.hive.lock-timeout-ms": "100"})
    for command in (["compact", name, *COMPACT], ["rename", name, "u"], ["drop", name, "--yes"]):
        assert "gave no lock" in icekeel.run(*command, status=1).err
    assert ([lock.lockid for lock in locks(hive, lake)], minio.objects(folder)) == ([held], before)


def test_a_lock_that_has_expired_is_not_relied_on(icekeel, lake, hive, relay, name):
    def expire_and_race():
        hive.call("unlock", UnlockRequest(locks(hive, lake)[0].lockid))
        lake.append(name, [20])

    relay.once(call("heartbeat"), expire_and_race)
    icekeel.run("compact", name, *COMPACT)
    assert (relay.count(call("lock")), relay.count(ALTER), len(lake.rows(name))) == (2, 1, 21)


@pytest.mark.parametrize("marker", [call("lock"), call("heartbeat"), ALTER, call("unlock")])
def test_a_lost_reply_leaves_one_commit_and_no_lock(icekeel, lake, hive, relay, name, marker):
    rows = lake.rows(name)
    relay.once(marker, LOSE_REPLY)
    assert icekeel.run("compact", name, *COMPACT).err == ""
    assert (relay.count(ALTER), replaces(lake, name), lake.rows(name), locks(hive, lake)) == (1, 1, rows, [])


def test_a_commit_that_may_yet_land_keeps_its_lock_and_its_files(icekeel, lake, hive, relay, name):
    rows = lake.rows(name)
    relay.once(ALTER, CUT)
    error = icekeel.run("compact", name, *COMPACT, status=4).err
    (lock,) = locks(hive, lake)
    assert f"lock {lock.lockid} is left to expire" in error
    hive.send(next(request for request in relay.requests if ALTER in request))
    assert (replaces(lake, name), lake.rows(name)) == (1, rows)


def test_without_locks_the_metastore_compares_the_pointer(icekeel, lake, hive, relay):
    name = lake.trickle(commits=2, properties={"engine.hive.lock-enabled": "false"})
    relay.once(ALTER, lambda: lake.append(name, [20]))
    icekeel.run("compact", name, *COMPACT)
    assert (relay.count(call("lock")), relay.count(ALTER)) == (0, 2)
    assert (replaces(lake, name), len(lake.rows(name))) == (1, 21)


@pytest.mark.parametrize("compares", [True, False])
def test_under_a_lock_a_writer_without_locks_is_not_overwritten(icekeel, lake, hive, relay, name, compares):
    base = hive.table(name)
    lake.append(name, [20])
    rival = hive.table(name)
    hive.call("alter_table", lake.space, "t", base)
    relay.once(ALTER, lambda: hive.call("alter_table", lake.space, "t", rival) if compares else None)
    icekeel.run("compact", name, *COMPACT, *([] if compares else ["--prop", "hive.compare-under-lock=false"]))
    sent = [b"expected_parameter_key" in request for request in relay.requests if ALTER in request]
    assert (sent, len(lake.rows(name))) == (([True, True], 21) if compares else ([False], 20))


def test_a_commit_keeps_the_rest_of_the_definition(icekeel, lake, hive, name):
    before = hive.table(name)
    before.owner, before.retention = "ana", 7
    before.parameters |= {"storage_handler": "Handler", "external.table.purge": "true", "team": "growth"}
    before.sd.inputFormat, before.sd.cols[2].comment = "IcebergInputFormat", "Free text"
    hive.call("alter_table", lake.space, "t", before)
    icekeel.run("compact", name, *COMPACT)
    after = hive.table(name)
    assert (after.owner, after.retention) == ("ana", 7)
    assert (after.sd.inputFormat, after.sd.cols) == (before.sd.inputFormat, before.sd.cols)
    assert [after.parameters[key] for key in ("storage_handler", "team", "numRows")] == [
        "Handler",
        "growth",
        "20",
    ]
    assert after.parameters["previous_metadata_location"] == before.parameters["metadata_location"]

    changes = ("--rename-column", "note to remark", "--add-column", "at struct<s: array<int>>")
    icekeel.run("alter", name, *changes, "--property", "gc.enabled=false")
    after = hive.table(name)
    columns = [(column.name, column.type, column.comment) for column in after.sd.cols[2:]]
    assert columns == [("remark", "string", "Free text"), ("at", "struct<s:array<int>>", None)]
    assert (after.parameters["gc.enabled"], after.parameters["external.table.purge"]) == ("false", "false")
    assert "disallow.incompatible" in icekeel.run("alter", name, "--move-column", "at first", status=1).err


def test_a_field_from_a_later_version_goes_back_as_it_came(icekeel, lake, hive, relay):
    name = lake.trickle(commits=0)
    # Field 99, a list of one double, before the three stops that end the table and what holds it.
    unknown = struct.pack(">bhbid", 15, 99, 4, 1, 0.1)
    known = reply("get_table_req", get_table_req_result(GetTableResult(hive.table(name))))
    relay.interceptor = lambda data: (
        known[:-3] + unknown + known[-3:] if call("get_table_req") in data else None
    )
    icekeel.run("alter", name, "--property", "a=b")
    assert [unknown in request for request in relay.requests if ALTER in request] == [True]


def test_other_tables_are_listed_as_such_by_an_older_server_too(icekeel, lake, hive, relay):
    name = lake.trickle(commits=0)
    plain = hive.table(name)
    plain.tableName, plain.parameters = "csv", {"EXTERNAL": "TRUE"}
    hive.call("create_table", plain)

    def older(data):
        for method in ("get_table_req", "get_table_objects_by_name_req"):
            if call(method) in data:
                return reply(method, TApplicationException(TApplicationException.UNKNOWN_METHOD, method))
        return None

    for interceptor in (relay.interceptor, older):
        relay.interceptor = interceptor
        assert [(t["name"], t["kind"]) for t in icekeel.json("ls", lake.space)["foreign_tables"]] == [
            ("csv", "Hive table")
        ]
        assert icekeel.doctor(lake.space)["table"] == name


def test_a_closed_database_stops_nothing_else(icekeel, lake, relay):
    name, closed = lake.trickle(commits=0), f"{lake.space}_closed"
    lake.catalog.create_namespace(closed)
    refusal = reply("get_all_tables", get_all_tables_result(o1=MetaException("Permission denied: no SELECT")))
    relay.interceptor = lambda data: (
        refusal if call("get_all_tables") in data and closed.encode() in data else None
    )
    report = icekeel.json("doctor", f"{lake.space}*", status=1)
    assert [table["table"] for table in report["tables"]] == [name]
    assert [(e["table"], "no SELECT" in e["message"]) for e in report["errors"]] == [(f"{closed}.*", True)]


def test_a_table_whose_folder_hive_would_move_is_not_renamed(icekeel, lake, hive):
    name = lake.trickle(commits=0)
    table = hive.table(name)
    table.parameters["TRANSLATED_TO_EXTERNAL"] = "TRUE"
    hive.call("alter_table", lake.space, "t", table)
    assert "would move it" in icekeel.run("rename", name, "u", status=1).err
    assert (lake.catalog.table_exists(name), locks(hive, lake)) == (True, [])


def test_the_next_server_is_tried_and_told_who_is_calling(icekeel, lake, relay):
    lake.configure({"uri": f"thrift://{HOST}:9,thrift://{HOST}:{relay.port}", "ugi": "ana:analysts"})
    assert icekeel.run("ls", lake.space).err == ""
    assert b"analysts" in relay.requests[0]


def test_a_server_that_cannot_be_used_is_said_so(icekeel, lake, relay):
    assert "cannot connect" in icekeel.run("ls", "-c", f"thrift://{HOST}:9", status=1).err
    assert "Kerberos" in icekeel.run("ls", "--prop", "hive.kerberos-authentication=true", status=1).err
    relay.interceptor = lambda _: b"HTTP/1.1 400 Bad Request\r\n\r\n"
    assert "binary protocol" in icekeel.run("ls", status=1).err
