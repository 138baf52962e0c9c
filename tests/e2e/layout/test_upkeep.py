"""Applying a layout in parts and elsewhere, and keeping it as the table changes."""

import json
import random
import shlex
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyiceberg.expressions import GreaterThanOrEqual

from support.events import amounts, countries, events, one_user, share_read, workload
from support.program import findings

TWO_TEAMS = (one_user, amounts)


def diagnosis(house, *flags):
    return house.json("doctor", "db.t", *flags)["tables"][0]


@pytest.mark.parametrize("kind", ["sort", "tree"])
def test_fix_keeps_a_layout_under_appends_without_rewriting_the_table(table, house, kind):
    table.create(count=120_000).apply(table.log(*TWO_TEAMS), "--only", kind)
    queries = workload(TWO_TEAMS, seed=2, count=60)
    fresh, before = share_read(house.load(), queries), diagnosis(house)["inventory"]["data_bytes"]
    rewritten = 0
    for _ in range(8):
        table.append(count=2_400)
        rewritten += sum(step["actual"]["bytes_read"] for step in iter(table.compaction, None))
    assert 0 < rewritten <= 5 * (diagnosis(house)["inventory"]["data_bytes"] - before)
    assert share_read(house.load(), queries) <= 1.5 * fresh
    assert table.rows()["id"].to_pylist() == list(range(table.next_id))


def test_rows_that_arrive_in_order_disturb_nothing(table, house):
    house.fill(events(60_000).sort_by("payload"), "--property", "write.target-file-size-bytes=32768")
    log = house.file("log.sql", "".join(f"SELECT * FROM t WHERE id = {n * 997};" for n in range(60)))
    table.apply(log)
    old = {task.file.file_path for task in house.load().scan().plan_files()}
    house.fill(events(20_000, first_id=60_000))
    table.compaction()
    assert len(old - {task.file.file_path for task in house.load().scan().plan_files()}) <= 1
    assert (table.depth(), str(house.load().sort_order().fields[0])) == (1, "1 ASC NULLS FIRST")


@pytest.mark.parametrize("kind", ["sort", "tree"])
def test_a_budget_spreads_the_rewrite_over_runs_that_end_in_the_whole_layout(table, house, kind):
    log, rows = table.create().log(*TWO_TEAMS), table.rows()
    budget = diagnosis(house)["inventory"]["data_bytes"] // 3
    first = table.apply(log, "--only", kind, "--budget", budget)
    read = [first["steps"][0]["actual"]["bytes_read"]]
    assert "layout-disturbed" in findings(diagnosis(house))
    stored = house.load().properties["icekeel.layout"]
    while step := table.compaction("--budget", budget):
        read.append(step["actual"]["bytes_read"])
        assert len(read) < 15
    assert max(read) <= budget
    assert (
        share_read(house.load(), workload(TWO_TEAMS, seed=1))
        < 1.3 * first["tables"][0]["recommended"]["share_read"]
    )
    assert (table.rows(), house.load().properties["icekeel.layout"]) == (rows, stored)


def test_workers_write_the_layout_and_deletes_made_meanwhile_are_kept(table, house):
    log = table.create("--property", "write.delete.mode=merge-on-read").log(*TWO_TEAMS)
    assert table.apply(log, "--only", "tree", "--store-only")["steps"] == []
    assert "No statement" in house.run("plan", "db.t", "--only", "compact", "--for", "spark").out
    house.run("plan", "db.t", "--only", "compact", "--out", "plan.json")
    assert "cuts" not in json.dumps(
        json.loads((house.icekeel.home / "plan.json").read_text())["steps"][0]["recipe"]
    )
    tasks = house.run("worker", "--split", "plan.json").out.splitlines()
    results = "".join(house.icekeel.run("worker", house.file("task.json", task)).out for task in tasks)
    house.run("delete", "db.t", "--where", "id % 10 = 0", "--yes")
    rows = table.rows()
    (step,) = house.json("apply", "plan.json", "--results", house.file("results", results), "--yes")["steps"]
    assert (step["groups_from_workers"], step["groups"]["carried_rows"]) == (1, 6_000)
    assert (table.rows(), table.depth()) == (rows, 1)


def test_a_plan_for_a_layout_that_was_replaced_is_refused(table, house):
    table.create().apply(table.log(*TWO_TEAMS), "--only", "tree", "--store-only")
    house.run("plan", "db.t", "--only", "compact", "--out", "plan.json")
    house.run("alter", "db.t", "--sort-by", "country")
    assert "layout has changed" in house.refused("apply", "plan.json", "--yes")
    assert diagnosis(house)["clustering"]["is_layout"] is False


def test_applying_again_changes_nothing_and_a_drifted_workload_is_only_a_finding(table, house):
    log = table.create().log(one_user)
    table.apply(log)
    before = house.files()
    again = table.apply(log)
    assert (again["changes"], again["steps"], house.files()) == ([], [], before)
    policy = house.file(
        "policy.yaml", f"version: 1\ntables:\n- {{match: db.t, queries: {log}, strategy: binpack}}\n"
    )
    assert "workload-drift" not in findings(diagnosis(house, "--policy", policy))
    table.log(countries)
    drift = findings(diagnosis(house, "--policy", policy))["workload-drift"]
    assert drift["evidence"] == {"column": "country", "share_of_queries": 1, "share_when_chosen": 0}
    assert (table.compaction("--policy", policy), house.files()) == (None, before)
    house.icekeel.run(*shlex.split(drift["command"])[1:], "--apply", "--yes")
    assert "country" in diagnosis(house)["clustering"]["order"]
    assert "workload-drift" not in findings(diagnosis(house, "--policy", policy))
    (house.icekeel.home / log).unlink()
    assert "cannot be read" in house.run("doctor", "db.t", "--policy", policy).err


def test_the_target_size_of_the_command_line_outlives_it(table, house):
    house.fill(events(60_000))
    table.apply(table.log(one_user), "--target-file-size", "64KiB")
    assert (len(house.load().scan().plan_files()) > 10, table.compaction()) == (True, None)


@pytest.mark.parametrize("damage", ["{", '{"format": "icekeel-layout", "format_version": 2}'])
def test_a_layout_that_cannot_be_read_stops_compaction(table, house, damage):
    table.create().apply(table.log(one_user))
    house.run("alter", "db.t", "--property", f"icekeel.layout={damage}")
    table.append(count=60_000)
    assert table.compaction("--threshold", "target-file-size=1GiB") is None
    house.icekeel.run(*shlex.split(findings(diagnosis(house))["unreadable-layout"]["command"])[1:])
    assert table.compaction("--threshold", "target-file-size=1GiB")["status"] == "done"


AWKWARD = {
    "long text": lambda rng: (
        "https://example.com/"[: rng.choice([3, 14, 20])] + "".join(rng.choices("a¿ÿ\U0010ffff", k=6))
    ),
    "reals": lambda rng: rng.choice(
        [float("nan"), -0.0, 0.0, float("inf"), rng.gauss(0, 1), rng.gauss(0, 1)]
    ),
    "booleans": lambda rng: rng.random() < 0.3,
}


@pytest.mark.asan
@pytest.mark.parametrize("kind", AWKWARD)
def test_reclustering_comes_to_rest_whatever_the_values(table, house, kind):
    rng = random.Random(1)

    def append(count, *flags):
        values = [None if rng.random() < 0.3 else AWKWARD[kind](rng) for _ in range(count)]
        rows = {"id": range(table.next_id, table.next_id + count), "s": [{"x": value} for value in values]}
        house.fill(pa.table(rows | {"n": [rng.randrange(1000) for _ in values]}), *flags)
        table.next_id += count

    append(30_000, "--property", "write.target-file-size-bytes=16384", "--format-version", 3)
    filters = []
    for _ in range(60):
        value = AWKWARD[kind](rng)
        literal = str(value) if isinstance(value, int) else f"'{value}'"
        filters += [f"s.x = {literal}", f"n = {rng.randrange(1000)}", "s.x IS NULL"]
    log = house.file("log.sql", "".join(f"SELECT * FROM t WHERE {each};\n" for each in filters))
    assert "s.x" in table.apply(log, "--only", "tree")["tables"][0]["recommended"]["columns"]
    for count in (0, 300, 9_000):
        if count:
            append(count)
        table.compaction()
        table.compaction()
        assert table.compaction() is None
    assert house.json("sql", "SELECT count(DISTINCT id) AS n FROM db.t")["rows"] == [{"n": table.next_id}]
    house.run("check", "db.t", "--deep")


def test_a_layout_for_recent_rows_still_suits_them_after_the_table_has_doubled(table, house):
    def last_hours(_):
        return "ts >= current_timestamp - INTERVAL '6' HOUR", None

    (advice,) = table.create().apply(table.log(last_hours, amounts), "--only", "sort,zorder,tree")["tables"]
    assert advice["recommended"]["kind"] == "tree"
    for week in range(1, 7):
        rows = events(10_000, seed=week, first_id=week * 100_000)
        later = pc.add(rows["ts"], pa.scalar(timedelta(days=6 * week), pa.duration("us")))
        house.fill(rows.set_column(1, "ts", later))
        table.compaction()
    since = pc.max(later).as_py() - timedelta(hours=6)
    assert share_read(house.load(), [(None, GreaterThanOrEqual("ts", since.isoformat()))]) < 0.2


def test_erase_names_a_cut_that_is_an_erased_value(table, house):
    table.create().apply(table.log(one_user, amounts), "--only", "tree")
    cuts = json.loads(house.load().properties["icekeel.layout"])["cuts"]
    users = [int.from_bytes(bytes.fromhex(value), "little") for field, value, _ in cuts if field == 3]
    held = house.json("delete", "db.t", "--where", f"user_id = {users[0]}", "--erase", "--yes")[
        "still_held_by"
    ]
    assert "--unset-property icekeel.layout" in held["commands"][0]
