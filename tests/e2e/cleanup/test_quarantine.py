"""What expire and orphans take out can be had back, until it is purged."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.forge import DAY
from support.program import PROGRAM
from support.rows import equality_file, scan, values, with_ids
from support.stored import age, files_in, judged_ids, metadata, path_of, plant, real_file, snapshot_ids


def records(icekeel, table):
    return icekeel.json("quarantine", "list", table)["records"]


def edit_record(table, **changes):
    (path,) = table.folder.glob("_quarantine/*.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return path


@pytest.fixture
def table(forge):
    """Its first snapshot, with the id 1, is past its retention."""
    table = forge()
    table.old_file = real_file(table, 1)
    table.old = table.commit([table.old_file], ago=30 * DAY)
    table.commit([real_file(table, 2)], remove=[table.old_file], ago=29 * DAY)
    return table


@pytest.mark.asan
def test_orphans_wait_and_come_back_unchanged(icekeel, table):
    names = ["a.parquet", "p=%2F x/a.parquet", os.fsdecode(b"\xff.orc"), "n" * 251 + ".orc"]
    strays = [plant(table.folder / "data" / name, content=os.fsencode(name)) for name in names]
    assert "will be freed" in icekeel.run("orphans", table, "--yes").out
    (record,) = records(icekeel, table)
    assert (record["action"], record["state"], record["objects"]) == ("orphans", "held", 4)
    assert not any(path.exists() for path in strays)
    icekeel.run("quarantine", "restore", table, status=2)
    icekeel.run("quarantine", "purge", table, "--dry-run")
    assert icekeel.json("quarantine", "restore", table, "--yes")["objects_restored"] == 4
    assert [path.read_bytes() for path in strays] == [os.fsencode(name) for name in names]
    assert records(icekeel, table) == []


def test_restore_never_overwrites(icekeel, table):
    stray = plant(table.folder / "data" / "a.orc")
    icekeel.run("orphans", table, "--yes")
    stray.write_bytes(b"newer")
    assert "different file" in icekeel.run("quarantine", "restore", table, "--yes", status=1).err
    assert (stray.read_bytes(), records(icekeel, table)[0]["objects"]) == (b"newer", 1)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.asan
def test_an_expired_snapshot_comes_back_as_a_tag(icekeel, forge, version):
    table = forge(version=version)
    files = [real_file(table, 1, 2)]
    table.commit(files, ago=30 * DAY)
    if version > 1:
        files.append(equality_file(table, with_ids(id=(1, [1])), [1]))
        table.commit(files[-1:], ago=29 * DAY)
    files.append(real_file(table, 1, 3))
    old = table.commit(files[-1:], ago=28 * DAY)
    table.commit([real_file(table, 4)], ago=27 * DAY)
    table.commit(remove=files, ago=2 * DAY)
    columns = ("--columns", "id,_row_id,_last_updated_sequence_number" if version == 3 else "id")
    before = scan(icekeel, table, "--at", old.id, *columns)
    # The second expiry takes the data files, which the first had to leave.
    icekeel.run("expire", table, "--yes", "--retain-last", 2)
    icekeel.run("expire", table, "--yes")
    icekeel.run("quarantine", "restore", table, "--snapshot", old.id, "--tag", "back", "--yes")
    icekeel.run("quarantine", "purge", table, "--yes")
    assert scan(icekeel, table, "--at", "back", *columns) == before
    assert judged_ids(table) == [4]
    if version == 1:
        assert judged_ids(table, metadata(table)["refs"]["back"]["snapshot-id"]) == [1, 1, 2, 3]
    icekeel.run("check", table, "--deep")


def test_a_snapshot_whose_file_is_gone_is_not_restored(icekeel, table):
    icekeel.run("expire", table, "--yes")
    path_of(table.old_file).unlink()
    failed = icekeel.run("quarantine", "restore", table, "--snapshot", table.old.id, "--yes", status=1)
    assert path_of(table.old_file).name in failed.err
    assert list(metadata(table)["refs"]) == ["main"]


def test_a_snapshot_that_cannot_be_restored_leaves_its_data_in_quarantine(icekeel, forge):
    table = forge()
    files = [real_file(table, 1), real_file(table, 2)]
    old = table.commit(files, ago=30 * DAY)
    table.commit([real_file(table, 3)], remove=files, ago=29 * DAY)
    icekeel.run("expire", table, "--yes", "--quarantine-to", table.folder / "_held")
    lost, kept = table.folder.glob("_held/*/*.parquet")
    lost.unlink()
    icekeel.run("quarantine", "restore", table, "--snapshot", old.id, "--yes", status=1)
    assert kept.exists()


def test_the_record_of_a_search_that_has_moved_nothing_yet_outlives_another_run(icekeel, table):
    stray = plant(table.folder / "data" / "a.orc")
    icekeel.run("orphans", table, "--yes")
    edit_record(table, state="pending")
    (held,) = table.folder.glob("_quarantine/*/0-a.orc")
    held.rename(stray)
    icekeel.run("expire", table, "--yes", "--no-quarantine")
    held.parent.mkdir(exist_ok=True)
    stray.rename(held)  # The first run's last act, before it is killed.
    icekeel.run("quarantine", "restore", table, "--yes")
    assert stray.exists()


@pytest.mark.parametrize("command", ["expire", "orphans", "fix"])
def test_the_next_run_purges_only_once_the_time_is_up(icekeel, table, command):
    icekeel.run("expire", table, "--yes")
    icekeel.run(command, table, "--yes")
    (record,) = records(icekeel, table)
    assert record["objects"] == 3
    edit_record(table, purge_after_ms=0)
    icekeel.run(command, table, "--dry-run")
    assert len(records(icekeel, table)) == 1
    steps = icekeel.json(command, table, "--yes")["steps"]
    assert sum(step["actual"]["bytes_freed"] for step in steps) == record["bytes"]
    assert not (table.folder / "_quarantine").exists()


def test_purge_first_restores_a_file_that_a_slow_writer_committed(icekeel, table):
    late = real_file(table, 3)
    age(path_of(late))
    plant(table.folder / "data" / "stray.parquet")
    icekeel.run("orphans", table, "--yes")
    table.commit([late])
    assert "quarantine" in icekeel.run("check", table, "--repair", "--yes", status=1).err
    purged = icekeel.json("quarantine", "purge", table, "--yes")
    assert (purged["objects_restored"], purged["objects_deleted"]) == (1, 1)
    assert judged_ids(table) == [2, 3]


def test_purge_first_restores_the_snapshots_of_an_older_version(icekeel, table, tmp_path):
    catalog = ("-c", tmp_path / "catalog")
    icekeel.run("register", "db.t", table.metadata_path, *catalog)
    icekeel.run("expire", "db.t", "--yes", *catalog)
    icekeel.run("register", "db.t", table.metadata_path, "--replace", *catalog)
    assert icekeel.json("quarantine", "purge", "db.t", "--yes", *catalog)["objects_deleted"] == 0
    assert values(icekeel, "id", "db.t", "--at", table.old.id, *catalog) == [1]


def test_purge_deletes_nothing_while_the_table_cannot_be_read(icekeel, table):
    icekeel.run("expire", table, "--yes")
    list(table.snapshots.values())[-1].list_path.write_bytes(b"")
    icekeel.run("quarantine", "purge", table, "--yes", status=1)
    assert records(icekeel, table)[0]["objects"] == 3


@pytest.mark.parametrize("parent", [None, "/dev/shm"])
def test_files_can_wait_in_a_named_place_on_any_file_system(icekeel, table, parent):
    if parent and not os.access(parent, os.W_OK):
        pytest.skip("no second file system")
    with tempfile.TemporaryDirectory(dir=parent) as place:
        icekeel.run("expire", table, "--yes", "--quarantine-to", place)
        assert len(list(Path(place).glob("*/*.parquet"))) == 1
        icekeel.run("quarantine", "restore", table, "--snapshot", table.old.id, "--yes")
        icekeel.run("quarantine", "purge", table, "--yes")
        assert list(Path(place).iterdir()) == []
    assert values(icekeel, "id", table, "--at", f"restored-{table.old.id}") == [1]


def test_a_place_that_would_be_searched_for_orphans_is_refused(icekeel, table):
    failed = icekeel.run("expire", table, "--yes", "--quarantine-to", table.folder / "trash", status=1)
    assert "inside the table" in failed.err
    assert len(snapshot_ids(table)) == 2


@pytest.mark.parametrize("change", [{"record_version": 3}, {"id": "../data"}, {"files": 7}])
def test_a_record_that_is_not_understood_is_left_alone(icekeel, table, change):
    icekeel.run("expire", table, "--yes")
    path = edit_record(table, purge_after_ms=0, **change)
    before = set(table.folder.rglob("*"))
    assert path.name in icekeel.run("quarantine", "purge", table, "--yes").err
    icekeel.run("orphans", table, "--yes")
    assert set(table.folder.rglob("*")) == before


@pytest.mark.parametrize("flags", [(), ("--no-quarantine",), ("--quarantine-to", "held")])
@pytest.mark.parametrize("sign", ["_quarantine/*.json", "metadata/v4.metadata.json"])
def test_a_killed_expiry_is_finished_by_the_next(icekeel, forge, sign, flags):
    """It is killed once its record appears, before the commit; or once the commit does."""
    table = forge()
    old = [table.data(5) for _ in range(2000)]
    for file in old:
        plant(path_of(file))
    table.commit(old, ago=30 * DAY)
    kept = real_file(table, 1)
    table.commit([kept], remove=old, ago=29 * DAY)
    command = [PROGRAM, "expire", str(table), "--yes", *flags]
    with subprocess.Popen(
        command, env=icekeel.environment, cwd=icekeel.home, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not any(table.folder.glob(sign)):
            pass
        process.kill()
    assert judged_ids(table) == [1]
    icekeel.run("expire", table, "--yes", *flags)
    assert [(r["state"], r["objects"]) for r in records(icekeel, table)] == (
        [] if "--no-quarantine" in flags else [("held", 2002)]
    )
    if not flags:
        icekeel.run("quarantine", "purge", table, "--yes")
    assert files_in(table.folder / "data") == {path_of(kept)}


def test_a_record_whose_commit_was_never_made_moves_nothing(icekeel, table):
    before = files_in(table.folder)
    icekeel.run("expire", table, "--yes")
    icekeel.run("quarantine", "restore", table, "--yes")
    (table.folder / "metadata" / "v4.metadata.json").unlink()
    edit_record(table, state="pending", purge_after_ms=0)
    icekeel.run("orphans", table, "--yes")
    assert files_in(table.folder) == before
    assert records(icekeel, table) == []
