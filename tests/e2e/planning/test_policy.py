"""`--policy`: which rule a table gets, and how mistakes are reported."""

import json
import re
from datetime import UTC, datetime

import pytest

from support.advised import make_unhealthy
from support.forge import DAY, KIB, MIB


@pytest.fixture
def policy(icekeel):
    def write(rules, head="version: 1\ntables:\n"):
        path = icekeel.home / "policy.yaml"
        path.write_text(head + rules)
        return ["--policy", path]

    return write


@pytest.fixture
def unhealthy(forge):
    def make(name="db/t", **options):
        table = forge(name, **options)
        for days in range(12, 0, -1):
            table.commit([table.data(KIB)], ago=days * DAY - DAY // 2)
        return table

    return make


def test_later_rules_win_key_by_key_and_flags_beat_them(icekeel, unhealthy, policy, warehouse):
    unhealthy("db/a", properties={"write.target-file-size-bytes": str(MIB)})
    unhealthy("db/b")
    flags = policy(
        "  - match: '*'\n    target-file-size: 64MiB\n    thresholds: {min-input-files: 2}\n"
        "  - match: [db.b]\n    target-file-size: 128MiB\n"
    )

    def thresholds(*more):
        tables = icekeel.json("doctor", "-c", warehouse, *flags, *more)["tables"]
        return {
            t["table"]: (t["thresholds"]["target_file_size"], t["thresholds"]["min_input_files"])
            for t in tables
        }

    assert thresholds() == {"db.a": (64 * MIB, 2), "db.b": (128 * MIB, 2)}
    assert thresholds("--threshold", "min-input-files=3") == {"db.a": (64 * MIB, 3), "db.b": (128 * MIB, 3)}
    (step,) = icekeel.json("compact", "db.b", "-c", warehouse, *flags, "--dry-run")["steps"]
    assert step["target_file_bytes"] == 128 * MIB


def test_a_forbidden_action_is_run_by_no_command(icekeel, unhealthy, policy, warehouse):
    table = unhealthy()
    icekeel.run("plan", table, "--only", "expire", "--out", "plan.json")
    flags = policy("  - match: db\n    actions: [compact]\n")
    before = sorted(table.folder.rglob("*"))
    assert list(icekeel.steps(table, *flags)) == ["compact"]
    assert list(icekeel.steps("db.t", "-c", warehouse, *flags, "--budget", "1g")) == ["compact"]
    for command in (["expire", table], ["fix", table, "--only", "expire"], ["apply", "plan.json"]):
        result = icekeel.json(*command, *flags, "--yes")
        assert result["steps"] == []
        assert [note["message"] for note in result["notes"]] == ["The policy does not allow expire."]
    assert sorted(table.folder.rglob("*")) == before


def test_retention_and_settling_time_come_from_the_policy(icekeel, unhealthy, policy):
    table = unhealthy()
    flags = policy(
        "  - match: db.t\n    settled-for: 1d\n"
        "    retention: {older-than: 10d, retain-last: 2, orphans-older-than: 9d}\n"
    )
    steps = icekeel.steps(table, *flags)
    assert list(steps) == ["expire", "orphans"]
    assert steps["expire"]["forecast"]["snapshots_removed"] == 1
    assert steps["expire"]["retention"]["max_snapshot_age_source"] == "the policy"
    assert steps["orphans"]["min_age_ms"] == 9 * DAY
    assert "compact" in icekeel.steps(table, *flags, "--settled-for", "1h")
    (step,) = icekeel.json("expire", table, *flags, "--older-than", "0s", "--dry-run")["steps"]
    assert step["forecast"]["snapshots_after"] == 2


def test_a_findings_command_repeats_the_policy(icekeel, unhealthy, policy):
    flags = policy("  - match: '*'\n    target-file-size: 64MiB\n")
    commands = [finding["command"] for finding in icekeel.doctor(unhealthy(), *flags)["findings"]]
    assert any(c.startswith("icekeel compact ") and c.endswith(f"--policy {flags[1]}") for c in commands)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("  - match: a\n    retension: {}\n", "line 4: there is no key 'retension'"),
        ("  - match: a\n    actions: [compcat]\n", "line 4: actions: 'compcat' is not an action"),
        ("  - match: a\n    actions:\n", "line 4: 'actions' must be"),
        (
            "  - match: a\n    thresholds:\n      skew: -1\n",
            "line 5: thresholds: '-1' is not a valid value for skew",
        ),
        ("  - match: a\n    retention:\n      older-than: 7\n", "line 5: 'older-than' must be an age"),
        (
            "  - match: a\n    retention: {orphans-older-than: 1h}\n",
            "line 4: 'orphans-older-than' must be 1d",
        ),
        ("  - match: a\n    strategy: zorder\n", "line 3: sort-order: the zorder strategy needs columns"),
        ("  - match: a\n    match: b\n", "line 4: 'match' is given twice"),
        ("  - actions: []\n", "line 3: this rule has no 'match'"),
        ("  - match: *\n", "line 3: not valid YAML"),
        ("  - match: a\n---\nversion: 1\n", "a second document"),
    ],
)
def test_a_mistake_is_reported_by_line(icekeel, forge, policy, rules, message):
    error = icekeel.run("doctor", forge(), *policy(rules), status=2).err
    assert "policy.yaml" in error
    assert message in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2\nnew: 1\n", "reads only version 1"),
        ("tables: []\n", "'version' is missing"),
        ("", "line 1"),
    ],
)
def test_a_policy_must_be_of_a_known_version(icekeel, forge, policy, text, message):
    assert message in icekeel.run("plan", forge(), *policy(text, head=""), status=2).err


def test_exported_statements_keep_to_the_policy_for_orphans(house):
    make_unhealthy(house)
    house.run("alter", "db.t", "--property", "history.expire.max-snapshot-age-ms=1")

    def script(engine, rule):
        policy = house.file("policy.yaml", json.dumps({"version": 1, "tables": [{"match": "db.t"} | rule]}))
        steps = house.json("plan", "db.t", "--for", engine, "--policy", policy)["steps"]
        return " ".join(statement for step in steps for statement in step["statements"])

    patient = {"retention": {"orphans-older-than": "30d"}}
    assert "remove_orphan_files(retention_threshold => '30d')" in script("trino", patient)
    assert f"'vacuum_max_snapshot_age_seconds' = '{30 * 86_400}'" in script("athena", patient)
    cut_off = re.search(r"remove_orphan_files[^)]*TIMESTAMP '([^']+)'", script("spark", patient))[1]
    assert (datetime.now(UTC) - datetime.fromisoformat(cut_off)).days == 30
    assert "VACUUM" not in script("athena", {"actions": ["expire"]})
