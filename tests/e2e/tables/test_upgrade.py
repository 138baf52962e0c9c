"""upgrade reports first, and then keeps every row."""

import pyarrow as pa
import pytest

from support.rows import values
from support.warehouse import Warehouse

ROWS = "id,part\n" + "".join(f"{n},{n % 2}\n" for n in range(10))
LIVE = [(n, n % 2) for n in range(3, 10)]


def with_deletes(house):
    house.fill(ROWS, "--partition-by", "part", "--property", "write.delete.mode=merge-on-read")
    for number in range(3):
        house.run("delete", "db.t", "--where", f"id = {number}", "--yes")


def delete_formats(house):
    files = house.json("inspect", "db.t", "files")["rows"]
    return [file["file_format"] for file in files if file["content"] != 0]


def test_the_report_covers_the_catalog_names_the_engines_and_changes_nothing(house):
    with_deletes(house)
    rows = pa.table({"id": [1]})
    athena = house.judge().create_table("db.athena", rows.schema)
    athena.append(rows, snapshot_properties={"trino_query_id": "20260131_120000_00001_abcde"})
    before = house.files()
    tables = {table["table"]: table for table in house.json("upgrade", "--to", "3")["tables"]}
    assert tables["db.t"]["engines"] == [{"engine": "icekeel", "name": "icekeel", "commits": 4}]
    assert (tables["db.t"]["risks"], tables["db.t"]["position_delete_files"]) == ([], 3)
    assert "Athena engine 3" in tables["db.athena"]["risks"][0]
    assert "one-way" in house.run("upgrade", "--to", "3").out
    assert "--yes" in house.refused("upgrade", "db.t", "--to", "3", status=2)
    assert house.files() == before


@pytest.mark.parametrize("kind", ["sqlite", "path"])
def test_position_deletes_become_one_vector_for_each_file_and_rows_get_ids(icekeel, warehouse, kind):
    house = Warehouse(icekeel, warehouse, kind)
    with_deletes(house)
    (table,) = house.json("upgrade", "db.t", "--to", "3", "--yes")["tables"]
    assert (table["status"], table["format_version"], table["proof"]["rows"]) == ("done", 3, 7)
    assert delete_formats(house) == ["PUFFIN"] * 2
    assert house.tuples() == LIVE
    assert len(set(values(icekeel, "_row_id", "db.t", "-c", warehouse)) - {None}) == 7
    assert house.json("upgrade", "db.t", "--to", "3", "--yes")["tables"][0]["status"] == "skipped"
    house.run("delete", "db.t", "--where", "id = 3", "--yes")
    assert (delete_formats(house), house.tuples()) == (["PUFFIN"] * 2, LIVE[1:])
    house.run("check", "db.t", "--deep")


@pytest.mark.parametrize("version", [2, 3])
def test_a_version_1_table_takes_deletes_afterwards(house, version):
    rows = pa.table({"id": [1, 2, 3]})
    house.run("create", "db.t", "--schema", "id bigint", "--format-version", "1")
    house.load().append(rows)
    house.run("upgrade", "--all", "--to", version, "--yes")
    house.run("delete", "db.t", "--where", "id = 2", "--mode", "merge-on-read", "--yes")
    assert (house.load().format_version, house.tuples()) == (version, [(1,), (3,)])


def test_there_is_no_way_down(house):
    house.fill(ROWS, "--format-version", "3")
    house.run("upgrade", "db.t", "--to", "2", "--yes")
    assert house.load().format_version == 3
    house.refused("upgrade", "db.t", "--to", "4", status=2)


def test_a_table_whose_rows_cannot_be_read_stays_as_it_is(house):
    house.fill(ROWS)
    next(house.folder.rglob("*.parquet")).unlink()
    house.refused("upgrade", "db.t", "--to", "3", "--yes")
