"""Write, audit, publish."""

import pytest


@pytest.fixture
def staged(house):
    house.fill("id,n\n1,0\n")
    house.fill("id,n\n2,0\n", "--branch", "audit")
    return house


def test_every_write_stays_on_its_branch_until_a_fast_forward(staged):
    audit = ["--branch", "audit", "--yes"]
    staged.run("merge", "db.t", staged.file("a.csv", "id,n\n3,0\n"), "--on", "id", *audit)
    staged.run("update", "db.t", "--set", "n = 1", "--where", "id = 2", *audit)
    staged.run("delete", "db.t", "--where", "id = 1", *audit)
    assert staged.tuples() == [(1, 0)]
    assert "rollback" in staged.json("ref", "fast-forward", "db.t", "main", "--to", "audit")["undo"]
    assert staged.tuples() == [(2, 1), (3, 0)]
    assert staged.load().history()[-1].snapshot_id == staged.head()


def test_a_fast_forward_loses_no_commit_and_a_cherry_pick_doubles_no_row(staged):
    staged.fill("id,n\n3,0\n")
    assert "cherry-pick" in staged.refused("ref", "fast-forward", "db.t", "main", "--to", "audit")
    staged.run("ref", "cherry-pick", "db.t", "audit")
    staged.run("compact", "db.t", "--rewrite-all", "--yes")
    assert "already published" in staged.refused("ref", "cherry-pick", "db.t", "audit")
    assert staged.tuples() == [(1, 0), (2, 0), (3, 0)]


def test_a_cherry_pick_of_a_branch_leaves_none_of_its_commits_behind(staged):
    staged.fill("id,n\n3,0\n", "--branch", "audit")
    staged.fill("id,n\n4,0\n")
    assert "2 commits to publish" in staged.refused("ref", "cherry-pick", "db.t", "audit", status=2)


def test_only_an_append_is_cherry_picked(staged):
    staged.run("ref", "create", "db.t", "other", "--branch")
    staged.run("delete", "db.t", "--where", "id = 1", "--branch", "other", "--yes")
    staged.fill("id,n\n4,0\n")
    assert "more than add rows" in staged.refused("ref", "cherry-pick", "db.t", "other")


def test_an_empty_table_is_published_to(house):
    house.fill("id,n\n2,0\n", "--branch", "audit")
    assert house.tuples() == []
    house.run("ref", "fast-forward", "db.t", "main", "--to", "audit")
    assert house.tuples() == [(2, 0)]


def test_a_tag_takes_no_commit(staged):
    staged.run("ref", "create", "db.t", "kept", "--tag")
    assert "is a tag" in staged.refused("load", "db.t", "fill", "--branch", "kept", status=2)
    assert "is a tag" in staged.refused("ref", "fast-forward", "db.t", "kept", "--to", "audit", status=None)


def test_a_pick_of_a_pick_keeps_its_source_from_being_published_again(staged):
    staged.fill("id,n\n3,0\n", "--branch", "stage")
    pick = staged.json("ref", "cherry-pick", "db.t", "audit", "--onto", "stage")["snapshot_id"]
    staged.run("ref", "cherry-pick", "db.t", pick)
    staged.run("compact", "db.t", "--rewrite-all", "--yes")
    assert "already published" in staged.refused("ref", "cherry-pick", "db.t", "audit")
    assert staged.tuples() == [(1, 0), (2, 0)]


@pytest.mark.parametrize(
    ("command", "flags"), [("merge", ["--on", "id"]), ("load", ["--overwrite", "--where", "id = 9", "--yes"])]
)
def test_a_write_that_found_nothing_to_replace_is_not_picked_as_an_append(house, command, flags):
    house.fill("id,n\n1,0\n")
    for branch in ("audit", "main"):
        house.run(command, "db.t", house.file("new", "id,n\n9,0\n"), *flags, "--branch", branch)
    message = house.refused("ref", "cherry-pick", "db.t", "audit")
    assert "could duplicate rows" in message
    assert "fast-forward" not in message
