"""`adopt`, from Glue and from a Hive Metastore. PyIceberg judges Parquet here, and Trino every format."""

import datetime as dt

import pyarrow as pa
import pytest

from support.hive_tables import (
    FORMATS,
    STORED,
    GlueMetastore,
    HiveTable,
    ThriftMetastore,
    expected_rows,
    stored_rows,
)


@pytest.fixture
def lake(open_lake):
    return open_lake("glue")


@pytest.fixture
def name(lake):
    return f"{lake.space}.t"


@pytest.fixture
def hive_table(lake, glue, minio):
    return lambda *arguments, **options: HiveTable(GlueMetastore(glue), minio, *arguments, **options)


def refusal(icekeel, lake, source, *flags):
    result = icekeel.run("adopt", source.name, f"{lake.space}.t", *flags, status=None)
    assert result.status in (1, 2)
    assert not lake.catalog.table_exists(f"{lake.space}.t")
    return " ".join(result.err.split())


def ids(icekeel, name):
    return sorted(map(int, icekeel.run("sql", f"SELECT id FROM {name}", "--format", "csv").out.split()[1:]))


def test_a_metastores_table_is_adopted_with_its_partitions(open_lake, icekeel, hive, minio):
    lake = open_lake("hive")
    source = HiveTable(ThriftMetastore(hive), minio)
    source.add_partitions()
    icekeel.run("adopt", source.name, f"{lake.space}.t")
    assert lake.rows(f"{lake.space}.t") == expected_rows()


@pytest.mark.parametrize("file_format", FORMATS)
def test_no_repair_deletes_the_hive_tables_files(lake, icekeel, name, hive_table, file_format):
    source = hive_table(file_format)
    source.add_partitions()
    before = source.files()
    assert icekeel.json("adopt", source.name, name, "--dry-run")["rows"] == 12
    assert not lake.catalog.table_exists(name)
    assert icekeel.json("adopt", source.name, name)["files"] == 6
    icekeel.run("check", name, "--deep")
    assert lake.catalog.load_table(name).properties["gc.enabled"] == "false"

    icekeel.run(
        "alter", name, "--property", "gc.enabled=true", "--property", "history.expire.max-snapshot-age-ms=1"
    )
    icekeel.run("compact", name, "--rewrite-all", "--yes")
    assert icekeel.steps(name, "--for", "spark")["expire"]["statements"] == []
    icekeel.run("expire", name, "--no-quarantine", "--yes")
    icekeel.run(
        "orphans",
        name,
        "--older-than",
        "0s",
        "--unsafe-recent",
        "--include-foreign",
        "--no-quarantine",
        "--yes",
    )
    assert lake.rows(name) == expected_rows()
    assert source.files() == before


def test_a_second_run_adds_only_new_files_even_after_a_compaction(icekeel, name, hive_table):
    source = hive_table()
    source.add_partitions()
    assert icekeel.json("adopt", source.name, name, "--partition", "day=2026-01-31")["rows"] == 8
    icekeel.run("compact", name, "--rewrite-all", "--yes")
    source.put("source/p1/000003_0", range(50, 52))
    assert icekeel.json("adopt", source.name, name)["rows"] == 6
    assert icekeel.json("adopt", source.name, name)["status"] == "skipped"
    assert ids(icekeel, name) == [*(row["id"] for row in expected_rows()), 50, 51]


@pytest.mark.parametrize("flags", [(), ("--partition", "region=007")])
def test_a_partition_that_hive_rewrote_is_not_added_twice(icekeel, name, hive_table, minio, flags):
    source = hive_table()
    source.add_partitions()
    icekeel.run("adopt", source.name, name)
    icekeel.run("compact", name, "--rewrite-all", "--yes")
    minio.s3.delete_object(Bucket=source.bucket, Key="source/p1/000001_0")
    source.put("source/p1/merged", range(12, 15))
    assert "may repeat its rows" in " ".join(
        icekeel.run("adopt", source.name, name, *flags, status=2).err.split()
    )
    assert len(ids(icekeel, name)) == 12


@pytest.mark.parametrize("flags", [(), ("--partition", "region=007")])
def test_a_partition_that_moved_to_another_table_or_folder_is_not_added_twice(
    icekeel, name, hive_table, flags
):
    source, moved = hive_table(), hive_table()
    source.add_partitions()
    icekeel.run("adopt", source.name, name)
    moved.add_partition(("2026-01-31", "007"), "source/v2")
    moved.put("source/v2/0", range(10, 14))
    icekeel.run("adopt", moved.name, name, *flags, status=2)
    icekeel.run("delete", name, "--where", "region = '007'", "--yes")
    icekeel.run("adopt", moved.name, name, *flags)
    assert ids(icekeel, name) == [row["id"] for row in expected_rows()]


def test_dropping_old_partitions_does_not_stop_new_files(icekeel, name, hive_table, minio):
    source = hive_table()
    source.add_partitions()
    icekeel.run("adopt", source.name, name)
    icekeel.run("compact", name, "--rewrite-all", "--yes")
    minio.s3.delete_object(Bucket=source.bucket, Key="source/p0/000000_0")
    source.put("source/p1/000003_0", range(50, 52))
    assert icekeel.json("adopt", source.name, name)["rows"] == 2


def test_an_avro_default_and_a_streams_folder_are_refused(icekeel, lake, hive_table):
    literal = (
        '{"type": "record", "name": "r", "fields": [{"name": "country", "type": "string", "default": "US"}]}'
    )
    source = hive_table(
        "AVRO",
        columns={"id": "bigint", "country": "string"},
        keys={},
        parameters={"avro.schema.literal": literal},
    )
    source.put("source/0", range(1))
    assert "lacks 'country'" in refusal(icekeel, lake, source)
    source.put("source/_spark_metadata/0", b"v1")
    assert "Spark stream" in refusal(icekeel, lake, source)


def test_old_orc_files_name_their_columns_by_position(icekeel, lake, name, hive_table):
    source = hive_table("ORC", keys={})
    rows = pa.Table.from_pylist(stored_rows(range(3)), STORED)
    source.put("source/old", rows.rename_columns([f"_col{n}" for n in range(4)]))
    source.put("source/new", range(3, 5))
    icekeel.run("adopt", source.name, name)
    icekeel.run("compact", name, "--rewrite-all", "--yes")
    assert [row["userid"] for row in lake.rows(name)] == [f"u{n}" for n in range(5)]


def test_a_renamed_orc_column_is_refused_and_a_dropped_parquet_column_is_not_read(
    icekeel, lake, name, hive_table
):
    rows = pa.table({"id": [1], "old": ["x"]})
    orc, parquet = (
        hive_table(kind, columns={"id": "bigint", "new": "string"}, keys={}) for kind in ("ORC", "PARQUET")
    )
    for source in (orc, parquet):
        source.put("source/0", rows)
    assert "by position" in refusal(icekeel, lake, orc)
    icekeel.run("adopt", parquet.name, name)
    assert icekeel.json("scan", name)["rows"] == lake.rows(name) == [{"id": 1, "new": None}]
    parquet.put("source/1", pa.table({"id": [2], "old": ["y"], "older": [{"deep": [1]}]}))
    icekeel.run("adopt", parquet.name, name)
    icekeel.run("alter", name, "--add-column", "later string")
    assert lake.rows(name) == [{"id": n, "new": None, "later": None} for n in (1, 2)]


@pytest.mark.parametrize(("file_format", "kind"), [("PARQUET", "timestamptz"), ("ORC", "timestamp")])
def test_a_timestamp_has_a_zone_if_its_files_store_one(icekeel, lake, name, hive_table, file_format, kind):
    source = hive_table(file_format, columns={"at": "timestamp"}, keys={})
    source.put("source/0", pa.table({"at": [dt.datetime(2026, 1, 31, 12)]}))
    icekeel.run("adopt", source.name, name)
    assert str(lake.catalog.load_table(name).schema().fields[0].field_type) == kind
    assert icekeel.json("scan", name)["rows"][0]["at"].startswith("2026-01-31T12:00:00")


@pytest.mark.parametrize(("choice", "found"), [("include", [0, 1]), ("skip", [0])])
def test_folders_inside_a_partition_need_a_choice(icekeel, lake, name, hive_table, choice, found):
    source = hive_table(keys={})
    source.put("source/0", range(1))
    source.put("source/HIVE_UNION_SUBDIR_1/0", range(1, 2))
    assert "--subfolders" in refusal(icekeel, lake, source)
    icekeel.run("adopt", source.name, name, "--subfolders", choice)
    assert ids(icekeel, name) == found


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ({"parameters": {"transactional": "true"}}, range(1), "transactional"),
        ({"parameters": {"projection.enabled": "true"}}, range(1), "partition projection"),
        ({"parameters": {"spark.sql.sources.provider": "delta"}}, range(1), "Delta Lake table"),
        ({"file_format": "org.apache.hadoop.mapred.TextInputFormat"}, b"1,a", "only Parquet, ORC and Avro"),
        ({}, b"not a data file", "not Parquet, ORC or Avro"),
        ({}, pa.table({"id": ["1"]}), "is a string"),
        ({}, pa.table({"id": [1], "region": ["other"]}), "another value of 'region'"),
        ({"columns": {"u": "uniontype<int,string>"}}, range(1), "uniontype"),
        (
            {"file_format": "ORC", "columns": {"d": "date"}},
            pa.table({"d": [dt.date(1, 1, 1)]}),
            "before 1582",
        ),
    ],
)
def test_what_engines_would_misread_is_refused(icekeel, lake, hive_table, options, content, message):
    source = hive_table(**options)
    source.add_partition(("2026-01-31", "north"), "source/p")
    source.put("source/p/0", content)
    assert message in refusal(icekeel, lake, source)


def test_the_two_tables_may_not_share_a_folder(icekeel, lake, hive_table):
    source = hive_table()
    source.add_partitions()
    assert "overlap" in refusal(icekeel, lake, source, "--location", f"{source.location}/iceberg")
