"""mcp and approve, through the official SDK's client and through raw JSON-RPC."""

import asyncio
import json
import pty
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from support.advised import answer_prompt, events, make_unhealthy
from support.program import PROGRAM


@pytest.fixture
def unhealthy(house):
    return make_unhealthy(house)


def exchange(house, *messages, flags=("--allow-execute",)):
    lines = "".join(
        (m if isinstance(m, str) else json.dumps({"jsonrpc": "2.0"} | m)) + "\n" for m in messages
    )
    catalog = [] if "ICEKEEL_CATALOG" in house.icekeel.environment else ["-c", house.folder]
    command = [PROGRAM, "mcp", *catalog, *flags]
    done = subprocess.run(
        command,
        input=lines,
        capture_output=True,
        text=True,
        env=house.icekeel.environment,
        cwd=house.icekeel.home,
        check=True,
        timeout=60,
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def call(house, name, flags=("--allow-execute",), **arguments):
    (reply,) = exchange(
        house,
        {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}},
        flags=flags,
    )
    return reply["result"]["structuredContent"]


@pytest.fixture
def plan_id(unhealthy):
    return call(unhealthy, "propose_remediation", table="db.t")["plan_id"]


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_executes_a_plan_only_once_and_only_after_a_person(
    unhealthy, icekeel, mode, revision
):
    rows = unhealthy.tuples()
    arguments = ["mcp", "-c", str(unhealthy.folder), "--allow-execute"]

    async def converse():
        server = StdioServerParameters(command=str(PROGRAM), args=arguments, env=icekeel.environment)
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == revision
            assert [tool.name for tool in (await client.list_tools()).tools] == [
                "list_tables",
                "get_metrics",
                "lookup_best_practice",
                "suggest_layout",
                "propose_remediation",
                "execute_remediation",
            ]
            metrics = await client.call_tool("get_metrics", {"table": "db.t"})
            assert json.loads(metrics.content[0].text)["inventory"]["data_files"] == 12
            plan = (await client.call_tool("propose_remediation", {"table": "db.t"})).structured_content
            wanted = {"plan_id": plan["plan_id"]}
            refused = await client.call_tool("execute_remediation", wanted)
            assert refused.is_error
            assert len(unhealthy.load().scan().plan_files()) == 12
            assert "data files 12 → 2" in icekeel.run("approve", plan["plan_id"], "--yes").out
            done = await client.call_tool("execute_remediation", wanted)
            assert (done.is_error, done.structured_content["steps"][0]["status"]) == (False, "done")
            again = await client.call_tool("execute_remediation", wanted)
            assert "has been used" in again.structured_content["error"]

    asyncio.run(converse())
    assert (len(unhealthy.load().scan().plan_files()), unhealthy.tuples()) == (2, rows)
    assert events(icekeel) == ["proposed", "refused", "approved", "started", "executed", "refused"]
    assert icekeel.json("receipts")["receipts"][0]["command"] == "advisor"


def test_approve_needs_a_yes(unhealthy, icekeel, plan_id):
    icekeel.run("approve", plan_id, status=2)
    icekeel.run("approve", plan_id, "--dry-run", "--yes")
    assert "no person has approved" in call(unhealthy, "execute_remediation", plan_id=plan_id)["error"]
    assert "no plan of that id" in icekeel.run("approve", "0" * 32, "--yes", status=1).err


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ([], "execution is off"),
        (["--allow-execute", "--dry-run"], "execution is off"),
        (["--allow-execute", "--exclude", "db.t"], "not one of the tables"),
        (["--allow-execute", "--remap", "/a=/b"], "other --remap rules"),
    ],
)
def test_an_approval_is_not_enough_for_a_server_that_may_not_use_it(
    unhealthy, icekeel, plan_id, flags, reason
):
    icekeel.run("approve", plan_id, "--yes")
    assert reason in call(unhealthy, "execute_remediation", flags, plan_id=plan_id)["error"]
    assert "receipt_id" in call(unhealthy, "execute_remediation", plan_id=plan_id)


def test_an_approval_is_for_one_catalog_however_it_is_named(house, icekeel):
    first, second = (f"sqlite:///{icekeel.home}/{name}.db" for name in "ab")
    rows = house.file("rows.csv", "n\n1\n")
    for _ in range(6):
        icekeel.run("load", "db.t", rows, "--create", "-c", first, "--yes")
    metadata = icekeel.json("doctor", "db.t", "-c", first)["tables"][0]["metadata_location"]
    icekeel.run("register", "db.t", metadata, "-c", second, "--yes")

    def call_on(catalog, name, **arguments):
        icekeel.environment["ICEKEEL_CATALOG"] = catalog
        return call(house, name, **arguments)

    plan_id = call_on(first, "propose_remediation", table="db.t")["plan_id"]
    assert "a.db" in icekeel.run("approve", plan_id, "--yes").out
    assert "another catalog" in call_on(second, "execute_remediation", plan_id=plan_id)["error"]
    assert "receipt_id" in call_on("./a.db", "execute_remediation", plan_id=plan_id)


def test_a_no_or_revoke_withdraws_an_approval(unhealthy, icekeel, plan_id):
    icekeel.run("approve", plan_id, "--yes")
    assert answer_prompt(icekeel, pty.openpty(), "n", "approve", plan_id) == 1
    assert "withdrawn" in call(unhealthy, "execute_remediation", plan_id=plan_id)["error"]
    assert icekeel.json("approve", plan_id, "--yes")["steps"][0]["action"] == "compact"
    assert icekeel.json("approve", plan_id, "--revoke")["status"] == "revoked"
    assert "withdrawn" in call(unhealthy, "execute_remediation", plan_id=plan_id)["error"]


def test_a_plan_that_fails_is_not_called_executed(unhealthy, icekeel, plan_id):
    icekeel.run("approve", plan_id, "--yes")
    for path in unhealthy.folder.rglob("*.parquet"):
        path.write_bytes(b"x" * path.stat().st_size)
    assert call(unhealthy, "execute_remediation", plan_id=plan_id)["error"] == "a step did not succeed"
    assert events(icekeel)[-1] == "failed"


@pytest.mark.parametrize("snapshot", [0, -1])
def test_a_damaged_files_bytes_do_not_leave(unhealthy, snapshot):
    location = unhealthy.load().snapshots()[snapshot].manifest_list.removeprefix("file://")
    with Path(location).open("wb") as damaged:
        damaged.write(b'Obj\x01\x04\x14avro.codec\x14row-secret\x16avro.schema\x0c"null"\x00' + bytes(16))
    assert "row-secret" in json.dumps(unhealthy.json("doctor", "--no-cache", status=None))
    assert "row-secret" not in json.dumps(call(unhealthy, "get_metrics", ["--no-cache"], table="db.t"))


def test_an_approval_expires(unhealthy, icekeel, plan_id):
    icekeel.run("approve", plan_id, "--yes", "--expires-in", "1s")
    time.sleep(1)
    assert "expired" in call(unhealthy, "execute_remediation", plan_id=plan_id)["error"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"folder": "', '"folder": "/x', "differs"),
        ('"rewrite_all": false', '"rewrite_all": true', "cannot be read"),
    ],
)
def test_an_approval_is_void_if_the_plan_differs(unhealthy, icekeel, plan_id, old, new, reason):
    icekeel.run("approve", plan_id, "--yes")
    path = icekeel.home / f".local/state/icekeel/plans/{plan_id}.json"
    path.write_text(path.read_text().replace(old, new))
    before = unhealthy.files()
    assert reason in call(unhealthy, "execute_remediation", plan_id=plan_id)["error"]
    assert unhealthy.files() == before


def test_servers_that_race_use_an_approval_once(unhealthy, icekeel, plan_id):
    icekeel.run("approve", plan_id, "--yes")
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda _: call(unhealthy, "execute_remediation", plan_id=plan_id), range(4)))
    assert sum("receipt_id" in output for output in outputs) == 1


def test_nothing_runs_that_cannot_be_logged(unhealthy, icekeel, plan_id):
    icekeel.run("approve", plan_id, "--yes")
    audit = icekeel.home / ".local/state/icekeel/audit"
    audit.rename(audit.with_name("moved"))
    audit.write_text("")
    before = unhealthy.files()
    assert "audit log" in call(unhealthy, "execute_remediation", plan_id=plan_id)["error"]
    assert unhealthy.files() == before


def test_a_large_catalog_is_listed_a_bounded_page_at_a_time(house, icekeel):
    columns = [{"name": "id", "type": "bigint", "gen": {"kind": "sequence"}}]
    steps = [{"op": "create_table", "table": f"db.t{n:02}", "schema": columns, "rows": 1} for n in range(60)]
    house.run("lab", house.file("spec.json", json.dumps({"version": 1, "operations": steps})))
    pages = [call(house, "list_tables", offset=offset) for offset in (0, 25, 50)]
    assert [(len(page["tables"]), page["next_offset"]) for page in pages] == [(25, 25), (25, 50), (10, None)]
    assert call(house, "list_tables", pattern="*.t5?")["total"] == 10
    house.run("alter", "db.t00", "--property", "icekeel.skew=" + "x" * 100_000)
    assert len(json.dumps(call(house, "get_metrics", table="db.t00"))) < 16 << 10


def test_bad_messages_get_errors_and_the_server_goes_on(unhealthy):
    future = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}
    replies = exchange(
        unhealthy,
        "{broken",
        "[" * 100_000,
        json.dumps("x" * (2 << 20)),
        {"method": "notifications/initialized"},
        {"id": 1},
        {"id": 2, "method": "nothing"},
        {"id": 3, "method": "tools/call", "params": {"name": "approve"}},
        {"id": 4, "method": "tools/list", "params": future},
        {"id": 5, "method": "initialize", "params": {"protocolVersion": "2024-11-05"}},
    )
    assert [reply["error"]["code"] for reply in replies[:-1]] == [-32700] * 3 + [
        -32600,
        -32601,
        -32602,
        -32022,
    ]
    assert replies[-1]["result"]["protocolVersion"] == "2024-11-05"
