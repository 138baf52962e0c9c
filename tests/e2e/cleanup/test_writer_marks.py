"""A streaming writer that restarts finds its last commit, however often the table has been cleaned."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.manifest import ManifestEntry, ManifestEntryStatus, ManifestWriterV2

from support.forge import DAY
from support.stored import plant

CHECKPOINT = "flink.max-committed-checkpoint-id"
JOB, OPERATOR = "a" * 32, "b" * 32


def flink(checkpoint, job=JOB, operator=OPERATOR):
    return {"flink.job-id": job, "flink.operator-id": operator, CHECKPOINT: str(checkpoint)}


def spark(epoch, query="q"):
    return {"spark.sql.streaming.queryId": query, "spark.sql.streaming.epochId": str(epoch)}


def connect(offset):
    return {"kafka.connect.offsets.control.group": f'{{"0":{offset}}}'}


def found_by(mark, summaries):
    """The writer of `mark` takes the first summary that has its names, whatever its position."""
    names = {
        key: value for key, value in mark.items() if key.endswith(("-id", "queryId")) and key != CHECKPOINT
    }
    for summary in summaries:
        if mark.keys() <= summary.keys() and names.items() <= summary.items():
            return {key: summary[key] for key in mark}
    return None


def test_idle_writers_keep_their_marks_and_hold_no_storage(nightly):
    writers = [flink, lambda n: flink(n, operator="c" * 32), lambda n: flink(n, job="d" * 32), spark, connect]
    nightly.create(10, lambda number: writers[number % 5](number))
    last = [writer(5 + number) for number, writer in enumerate(writers)]
    for week in range(4):
        nightly.fix_weekly(1)
        assert [found_by(mark, nightly.summaries()) for mark in last] == last, week
    assert (len(list(nightly.home.glob("data/*.parquet"))), nightly.ids()) == (1, list(range(10)))
    nightly.wait(30)
    assert nightly.json("fix", "db.t", "--yes")["steps"] == []
    assert "held-by-writer" not in nightly.findings()


def test_a_mark_is_carried_again_and_again_under_other_writers(nightly):
    nightly.create(1, spark)
    for week in range(3):
        nightly.append(1 + week)
        nightly.append(11 + week)
        nightly.wait(7)
        (step,) = nightly.json("expire", "db.t", "--yes")["steps"]
        assert step["actual"]["snapshots_added"] == step["forecast"]["snapshots_added"] == 1
        assert (len(nightly.snapshot_ids()), found_by(spark(0), nightly.summaries())) == (2, spark(0))


def test_a_saved_plan_never_puts_an_old_mark_before_a_newer_one(nightly, tmp_path):
    nightly.create(3, lambda number: {} if number else spark(0))
    nightly.wait(7)
    nightly.run("plan", "db.t", "--out", tmp_path / "plan.json")
    nightly.append(3, spark(1))
    nightly.run("apply", tmp_path / "plan.json", "--yes")
    assert found_by(spark(0), nightly.summaries()) == spark(1)


def test_a_rollback_past_a_carried_mark_takes_it_along(nightly):
    *_, head = nightly.create(3, lambda number: {} if number else flink(7))
    nightly.fix_weekly(1)
    nightly.run("rollback", "db.t", "--to", head, "--yes")
    assert (found_by(flink(7), nightly.summaries()), nightly.ids()) == (flink(7), [0, 1, 2])


def test_a_statement_keeps_the_history_that_leads_to_a_mark(nightly):
    nightly.create(4, lambda number: spark(0) if number == 1 else {})
    nightly.wait(30)
    (step,) = nightly.json("plan", "db.t", "--only", "expire", "--for", "spark")["steps"]
    assert step["older_than"] <= nightly.json("inspect", "db.t", "snapshots")["rows"][1]["committed_at"]


def test_a_branch_that_waits_to_be_published_can_still_be_fast_forwarded(nightly):
    *_, head = nightly.create(3, lambda number: {} if number else spark(0))
    nightly.table.manage_snapshots().create_branch(head, "audit").commit()
    nightly.append(3, branch="audit")
    nightly.fix_weekly(2)
    nightly.run("ref", "fast-forward", "db.t", "main", "--to", "audit", "--yes")
    assert (found_by(spark(0), nightly.summaries()), nightly.ids()) == (spark(0), [0, 1, 2, 3])


def test_a_writer_on_a_branch_holds_its_history_until_it_is_released(nightly):
    (first,) = nightly.create(1)
    nightly.table.manage_snapshots().create_branch(first, "side").commit()
    marked = nightly.append(1, spark(0), branch="side")
    nightly.append(2, branch="side")
    nightly.fix_weekly(2)
    assert found_by(spark(0), nightly.summaries("side")) == spark(0)
    nightly.follow(nightly.findings()["held-by-writer"]["command"])
    assert marked not in nightly.snapshot_ids()


@pytest.mark.parametrize("is_resubmitted", [False, True])
def test_only_so_many_marks_are_carried(icekeel, forge, is_resubmitted):
    """Past the limit, a job whose operator runs on under a new id is let go; any other holds its history."""
    table = forge()
    for number in range(34):
        mark = flink(1, job=f"{number:032x}") if is_resubmitted else spark(1, query=str(number))
        table.commit([table.data()], ago=(60 - number) * 86_400_000, summary=mark)
    table.commit([table.data()], ago=20 * 86_400_000)
    step = icekeel.steps(table).get("expire")
    assert (step and step["forecast"]["snapshots_added"]) == (32 if is_resubmitted else None)
    if not is_resubmitted:
        step = icekeel.steps(table, "--threshold", "forget-writers-after=40d")["expire"]
        assert (step["forecast"]["snapshots_added"], step["forecast"]["snapshots_removed"]) == (13, 34)


def stage_as_flink(nightly, name):
    """A checkpoint's data file, and the manifest in which the sink keeps it until the commit."""
    table = nightly.table
    data = nightly.home / "data" / f"of-{name}.parquet"
    pq.write_table(pa.table({"id": [100]}), data)
    file = next(iter(table.scan().plan_files())).file
    file[1] = f"file://{data}"
    manifest = nightly.home / "metadata" / f"{name}.avro"
    with ManifestWriterV2(
        table.spec(), table.schema(), table.io.new_output(str(manifest)), 0, "deflate"
    ) as writer:
        writer.add(ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, data_file=file))
    return [data, manifest]


def test_files_that_a_stopped_job_has_yet_to_commit_are_no_orphans(nightly):
    nightly.create(2, lambda number: flink(6) if number else connect(1))
    pending = [
        *stage_as_flink(nightly, f"{JOB}-{OPERATOR}-00000-0-7-00007"),
        *stage_as_flink(nightly, f"{JOB}-{'c' * 32}-00003-1-2-00001-suffix"),
        *stage_as_flink(nightly, f"{'e' * 32}-00000-0-1-00001"),
        plant(nightly.home / "data" / "00001-1767607200000-f79c3e09-677c-00001.parquet", days=0),
    ]
    abandoned = [
        *stage_as_flink(nightly, f"{JOB}-{OPERATOR}-00000-0-6-00006"),
        plant(nightly.home / "data" / "00001-1767000000000-f79c3e09-677c-00001.parquet", days=9),
    ]
    nightly.wait(30)
    (step,) = nightly.json("orphans", "db.t", "--yes")["steps"]
    assert step["pending_files_spared"] == len(pending)
    assert [path for path in pending + abandoned if path.exists()] == pending
    for engine, action in [("trino", "orphans"), ("athena", "expire")]:
        (step,) = nightly.json("plan", "db.t", "--only", action, "--for", engine)["steps"]
        assert step["statements"] == []
    nightly.run("orphans", "db.t", "--yes", "--threshold", "forget-writers-after=20d")
    assert not any(path.exists() for path in pending)


@pytest.mark.parametrize("version", [2, 3])
def test_the_oldest_snapshot_names_no_parent_where_flink_would_fail_on_one(icekeel, forge, version):
    table = forge(version=version, properties={"write.upsert.enabled": "true"})
    for number, days in enumerate((30, 20)):
        parent = table.commit([table.data()], ago=days * DAY, summary=flink(number))
    table.commit([table.data()], ago=10 * DAY, summary=flink(2))
    icekeel.run("expire", table, "--yes")
    newest = max(table.folder.glob("metadata/v*.json"), key=lambda path: int(path.name[1:].split(".")[0]))
    (snapshot,) = json.loads(newest.read_text())["snapshots"]
    assert ("parent-snapshot-id" in snapshot) == (version == 2)
    assert [row["parent_id"] for row in icekeel.inspect(table, "snapshots")] == [str(parent.id)]


@pytest.mark.parametrize("key", ["write.metadata.path", "flink.manifests.location"])
def test_pending_files_are_found_from_manifests_outside_the_location(nightly, key):
    folder = nightly.folder.with_name("elsewhere")
    nightly.create(1, lambda _: flink(6), properties={key: f"file://{folder}"})
    for each in (folder, nightly.home / "metadata"):
        each.mkdir(exist_ok=True)
    data, manifest = stage_as_flink(nightly, f"{JOB}-{OPERATOR}-00000-0-7-00007")
    manifest.rename(folder / manifest.name)
    hashed = plant(nightly.home / "data" / "11001101-00001-1767607200000-f79c3e09-677c-00001.parquet")
    nightly.wait(30)
    nightly.run("orphans", "db.t", "--yes")
    assert (data.exists(), hashed.exists()) == (True, True)


@pytest.mark.parametrize("target", ["before a later commit", "tag", "restored"])
def test_any_rollback_takes_along_the_mark_that_its_rows_had(nightly, target):
    *_, head = nightly.create(3, lambda number: {} if number else flink(7))
    if target == "tag":
        nightly.run("ref", "create", "db.t", "back", "--tag")
    nightly.append(3)
    nightly.wait(7)
    if target == "before a later commit":
        head = nightly.append(4)
    nightly.run("expire", "db.t", "--yes")
    nightly.append(9, flink(8))
    if target == "restored":
        nightly.run("quarantine", "restore", "db.t", "--snapshot", head, "--tag", "back", "--yes")
    to = head if target == "before a later commit" else "back"
    nightly.run("rollback", "db.t", "--to", to, "--allow-non-ancestor", "--yes")
    assert found_by(flink(7), nightly.summaries()) == flink(7)
