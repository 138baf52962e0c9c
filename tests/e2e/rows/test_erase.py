"""delete --erase, judged by searching every stored file."""

import shlex
import shutil

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.spark import local_path

ERASE = ["delete", "db.t", "--where", "name = 'Forget Me'", "--erase", "--yes"]


def holders(house):
    """The Parquet files that store the name, wherever they lie."""
    files = [path for path, content in house.files().items() if content.startswith(b"PAR1")]
    return [path for path in files if "Forget Me" in str(pq.ParquetFile(path).read().to_pydict())]


def manifests_with_name(house):
    found = []
    for path in house.folder.rglob("*.avro"):
        with path.open("rb") as file:
            found += [path] if "Forget Me" in repr(list(fastavro.reader(file))) else []
    return found


def follow_advice(house):
    for command in house.json(*ERASE)["still_held_by"]["commands"]:
        house.icekeel.run(*shlex.split(command)[1:], "--yes")
    return house.json(*ERASE)["still_held_by"]


@pytest.mark.parametrize("version", [2, 3])
def test_it_reports_all_that_holds_the_rows_and_its_commands_remove_them(house, version):
    house.fill(
        "id,name\n0,Early\n", "--format-version", version, "--property", "write.delete.mode=merge-on-read"
    )
    house.fill("id,name\n1,Forget Me\n2,Bo\n")
    house.run("compact", "db.t", "--rewrite-all", "--yes")
    house.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--yes")
    holding = house.head()
    house.run("ref", "create", "db.t", "q4", "--tag")
    house.run("ref", "create", "db.t", "audit", "--branch", "--min-snapshots-to-keep", "5")

    done = house.json(*ERASE)
    held = done["still_held_by"]
    assert (done["rows"], done["mode"]) == (1, "copy-on-write")
    assert [snapshot["snapshot_id"] for snapshot in held["snapshots"]] == [str(holding)]
    assert (held["tags"], held["branches"]) == (["q4"], ["audit"])
    assert sorted(file["location"].rpartition(".")[2] for file in held["quarantined_files"]) == [
        "avro",
        "parquet",
    ]
    assert len(holders(house)) == 2

    assert follow_advice(house)["is_clear"]
    assert holders(house) == manifests_with_name(house) == []
    assert house.tuples() == house.tuples(ref="audit") == [(0, "Early"), (2, "Bo")]


@pytest.mark.parametrize("version", [2, 3])
def test_a_row_that_is_deleted_but_still_stored_is_rewritten_away(house, version):
    house.fill("id,name\n1,Forget Me\n2,Bo\n", "--format-version", version)
    house.run(*ERASE[:4], "--mode", "merge-on-read", "--yes")
    assert house.json(*ERASE)["data_files_removed"] == 1
    assert follow_advice(house)["snapshots"] == []
    assert (holders(house), house.tuples()) == ([], [(2, "Bo")])


def test_a_dry_run_reports_and_changes_nothing(house):
    house.fill("id,name\n1,Forget Me\n")
    before = house.files()
    assert house.json(*ERASE, "--dry-run")["rows"] == 1
    assert "--erase" in house.refused(*ERASE, "--mode", "merge-on-read", status=2)
    assert house.files() == before


def test_a_file_outside_the_table_is_named_since_no_expiry_removes_it(house):
    house.run(
        "load", "db.t", house.file("a.parquet", pa.table({"name": ["Forget Me"]})), "--create", "--in-place"
    )
    (outside,) = house.json(*ERASE)["still_held_by"]["files_outside"]
    assert outside.endswith("/a.parquet")


def test_a_quarantined_file_is_found_by_a_value_that_only_its_folder_had(house):
    house.run("create", "db.t", "--schema", "n long, name string", "--partition-by", "name")
    data = local_path(house.load().location()) / "data"
    house.file(data / "name=Forget%20Me" / "a.parquet", pa.table({"n": [1]}))
    house.run("load", "db.t", data, "--in-place")
    house.run(*ERASE)
    house.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--yes")
    held = house.json(*ERASE)["still_held_by"]["quarantined_files"]
    assert sum(file["location"].endswith("a.parquet") for file in held) == 1


def test_the_cache_of_manifests_keeps_no_erased_partition_value(house, icekeel):
    house.fill("name\nForget Me\n", "--partition-by", "name")
    house.run("doctor", "db.t")

    def is_cached():
        return any(b"Forget Me" in path.read_bytes() for path in icekeel.cache.rglob("*.segment"))

    assert is_cached()
    house.run(*ERASE)
    assert not is_cached()


def test_a_dropped_column_of_the_same_name_gives_no_false_all_clear(house):
    house.fill("id,name\n1,Forget Me\n")
    house.run("alter", "db.t", "--drop-column", "name", "--yes")
    house.run("alter", "db.t", "--add-column", "name string", "--yes")
    assert "An earlier column 'name' was dropped" in house.json(*ERASE)["still_held_by"]["warnings"][0]
    house.run("compact", "db.t", "--rewrite-all", "--no-copy", "--yes")
    house.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--no-quarantine", "--yes")
    assert holders(house) == []


def test_it_says_when_the_expiry_that_it_advises_is_forbidden(house):
    house.fill("id,name\n1,Forget Me\n2,Bo\n", "--property", "gc.enabled=false")
    assert "gc.enabled" in house.json(*ERASE)["still_held_by"]["warnings"][0]


@pytest.mark.parametrize("layout", [[], ["--partition-by", "name"]], ids=["bounds", "partition"])
@pytest.mark.parametrize("rows", ["1,Forget Me\n", "1,Forget Me\n2,Bo\n"], ids=["alone", "among others"])
def test_a_value_in_a_manifest_is_not_clear(house, rows, layout):
    house.fill("id,name\n" + rows, *layout)
    house.run(*ERASE[:4], "--yes")
    house.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--no-quarantine", "--yes")
    held = house.json(*ERASE)["still_held_by"]
    assert (holders(house), held["is_clear"], len(held["manifests"])) == ([], False, 1)
    assert follow_advice(house)["is_clear"]
    assert manifests_with_name(house) == []


def test_orphans_are_searched_wherever_they_lie(house):
    house.fill("id,name\n1,Forget Me\n2,Bo\n")
    home = local_path(house.load().location())
    (manifest,) = manifests_with_name(house)
    shutil.copy(manifest, home / "metadata" / "left.avro")
    house.file(home / "data" / "left.parquet", pa.table({"name": ["Forget Me"]}))
    house.file(home / "data" / "harmless.parquet", pa.table({"name": ["Bo"]}))
    house.file(home / "data" / "renamed.parquet", pa.table({"FullName": ["Forget Me"]}))
    by_hand = [home / "_tmp" / "a.parquet", home / "notes.csv"]
    house.file(by_hand[0], pa.table({"name": ["Forget Me"]}))
    house.file(by_hand[1], "name\nForget Me\n")

    found = house.json(*ERASE)["still_held_by"]["orphan_files"]
    assert {path.rpartition("/")[2] for path in found} == {
        "left.avro",
        "left.parquet",
        "renamed.parquet",
        "a.parquet",
        "notes.csv",
    }
    held = follow_advice(house)
    assert ([local_path(path) for path in held["orphan_files"]], held["is_clear"]) == (by_hand, False)
    assert "Clear" not in house.run(*ERASE).out
    for path in by_hand:
        path.unlink()
    assert "Clear" in house.run(*ERASE).out
    assert holders(house) == manifests_with_name(house) == []
