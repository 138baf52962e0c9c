"""Spark is the judge of merge, and reads what load, ref, upgrade, erase and replicate leave."""

import random
import shutil
from operator import itemgetter

import pyarrow as pa
import pytest

from support.rows import in_order, scan
from support.warehouse import Warehouse

COLUMNS = "shop string, id bigint, seq bigint, note string"
FEED = pa.schema(
    [
        ("_op", pa.string()),
        ("shop", pa.string()),
        ("id", pa.int64()),
        ("seq", pa.int64()),
        ("note", pa.string()),
    ]
)
key_of = itemgetter("shop", "id")
MERGE_ON_READ = {f"write.{command}.mode": "merge-on-read" for command in ("delete", "update", "merge")}
MERGE_INTO = """
MERGE INTO {t} t USING (
  SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY shop, id ORDER BY seq DESC) n FROM parquet.`FEED`)
  WHERE n = 1
) s ON t.shop <=> s.shop AND t.id <=> s.id
WHEN MATCHED AND s.seq >= t.seq AND s._op = 'D' THEN DELETE
WHEN MATCHED AND s.seq >= t.seq THEN UPDATE SET seq = s.seq, note = s.note
WHEN NOT MATCHED AND s._op <> 'D' THEN INSERT (shop, id, seq, note) VALUES (s.shop, s.id, s.seq, s.note)
"""


@pytest.fixture
def house(icekeel, spark):
    return Warehouse(icekeel, spark.warehouses["default"])


def rows(table, columns="*"):
    return in_order(table.sql(f"SELECT {columns} FROM {{t}}"))


def insert(table, first, end):
    table.sql(
        f"INSERT INTO {{t}} SELECT concat('s', id % 2), id, 0, 'first' FROM range({first}, {end}, 1, 1)"
    )


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
@pytest.mark.parametrize("version", [2, 3])
def test_a_seeded_feed_gives_the_rows_of_merge_into(house, create, version, mode):
    options = {"partitioned_by": "shop", "properties": {"format-version": version, "write.merge.mode": mode}}
    ours, theirs = (create(COLUMNS, f"merge_{side}_{version}_{mode[:4]}", **options) for side in "ab")
    for table in (ours, theirs):
        insert(table, 0, 40)
    rng = random.Random(f"{version} {mode}")
    # In no order from one feed to the next, so that many changes come late.
    sequence = rng.sample(range(1, 1000), 4 * 80)
    late, deleted = 0, {}
    for number in range(4):
        changes = [
            {
                "_op": rng.choice("IUUD"),
                "shop": rng.choice(["s0", "s1", None]),
                "id": rng.choice([None] * 5 + list(range(50))),
                "seq": sequence.pop(),
                "note": rng.choice([None, f"feed {number}"]),
            }
            for _ in range(80)
        ]
        changes = [change for change in changes if key_of(change) != (None, None)]
        feed = house.icekeel.home / house.file(f"{number}.parquet", pa.Table.from_pylist(changes, FEED))
        # MERGE INTO remembers no delete, so it is not given the changes that ours has to pass over.
        timely = [change for change in changes if change["seq"] > deleted.get(key_of(change), 0)]
        for_spark = house.file(f"{number}-timely.parquet", pa.Table.from_pylist(timely, FEED))
        statement = MERGE_INTO.replace("FEED", str(house.icekeel.home / for_spark))
        theirs.sql(statement)
        if number in (0, 3):  # So that each tool meets the other's deletes.
            ours.sql(statement)
        else:
            flags = ["--on", "shop,id", "--delete-when", "_op = 'D'", "--order-by", "seq"]
            late += house.json("merge", ours.arguments[0], feed, *flags)["late_changes"]
            for change in sorted(timely, key=itemgetter("seq")):
                if change["_op"] == "D":
                    deleted[key_of(change)] = change["seq"]
        assert rows(ours) == rows(theirs)
    assert late > 0
    assert any(row["id"] is None and row["shop"] is not None for row in rows(ours))
    if version == 3:
        lineage = "shop, id, _last_updated_sequence_number"
        assert rows(ours, lineage) == rows(theirs, lineage)
        assert len({row["_row_id"] for row in rows(ours, "_row_id")} - {None}) == len(rows(ours))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_spark_reads_every_kind_of_load_and_a_bookmark_outlives_its_maintenance(
    house, spark, create, version
):
    table = create(COLUMNS, partitioned_by="shop", properties={"format-version": version})
    name = table.arguments[0]

    def load(file, content, *flags):
        house.run("load", name, house.file(file, content), *flags, "--yes")
        return [row["id"] for row in table.sql("SELECT id FROM {t} ORDER BY id")]

    assert load("1.csv", "id,shop\n1,a\n2,b\n3,\n", "--bookmark", "b") == [1, 2, 3]
    assert load("2.csv", "id,shop\n4,a\n", "--overwrite", "--where", "shop = 'a'") == [2, 3, 4]
    assert load("3.csv", "id,shop\n5,b\n", "--overwrite-partitions") == [3, 4, 5]
    assert load("shop=c/4.parquet", pa.table({"id": [6]}), "--in-place") == [3, 4, 5, 6]
    assert load("5.jsonl", [{"id": 7, "at": {"x": [1]}}], "--evolve", "--branch", "audit") == [3, 4, 5, 6]
    table.sql("INSERT INTO {t} (shop, id) VALUES ('a', 8)")
    house.run("ref", "cherry-pick", name, "audit")
    assert table.sql("SELECT id FROM {t} WHERE shop = 'c' OR at.x[0] = 1 ORDER BY id") == [
        {"id": 6},
        {"id": 7},
    ]
    assert rows(table) == scan(house.icekeel, *table.arguments)

    call = f"CALL default.system.{{}}(table => '{name}', {{}})"
    spark.sql(call.format("rewrite_data_files", "options => map('rewrite-all', 'true')"))
    spark.sql(call.format("expire_snapshots", "older_than => TIMESTAMP '2100-01-01'"))
    actions = spark.session._jvm.org.apache.iceberg.spark.actions.SparkActions.get()
    actions.deleteOrphanFiles(table.java()).olderThan(1 << 50).execute()
    assert load("1.csv", "id,shop\n1,a\n2,b\n3,\n", "--bookmark", "b") == [3, 4, 5, 6, 7, 8]


def test_spark_reads_an_inferred_table(house, spark):
    content = [
        {"id": 1, "Unit Price": 1.5, "ts": "1969-12-31T23:00:00Z", "tags": ["a"], "at": {"zip": "007"}}
    ]
    house.fill(content, "--partition-by", "days(ts), bucket(32, id)", "--sort-by", "id", name="db.inferred")
    query = "SELECT `Unit Price` p, at.zip, tags FROM default.db.inferred WHERE id = 1 AND ts < '1970-01-01'"
    assert spark.sql(query) == [{"p": 1.5, "zip": "007", "tags": ["a"]}]


@pytest.mark.parametrize("version", [1, 2])
def test_spark_reads_and_writes_an_upgraded_table(house, create, version):
    properties = {"format-version": version} | (MERGE_ON_READ if version > 1 else {})
    table = create(COLUMNS, partitioned_by="shop", properties=properties)
    for first in (0, 10):
        insert(table, first, first + 10)
        table.sql("DELETE FROM {t} WHERE id % 10 IN (1, 2) OR id = " + str(first // 2))
    before = rows(table)
    (report,) = house.json("upgrade", table.arguments[0], "--to", "3", "--yes")["tables"]
    assert ([engine["engine"] for engine in report["engines"]], report["risks"]) == (["spark"], [])
    assert rows(table) == before
    table.sql("DELETE FROM {t} WHERE id = 3")
    assert {row["file_format"] for row in table.sql("SELECT * FROM {t}.delete_files")} <= {"PUFFIN"}
    assert len({row["_row_id"] for row in rows(table, "_row_id")} - {None}) == len(before) - 1
    house.run("delete", table.arguments[0], "--where", "id = 4", "--erase", "--yes")
    assert rows(table) == [row for row in before if row["id"] not in (3, 4)]


@pytest.mark.parametrize("version", [2, 3])
def test_a_compaction_by_spark_shows_no_change_of_rows(house, spark, create, version):
    table = create(COLUMNS, properties={"format-version": version} | MERGE_ON_READ)
    insert(table, 0, 10)
    first = table.metadata()["current-snapshot-id"]
    table.sql("UPDATE {t} SET note = 'new' WHERE id = 3", "DELETE FROM {t} WHERE id = 4")
    second = table.metadata()["current-snapshot-id"]
    name = table.arguments[0]
    spark.sql(
        f"CALL default.system.rewrite_data_files(table => '{name}', options => map('rewrite-all', 'true'))"
    )
    diff = house.json("diff", name, second, "main", "--rows")
    assert (diff["files"]["data_files_removed"], diff["rows"]) == (2, [])
    diff = house.json("diff", name, first, "main", "--rows")
    assert [diff[f"rows_{kind}"] for kind in ("inserted", "deleted", "updated")] == (
        [0, 1, 1] if version == 3 else [1, 2, 0]
    )


@pytest.mark.parametrize(
    ("version", "file_format"), [(1, "avro"), (2, "parquet"), (2, "orc"), (3, "parquet")]
)
def test_a_replica_reads_in_spark_with_the_source_deleted(house, spark, create, version, file_format):
    properties = {"format-version": version, "write.format.default": file_format}
    table = create(
        COLUMNS, partitioned_by="shop", properties=properties | (MERGE_ON_READ if version > 1 else {})
    )
    name = table.arguments[0]
    replicate = ["replicate", name, "--location", spark.warehouses["hadoop"] / name.replace(".", "/")]
    insert(table, 0, 10)
    table.sql("ALTER TABLE {t} CREATE TAG first", "DELETE FROM {t} WHERE id = 1")
    house.run(*replicate)
    insert(table, 10, 20)
    table.sql("UPDATE {t} SET note = 'new' WHERE id IN (3, 13)")
    spark.sql(f"CALL default.system.compute_table_stats('{name}')")
    house.run(*replicate)
    columns = "*, _row_id, _last_updated_sequence_number" if version == 3 else "*"
    expected = rows(table, columns)
    shutil.rmtree(table.folder)

    replica = f"hadoop.{name}"
    assert in_order(spark.sql(f"SELECT {columns} FROM {replica}")) == expected
    assert len(spark.sql(f"SELECT * FROM {replica} VERSION AS OF 'first'")) == 10
    spark.sql(f"DELETE FROM {replica} WHERE id = 5")
    assert len(spark.sql(f"SELECT * FROM {replica}")) == len(expected) - 1 == 18
