"""Spark with Iceberg Java and icekeel read each other's rows, and commit on top of each other."""

import json
import uuid
from decimal import Decimal

import pytest

from support.rows import in_order, scan
from support.spark import SparkTable

COLUMNS = {
    "id bigint": "id",
    "small int": "nullif(int(id - 30), 3)",
    "flag boolean": "id % 2 = 0",
    "ratio float": "float(CASE id % 9 WHEN 0 THEN double('NaN') WHEN 1 THEN NULL ELSE (id - 20) / 4 END)",
    "price decimal(9, 2)": "(id - 30) / 4",
    "big decimal(38, 10)": "cast(id - 30 AS decimal(4)) * 123456789012345678901234.5",
    "region string": "array('eu', 'us', NULL)[int(id % 3)]",
    "`two words` string": "concat(repeat('🧊', 15), chr(65 + id % 26), 'tail', id)",
    "blob binary": "unhex(concat(repeat('ff', 16), hex(id)))",
    "day date": "date_add(DATE '1969-12-01', int(id))",
    "ts timestamp": "timestamp_micros((id - 30) * 7200000000 + 1500250)",
    "local timestamp_ntz": "TIMESTAMP_NTZ '2026-01-31 12:00:00.000001' + make_dt_interval(int(id))",
    "point struct<x: int, y: string>": "if(id % 5 = 0, NULL, named_struct('x', int(id), 'y', 'y'))",
    "items array<struct<n: bigint>>": "if(id % 7 = 0, NULL, slice(array(struct(id), NULL), 1, int(id % 3)))",
    "lookup map<int, array<string>>": "if(id % 8 = 0, map(), map(int(id), array('a', NULL), -1, NULL))",
    "names map<string, double>": "map('k', double(id))",
}
# Each relies on the bounds, counts or partition values that a writer recorded.
FILTERS = [
    "id = 17",
    "small IS NULL OR small < -27",
    "ratio < -4",
    "isnan(ratio)",
    "price >= 6.5",
    "big < -3000000000000000000000000.0",
    "region IS NULL AND flag",
    f"`two words` >= '{'🧊' * 15}Y'",
    f"blob > X'{'ff' * 16}38'",
    "day <= DATE '1969-12-03'",
    "ts >= TIMESTAMP '1969-12-31 20:00:00' AND ts < TIMESTAMP '1970-01-01 02:00:00'",
    "point.x > 56",
]
MERGE_ON_READ = {f"write.{command}.mode": "merge-on-read" for command in ("delete", "update", "merge")}


def insert(table, first, end):
    table.sql(f"INSERT INTO {{t}} SELECT {', '.join(COLUMNS.values())} FROM range({first}, {end}, 1, 1)")


def assert_same_rows(icekeel, table, count):
    rows = scan(icekeel, *table.arguments)
    assert rows == in_order(table.sql("SELECT * FROM {t}"))
    assert len(rows) == count
    return rows


def lineage(icekeel, table):
    columns = "id,_row_id,_last_updated_sequence_number"
    rows = scan(icekeel, *table.arguments, "--columns", columns)
    assert rows == in_order(table.sql(f"SELECT {columns} FROM {{t}}"))
    return {row["id"]: (row["_row_id"], row["_last_updated_sequence_number"]) for row in rows}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_we_read_what_spark_writes_after_evolution_and_commit_on_top(icekeel, create, file_format, version):
    properties = MERGE_ON_READ | {"format-version": version, "write.format.default": file_format}
    table = create(", ".join(COLUMNS), partitioned_by="region", properties=properties)
    insert(table, 0, 30)
    table.sql(
        "DELETE FROM {t} WHERE id % 10 = 1", "ALTER TABLE {t} REPLACE PARTITION FIELD region WITH days(ts)"
    )
    insert(table, 30, 60)
    table.sql(
        "ALTER TABLE {t} RENAME COLUMN point.x TO east",
        "ALTER TABLE {t} ALTER COLUMN small TYPE bigint",
        "ALTER TABLE {t} ALTER COLUMN ratio TYPE double",
        "ALTER TABLE {t} ALTER COLUMN price TYPE decimal(20, 2)",
        "ALTER TABLE {t} DROP COLUMN flag",
        "ALTER TABLE {t} ADD COLUMNS (flag string FIRST, items.element.more int)",
        "UPDATE {t} SET flag = 'new', small = 5000000000 WHERE id IN (2, 3, 40)",
    )
    assert_same_rows(icekeel, table, 57)

    icekeel.run("delete", *table.arguments, "--where", "id IN (3, 4, 41)", "--yes")
    icekeel.run("update", *table.arguments, "--set", "price = price + 100", "--where", "id % 20 = 2", "--yes")
    icekeel.run("delete", *table.arguments, "--where", "id = 5", "--mode", "copy-on-write", "--yes")
    table.sql("DELETE FROM {t} WHERE id IN (7, 22)")
    rows = assert_same_rows(icekeel, table, 51)
    assert {row["id"] for row in rows if row["price"] > 50} == {2, 42}
    if version == 3:
        assert len(set(lineage(icekeel, table).values())) == 51


@pytest.mark.parametrize(
    ("version", "partitioning", "catalog"),
    [
        (1, "region, months(day)", "hadoop"),
        (2, "bucket(3, big), truncate(16, `two words`), flag", "default"),
        (2, "days(ts), truncate(10, small)", "hadoop"),
        (3, "years(local), bucket(2, blob), truncate(500, price)", "default"),
    ],
)
def test_spark_finds_our_rows_through_our_statistics(icekeel, create, version, partitioning, catalog):
    options = {"partitioned_by": partitioning, "properties": {"format-version": version}, "catalog": catalog}
    table = create(", ".join(COLUMNS), **options)
    insert(table, 0, 60)
    before = in_order(table.sql("SELECT * FROM {t}"))
    questions = " UNION ALL ".join(f"SELECT {n} AS n, id FROM {{t}} WHERE {f}" for n, f in enumerate(FILTERS))
    answers = in_order(table.sql(questions))
    partitions = in_order(table.sql("SELECT partition, record_count FROM {t}.partitions"))

    done = icekeel.json("update", *table.arguments, "--set", "id = id", "--where", "true", "--yes")
    assert done["data_files_removed"] == done["data_files_added"] == len(partitions)
    assert assert_same_rows(icekeel, table, 60) == before
    assert in_order(table.sql(questions)) == answers
    assert in_order(table.sql("SELECT partition, record_count FROM {t}.partitions")) == partitions
    for n, where in enumerate(FILTERS):
        ours = scan(icekeel, *table.arguments, "--columns", "id", "--where", where)
        assert ours == in_order({"id": answer["id"]} for answer in answers if answer["n"] == n) != [], where

    insert(table, 60, 62)
    table.sql(
        f"CALL `{catalog}`.system.rewrite_data_files(table => '{{t}}', options => map('rewrite-all', 'true'))"
    )
    assert_same_rows(icekeel, table, 62)


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_an_update_keeps_row_ids_and_dates_only_the_rows_that_it_changes(icekeel, create, mode):
    table = create("id bigint, note string", properties={"format-version": 3, "write.update.mode": mode})
    table.sql("INSERT INTO {t} SELECT id, 'old' FROM range(0, 4, 1, 1)")
    icekeel.run("update", *table.arguments, "--set", "note = 'new'", "--where", "id = 2", "--yes")
    table.sql("INSERT INTO {t} VALUES (9, 'later')")
    found = lineage(icekeel, table)
    assert found.pop(9)[0] > 3
    assert found == {0: (0, 1), 1: (1, 1), 2: (2, 2), 3: (3, 1)}


def test_spark_upgrades_a_table_with_our_position_deletes_and_we_go_on(icekeel, create):
    table = create("id bigint", properties=MERGE_ON_READ)
    table.sql("INSERT INTO {t} SELECT id FROM range(0, 12, 1, 2)")
    icekeel.run("delete", *table.arguments, "--where", "id IN (0, 6)", "--yes")
    table.sql("ALTER TABLE {t} SET TBLPROPERTIES ('format-version' = '3')")
    icekeel.run("delete", *table.arguments, "--where", "id = 1", "--yes")
    table.sql("DELETE FROM {t} WHERE id IN (2, 7)")
    icekeel.run("delete", *table.arguments, "--where", "id IN (3, 8)", "--yes")
    assert set(lineage(icekeel, table)) == {4, 5, 9, 10, 11}


@pytest.mark.parametrize("shreds", ["false", "true"])
def test_variants_pass_both_ways(icekeel, create, shreds):
    table = create(
        "id int, v variant", properties={"format-version": 3, "write.parquet.shred-variants": shreds}
    )
    documents = [{"a": n, "b": {"c": ["x", None, True]}, f"only{n}": "é"} for n in range(4)] + [7, None]
    cells = ", ".join(f"({n}, '{json.dumps(d, ensure_ascii=False)}')" for n, d in enumerate(documents))
    table.sql(f"INSERT INTO {{t}} SELECT /*+ COALESCE(1) */ n, parse_json(j) FROM VALUES {cells} AS x(n, j)")
    assert [row["v"] for row in icekeel.json("scan", *table.arguments)["rows"]] == documents

    documents[1] = {"z": [1, 2.5, 70000], "a": "set"}
    icekeel.run(
        "update", *table.arguments, "--set", f"v = '{json.dumps(documents[1])}'", "--where", "id = 1", "--yes"
    )
    assert [
        json.loads(row["j"]) for row in table.sql("SELECT to_json(v) j FROM {t} ORDER BY id")
    ] == documents


@pytest.mark.parametrize("version", [1, 2, 3])
def test_spark_writes_to_a_table_that_we_create_and_alter(icekeel, spark, version):
    table = SparkTable(spark, "default", "ours", f"v{version}")
    schema = "id int not null, key uuid, price decimal(5, 2), s struct<a: int, b: string>, gone string"
    shape = ["--schema", schema, "--partition-by", "bucket(2, key), gone", "--sort-by", "id desc"]
    icekeel.run("create", *table.arguments, *shape, "--format-version", version)
    key = uuid.UUID(int=2**127 + 5)
    table.sql(f"INSERT INTO {{t}} VALUES (1, '{key}', 1.5, struct(1, 'b'), 'x')")
    icekeel.run("ref", "create", *table.arguments, "first", "--tag", "--max-ref-age", "7d")
    changes = [
        ("--widen-column", "id bigint"),
        ("--widen-column", "price decimal(12, 2)"),
        ("--rename-column", "s.a to z"),
        ("--drop-column", "s.b"),
        ("--add-column", "plan string default 'free'" if version == 3 else "plan string"),
        ("--drop-partition-field", "gone"),
        ("--add-partition-field", "truncate(10, id)"),
    ]
    icekeel.run("alter", *table.arguments, *(word for change in changes for word in change))
    table.sql(f"INSERT INTO {{t}} VALUES (5000000000, '{key}', 12345.5, struct(2), 'y', 'paid')")
    icekeel.run(
        "update", *table.arguments, "--set", "price = price * 2", "--where", f"key = '{key}'", "--yes"
    )

    assert table.sql(f"SELECT id, price, s.z, plan FROM {{t}} WHERE key = '{key}' ORDER BY id") == [
        {"id": 1, "price": Decimal(3), "z": 1, "plan": "free" if version == 3 else None},
        {"id": 5000000000, "price": Decimal(24691), "z": 2, "plan": "paid"},
    ]
    assert table.sql("SELECT s.b FROM {t} VERSION AS OF 'first'") == [{"b": "b"}]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("style", ["copy-on-write", "merge-on-read", "equality"])
def test_spark_reads_our_upserts(icekeel, create, style, version):
    mode = "merge-on-read" if style == "equality" else style
    properties = {"format-version": version, "write.merge.mode": mode}
    table = create("id bigint, note string", partitioned_by="bucket(2, id)", properties=properties)
    table.sql("INSERT INTO {t} SELECT id, 'old' FROM range(0, 20)")
    before = lineage(icekeel, table) if version == 3 else {}
    merge = {"op": "merge", "table": table.arguments[0], "key": ["id"], "source_rows": 10}
    spec = icekeel.home / "merge.json"
    spec.write_text(json.dumps({"operations": [merge | ({"deletes": style} if style != mode else {})]}))
    icekeel.run("lab", spec, *table.arguments[1:])

    rows = assert_same_rows(icekeel, table, 25)
    replaced = {row["id"] for row in rows if row["id"] < 20 and row["note"] != "old"}
    assert len(replaced) == 5
    if version == 3:
        after = lineage(icekeel, table)
        renumbered = {key for key in before if after[key][0] != before[key][0]}
        assert renumbered == (replaced if style == "equality" else set())
        assert {key for key in before if after[key][1] == 2} == replaced
    table.sql("DELETE FROM {t} WHERE note = 'old'")
    assert_same_rows(icekeel, table, 10)
