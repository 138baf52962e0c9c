"""--bookmark takes each file exactly once."""

import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from crash.faults import Fault, trace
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
def test_a_rollback_past_it_stops_the_load_until_it_is_rewound(loaded, then):
    table = loaded.load()
    table.manage_snapshots().rollback_to_snapshot(table.snapshots()[0].snapshot_id).commit()
    loaded.fill("id,part\n9,1\n")
    if then:
        loaded.run(*then)
    assert "bookmark rewind db.t b" in loaded.refused(*LOAD)
    loaded.run("bookmark", "rewind", "db.t", "b", "--yes")
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 2, 9]


def test_a_reset_takes_everything_again(loaded):
    loaded.refused("bookmark", "reset", "db.t", "b", status=2)
    loaded.run("bookmark", "reset", "db.t", "b", "--yes")
    loaded.run(*LOAD)
    assert ids(loaded) == [1, 1, 2, 2]


def test_a_lost_record_is_not_taken_for_an_empty_one(loaded):
    for path in loaded.folder.rglob("_icekeel/bookmarks/*"):
        path.unlink()
    assert "the bookmark 'b'" in loaded.refused(*LOAD)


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
    dice, count, kills = random.Random(1), 2, 0
    while kills < 50:
        drop(house, count, count + 1)
        count += 2
        # The later half of the calls is where the commit is.
        at = dice.randint(dice.choice([1, changes // 2]), changes)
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
    assert "which the table has again" in loaded.refused(*LOAD)
    loaded.run("bookmark", "rewind", "db.t", "b", "--yes")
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
    assert "which the table has again" in loaded.refused(*LOAD)


def test_a_replica_that_could_not_see_a_rollback_is_made_with_a_warning(loaded, tmp_path):
    loaded.run("rollback", "db.t", "--to", loaded.load().snapshots()[0].snapshot_id, "--yes")
    for number in (8, 9):
        loaded.fill(f"id,part\n{number},1\n")
    assert "bookmark" not in loaded.run("replicate", "db.t", "--location", tmp_path / "sees").err
    loaded.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--yes")
    assert "past its bookmark 'b'" in loaded.run("replicate", "db.t", "--location", tmp_path / "blind").err
