"""replicate. A replica is judged with its source moved away."""

import re
import shutil
from contextlib import contextmanager

import pyarrow as pa
import pytest

from support.served import eventually, serving
from support.warehouse import Warehouse

ROWS = "id,part\n" + "".join(f"{n},{'a b' if n % 2 else 'c/d'}\n" for n in range(6))


@pytest.fixture
def standby(icekeel, tmp_path):
    return Warehouse(icekeel, tmp_path / "standby")


def replicate(house, standby, *flags, **options):
    return house.json("replicate", "db.t", "--to-catalog", standby.folder, *flags, **options)


@contextmanager
def hidden(path):
    aside = path.rename(path.with_suffix(".aside"))
    yield
    aside.rename(path)


def delete(house, number):
    house.run("delete", "db.t", "--where", f"id = {number}", "--mode", "merge-on-read", "--yes")


@pytest.mark.parametrize("version", [2, 3])
def test_a_replica_has_the_deletes_and_the_history_and_needs_no_source(house, standby, version):
    house.fill(ROWS, "--partition-by", "part", "--format-version", version)
    house.run("ref", "create", "db.t", "first", "--tag")
    house.run("load", "db.t", house.file("far.parquet", pa.table({"id": [9], "part": ["x"]})), "--in-place")
    delete(house, 1)
    replicate(house, standby)
    delete(house, 3)
    replicate(house, standby)
    rows, first = house.tuples(), house.tuples(ref="first")
    shutil.rmtree(house.folder)
    (house.icekeel.home / "far.parquet").unlink()
    assert (standby.tuples(), standby.tuples(ref="first")) == (rows, first)
    assert (len(rows), len(first)) == (5, 6)
    standby.run("check", "db.t", "--deep")


def test_it_copies_only_what_is_new_and_reports_the_lag(house, standby):
    house.fill(ROWS)
    assert replicate(house, standby)["files_copied"] == 1
    assert replicate(house, standby)["status"] == "skipped"
    house.fill(ROWS)
    house.fill(ROWS)
    before = standby.files()
    assert replicate(house, standby, "--dry-run")["lag"]["snapshots"] == 2
    assert standby.files() == before
    done = replicate(house, standby)
    assert (done["files_copied"], done["lag_before"]["snapshots"], done["lag"]["snapshots"]) == (2, 2, 0)


def test_it_follows_compaction_expiry_and_an_upgrade(house, standby):
    house.fill(ROWS)
    delete(house, 1)
    replicate(house, standby)
    house.run("upgrade", "db.t", "--to", "3", "--yes")
    replicate(house, standby)
    columns = ["scan", "db.t", "--columns", "id,_row_id"]
    assert standby.json(*columns)["rows"] == house.json(*columns)["rows"]
    house.run("compact", "db.t", "--rewrite-all", "--yes")
    house.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--no-quarantine", "--yes")
    replicate(house, standby)
    assert (standby.tuples(), len(standby.load().snapshots())) == (house.tuples(), 1)


def test_commits_to_the_replica_are_not_lost_unasked(house, standby):
    house.fill(ROWS)
    replicate(house, standby)
    standby.fill("id,part\n7,x\n")
    before = standby.files()
    assert "--discard-changes" in replicate(house, standby, status=1)["errors"][0]["next_step"]
    assert standby.files() == before
    replicate(house, standby, "--discard-changes", "--yes")
    assert standby.tuples() == house.tuples()


def test_another_table_is_never_overwritten(house, standby):
    house.fill(ROWS)
    standby.fill("other\nx\n")
    before = standby.files()
    assert "not a replica" in replicate(house, standby, status=2)["errors"][0]["message"]
    house.refused("replicate", "db.t", "--location", standby.folder / "db/t", status=2)
    assert "overlap" in house.refused("replicate", "db.t", "--location", house.folder / "db/t/copy", status=2)
    assert standby.files() == before


def test_a_damaged_copy_of_a_stopped_run_is_copied_again(house, icekeel, tmp_path):
    house.fill(ROWS)
    backup = Warehouse(icekeel, tmp_path / "backup", "path")
    source = next(house.folder.rglob("*.parquet"))
    with hidden(source):
        assert (
            "source's file"
            in house.run("replicate", "db.t", "--location", backup.folder / "db/t", status=1).err
        )
    copy = backup.folder / source.relative_to(house.folder)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(bytes(source.stat().st_size))
    house.run("replicate", "db.t", "--location", backup.folder / "db/t")
    assert backup.tuples() == house.tuples()


@pytest.mark.parametrize(("kind", "is_taken"), [("sqlite", False), ("sqlite", True), ("path", False)])
def test_a_first_run_that_failed_is_finished_in_the_same_folder(house, icekeel, tmp_path, kind, is_taken):
    house.fill(ROWS, "--partition-by", "part")
    standby = Warehouse(icekeel, tmp_path / "standby", kind)
    if is_taken:
        standby.fill(ROWS)
        standby.run("drop", "db.t", "--yes")
    with hidden(max(house.folder.rglob("*.parquet"))):
        replicate(house, standby, status=1)
    folders = set((standby.folder / "db").iterdir())
    replicate(house, standby)
    assert (standby.tuples(), set((standby.folder / "db").iterdir())) == (house.tuples(), folders)


def test_a_first_run_that_could_not_claim_its_folder_is_finished_there(house, icekeel, tmp_path):
    house.fill(ROWS)
    standby = Warehouse(icekeel, tmp_path / "standby", "path")
    (standby.folder / "db/t/_icekeel").mkdir(parents=True)
    replicate(house, standby)
    assert standby.tuples() == house.tuples()


def test_two_replicas_never_share_a_folder(house, standby, tmp_path):
    house.fill(ROWS)
    flags = ("--location", tmp_path / "copy")
    replicate(house, standby, *flags)
    for name, catalog in (("db.again", standby.folder), ("db.t", tmp_path / "third")):
        assert "already holds" in house.refused(
            "replicate", "db.t", name, "--to-catalog", catalog, *flags, status=2
        )


def test_a_folder_whose_files_cleaning_would_take_is_refused(house, standby, tmp_path):
    house.fill(ROWS, "--property", f"write.data.path={tmp_path}/lake/t")
    standby.fill(ROWS, name="db.other")
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/notes.txt").touch()
    causes = {
        "lake": "overlap|is not empty",
        "papers": "is not empty",
        "standby/db/other/copy": "already holds",
    }
    for folder, cause in causes.items():
        for catalog in ([], ["--to-catalog", standby.folder]):
            message = house.refused("replicate", "db.t", "--location", tmp_path / folder, *catalog, status=2)
            assert re.search(cause, message)


def test_an_older_version_of_the_source_does_not_undo_the_replica_unasked(house, standby):
    house.fill(ROWS)
    older = house.load().metadata_location
    house.fill(ROWS)
    replicate(house, standby)
    house.run("register", "db.t", older, "--replace", "--yes")
    assert "later version" in replicate(house, standby, status=1)["errors"][0]["message"]
    effects = replicate(house, standby, "--discard-changes", "--dry-run")["changes"]
    assert "only the replica has: 1 snapshot" in effects[1]
    assert len(standby.tuples()) == 12


def test_verify_repairs_a_replica_that_has_lost_files(house, standby):
    house.fill(ROWS, "--partition-by", "part")
    delete(house, 1)
    replicate(house, standby)
    for path in standby.folder.rglob("*.avro"):
        path.unlink()
    for path in standby.folder.rglob("*.parquet"):
        path.write_bytes(bytes(path.stat().st_size))
    assert "--verify" in replicate(house, standby, status=1)["errors"][0]["next_step"]
    replicate(house, standby, "--verify")
    assert standby.tuples() == house.tuples()
    standby.run("check", "db.t", "--deep")


def test_what_expired_only_in_the_replica_comes_back_and_its_quarantine_can_be_purged(house, standby):
    house.fill(ROWS)
    house.fill(ROWS, "--overwrite", "--yes")
    replicate(house, standby)
    standby.run("expire", "db.t", "--older-than", "0s", "--yes")
    replicate(house, standby)
    standby.run("quarantine", "purge", "db.t", "--yes")
    assert len(standby.load().snapshots()) == 2
    standby.run("check", "db.t", "--deep")


def test_after_a_failover_it_is_repaired_like_any_table(house, standby):
    house.fill(ROWS)
    replicate(house, standby)
    for _ in range(6):
        standby.fill(ROWS)
    with serving(standby, policy={"tables": [{"match": "*", "actions": ["compact"]}]}) as served:
        eventually(lambda: served.total("table_data_files") == 1)


def test_a_dry_run_names_the_folder_of_the_real_one(house, standby):
    house.fill(ROWS)
    assert replicate(house, standby, "--dry-run")["location"] == replicate(house, standby)["location"]


def test_a_hint_that_a_kill_left_behind_is_repaired_by_the_next_run(house, icekeel, tmp_path):
    backup = Warehouse(icekeel, tmp_path / "backup", "path")
    for _ in range(2):
        house.fill(ROWS)
        replicate(house, backup)
    (backup.folder / "db/t/metadata/version-hint.text").write_text("1")
    assert [replicate(house, backup)["status"] for _ in range(2)] == ["done", "skipped"]
    assert backup.tuples() == house.tuples()


def test_no_replica_is_made_among_other_files_or_inside_another_table(house, standby, icekeel, tmp_path):
    house.fill(ROWS)
    folders = Warehouse(icekeel, tmp_path / "folders", "path")
    (folders.folder / "db/t/data").mkdir(parents=True)
    assert "is not empty" in replicate(house, folders, status=2)["errors"][0]["message"]
    standby.fill(ROWS, name="db.other")
    inside = standby.folder / "db/other/copy"
    assert (
        "already holds" in replicate(house, standby, "--location", inside, status=2)["errors"][0]["message"]
    )


def test_a_bookmark_goes_with_the_table(house, standby):
    house.fill(ROWS, "--bookmark", "b")
    replicate(house, standby)
    shutil.rmtree(house.folder)
    assert standby.json("load", "db.t", "fill", "--bookmark", "b")["status"] == "skipped"


def test_a_property_set_on_the_replica_is_not_discarded_in_silence(house, standby):
    house.fill(ROWS)
    replicate(house, standby)
    standby.run("alter", "db.t", "--property", "owner=dr")
    delete(house, 1)
    assert "--discard-changes" in replicate(house, standby, status=1)["errors"][0]["next_step"]


def test_no_second_replica_is_made_in_the_folder_of_one_that_took_over(house, standby):
    house.fill(ROWS)
    location = replicate(house, standby)["location"]
    delete(standby, 1)
    arguments = ["replicate", "db.t", "db.again", "--location", location]
    assert "already holds" in house.refused(*arguments, status=2)


def test_a_path_that_is_loaded_again_with_other_rows_is_copied_again(house, standby):
    house.run("load", "db.t", house.file("a.parquet", pa.table({"id": [1]})), "--create", "--in-place")
    replicate(house, standby)
    house.run("delete", "db.t", "--where", "true", "--yes")
    house.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--yes")
    house.run("load", "db.t", house.file("a.parquet", pa.table({"id": [2]})), "--in-place")
    replicate(house, standby)
    assert standby.tuples() == [(2,)]


def test_a_repair_of_the_whole_catalog_ends_no_replication(house, standby):
    for _ in range(5):
        house.fill(ROWS)
    replicate(house, standby)
    assert "the table is a replica" in standby.run("fix", "--all", "--yes").out
    house.run("fix", "db.t", "--yes")
    assert replicate(house, standby)["files_copied"] == 1
