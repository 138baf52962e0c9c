"""A sink's equality deletes reach only their own partition spec, so rows must stay where those reach them."""

import shlex

import pytest

from support.forge import DAY
from support.program import findings
from support.rows import data_file, equality_file, values, with_ids
from support.stored import judged_ids, metadata, plant

JOB, OPERATOR = "a" * 32, "b" * 32
BY_BUCKET = [("region", "identity"), ("id", "bucket[2]")]
REWRITE = ["--rewrite", "--sink-stopped", "--yes"]


def upsert(table, key, ago=100 * DAY):
    """One checkpoint of a Flink sink, under the table's first spec."""
    row = with_ids(id=(1, [key]), region=(2, ["eu"]))
    place = {"spec_id": 0, "partition": {"region": "eu"}}
    unused = [None] * len(table.metadata["partition-specs"][-1]["fields"])
    files = [data_file(table, row, *unused) | place, equality_file(table, row, [1, 2], *unused) | place]
    checkpoint = len(table.snapshots) + 1
    mark = {
        "flink.job-id": JOB,
        "flink.operator-id": OPERATOR,
        "flink.max-committed-checkpoint-id": checkpoint,
    }
    return table.commit(files, summary=mark, ago=ago - checkpoint)


@pytest.fixture
def table(forge):
    """The ids 0 to 5, of a sink that has been idle for months."""
    table = forge(columns={"id": "long", "region": "string", "note": "string"}, spec=[("region", "identity")])
    for key in (0, 1, 2, 3, 4, 5, 0):
        upsert(table, key)
    return table


def change_spec_elsewhere(table):
    table.set_spec(BY_BUCKET)
    table.save()


def specs(icekeel, table):
    return {file["spec_id"] for file in icekeel.inspect(table, "files")}


def ids(icekeel, table):
    return sorted(values(icekeel, "id", table))


def test_no_repair_moves_a_row_even_when_the_deletes_and_their_history_are_gone(icekeel, table):
    change_spec_elsewhere(table)
    icekeel.run("fix", table, "--yes")
    assert [file["spec_id"] for file in icekeel.inspect(table, "files")] == [0]
    icekeel.run("expire", table, "--older-than", "0s", "--yes")
    for strategy in (["--strategy", "binpack"], ["--sort-order", "id desc"]):
        icekeel.run("compact", table, "--rewrite-all", *strategy, "--yes")
        assert specs(icekeel, table) == {0}
    assert judged_ids(table) == list(range(6))


def test_a_plan_from_before_the_change_of_spec_moves_no_row(icekeel, table):
    icekeel.run("plan", table, "--only", "compact", "--out", "plan.json")
    change_spec_elsewhere(table)
    assert icekeel.json("apply", "plan.json", "--yes")["steps"][0]["status"] == "done"
    assert specs(icekeel, table) == {0}


def test_a_worker_moves_no_row(icekeel, table):
    change_spec_elsewhere(table)
    icekeel.run("plan", table, "--only", "compact", "--out", "plan.json")
    (icekeel.home / "task.json").write_text(icekeel.run("worker", "--split", "plan.json").out)
    (icekeel.home / "results.jsonl").write_text(icekeel.run("worker", "task.json").out)
    (step,) = icekeel.json("apply", "plan.json", "--results", "results.jsonl", "--yes")["steps"]
    assert (step["groups_from_workers"], step["groups"]["redone"]) == (1, 0)
    assert specs(icekeel, table) == {0}
    assert ids(icekeel, table) == list(range(6))


def test_changed_and_new_rows_go_under_the_sinks_spec(icekeel, table):
    change_spec_elsewhere(table)
    icekeel.run("compact", table, "--yes")
    (icekeel.home / "new.csv").write_text("id,region,note\n6,eu,x\n")
    (icekeel.home / "feed.csv").write_text("id,region,note\n2,eu,x\n7,eu,x\n")
    for command, *flags in [
        ["delete", "--where", "id = 0"],
        ["update", "--set", "note = 'x'", "--where", "id = 1", "--mode", "merge-on-read"],
        ["load", "new.csv"],
        ["merge", "feed.csv", "--on", "id"],
    ]:
        icekeel.run(command, table, *flags, "--yes")
        assert specs(icekeel, table) == {0}, command
    assert judged_ids(table) == list(range(1, 8))


def test_no_statement_is_printed_that_would_move_rows(icekeel, table):
    change_spec_elsewhere(table)
    for engine in ("spark", "trino", "athena"):
        step = icekeel.steps(table, "--for", engine)["compact"]
        assert step["statements"] == []
        assert any("upserted rows" in caveat for caveat in step["caveats"])


def test_the_spec_changes_only_with_every_file_and_a_stopped_sink(icekeel, table):
    alter = ["alter", table, "--add-partition-field", "bucket(2, id)"]
    before = metadata(table)
    assert "--rewrite" in icekeel.run(*alter, "--yes", status=2).err
    assert "--sink-stopped" in icekeel.run(*alter, "--rewrite", "--yes", status=2).err
    assert icekeel.json(*alter, "--rewrite", "--dry-run")["data_files_rewritten"] == 7
    assert metadata(table) == before

    icekeel.run(*alter, *REWRITE)
    after = metadata(table)
    assert len(after["metadata-log"]) == len(before["metadata-log"]) + 1
    assert (after["default-spec-id"], after["snapshots"][-1]["summary"]["operation"]) == (1, "replace")
    assert specs(icekeel, table) == {1}
    assert judged_ids(table) == list(range(6))
    assert "upserts-miss-rows" not in findings(icekeel.doctor(table))
    icekeel.run("check", table, "--deep")
    assert "--rewrite" in icekeel.run("alter", table, "--drop-partition-field", "region", status=2).err


def test_a_checkpoint_that_is_not_committed_shows_that_the_sink_is_not_stopped(icekeel, table):
    alter = ["alter", table, "--add-partition-field", "bucket(2, id)", *REWRITE]
    plant(table.folder / "metadata" / f"{JOB}-{OPERATOR}-00000-0-7-00007.avro")
    pending = plant(table.folder / "metadata" / f"{JOB}-{OPERATOR}-00000-0-8-00008.avro")
    assert pending.name in icekeel.run(*alter, status=2).err
    pending.unlink()
    icekeel.run(*alter)


def test_a_column_outside_the_key_cannot_partition_an_upserted_table(icekeel, table):
    refused = icekeel.run("alter", table, "--add-partition-field", "note", *REWRITE, status=2)
    assert "not part of the key" in refused.err


@pytest.mark.parametrize("has_rows_elsewhere", [False, True])
def test_rows_that_the_deletes_would_miss_are_a_high_finding_whose_command_moves_them(
    icekeel, table, has_rows_elsewhere
):
    change_spec_elsewhere(table)
    if has_rows_elsewhere:
        table.commit([data_file(table, with_ids(id=(1, [34]), region=(2, ["eu"])), "eu", 1)])
    before = ids(icekeel, table)
    finding = findings(icekeel.doctor(table))["upserts-miss-rows"]
    assert (finding["severity"], finding["evidence"]["data_files_missed_now"]) == ("high", has_rows_elsewhere)
    icekeel.run(*shlex.split(finding["command"])[1:], "--sink-stopped", "--yes")
    assert specs(icekeel, table) == {1}
    assert ids(icekeel, table) == before
    assert "upserts-miss-rows" not in findings(icekeel.doctor(table))


def test_a_rollback_past_the_rewrite_needs_a_stopped_sink(icekeel, table):
    old = metadata(table)["current-snapshot-id"]
    icekeel.run("alter", table, "--add-partition-field", "bucket(2, id)", *REWRITE)
    assert "--sink-stopped" in icekeel.run("rollback", table, "--to", old, "--yes", status=2).err
    icekeel.run("rollback", table, "--to", old, "--sink-stopped", "--yes")
    icekeel.run("alter", table, *REWRITE)
    assert specs(icekeel, table) == {1}
    assert judged_ids(table) == list(range(6))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_any_table_can_change_its_spec_and_files_together(house, version):
    house.fill("id,kind\n3,a\n1,b\n2,a\n", "--format-version", version)
    house.run("alter", "db.t", "--add-partition-field", "kind", "--sort-by", "id", "--rewrite", "--yes")
    files = house.json("inspect", "db.t", "files")["rows"]
    assert sorted((f["spec_id"], f["sort_order_id"], f["record_count"]) for f in files) == [
        (1, 1, 1),
        (1, 1, 2),
    ]
    assert house.tuples() == [(1, "b"), (2, "a"), (3, "a")]


def test_a_fast_forward_publishes_no_rows_that_the_sinks_deletes_would_miss(icekeel, table):
    change_spec_elsewhere(table)
    table.ref("audit", list(table.snapshots.values())[-1], "branch")
    table.commit([data_file(table, with_ids(id=(1, [7]), region=(2, ["eu"])), "eu", 1)], branch="audit")
    assert "would miss" in icekeel.run("ref", "fast-forward", table, "main", "--to", "audit", status=1).err
