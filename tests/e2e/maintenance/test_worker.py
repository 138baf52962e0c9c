"""A plan in tasks: worker, and apply --results."""

import json

import pytest

from support.advised import make_unhealthy
from support.lab import Lab
from support.rows import in_order


def make_table(house, version):
    """Four partitions of six files, with some rows deleted on read."""
    mode = "--property", "write.delete.mode=merge-on-read"
    house.run(
        "create",
        "db.t",
        "--schema",
        "id long, part int",
        "--partition-by",
        "part",
        "--format-version",
        version,
        *mode,
    )
    for start in range(0, 240, 40):
        house.fill([{"id": n, "part": n % 4} for n in range(start, start + 40)])
    if version > 1:
        house.run("delete", "db.t", "--where", "id % 7 = 0", "--yes")
    house.run("plan", "db.t", "--only", "compact", "--out", "plan.json")
    return house.run("worker", "--split", "plan.json", "--task-size", "1").out.splitlines()


def work(house, tasks):
    # With no catalog: a task is all that a worker needs.
    return [house.icekeel.run("worker", house.file("task.json", task)).out for task in tasks]


def apply(house, results, **options):
    return house.json(
        "apply", "plan.json", "--results", house.file("results", "".join(results)), "--yes", **options
    )


def assert_compacted(house, rows):
    assert (house.tuples(), len(house.load().scan().plan_files())) == (rows, 4)
    house.run("check", "db.t", "--deep")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_tasks_that_ran_twice_are_committed_once_in_one_snapshot(house, version):
    tasks = make_table(house, version)
    rows, head = house.tuples(), house.head()
    results = work(house, tasks + tasks[:2])
    assert (len(tasks), house.head()) == (4, head)
    (step,) = apply(house, results + results[:1])["steps"]
    assert (step["groups_from_workers"], len(step["snapshots_committed"]), step["proof"]["rows"]) == (
        4,
        1,
        len(rows),
    )
    assert_compacted(house, rows)
    assert apply(house, results)["steps"][0]["status"] == "skipped"
    assert_compacted(house, rows)
    assert in_order(house.load().scan(row_filter="id = 8").to_arrow()) == [{"id": 8, "part": 0}]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.asan
@pytest.mark.tsan
def test_deletes_that_land_while_workers_run_are_carried_over(house, version):
    results = work(house, make_table(house, version))
    house.run("delete", "db.t", "--where", "id % 5 = 0", "--yes")
    rows = house.tuples()
    groups = apply(house, results)["steps"][0]["groups"]
    assert (groups["carried"], groups["redone"]) == (4, 0)
    assert_compacted(house, rows)


@pytest.mark.parametrize("version", [2, 3])
def test_equality_deletes_from_before_and_during_the_work_both_hold(house, version):
    def upsert():
        merge = {"op": "merge", "table": "db.t", "key": ["id", "part"], "source_rows": 30, "key_overlap": 1}
        Lab(house.icekeel, house.folder).run(merge | {"deletes": "equality"})

    make_table(house, version)
    rows = house.tuples()
    upsert()
    house.run("plan", "db.t", "--only", "compact", "--out", "plan.json")
    results = work(house, house.run("worker", "--split", "plan.json").out.splitlines())
    upsert()
    assert apply(house, results)["steps"][0]["groups_from_workers"] == 4
    # PyIceberg applies no equality deletes. Each upsert put back the very rows that it deleted.
    house.run("compact-deletes", "db.t", "--rewrite-all", "--yes")
    assert house.tuples() == rows


def test_a_task_with_no_result_or_a_lost_file_is_done_by_apply(house):
    tasks = make_table(house, 2)
    rows, before = house.tuples(), house.files().keys()
    results = work(house, tasks[:3])
    next(iter(house.files().keys() - before)).unlink()
    (step,) = apply(house, results)["steps"]
    assert step["groups_from_workers"] == 2
    assert "missing" in step["remarks"][0]
    assert_compacted(house, rows)


def test_results_of_a_snapshot_that_has_expired_are_set_aside(house):
    results = work(house, make_table(house, 2))
    house.run("delete", "db.t", "--where", "id % 5 = 0", "--yes")
    house.run("expire", "db.t", "--older-than", "0s", "--yes")
    rows = house.tuples()
    assert "is gone" in apply(house, results)["steps"][0]["remarks"][0]
    assert_compacted(house, rows)


def test_a_table_that_is_gone_does_not_stop_the_split_of_the_others(house):
    make_table(house, 2)
    make_unhealthy(house, "db.a")
    house.run("plan", "--only", "compact", "--out", "plan.json")
    house.run("drop", "db.a", "--yes")
    assert len(house.json("worker", "--split", "plan.json", status=1)["tasks"]) == 1


def test_a_changed_or_foreign_result_is_refused(house):
    (result,) = work(house, make_table(house, 2)[:1])
    changed = json.loads(result)
    changed["groups"][0]["inputs"].pop()
    flags = ("apply", "plan.json", "--yes", "--results")
    assert "line 1: it was changed" in house.refused(*flags, house.file("r", json.dumps(changed)))
    assert "Remove that line" in house.refused(*flags, house.file("r", result[:200]))
    assert "--split" in house.refused("worker", "plan.json")
    house.run("plan", "db.t", "--out", "plan.json")
    assert "another plan" in house.refused(*flags, house.file("r", result))
