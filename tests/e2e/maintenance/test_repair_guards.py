"""Repairs that would take files which something else still needs."""

import json
import shutil

import pytest

from support.forge import DAY
from support.rows import data_file, position_file, with_ids

NOW = ["--older-than", "0s", "--yes"]


@pytest.fixture
def lake(icekeel, warehouse):
    """Fills a table, and returns its newest metadata file."""
    icekeel.environment["ICEKEEL_CATALOG"] = str(warehouse)

    def fill(name, *options):
        icekeel.run("create", name, "--schema", "id bigint", *options)
        spec = icekeel.home / "fill.json"
        spec.write_text(json.dumps({"operations": [{"op": "ingest", "table": name, "commits": 2}]}))
        icekeel.run("lab", spec)
        return icekeel.doctor(name)["metadata_location"].removeprefix("file://")

    return fill


def test_a_registered_copy_is_not_repaired_at_the_originals_cost(icekeel, warehouse, lake):
    metadata = lake("db.t")
    copy = shutil.copytree(warehouse / "db" / "t", icekeel.home / "copy")
    other = ["-c", icekeel.home / "other"]
    icekeel.run("register", "db.copy", copy / "metadata" / metadata.rsplit("/", 1)[1], *other)
    result = icekeel.run("expire", "db.copy", *NOW, *other, status=None)
    assert "--remap" in result.err
    assert not list(warehouse.rglob("_quarantine"))


def test_another_tables_data_path_is_no_orphan(icekeel, warehouse, lake):
    lake("db.t")
    lake("db.u", "--property", f"write.data.path={warehouse}/db/t/data/u")
    icekeel.run("orphans", "db.t", *NOW, "--unsafe-recent", status=None)
    assert icekeel.run("scan", "db.u", "--count").out == "600\n"


def test_a_second_name_stops_an_expiry_wherever_its_metadata_lies(icekeel, lake):
    icekeel.run("register", "db.twin", lake("db.t", "--property", f"write.metadata.path={icekeel.home}/meta"))
    icekeel.run("compact", "db.twin", "--rewrite-all", "--yes")
    icekeel.run("expire", "db.twin", *NOW, status=None)
    assert icekeel.run("scan", "db.t", "--count").out == "600\n"


def test_an_emptied_list_makes_no_file_an_orphan(icekeel, forge):
    table = forge()
    table.commit([data_file(table, with_ids(id=(1, [1])))], ago=30 * DAY)
    table.alter_list = lambda avro: avro.records.clear()
    table.commit(operation="replace", merge=True)
    del table.metadata["snapshots"][0], table.metadata["snapshot-log"][0]
    table.save()
    icekeel.run("orphans", table, *NOW, "--unsafe-recent", status=1)
    assert len(list((table.folder / "data").iterdir())) == 1


@pytest.mark.parametrize("is_inherited", [False, True])
def test_a_list_that_lost_its_delete_manifests_is_not_compacted(icekeel, forge, is_inherited):
    def cut_deletes(avro):
        avro.records[:] = [record for record in avro.records if record["content"] == 0]

    table = forge()
    file = data_file(table, with_ids(id=(1, [1, 2])))
    table.commit([file])
    table.alter_list = None if is_inherited else cut_deletes
    table.commit([position_file(table, (file, [0]))], summary={"added-delete-files": 1})
    if is_inherited:
        table.alter_list = cut_deletes
        table.commit([data_file(table, with_ids(id=(1, [3])))])
    assert "cut short" in icekeel.run("compact", table, "--rewrite-all", "--yes", status=1).err
