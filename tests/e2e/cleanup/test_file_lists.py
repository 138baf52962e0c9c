"""Orphans from a user's list of files, and the files that another engine's orphan removal would take."""

import shutil

import pyarrow as pa
import pytest

AT_ONCE = ("--older-than", "0s", "--unsafe-recent", "--no-quarantine", "--yes")


@pytest.fixture
def folder(house):
    house.fill("id\n1\n")
    return house.folder / "db" / "t"


def plant(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("planted")
    return path


def write_list(house, paths):
    return house.file(
        "list.csv", "file_path,last_modified\n" + "".join(f"{path},2020-01-01 00:00:00\n" for path in paths)
    )


def test_the_stores_own_time_decides_and_only_listed_files_go(house, folder):
    listed, unlisted = plant(folder / "data/a.parquet"), plant(folder / "data/b.parquet")
    files = write_list(house, [f"file:{path}" for path in folder.rglob("*") if path != unlisted])
    house.run("orphans", "db.t", "--file-list", files, "--yes")
    assert listed.exists()
    house.run("orphans", "db.t", "--file-list", files, *AT_ONCE)
    assert (listed.exists(), unlisted.exists()) == (False, True)
    assert house.tuples() == [(1,)]


def test_a_list_cannot_lead_outside_the_table(house, folder, tmp_path):
    outside = plant(tmp_path / "outside/a.parquet")
    (folder / "data/link").symlink_to(outside.parent)
    shutil.copytree(folder / "metadata", folder / "data/inner/metadata")
    inner = plant(folder / "data/inner/data/a.parquet")
    in_delta = plant(folder / "data/delta/a.parquet")
    plant(folder / "data/delta/_delta_log/00000000000000000000.json")
    paths = [
        outside,
        folder / "data/link/a.parquet",
        folder / "data/../../../../outside/a.parquet",
        inner,
        in_delta,
    ]
    house.run("orphans", "db.t", "--file-list", write_list(house, paths), "--include-foreign", *AT_ONCE)
    assert all(path.exists() for path in (outside, inner, in_delta))


def test_a_nul_does_not_cut_a_name_down_to_a_live_files(house, folder):
    (live,) = (folder / "data").glob("*.parquet")
    files = house.file("list.jsonl", [{"file_path": f"{live}\0.parquet"}])
    assert "NUL" in house.run("orphans", "db.t", "--file-list", files, *AT_ONCE, status=1).err
    assert house.tuples() == [(1,)]


def test_no_statement_expires_files_that_were_imported_from_elsewhere(house, folder):
    house.run("load", "db.t", house.file("elsewhere.parquet", pa.table({"id": [2]})), "--in-place")
    house.run("alter", "db.t", "--property", "history.expire.max-snapshot-age-ms=1")
    assert house.icekeel.steps("db.t", "-c", house.folder, "--for", "spark")["expire"]["statements"] == []


def test_a_list_that_is_not_about_the_table_is_refused(house, folder):
    assert "names no file under" in house.refused(
        "orphans", "db.t", "--file-list", write_list(house, ["data/a.parquet"]), "--dry-run"
    )
    assert "file_path" in house.refused(
        "orphans", "db.t", "--file-list", house.file("bad.csv", "path\na\n"), "--yes"
    )


@pytest.mark.parametrize("path", ["data/export/report.csv", "_checkpoints/offsets/0", "metadata/notes.txt"])
@pytest.mark.parametrize(("engine", "action"), [("trino", "orphans"), ("athena", "expire")])
def test_no_statement_would_delete_a_foreign_file(house, folder, engine, action, path):
    house.run("load", "db.t", house.file("more.csv", "id\n2\n"))
    house.run("alter", "db.t", "--property", "history.expire.max-snapshot-age-ms=1")

    def statements():
        return next(
            step["statements"]
            for step in house.json("plan", "db.t", "--for", engine)["steps"]
            if step["action"] == action
        )

    assert statements()
    plant(folder / path)
    assert statements() == []
