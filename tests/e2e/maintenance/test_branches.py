"""Repairs of a branch other than main."""

import json

import pytest

from support.program import findings

EAGER = ("--threshold", "min-input-files=2")


@pytest.fixture(params=[2, 3])
def branched(house, request):
    """main has two files. The branch has four more, and deletes a row of one that they share."""
    house.fill(
        "id\n0\n1\n5\n", "--format-version", request.param, "--property", "write.delete.mode=merge-on-read"
    )
    house.run("load", "db.t", house.file("main.csv", "id\n2\n"))
    for number in range(10, 14):
        house.run("load", "db.t", house.file("more.csv", f"id\n{number}\n"), "--branch", "audit")
    house.run("delete", "db.t", "--where", "id = 0", "--branch", "audit", "--yes")
    return house


def state(house, ref):
    table = house.load()
    head = table.snapshot_by_name(ref)
    return head.snapshot_id, head.summary["total-data-files"], sorted(house.tuples(ref=ref))


def test_the_command_of_a_finding_repairs_the_branch_alone(branched):
    main, (_, _, rows) = state(branched, "main"), state(branched, "audit")
    assert "small-files" not in findings(branched.json("doctor", "db.t")["tables"][0])
    (diagnosis,) = branched.json("doctor", "db.t", "--branch", "audit")["tables"]
    assert "--branch audit" in findings(diagnosis)["small-files"]["command"]

    steps = branched.json("fix", "db.t", "--branch", "audit", "--yes")["steps"]
    assert {(step["branch"], step["status"]) for step in steps} == {("audit", "done")}
    assert state(branched, "audit")[1:] == ("1", rows)
    assert state(branched, "main") == main
    branched.run("expire", "db.t", "--older-than", "0s", "--no-quarantine", "--yes")
    assert (state(branched, "main"), state(branched, "audit")[2]) == (main, rows)


@pytest.mark.parametrize("command", ["compact", "compact-deletes", "compact-manifests"])
def test_each_rewrite_commits_to_the_branch(branched, command):
    if command == "compact-deletes":
        branched.run("delete", "db.t", "--where", "id = 1", "--branch", "audit", "--yes")
    main, audit = state(branched, "main"), state(branched, "audit")
    steps = branched.json(command, "db.t", "--branch", "audit", "--rewrite-all", "--yes")["steps"]
    assert (state(branched, "main"), state(branched, "audit")[2]) == (main, audit[2])
    # Version 3 has one vector for a file, so there are no deletes to merge.
    has_work = (command, branched.load().format_version) != ("compact-deletes", 3)
    assert bool(steps) == (state(branched, "audit")[0] != audit[0]) == has_work


def test_a_saved_plan_keeps_its_branch_and_the_deletes_made_since(branched, icekeel):
    branched.run("plan", "db.t", "--branch", "audit", "--out", "plan.json")
    assert json.loads((icekeel.home / "plan.json").read_text())["format_version"] == 2
    branched.run("delete", "db.t", "--where", "id = 1", "--branch", "audit", "--yes")
    main = state(branched, "main")
    icekeel.run("apply", "plan.json", "--yes")
    assert state(branched, "audit")[1:] == ("1", [(2,), (5,), (10,), (11,), (12,), (13,)])
    assert state(branched, "main") == main


def test_what_cannot_be_done_on_a_branch_is_refused(branched):
    assert "no branch 'gone'" in branched.refused("compact", "db.t", "--branch", "gone", "--yes")
    assert "every branch" in branched.refused("expire", "db.t", "--branch", "audit", "--yes", status=2)
    steps = branched.json("plan", "db.t", "--branch", "audit", "--for", "spark", *EAGER)["steps"]
    assert steps
    assert not any(step["statements"] for step in steps)
