"""revert undoes one commit, and keeps the later ones."""

import shlex

import pytest

START = "id,name\n1,Ann\n2,Bo\n3,Cy\n"


def change(house, command, *flags):
    return house.json(command, "db.t", *flags, "--yes")["snapshot_id"]


def rows(house):
    return sorted((row["id"], row["name"]) for row in house.json("scan", "db.t")["rows"])


@pytest.mark.asan
@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_later_commits_and_compactions_stay(house, mode, version):
    house.fill(START, "--format-version", version, "--property", f"write.delete.mode={mode}")
    feed = house.file("feed", "id,name\n1,bad\n2,\n7,bad\n")
    bad = change(house, "merge", feed, "--on", "id", "--delete-when", "name IS NULL", "--mode", mode)
    house.fill("id,name\n8,Hu\n")
    house.run("compact", "db.t", "--rewrite-all", "--yes")
    change(house, "update", "--set", "name = 'Cyd'", "--where", "id = 3", "--mode", mode)
    before = rows(house)
    done = house.json("revert", "db.t", bad, "--yes")
    assert (done["rows_deleted"], done["rows_inserted"]) == (2, 2)
    assert house.tuples() == [(1, "Ann"), (2, "Bo"), (3, "Cyd"), (8, "Hu")]
    assert "already reverted" in house.refused("revert", "db.t", bad, "--yes")
    house.icekeel.run(*shlex.split(done["undo"])[1:], "--yes")
    assert rows(house) == before
    house.run("check", "db.t", "--deep")


def test_it_takes_only_as_many_equal_rows_as_the_commit_added(house):
    house.fill(START)
    twice = house.fill(START)["snapshot_id"]
    house.run("compact", "db.t", "--rewrite-all", "--yes")
    change(house, "revert", twice)
    assert rows(house) == [(1, "Ann"), (2, "Bo"), (3, "Cy")]


def test_it_names_the_commits_that_conflict_and_can_follow_their_reverts(house):
    house.fill(START)
    first = change(house, "update", "--set", "name = 'one'", "--where", "id = 1")
    change(house, "update", "--set", "name = 'other'", "--where", "id = 2")
    second = change(house, "update", "--set", "name = 'two'", "--where", "id = 1")
    conflicts = house.json("revert", "db.t", first, "--yes", status=1)["conflicts"]
    assert [(each["snapshot_id"], each["reason"]) for each in conflicts] == [
        (second, "changed rows that it wrote")
    ]
    for snapshot in (second, first):
        change(house, "revert", snapshot)
    assert rows(house) == [(1, "Ann"), (2, "other"), (3, "Cy")]


@pytest.mark.parametrize(("command", "flags"), [("merge", []), ("load", ["--on", "id"])])
def test_a_row_is_not_restored_under_a_key_that_was_written_again(house, command, flags):
    house.fill(START)
    deleted = change(house, "delete", "--where", "id = 2")
    again = change(
        house, command, house.file("feed", "id,name\n2,Bob\n"), *["--on", "id"] * (command == "merge")
    )
    assert again in house.refused("revert", "db.t", deleted, *flags, "--yes")


def test_a_restored_row_keeps_its_id_in_a_new_file(house):
    house.fill(START, "--format-version", 3)
    scan = ["scan", "db.t", "--columns", "id,_row_id,_file"]
    before = house.json(*scan)["rows"]
    change(house, "revert", change(house, "delete", "--where", "true"))
    after = house.json(*scan)["rows"]
    assert [row["_row_id"] for row in after] == [row["_row_id"] for row in before]
    assert after[0]["_file"] != before[0]["_file"]


def test_a_commit_whose_parent_has_expired_is_refused(house):
    house.fill(START)
    last = change(house, "delete", "--where", "id = 2")
    house.run("expire", "db.t", "--older-than", "0s", "--yes")
    assert "expired" in house.refused("revert", "db.t", last, "--yes")


def test_a_merges_own_key_and_a_later_overwrite_stand_in_its_way(house):
    house.fill("id,v\n1,a\n2,b\n")
    feed = house.file("feed", "id,v\n1,\n")
    merged = house.json("merge", "db.t", feed, "--on", "id", "--delete-when", "v IS NULL")["snapshot_id"]
    last = house.fill("id,v\n1,new\n")["snapshot_id"]
    assert "wrote a key" in house.refused("revert", "db.t", merged, "--yes")
    house.fill("id,v\n1,new\n2,b\n", "--overwrite", "--yes")
    assert "overwrote rows" in house.refused("revert", "db.t", last, "--yes")
