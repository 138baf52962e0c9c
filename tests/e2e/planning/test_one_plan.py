"""Every front end gets its steps from the engine, so none shows a step that `fix` would drop."""

import json
import re
import subprocess
import time

import pytest

from support.advised import make_unhealthy
from support.program import PROGRAM
from support.served import fetch, serving
from support.terminal import Terminal

ACTION = re.compile(r"\d\. (compact-deletes|compact-manifests|compact|expire|orphans) ")


def outline(steps):
    return [(step["action"], step["summary"]) for step in steps]


def steps_in_report(page):
    blocks = re.findall(r'<script type="application/json" id="data-table-\d+">(.*?)</script>', page, re.S)
    (table,) = (table for table in map(json.loads, blocks) if table["table"] == "db.t")
    return outline(table["playbook"]["steps"])


def steps_of_advisor(house):
    call = {"name": "propose_remediation", "arguments": {"table": "db.t"}}
    reply = subprocess.run(
        [PROGRAM, "mcp", "-c", house.folder],
        input=json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}) + "\n",
        capture_output=True,
        text=True,
        env=house.icekeel.environment,
        check=True,
        timeout=60,
    )
    return outline(json.loads(reply.stdout)["result"]["structuredContent"]["steps"])


@pytest.mark.parametrize("is_shared", [False, True])
def test_every_front_end_gives_the_steps_of_fix(house, icekeel, is_shared):
    make_unhealthy(house)
    if is_shared:
        inner = house.load().location() + "/inner"
        house.judge().create_table("db.z", house.load().schema(), location=inner)
    wanted = outline(house.json("fix", "db.t", "--dry-run")["steps"])
    actions = [action for action, _ in wanted]
    assert actions == (["compact"] if is_shared else ["compact", "orphans"])

    assert outline(house.json("plan", "db.t")["steps"]) == wanted
    assert steps_of_advisor(house) == wanted
    house.run("doctor", "db.t", "--html", "report.html")
    assert steps_in_report((icekeel.home / "report.html").read_text()) == wanted
    with serving(house, "db.t") as served:
        page = json.loads(fetch(f"{served.url}/table.json?name=db.t")[1])
        assert outline(page["report"]["playbook"]["steps"]) == wanted
    with Terminal(icekeel, "-c", house.folder, size=(220, 90)) as terminal:
        assert ACTION.findall(terminal.shows("Playbook", "Inventory")) == actions


def test_a_program_that_links_only_the_engine_repairs_a_table(house, icekeel):
    make_unhealthy(house)
    rows = house.tuples()
    state = icekeel.home / "state"
    command = [PROGRAM.with_name("fix_table"), house.folder, "db.t", state]
    done = subprocess.run(command, capture_output=True, text=True, env=icekeel.environment, check=True)
    assert "small-files: " in done.stdout
    assert "compact: Rewrite 12 data files" in done.stdout
    assert len(house.load().scan().plan_files()) == 2
    assert house.tuples() == rows
    (receipt,) = icekeel.json("receipts", "--state", state)["receipts"]
    assert [step["status"] for step in receipt["steps"]] == ["done", "done"]


@pytest.mark.parametrize("engine", ["spark", "trino", "athena"])
def test_no_statement_would_delete_files_that_wait_in_quarantine(house, engine):
    make_unhealthy(house)
    house.run("alter", "db.t", "--property", "history.expire.max-snapshot-age-ms=1000")

    def statements():
        steps = house.json("plan", "db.t", "--for", engine, "--only", "orphans,expire,compact")["steps"]
        return " ".join(statement for step in steps for statement in step["statements"]).lower()

    time.sleep(1)
    assert re.search("remove_orphan_files|vacuum ", statements())
    house.run("expire", "db.t", "--older-than", "0s", "--yes")
    make_unhealthy(house)
    time.sleep(1)
    assert not re.search("remove_orphan_files|vacuum ", statements())
