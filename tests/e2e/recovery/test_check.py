"""`check` finds damage and says what is at stake; `--repair` and `rollback` are the ways out."""

import os

import pytest

from support.forge import DAY, by_column, long_bytes
from support.rows import equality_file, position_file, scan, values, vectors, with_ids
from support.stored import files_in, judged_ids, metadata, path_of, real_file


def check(icekeel, *arguments, status=3):
    (report,) = icekeel.json("check", *arguments, status=status)["tables"]
    return report


def kinds(report):
    return [(problem["kind"], problem["scope"]) for problem in report["problems"]]


def two_commits(table):
    files = [real_file(table, 1, 2), real_file(table, 3, 4, 5), real_file(table, 6)]
    return files, [table.commit(files[:1]), table.commit(files[1:])]


def sized(entry):
    return entry | {"file_size_in_bytes": path_of(entry).stat().st_size}


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(
    ("kind", "harm"), [("missing-file", os.unlink), ("truncated-file", lambda path: os.truncate(path, 100))]
)
def test_a_lost_file_is_found_and_its_entry_removed(icekeel, forge, version, kind, harm):
    table = forge(version=version)
    files, snapshots = two_commits(table)
    assert check(icekeel, table, "--deep", status=0)["problems"] == []
    columns = ("--columns", "id,_row_id,_last_updated_sequence_number" if version == 3 else "id")
    survivors = [row for row in scan(icekeel, table, *columns) if row["id"] in (1, 2, 6)]
    harm(path_of(files[1]))
    report = check(icekeel, table)
    assert kinds(report) == [(kind, "current")]
    assert (report["rows_at_stake"], report["last_intact_snapshot_id"]) == (3, str(snapshots[0].id))

    before = files_in(table.folder)
    assert "lose 3 rows" in icekeel.run("check", table, "--repair", status=2).out
    assert files_in(table.folder) == before
    icekeel.run("check", table, "--repair", "--yes")
    assert judged_ids(table) == [1, 2, 6]
    assert scan(icekeel, table, *columns) == survivors
    assert kinds(check(icekeel, table, "--deep", status=0)) == [(kind, "past")]


def test_a_deleted_entry_is_not_a_missing_file(icekeel, forge):
    table = forge()
    file = real_file(table, 1)
    table.commit([file], ago=30 * DAY)
    table.commit([real_file(table, 2)], remove=[file], ago=10 * DAY)
    path_of(file).unlink()
    report = check(icekeel, table)
    assert (kinds(report), report["rows_at_stake"]) == ([("missing-file", "history")], 0)
    icekeel.run("expire", table, "--yes")
    assert check(icekeel, table, status=0)["problems"] == []


def test_a_file_that_is_live_twice_keeps_its_first_entry(icekeel, forge):
    table = forge()
    file = real_file(table, 1, 2)
    table.commit([file])
    table.commit([sized(position_file(table, (file, [0])))])
    table.commit([file])
    assert kinds(check(icekeel, table)) == [("duplicate-file", "current")]
    icekeel.run("check", table, "--repair", "--yes")
    assert judged_ids(table) == [2]
    check(icekeel, table, "--deep", status=0)


@pytest.mark.parametrize("version", [2, 3])
def test_an_upsert_that_was_committed_twice_keeps_its_rows(icekeel, forge, version):
    table = forge(version=version)
    table.commit([real_file(table, 1, 9)])
    upsert = [real_file(table, 1, 2), sized(equality_file(table, with_ids(id=(1, [1, 2])), [1]))]
    table.commit(upsert)
    table.commit(upsert)
    table.commit([sized(equality_file(table, with_ids(id=(1, [2])), [1]))])
    assert sorted(values(icekeel, "id", table)) == [1, 9]
    icekeel.run("check", table, "--repair", "--yes")
    assert sorted(values(icekeel, "id", table)) == [1, 9]
    check(icekeel, table, "--deep", status=0)


def test_a_missing_delete_file_is_removed_only_with_leave(icekeel, forge):
    table = forge()
    file = real_file(table, 1, 2)
    deletes = position_file(table, (file, [0]))
    table.commit([file])
    table.commit([deletes])
    path_of(deletes).unlink()
    report = check(icekeel, table)
    assert (report["rows_at_stake"], report["deletes_at_stake"]) == (0, 1)
    before = files_in(table.folder)
    assert "--allow-undelete" in icekeel.run("check", table, "--repair", "--yes", status=3).err
    assert files_in(table.folder) == before
    assert "BRINGS BACK" in icekeel.run("check", table, "--repair", "--yes", "--allow-undelete").out
    assert judged_ids(table) == [1, 2]


def test_a_lost_data_files_vector_goes_with_it(icekeel, forge):
    table = forge(version=3)
    files, _ = two_commits(table)
    table.commit([sized(vector) for vector in vectors(table, (files[0], [0]), (files[1], [0]))])
    path_of(files[1]).unlink()
    icekeel.run("check", table, "--repair", "--yes")
    assert metadata(table)["snapshots"][-1]["summary"]["total-delete-files"] == "1"
    assert sorted(values(icekeel, "id", table)) == [2, 6]


def test_a_broken_manifest_puts_its_rows_at_stake(icekeel, forge):
    table = forge()
    _, snapshots = two_commits(table)
    os.truncate(snapshots[1].manifests[0].path, 50)
    report = check(icekeel, table)
    assert (kinds(report), report["rows_at_stake"]) == ([("broken-manifest", "current")], 4)
    icekeel.run("check", table, "--repair", "--yes")
    assert judged_ids(table) == [1, 2]


def test_a_broken_list_is_fixed_by_rollback(icekeel, forge):
    table = forge()
    _, snapshots = two_commits(table)
    snapshots[1].list_path.unlink()
    report = check(icekeel, table)
    assert kinds(report) == [("broken-manifest-list", "current")]
    assert "rollback" in icekeel.run("check", table, "--repair", "--yes", status=1).err
    icekeel.run("rollback", table, "--to", report["last_intact_snapshot_id"], "--yes")
    check(icekeel, table, status=0)
    assert judged_ids(table) == [1, 2]


def test_a_table_that_has_lost_every_file_is_not_emptied(icekeel, forge):
    table = forge()
    two_commits(table)
    (table.folder / "data").rename(table.folder / "moved")
    assert "--remap" in icekeel.run("check", table, "--repair", "--yes", status=1).err


def test_a_table_that_has_lost_every_manifest_is_not_emptied(icekeel, forge):
    table = forge()
    _, snapshots = two_commits(table)
    for manifest in snapshots[1].manifests:
        manifest.path.unlink()
    assert "no data manifest" in icekeel.run("check", table, "--repair", "--yes", status=1).err


@pytest.mark.parametrize(
    ("claim", "kind", "needs_deep"),
    [
        ({"file_size_in_bytes": 10**6}, "wrong-size", False),
        ({"file_size_in_bytes": 10}, "wrong-size", False),
        ({"record_count": 5}, "wrong-statistics", True),
        ({"upper_bounds": by_column({1: long_bytes(1)})}, "wrong-statistics", True),
        ({"null_value_counts": by_column({1: 2})}, "wrong-statistics", True),
        ({"split_offsets": [4, 10**6]}, "wrong-split-offsets", True),
    ],
)
def test_an_entry_that_disagrees_with_its_file_is_reported_and_kept(icekeel, forge, claim, kind, needs_deep):
    table = forge()
    table.commit([real_file(table, 1, 2) | claim])
    check(icekeel, table, status=0 if needs_deep else 3)
    assert kinds(check(icekeel, table, "--deep")) == [(kind, "current")]
    icekeel.run("check", table, "--deep", "--repair", "--yes", status=3)
    assert len(metadata(table)["snapshots"]) == 1


def test_deep_finds_garbled_pages(icekeel, forge):
    table = forge()
    file = real_file(table, *range(100))
    table.commit([file])
    with path_of(file).open("r+b") as stored:
        stored.seek(4)
        stored.write(b"\xff" * 64)
    check(icekeel, table, status=0)
    assert kinds(check(icekeel, table, "--deep")) == [("unreadable-file", "current")]


def test_deep_reads_a_file_of_the_wrong_size(icekeel, forge):
    table = forge()
    file = real_file(table, 1, 2)
    table.commit([file])
    path_of(real_file(table, 1)).replace(path_of(file))
    assert kinds(check(icekeel, table)) == [("wrong-size", "current")]
    report = check(icekeel, table, "--deep")
    assert (kinds(report), report["rows_at_stake"]) == ([("wrong-statistics", "current")], 2)


def test_a_summary_that_disagrees_is_reported(icekeel, forge):
    table = forge()
    head = table.commit([real_file(table, 1)], summary={"total-records": 9})
    report = check(icekeel, table)
    assert (kinds(report), report["last_intact_snapshot_id"]) == (
        [("wrong-summary", "current")],
        str(head.id),
    )


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 200)])
def test_a_table_that_does_not_load_names_the_way_back(icekeel, forge, tmp_path, harm):
    table = forge()
    _, snapshots = two_commits(table)
    catalog = ("-c", tmp_path / "catalog")
    icekeel.run("register", "db.t", table.metadata_path, *catalog)
    harm(table.metadata_path)
    report = check(icekeel, *catalog)
    assert (report["loads"], kinds(report)) == (False, [("broken-metadata", "current")])
    assert (report["rows_at_stake"], report["last_intact_snapshot_id"]) == (4, str(snapshots[0].id))
    assert "--replace" in icekeel.run("check", "db.t", *catalog, status=3).out
    icekeel.run("register", "db.t", report["newest_intact_metadata"], "--replace", *catalog)
    check(icekeel, "db.t", *catalog, status=0)


def test_a_folder_whose_newest_version_is_broken_is_checked(icekeel, forge):
    table = forge()
    two_commits(table)
    table.metadata_path.write_text("{")
    assert check(icekeel, table)["newest_intact_metadata"].endswith("v2.metadata.json")


def test_rollback_moves_only_main(icekeel, forge):
    table = forge(version=3, columns={"id": "long"})
    first = table.commit([real_file(table, 1)])
    table.set_schema({"id": "long", "added": "string"})
    second = table.commit([real_file(table, 2)])
    table.ref("main", second, "branch", min_snapshots_to_keep=3)
    before = metadata(table)
    icekeel.run("rollback", table, "--to", first.id, status=2)
    assert "schema" in icekeel.run("rollback", table, "--to", first.id, "--yes").err
    after = metadata(table)
    changed = {key for key in before if before[key] != after[key]}
    assert changed == {"current-snapshot-id", "refs", "snapshot-log", "metadata-log", "last-updated-ms"}
    assert after["refs"]["main"] == before["refs"]["main"] | {"snapshot-id": first.id}
    assert [entry["snapshot-id"] for entry in after["snapshot-log"]] == [first.id, second.id, first.id]
    assert judged_ids(table) == [1]
    assert icekeel.json("rollback", table, "--to", first.id, "--yes")["status"] == "skipped"

    assert "--allow-non-ancestor" in icekeel.run("rollback", table, "--to", second.id, "--yes", status=2).err
    icekeel.run("rollback", table, "--to", second.id, "--yes", "--allow-non-ancestor")
    assert judged_ids(table) == [1, 2]


def test_rollback_refuses_a_snapshot_that_cannot_be_read(icekeel, forge):
    table = forge()
    _, snapshots = two_commits(table)
    snapshots[0].list_path.unlink()
    icekeel.run("rollback", table, "--to", snapshots[0].id, "--yes", status=1)
    assert metadata(table)["current-snapshot-id"] == snapshots[1].id
