"""`fix`, `apply` and `receipts`, and what the repair commands share. PyIceberg is the judge."""

import json
import os
import pty
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from support.forge import DAY, KIB
from support.lab import Lab, column, create
from support.program import PROGRAM, ROOT, findings

SCHEMA = [column("id", "bigint", "rand_int", max=10**15), column("p", "int", "int_mod", mod=2)]
REPAIRS = ["fix", "compact", "compact-deletes", "compact-manifests", "expire", "orphans"]


@pytest.fixture
def lab(icekeel, warehouse):
    """With lab.t: 24 commits over as many days, each of one file in each of two partitions."""
    icekeel.environment["ICEKEEL_CATALOG"] = str(warehouse)
    lab = Lab(icekeel, warehouse)
    lab.run(trickle("t"))
    return lab


def trickle(name):
    return create(
        SCHEMA, name, partition=[{"column": "p"}], commits=24, rows_per_commit=10, commit_interval="25h"
    )


def data_paths(table):
    return sorted(task.file.file_path.removeprefix("file://") for task in table.scan().plan_files())


def statuses(result):
    return {(step["table"], step["action"]): step["status"] for step in result["steps"]}


def everything_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def assert_counts_are_as_forecast(steps):
    for step in steps:
        counts = {k: v for k, v in step["forecast"].items() if k.endswith(("_before", "_removed", "_added"))}
        assert {key: step["actual"][key] for key in counts} == counts, step["action"]


def on_commit(lab, statement):
    """Has the catalog's database run this in place of each commit."""
    with closing(sqlite3.connect(lab.folder / "catalog.db")) as database:
        database.execute("DROP TRIGGER IF EXISTS trouble")
        if statement:
            database.execute(f"CREATE TRIGGER trouble BEFORE UPDATE ON iceberg_tables BEGIN {statement}; END")


def test_fix_repairs_the_demos_unhealthy_table_and_leaves_the_others(icekeel):
    icekeel.run("demo", "--scale", "0.05")
    lab = Lab(icekeel, icekeel.home / "icekeel-demo")
    names = ["demo.clickstream_micro", "demo.web_events_large", "demo.customers_unpartitioned"]
    rows = lab.rows(names[0], by="event_id")
    before = [lab.table(name).metadata_location for name in names]

    result = icekeel.json("fix", "--all", "-c", lab.folder, "--yes")
    assert {step["table"] for step in result["steps"]} == {names[0]}
    assert {step["status"] for step in result["steps"]} == {"done"}
    steps = {step["action"]: step for step in result["steps"]}
    assert steps["compact"]["actual"]["delete_files_removed"] > 0
    assert_counts_are_as_forecast(steps.values())
    tasks = list(lab.table(names[0]).scan().plan_files())
    assert sorted(task.file.partition[0] for task in tasks) == sorted({row["country"] for row in rows})
    assert len(tasks) == 12
    assert len(lab.table(names[0]).inspect.delete_files()) == 0
    assert lab.rows(names[0], by="event_id") == rows

    after = [lab.table(name).metadata_location for name in names]
    assert after[1:] == before[1:]
    assert icekeel.json("fix", "--all", "-c", lab.folder, "--yes")["steps"] == []
    assert [lab.table(name).metadata_location for name in names] == after


@pytest.mark.parametrize("command", ["fix", "compact", "compact-manifests", "expire"])
def test_nothing_changes_without_a_yes(icekeel, lab, command):
    before = everything_in(lab.folder)
    refused = icekeel.json(command, "lab.t", status=2)
    assert "no terminal" in refused["errors"][0]["message"]
    dry = icekeel.json(command, "lab.t", "--dry-run", "--yes")
    assert dry["steps"] == refused["steps"]
    assert {(step["status"], "actual" in step) for step in dry["steps"]} == {("planned", False)}
    assert everything_in(lab.folder) == before
    assert icekeel.json("receipts")["receipts"] == []


@pytest.mark.parametrize(("answer", "status", "snapshots"), [(b"y\n", 0, 25), (b"\n", 1, 24)])
def test_a_person_at_a_terminal_is_asked(icekeel, lab, answer, status, snapshots):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    command = [PROGRAM, "compact-manifests", "lab.t"]
    done = subprocess.run(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=icekeel.environment, timeout=60, check=False
    )
    os.close(theirs)
    shown = b""
    while b"Go ahead?" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    assert b"Rewrite 24 manifests" in shown
    assert (done.returncode, len(lab.table().snapshots())) == (status, snapshots)


@pytest.mark.parametrize("command", REPAIRS)
def test_a_repair_needs_tables_or_all(icekeel, command):
    assert "--all" in icekeel.run(command, "--yes", status=2).err
    assert "--all" in icekeel.run(command, "db.t", "--all", "--yes", status=2).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("orphans --older-than 23h", "--unsafe-recent"),
        ("orphans --older-than 2999-01-01", "--unsafe-recent"),
        ("expire --older-than soon", "--older-than: 'soon'"),
        ("expire --retain-last 0", "--retain-last"),
        ("expire --no-quarantine --quarantine-to x", "contradict"),
        ("compact --strategy zorder", "needs columns"),
        ("compact --strategy binpack --sort-order id", "does not sort"),
        ("compact --compression zsdt", "zstd"),
        ("compact --target-file-size 0", "--target-file-size"),
        ("compact --max-commits 2", "--partial-progress"),
    ],
)
def test_flags_that_do_not_fit_are_refused(icekeel, forge, words, message):
    assert message in icekeel.run(*words.split(), forge(), "--yes", status=2).err


@pytest.mark.parametrize("command", ["expire", "orphans"])
def test_a_step_that_is_ruled_out_fails_its_own_command_but_not_fix(icekeel, forge, command):
    table = forge(properties={"gc.enabled": "false"})
    for days in (30, 20):
        table.commit([table.data()], ago=days * DAY)
    assert "gc.enabled" in icekeel.run(command, table, "--yes", status=1).err
    assert "gc.enabled" in icekeel.run("fix", table, "--yes").out


def test_a_metadata_file_is_not_repaired(icekeel, forge):
    table = forge()
    table.commit([table.data(KIB) for _ in range(9)])
    assert "read-only" in icekeel.run("fix", table.metadata_path, "--yes", status=1).err


@pytest.mark.tsan
def test_a_failed_rewrite_stops_its_own_table_before_any_deletion_and_no_other(icekeel, lab):
    lab.run(trickle("u"))
    Path(data_paths(lab.table())[0]).unlink()
    broken, rows = lab.table().metadata_location, lab.rows("lab.u")
    result = icekeel.json("fix", "--all", "--yes", status=1)
    found = statuses(result)
    assert [found["lab.t", action] for action in ("compact", "expire", "orphans")] == [
        "failed",
        "skipped",
        "skipped",
    ]
    assert found["lab.u", "compact"] == found["lab.u", "expire"] == "done"
    assert [error["table"] for error in result["errors"]] == ["lab.t"]
    assert lab.table().metadata_location == broken
    assert lab.rows("lab.u") == rows


def test_no_step_starts_after_the_time_is_up(icekeel, lab):
    before = everything_in(lab.folder)
    steps = icekeel.json("fix", "lab.t", "--yes", "--max-duration", "0s")["steps"]
    assert {(step["status"], step["reason"]) for step in steps} == {("skipped", "--max-duration has passed")}
    assert everything_in(lab.folder) == before


@pytest.mark.asan
def test_a_saved_plan_works_after_other_commits_and_only_once(icekeel, lab):
    planned = icekeel.json("plan", "lab.t", "--out", "plan.json")
    old = data_paths(lab.table())
    lab.run({"op": "ingest", "table": "t", "rows": 5})
    rows, newer = lab.rows(), set(data_paths(lab.table())) - set(old)

    result = icekeel.json("apply", "plan.json", "--yes")
    assert result["plan_id"] == planned["plan_id"]
    assert set(statuses(result).values()) == {"done"}
    assert len(set(data_paths(lab.table())) - newer) == 2
    assert newer < set(data_paths(lab.table()))
    assert lab.rows() == rows

    applied = lab.table().metadata_location
    again = icekeel.json("apply", "plan.json", "--yes")["steps"]
    assert all(
        step["status"] == "skipped" and step["reason"] for step in again if step["action"] != "orphans"
    )
    assert lab.table().metadata_location == applied


def test_a_saved_plan_reads_back_as_it_was_made(icekeel, lab):
    planned = icekeel.json("plan", "lab.t", "--out", "plan.json")
    assert icekeel.json("apply", "plan.json", "--dry-run") == planned


def test_a_plan_of_version_1_stays_readable(icekeel):
    seed = ROOT / "tests/fuzz/plan_seed.json"
    result = icekeel.json("apply", seed, "--dry-run", status=1)
    assert result["plan_id"] == json.loads(seed.read_text())["plan_id"]
    assert [step["action"] for step in result["steps"]] == [
        "compact",
        "compact-manifests",
        "expire",
        "orphans",
    ]


def test_a_saved_plan_finds_its_catalog_from_another_folder(icekeel, lab, tmp_path):
    del icekeel.environment["ICEKEEL_CATALOG"]
    icekeel.run(
        "plan", "-c", "./warehouse", "--only", "compact-manifests", "--out", "plan.json", cwd=tmp_path
    )
    result = icekeel.json("apply", tmp_path / "plan.json", "--yes")
    assert statuses(result) == {("lab.t", "compact-manifests"): "done"}


def test_a_saved_plan_is_not_run_on_another_table_of_the_same_name(icekeel, lab):
    icekeel.run("plan", "lab.t", "--out", "plan.json")
    lab.run(trickle("t"), flags=["--replace"])
    before = everything_in(lab.folder)
    result = icekeel.json("apply", "plan.json", "--yes", status=1)
    assert "another table now has this name" in result["errors"][0]["message"]
    assert everything_in(lab.folder) == before


def test_a_plan_for_a_copy_is_not_run_without_its_remap(icekeel, forge):
    table = forge(location="s3://bucket/t")
    table.commit([table.data(KIB) for _ in range(9)])
    icekeel.run("plan", table, "--remap", f"s3://bucket/t={table}", "--out", "plan.json")
    assert f"--remap s3://bucket/t={table}" in icekeel.run("apply", "plan.json", "--yes", status=2).err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"min_snapshots_to_keep": 1', '"min_snapshots_to_keep": 2', "changed after it was made"),
        ('"format_version": 1', '"format_version": 3', "this release reads"),
        ('"icekeel-plan"', '"other"', "is not 'icekeel-plan'"),
        ('"recipe"', '"other"', "step 1: 'recipe' must be an object"),
        ("{", "", "not valid JSON"),
    ],
)
def test_a_plan_that_was_changed_is_refused(icekeel, lab, old, new, message):
    path = icekeel.home / "plan.json"
    icekeel.run("plan", "lab.t", "--out", path)
    path.write_text(path.read_text().replace(old, new, 1))
    error = icekeel.run("apply", path, "--yes", status=1).err
    assert str(path) in error
    assert message in error


def test_each_run_leaves_a_receipt_with_no_secret(icekeel, lab, tmp_path):
    lab.run(trickle("u"))
    flags = ["--state", tmp_path / "state", "--prop", "s3.secret-access-key=hunter2"]
    icekeel.run("plan", "lab.u", "--only", "compact-manifests", "--out", "plan.json", *flags)
    first = icekeel.json("compact-manifests", "lab.t", "--yes", *flags)
    second = icekeel.json("apply", "plan.json", "--yes", *flags)

    receipts = icekeel.json("receipts", *flags)["receipts"]
    assert [r["receipt_id"] for r in receipts] == [second["receipt_id"], first["receipt_id"]]
    (receipt,) = icekeel.json("receipts", "lab.t", *flags)["receipts"]
    assert (receipt["format"], receipt["format_version"]) == ("icekeel-receipt", 1)
    assert receipt["steps"] == first["steps"]
    assert receipt["steps"][0]["snapshots_committed"] == [str(lab.table().current_snapshot().snapshot_id)]
    assert "manifests 24 → 1" in icekeel.run("receipts", *flags).out
    assert icekeel.json("receipts")["receipts"] == []
    for path in [icekeel.home / "plan.json", *(tmp_path / "state/receipts").iterdir()]:
        assert "hunter2" not in path.read_text()


def test_a_state_folder_that_cannot_be_written_stops_the_run_before_it_starts(icekeel, lab):
    (icekeel.home / "file").write_text("")
    before = everything_in(lab.folder)
    assert "receipt" in icekeel.run("fix", "lab.t", "--yes", "--state", "file", status=1).err
    assert everything_in(lab.folder) == before


def test_orphans_shows_what_it_would_take_before_it_is_told_to(icekeel, lab):
    folder = Path(data_paths(lab.table())[0]).parent
    for name in ("old.parquet", "new.parquet"):
        (folder / name).write_bytes(b"12345")
    os.utime(folder / "old.parquet", (0, 0))
    (step,) = icekeel.json("orphans", "lab.t", "--dry-run")["steps"]
    assert [(Path(file["location"]).name, file["size_bytes"]) for file in step["files"]] == [
        ("old.parquet", 5)
    ]
    assert (folder / "old.parquet").exists()
    (step,) = icekeel.json("orphans", "lab.t", "--yes")["steps"]
    assert step["actual"]["objects_quarantined"] == 1
    assert [(folder / name).exists() for name in ("old.parquet", "new.parquet")] == [False, True]


def test_quarantine_is_purged_when_due_though_nothing_else_is_to_do(icekeel, lab):
    icekeel.run("fix", "lab.t", "--yes")
    rows, version = lab.rows(), lab.table().metadata_location
    (record,) = lab.folder.rglob("_quarantine/**/*.json")
    stored = json.loads(record.read_text())
    record.write_text(json.dumps(stored | {"purge_after_ms": 0}))
    (step,) = icekeel.json("fix", "lab.t", "--yes")["steps"]
    assert (step["status"], step["actual"]["objects_deleted"]) == ("done", len(stored["files"]))
    assert icekeel.json("fix", "lab.t", "--yes")["steps"] == []
    assert (lab.rows(), lab.table().metadata_location) == (rows, version)


@pytest.mark.parametrize("options", [[], ["--skip", "compact"]])
def test_manifests_are_forecast_as_the_earlier_steps_leave_them(icekeel, lab, options):
    icekeel.run("alter", "lab.t", "--property", "write.delete.mode=merge-on-read")
    for row in lab.rows()[:14]:
        icekeel.run("delete", "lab.t", "--where", f"id = {row['id']}", "--yes")
    steps = icekeel.json("fix", "lab.t", "--yes", *options)["steps"]
    assert "compact-manifests" in [step["action"] for step in steps]
    assert_counts_are_as_forecast(steps)


def test_a_run_forecasts_what_waits_in_quarantine_with_the_old_metadata_files(icekeel, lab):
    icekeel.run("alter", "lab.t", "--property", "write.metadata.previous-versions-max=5")
    old = set(lab.folder.rglob("*.metadata.json"))
    (step,) = [step for step in icekeel.json("fix", "lab.t", "--yes")["steps"] if step["action"] == "expire"]
    forecast, actual = step["forecast"], step["actual"]
    assert actual["objects_quarantined"] == forecast["objects_quarantined"] == forecast["objects_deleted"]
    assert actual["bytes_quarantined"] == forecast["bytes_quarantined"] == forecast["bytes_freed"]
    assert (actual["objects_deleted"], actual["bytes_freed"]) == (0, 0)
    assert all(path.exists() for path in old)
    icekeel.run("quarantine", "purge", "lab.t", "--yes")
    assert not all(path.exists() for path in old)


@pytest.mark.parametrize(
    ("options", "shown", "hidden"),
    [([], "objects quarantined", "objects deleted"), (["--no-quarantine"], "objects deleted", "quarantined")],
)
def test_the_forecast_beside_the_outcome_says_where_files_go(icekeel, lab, options, shown, hidden):
    out = icekeel.run("expire", "lab.t", "--yes", *options).out
    (line,) = [line for line in out.splitlines() if shown in line]
    forecast, actual = line.split()[-2:]
    assert forecast == actual
    assert hidden not in out


def test_the_fix_for_an_old_spec_merges_its_files_into_the_current_partitions(icekeel, lab):
    schema = [SCHEMA[0], column("p", "int", "int_mod", mod=40)]
    lab.run(create(schema, "u", partition=[{"column": "p"}], commits=1, rows_per_commit=400))
    icekeel.run("alter", "lab.u", "--drop-partition-field", "p", "--add-partition-field", "truncate(20, p)")
    rows = lab.rows("lab.u")
    command = findings(icekeel.doctor("lab.u"))["old-partition-spec"]["command"]
    (step,) = icekeel.json(*command.split()[1:], "--yes")["steps"]
    assert (step["actual"]["data_files_removed"], step["actual"]["data_files_added"]) == (40, 2)
    assert_counts_are_as_forecast([step])
    assert lab.rows("lab.u") == rows
    assert icekeel.doctor("lab.u")["findings"] == []


@pytest.mark.parametrize("command", ["fix", "compact", "compact-manifests", "expire"])
def test_a_repair_that_loses_every_race_exits_with_5_and_leaves_no_file(icekeel, lab, command):
    icekeel.run("alter", "lab.t", "--property", "commit.retry.num-retries=1")
    before, rows = set(everything_in(lab.folder)), lab.rows()
    # The row is not swapped, as when another writer has just moved it.
    on_commit(lab, "SELECT RAISE(IGNORE)")
    result = icekeel.json(command, "lab.t", "--yes", status=5)
    assert {step["status"] for step in result["steps"] if step["action"] != "orphans"} == {"conflict"}
    assert "safe to run" in result["errors"][0]["next_step"]
    assert set(everything_in(lab.folder)) == before

    on_commit(lab, None)
    assert set(statuses(icekeel.json(command, "lab.t", "--yes")).values()) == {"done"}
    assert lab.rows() == rows


@pytest.mark.parametrize("command", ["fix", "compact", "compact-manifests", "expire"])
def test_a_commit_of_unknown_outcome_exits_with_4_and_nothing_is_removed(icekeel, lab, command):
    before, rows = set(everything_in(lab.folder)), lab.rows()
    # SQLite fails in the middle of the write, with an error that promises nothing.
    on_commit(lab, "SELECT zeroblob(3000000000)")
    first, *later = icekeel.json(command, "lab.t", "--yes", status=4)["steps"]
    assert first["status"] == "unknown"
    assert all(step["status"] == "skipped" and "unknown" in step["reason"] for step in later)
    assert set(everything_in(lab.folder)) > before
    for snapshot_id in first["snapshots_committed"]:
        assert list(lab.folder.rglob(f"snap-{snapshot_id}-*.avro"))

    on_commit(lab, None)
    icekeel.run(command, "lab.t", "--yes")
    assert lab.rows() == rows


@pytest.fixture
def copy(icekeel, lab):
    """The newest metadata file of a copy of lab.t, and the flag that leads to it."""
    folder = shutil.copytree(lab.folder / "lab" / "t", icekeel.home / "copy")
    metadata = folder / "metadata" / Path(lab.table().metadata_location).name
    return metadata, ["--remap", f"{lab.table().location()}={folder}"]


def test_a_copy_is_repaired_through_a_fresh_catalog_outside_its_folder(icekeel, lab, copy):
    metadata, remap = copy
    fresh = ["-c", icekeel.home / "fresh"]
    before = everything_in(lab.folder)
    icekeel.run("register", "db.copy", metadata, *remap, *fresh)
    assert set(statuses(icekeel.json("fix", "db.copy", "--yes", *remap, *fresh)).values()) == {"done"}
    assert icekeel.run("scan", "db.copy", "--count", *remap, *fresh).out == "240\n"
    icekeel.run("rename", "db.copy", "db.other", *remap, *fresh)
    assert everything_in(lab.folder) == before


def test_a_catalog_of_copies_does_not_reach_the_original_without_the_remap(icekeel, lab, copy):
    metadata, remap = copy
    fresh = ["-c", icekeel.home / "fresh"]
    before = everything_in(lab.folder)
    icekeel.run("register", "db.copy", metadata, *remap, *fresh)
    assert "pass --remap" in icekeel.run("fix", "db.copy", "--yes", *fresh, status=1).err
    assert everything_in(lab.folder) == before


def test_the_originals_catalog_takes_no_change_under_a_remap(icekeel, lab, copy):
    metadata, remap = copy
    before = everything_in(lab.folder)
    inside = ["-c", f"sqlite:///{lab.folder}/lab/t/new.db"]
    for words in (
        ["fix", "lab.t", "--yes"],
        ["register", "db.c", metadata],
        ["register", "db.c", metadata, *inside],
    ):
        assert "may be the original's" in icekeel.run(*words, *remap, status=None).err
    assert everything_in(lab.folder) == before
