"""--bookmark takes each file exactly once."""

import gzip
import os
import random
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from crash.faults import Fault, trace
from support.days import pass_days
from support.stored import age
from support.warehouse import Warehouse

LOAD = ["load", "db.t", "drop", "--bookmark", "b"]


def drop(house, *numbers):
    for number in numbers:
        house.file(f"drop/{number:03}.csv", f"id,part\n{number},{number % 2}\n")


def ids(house):
    return sorted(row["id"] for row in house.records())


@pytest.fixture
def loaded(house):
    """Files 1 and 2, in a commit each."""
    for number in (1, 2):
        drop(house, number)
        house.run(*LOAD, "--create")
    return house


def test_a_second_run_takes_only_the_new_files(loaded):
    assert loaded.json(*LOAD)["status"] == "skipped"
    drop(loaded, 3)
    done = loaded.json("load", "db.t", loaded.icekeel.home / "drop/../drop/*.csv", "--bookmark", "b")
    assert (done["files"], done["files_skipped"]) == (1, 2)
    assert ids(loaded) == [1, 2, 3]
    (bookmark,) = loaded.json("bookmark", "list", "db.t")["bookmarks"]
    assert (bookmark["name"], bookmark["files"], bookmark["snapshot_id"]) == ("b", 3, str(loaded.head()))


def test_a_touched_file_is_the_same_file_and_a_changed_one_stops_the_load(loaded):
    os.utime(loaded.icekeel.home / "drop/001.csv", (1, 1))
    assert loaded.json(*LOAD)["status"] == "skipped"
    loaded.file("drop/001.csv", "id,part\n7,1\n")
    assert "--take-changed" in loaded.refused(*LOAD)
    loaded.run(*LOAD, "--take-changed")
    assert ids(loaded) == [1, 2, 7]


def test_it_survives_compaction_expiry_and_orphan_removal(loaded):
    loaded.run("compact", "db.t", "--rewrite-all", "--yes")
    loaded.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--no-quarantine", "--yes")
    age(*loaded.files())
    loaded.run("orphans", "db.t", "--no-quarantine", "--yes")
    assert len(loaded.load().snapshots()) == 1
    drop(loaded, 3)
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 3]


def test_it_does_not_bloat_the_metadata(loaded):
    drop(loaded, *range(3, 500))
    loaded.run(*LOAD)
    assert len(loaded.load().properties["icekeel.bookmark.b"]) < 200
    assert "drop/" not in loaded.load().metadata.model_dump_json()


@pytest.mark.parametrize(
    "then", [[], ["expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--yes"]]
)
def test_the_files_of_commits_that_were_rolled_back_are_taken_again(loaded, then):
    table = loaded.load()
    table.manage_snapshots().rollback_to_snapshot(table.snapshots()[0].snapshot_id).commit()
    loaded.fill("id,part\n9,1\n")
    if then:
        loaded.run(*then)
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 9]


def test_a_reset_takes_everything_again(loaded):
    loaded.refused("bookmark", "reset", "db.t", "b", status=2)
    loaded.run("bookmark", "reset", "db.t", "b", "--yes")
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 1, 2, 2]


def test_a_lost_record_is_not_taken_for_an_empty_one_and_the_way_on_doubles_nothing(loaded):
    loaded.load().transaction().remove_properties("icekeel.journal.0.bookmark.b").commit_transaction()
    drop(loaded, 3)
    message = loaded.refused(*LOAD)
    assert "bookmark set db.t b FILE" in message
    assert "reset" not in message
    loaded.run("bookmark", "set", "db.t", "b", "drop/00[12].csv", "--yes")
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 3]


def test_it_has_no_file_for_orphan_removal_to_take(loaded):
    assert {path.parent.name for path in loaded.files()} == {loaded.folder.name, "data", "metadata"}


def test_a_moved_folder_loads_nothing_twice_and_its_old_names_are_free(loaded):
    home = loaded.icekeel.home
    (home / "drop").rename(home / "done")
    assert loaded.json("load", "db.t", "done", "--bookmark", "b")["status"] == "skipped"
    loaded.file("drop/001.csv", "id,part\n5,1\n")
    loaded.run("load", "db.t", "done", "drop", "--bookmark", "b")
    assert ids(loaded) == [1, 2, 5]


def test_a_rotated_file_leaves_its_name_to_a_new_one(loaded):
    (loaded.icekeel.home / "drop/001.csv").rename(loaded.icekeel.home / "drop/old.csv")
    loaded.file("drop/001.csv", "id,part\n5,1\n")
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 5]


@pytest.mark.parametrize("keeps_original", [True, False])
@pytest.mark.parametrize(("flag", "expected"), [("--skip-copies", [1, 2]), ("--take-copies", [1, 1, 2])])
def test_known_contents_that_are_no_rename_are_refused(loaded, keeps_original, flag, expected):
    original = loaded.icekeel.home / "drop/001.csv"
    copy = Path(shutil.copy2(original, original.with_name("copy.csv")))
    if not keeps_original:
        original.unlink()
        os.utime(copy, (1, 1))
    message = loaded.refused(*LOAD)
    assert "--skip-copies" in message
    assert "--take-copies" not in message
    loaded.run(*LOAD, flag)
    loaded.run(*LOAD)
    assert ids(loaded) == expected


def test_files_without_rows_are_no_copies(loaded):
    for name in "ab":
        loaded.file(f"drop/{name}.csv", "id,part\n")
    drop(loaded, 3)
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 3]


def test_a_file_that_has_grown_is_not_offered_to_be_taken_again(loaded):
    loaded.file("drop/001.csv", "id,part\n1,1\n7,1\n")
    message = loaded.refused(*LOAD)
    assert "first 12 bytes" in message
    assert "--take-changed" not in message


def test_a_trim_forgets_only_files_that_are_gone(loaded):
    (loaded.icekeel.home / "drop/001.csv").unlink()
    loaded.run("bookmark", "trim", "db.t", "b", "--yes")
    assert [
        Path(file["location"]).name for file in loaded.json("bookmark", "list", "db.t", "b")["files"]
    ] == ["002.csv"]
    assert loaded.json(*LOAD)["status"] == "skipped"


@pytest.mark.parametrize("keeps_log", [True, False])
def test_a_snapshot_from_quarantine_has_the_files_that_it_had(loaded, keeps_log):
    if not keeps_log:
        loaded.run("alter", "db.t", "--property", "write.metadata.previous-versions-max=1")
    loaded.fill("id,part\n9,1\n")
    whole = loaded.head()
    drop(loaded, 3)
    loaded.run(*LOAD)
    loaded.run("delete", "db.t", "--where", "true", "--yes")
    loaded.run("expire", "db.t", "--older-than", "0s", "--yes")
    loaded.run("quarantine", "restore", "db.t", "--snapshot", whole, "--tag", "back", "--yes")
    loaded.run("rollback", "db.t", "--to", "back", "--allow-non-ancestor", "--yes")
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 3, 9]


def test_a_branch_carries_it_once_published(loaded):
    drop(loaded, 3)
    loaded.run(*LOAD, "--branch", "audit")
    assert "Publish that branch" in loaded.refused(*LOAD)
    loaded.fill("id,part\n9,1\n")
    loaded.run("ref", "cherry-pick", "db.t", "audit")
    assert loaded.json(*LOAD)["status"] == "skipped"
    assert ids(loaded) == [1, 2, 3, 9]


def test_loads_that_race_take_a_file_once(loaded):
    drop(loaded, *range(3, 50))
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda _: loaded.run(*LOAD, status=None).status, range(4)))
    assert set(statuses) <= {0, 5}
    assert ids(loaded) == list(range(1, 50))


def test_a_merge_that_changed_nothing_is_not_applied_again_later(loaded):
    merge = ["merge", "db.t", loaded.file("cdc.csv", "id\n3\n"), "--on", "id", "--delete-when", "true"]
    loaded.run(*merge, "--bookmark", "cdc")
    drop(loaded, 3)
    loaded.run(*LOAD)
    loaded.run(*merge, "--bookmark", "cdc")
    assert ids(loaded) == [1, 2, 3]


@pytest.mark.parametrize("kind", ["sqlite", "path"])
def test_a_load_killed_at_50_random_points_holds_each_row_once(icekeel, warehouse, kind):
    house = Warehouse(icekeel, warehouse, kind)
    house.run("create", "db.t", "--schema", "id int, part int", "--partition-by", "part")
    arguments = [*LOAD, "-c", warehouse]
    drop(house, 0, 1)
    changes = len(trace(icekeel, warehouse, arguments).numbered("changes"))
    rng, count, kills = random.Random(1), 2, 0
    while kills < 50:
        drop(house, count, count + 1)
        count += 2
        # The later half of the calls is where the commit is.
        at = rng.randint(rng.choice([1, changes // 2]), changes)
        status = trace(icekeel, warehouse, arguments, Fault("kill", at, "changes")).result.status
        assert status in (0, -signal.SIGKILL)
        kills += status != 0
    house.run(*LOAD)
    assert ids(house) == list(range(count))
    assert 2 < len(house.load().snapshots()) < count // 2
    house.run("check", "db.t", "--deep")


@pytest.mark.parametrize("flag", ["--overwrite", "--overwrite-partitions"])
def test_an_overwrite_deletes_no_rows_of_files_that_it_passes_over(loaded, flag):
    drop(loaded, 3)
    assert "Leave out --bookmark" in loaded.refused(*LOAD, flag, "--yes", status=2)


def test_files_that_wait_on_a_branch_are_never_taken_and_published_too(loaded):
    drop(loaded, 3)
    staged = loaded.json(*LOAD, "--branch", "audit")["snapshot_id"]
    rewind = ["bookmark", "rewind", "db.t", "b", "--yes"]
    assert "is on 'audit'" in loaded.refused(*LOAD)
    assert "is on 'audit'" in loaded.refused(*rewind)
    loaded.run("ref", "drop", "db.t", "audit", "--yes")
    loaded.run(*rewind)
    loaded.run(*LOAD)
    assert "has forgotten" in loaded.refused("ref", "cherry-pick", "db.t", staged)
    assert ids(loaded) == [1, 2, 3]


def test_a_stale_branch_cannot_rewind_what_main_has(loaded):
    loaded.run("ref", "create", "db.t", "audit", "--branch")
    drop(loaded, 3)
    loaded.run(*LOAD)
    assert "is on 'main'" in loaded.refused("bookmark", "rewind", "db.t", "b", "--branch", "audit", "--yes")


def test_an_empty_file_is_taken_once_it_is_filled(loaded):
    loaded.file("drop/004.csv", "")
    drop(loaded, 3)
    loaded.run(*LOAD)
    drop(loaded, 4)
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 3, 4]


def test_runs_that_race_to_create_the_table_load_it_once(house):
    house.run("create", "db.other", "--schema", "id int")
    drop(house, 1, 2)
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda _: house.run(*LOAD, "--create", status=None).status, range(4)))
    assert set(statuses) <= {0, 5}
    assert ids(house) == [1, 2]


def test_a_rollback_that_is_undone_after_a_rewind_doubles_no_file(loaded):
    first, second = (snapshot.snapshot_id for snapshot in loaded.load().snapshots())
    loaded.run("rollback", "db.t", "--to", first, "--yes")
    loaded.run("bookmark", "rewind", "db.t", "b", "--yes")
    loaded.run("ref", "fast-forward", "db.t", "main", "--to", second)
    drop(loaded, 3)
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 3]


def test_a_forgotten_commit_is_seen_to_be_back_though_a_later_one_is_not_and_it_has_expired(loaded):
    for number in (8, 9):
        loaded.fill(f"id,part\n{number},1\n")
    first, between = loaded.load().snapshots()[0].snapshot_id, loaded.head()
    drop(loaded, 3)
    loaded.run(*LOAD)
    loaded.run("rollback", "db.t", "--to", first, "--yes")
    loaded.run("bookmark", "rewind", "db.t", "b", "--yes")
    loaded.run("ref", "fast-forward", "db.t", "main", "--to", between)
    loaded.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--yes")
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 3, 8, 9]


def test_a_replica_knows_of_a_rollback_that_another_engine_has_expired(loaded, tmp_path):
    loaded.run("rollback", "db.t", "--to", loaded.load().snapshots()[0].snapshot_id, "--yes")
    for number in (8, 9):
        loaded.fill(f"id,part\n{number},1\n")
    table = loaded.load()
    table.maintenance.expire_snapshots().by_ids([s.snapshot_id for s in table.snapshots()[:-1]]).commit()
    standby = Warehouse(loaded.icekeel, tmp_path / "standby")
    loaded.run("replicate", "db.t", "--to-catalog", standby.folder)
    for each in (loaded, standby):
        each.run(*LOAD)
        assert ids(each) == [1, 2, 8, 9]


def test_an_expiry_by_pyiceberg_is_not_taken_for_a_rollback(loaded):
    loaded.fill("id,part\n9,1\n")
    table = loaded.load()
    table.maintenance.expire_snapshots().by_ids([s.snapshot_id for s in table.snapshots()[:-1]]).commit()
    assert loaded.json(*LOAD)["status"] == "skipped"


@pytest.mark.parametrize("version", [1, 2])
def test_no_clock_decides_what_a_rollback_undid(house, version):
    short_log = "write.metadata.previous-versions-max=1"
    house.run(
        "create", "db.t", "--schema", "id int, part int", "--format-version", version, "--property", short_log
    )
    heads = []
    for number in (1, 2, 3, 4):
        drop(house, number)
        heads.append(house.json(*LOAD)["snapshot_id"])
    pass_days(house.folder, 30)
    house.run("expire", "db.t", "--retain-last", "2", "--yes")
    house.run("rollback", "db.t", "--to", heads[2], "--yes")
    house.run(*LOAD)
    assert ids(house) == [1, 2, 3, 4]


def test_a_file_that_has_been_compressed_is_a_copy(loaded):
    path = loaded.icekeel.home / "drop/001.csv"
    loaded.file("drop/001.csv.gz", gzip.compress(path.read_bytes()))
    path.unlink()
    assert "--skip-copies" in loaded.refused(*LOAD)
    loaded.run(*LOAD, "--skip-copies")
    assert ids(loaded) == [1, 2]


@pytest.mark.parametrize("name", ["001.1.csv", "001.csv.1"])
def test_a_file_that_has_grown_and_been_rotated_is_refused(loaded, name):
    (loaded.icekeel.home / "drop/001.csv").unlink()
    loaded.file(f"drop/{name}", "id,part\n1,1\n7,1\n")
    assert "first 12 bytes" in loaded.refused(*LOAD)
