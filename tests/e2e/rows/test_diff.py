"""diff, between two snapshots."""

import pytest

START = "id,name\n1,Ann\n2,Bo\n3,Cy\n4,Di\n"
FEED = "id,name\n1,Anne\n2,\n5,Ed\n"


def changed(house, *flags, since="before", to="main"):
    rows = house.json("diff", "db.t", since, to, "--rows", *flags)["rows"]
    return sorted((row["_change"], row["id"], row["name"]) for row in rows)


def start(house, version, mode, content=START):
    house.fill(content, "--format-version", version)
    house.run("ref", "create", "db.t", "before", "--tag")
    merge = ["--on", "id", "--delete-when", "name IS NULL", "--mode", mode]
    house.run("merge", "db.t", house.file("feed", FEED), *merge)


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
@pytest.mark.parametrize(("version", "flags"), [(3, []), (2, ["--on", "id"])])
def test_an_update_is_known_by_row_lineage_or_by_a_key(house, version, flags, mode):
    start(house, version, mode)
    expected = [
        ("delete", 2, "Bo"),
        ("insert", 5, "Ed"),
        ("update_after", 1, "Anne"),
        ("update_before", 1, "Ann"),
    ]
    assert changed(house, *flags) == expected
    house.run("compact", "db.t", "--rewrite-all", "--strategy", "sort", "--sort-order", "name desc", "--yes")
    assert changed(house, *flags) == expected


def test_without_an_identity_an_update_is_a_delete_and_an_insert(house):
    start(house, 2, "copy-on-write", START + "4,Di\n2,Bo\n")
    gone, new = [(1, "Ann"), (2, "Bo"), (2, "Bo")], [(1, "Anne"), (5, "Ed")]
    assert changed(house) == [("delete", *row) for row in gone] + [("insert", *row) for row in new]
    backwards = [("delete", *row) for row in new] + [("insert", *row) for row in gone]
    assert changed(house, since="main", to="before") == backwards


@pytest.mark.parametrize("version", [2, 3])
def test_a_compaction_changes_files_and_no_rows(house, version):
    start(house, version, "merge-on-read")
    before = house.head()
    house.run("compact", "db.t", "--rewrite-all", "--yes")
    diff = house.json("diff", "db.t", before, "main", "--rows")
    counts = [
        diff["files"][key] for key in ("data_files_removed", "delete_files_removed", "data_files_added")
    ]
    assert counts == [2, 1, 1]
    assert (diff["rows_inserted"], diff["rows_deleted"], diff["rows_updated"], diff["rows"]) == (0, 0, 0, [])


def test_columns_and_properties_are_compared(house):
    house.fill(START, "--property", "team=a")
    before = house.head()
    changes = ["--rename-column", "name to who", "--add-column", "age int", "--property", "team=b"]
    house.run("alter", "db.t", *changes, "--property", "s3.secret-access-key=hunter2hunter2")
    diff = house.json("diff", "db.t", before, "main", "--rows")
    assert [(change["change"], change["column"]) for change in diff["schema"]] == [
        ("renamed", "who"),
        ("added", "age"),
    ]
    assert {"key": "team", "before": "a", "after": "b"} in diff["properties"]
    assert diff["rows"] == []
    text = house.run("diff", "db.t", before, "main").out
    assert "team: a → b" in text
    assert "hunter2" not in text


def test_a_limit_cuts_the_rows_and_not_the_counts(house):
    start(house, 3, "merge-on-read")
    diff = house.json("diff", "db.t", "before", "main", "--rows", "--limit", "1")
    assert (len(diff["rows"]), diff["rows_inserted"], diff["rows_deleted"], diff["rows_updated"]) == (
        1,
        1,
        1,
        1,
    )


def test_rows_are_compared_backwards_across_a_widened_column(house):
    house.fill("id,name\n1,Ann\n", "--schema", "id int, name string")
    house.run("ref", "create", "db.t", "before", "--tag")
    house.run("alter", "db.t", "--widen-column", "id bigint")
    house.fill("id,name\n5000000000,Bo\n")
    assert changed(house, since="main", to="before") == [("delete", 5_000_000_000, "Bo")]
