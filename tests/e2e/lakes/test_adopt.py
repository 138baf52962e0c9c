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


def refused(icekeel, *arguments):
    return " ".join(icekeel.run(*arguments, status=2).err.split())


def rows_with_regions(lake, name):
    return [(row["id"], row["region"]) for row in lake.rows(name)]


@pytest.fixture
def adopted(icekeel, name, hive_table):
    """A Hive table with the ids 0 to 2 in region a, a file for each, and 3 in b; all of them adopted."""
    source = hive_table(keys={"region": "string"})
    for region, numbers in ("a", range(3)), ("b", [3]):
        source.add_partition([region], f"source/{region}")
        for n in numbers:
            source.put(f"source/{region}/f{n}", range(n, n + 1))
    icekeel.run("adopt", source.name, name)
    return source


@pytest.mark.parametrize("is_compacted", [False, True])
def test_files_that_hive_merged_are_refused_until_the_table_is_replaced(
    icekeel, lake, name, adopted, minio, is_compacted
):
    if is_compacted:
        icekeel.run("compact", name, "--rewrite-all", "--yes")
    for key in "source/a/f0", "source/a/f1":
        minio.s3.delete_object(Bucket=adopted.bucket, Key=key)
    adopted.put("source/a/merged", range(2))
    for flags in (), ("--partition", "region=a"), ("--partition", "region=b"), ("--allow-overlap",):
        assert "--replace" in refused(icekeel, "adopt", adopted.name, name, *flags)
    assert "whole table" in refused(
        icekeel, "adopt", adopted.name, name, "--replace", "--partition", "region=a"
    )
    icekeel.run("adopt", adopted.name, name, "--replace", "--yes")
    assert rows_with_regions(lake, name) == [(0, "a"), (1, "a"), (2, "a"), (3, "b")]
    # The older snapshots still name the files that Hive deleted.
    icekeel.run("alter", name, "--property", "gc.enabled=true")
    icekeel.run("expire", name, "--older-than", "0s", "--yes")
    icekeel.run("check", name, "--deep")
    assert icekeel.json("adopt", adopted.name, name)["status"] == "skipped"
    adopted.put("source/b/f4", range(4, 5))
    icekeel.run("adopt", adopted.name, name, "--partition", "region=b")
    assert ids(icekeel, name) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("folder", ["source/b", "source/c"])
def test_a_file_that_changed_its_partition_is_refused(icekeel, lake, name, adopted, minio, glue, folder):
    glue.client.delete_partition(DatabaseName=adopted.database, TableName="source", PartitionValues=["b"])
    adopted.add_partition(["c"], folder)
    if folder != "source/b":
        minio.s3.delete_object(Bucket=adopted.bucket, Key="source/b/f3")
        adopted.put(f"{folder}/f3", range(3, 4))
    assert "source/b/f3 was adopted" in refused(icekeel, "adopt", adopted.name, name)
    icekeel.run("adopt", adopted.name, name, "--replace", "--yes")
    assert rows_with_regions(lake, name) == [(0, "a"), (1, "a"), (2, "a"), (3, "c")]


def test_a_replacement_drops_deletes_and_a_rollback_past_it_repeats_no_row(icekeel, lake, name, adopted):
    adopted.put("source/b/two", range(4, 6))
    icekeel.run("adopt", adopted.name, name)
    icekeel.run("delete", name, "--where", "id = 4", "--mode", "merge-on-read", "--yes")
    before = lake.catalog.load_table(name).current_snapshot().snapshot_id
    adopted.put("source/b/f3", range(7, 8))
    assert "overwritten" in refused(icekeel, "adopt", adopted.name, name)
    assert icekeel.json("adopt", adopted.name, name, "--replace", "--yes")["delete_files_removed"] == 1
    assert [row["id"] for row in lake.rows(name)] == [0, 1, 2, 4, 5, 7]
    icekeel.run("rollback", name, "--to", before, "--yes")
    assert "--replace" in refused(icekeel, "adopt", adopted.name, name)


def test_rows_that_came_another_way_are_not_added_twice(icekeel, lake, name, hive_table):
    source = hive_table(columns={"id": "bigint"}, keys={})
    source.put("source/0.parquet", pa.table({"id": [0]}))
    icekeel.run("load", name, f"{source.location}/0.parquet", "--create", "--in-place")
    icekeel.run("compact", name, "--rewrite-all", "--yes")
    assert "no record" in refused(icekeel, "adopt", source.name, name)
    icekeel.run("adopt", source.name, name, "--replace", "--yes")

    source.put("source/1.parquet", pa.table({"id": [1]}))
    assert "icekeel adopt" in refused(icekeel, "load", name, f"{source.location}/1.parquet", "--in-place")
    lake.catalog.load_table(name).add_files([f"{source.location}/1.parquet"])
    icekeel.run("compact", name, "--rewrite-all", "--yes")
    assert "in the table before" in refused(icekeel, "adopt", source.name, name)
    assert ids(icekeel, name) == [0, 1]


def test_allow_overlap_adds_to_a_table_with_rows_of_its_own(icekeel, lake, name, hive_table):
    source = hive_table(columns={"id": "bigint"}, keys={})
    source.put("source/0", pa.table({"id": [0]}))
    lake.catalog.create_table(name, pa.schema({"id": pa.int64()})).append(pa.table({"id": [9]}))
    icekeel.run("adopt", source.name, name, "--allow-overlap")
    assert ids(icekeel, name) == [0, 9]


@pytest.mark.parametrize("folder", ["/source", ""])
def test_hives_files_stay_hives_when_the_data_path_moves_over_them(icekeel, name, hive_table, folder):
    source = hive_table()
    source.add_partitions()
    before = source.files()
    icekeel.run("adopt", source.name, name, "--property", "gc.enabled=true")
    icekeel.run("compact", name, "--rewrite-all", "--yes")
    icekeel.run("alter", name, "--property", f"write.data.path=s3://{source.bucket}{folder}")
    if folder:
        assert "would write to" in icekeel.run("compact", name, "--rewrite-all", "--yes", status=None).err
    icekeel.run("expire", name, "--older-than", "0s", "--yes")
    icekeel.run("quarantine", "purge", name, "--yes")
    assert source.files() == before


@pytest.mark.parametrize("folder", ["source/p1/", "elsewhere/", ""])
def test_a_streams_log_is_found_in_a_partition_and_above_it(icekeel, lake, hive_table, folder):
    source = hive_table()
    source.add_partitions()
    source.put(f"{folder}_spark_metadata/0", b"v1")
    assert "Spark stream" in refusal(icekeel, lake, source)


@pytest.mark.parametrize("engine", ["spark", "trino", "athena"])
def test_no_expiry_is_printed_for_files_that_another_tool_imported(icekeel, lake, name, hive_table, engine):
    source = hive_table(keys={})
    source.put("source/0.parquet", pa.table({"id": [0]}))
    table = lake.catalog.create_table(
        name, pa.schema({"id": pa.int64()}), properties={"history.expire.max-snapshot-age-ms": "1"}
    )
    table.add_files([f"{source.location}/0.parquet"])
    icekeel.run("compact", name, "--rewrite-all", "--yes")
    step = icekeel.steps(name, "--for", engine)["expire"]
    assert step["statements"] == []
    assert "source/0.parquet" in step["caveats"][0]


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
