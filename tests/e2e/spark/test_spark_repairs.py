"""Spark reads what each repair leaves, row ids included, and goes on writing."""

import json

import pytest

from support.rows import in_order, scan

MERGE_ON_READ = {f"write.{command}.mode": "merge-on-read" for command in ("delete", "update", "merge")}
REPAIRS = [
    ["compact-deletes", "--rewrite-all"],
    ["compact-manifests", "--rewrite-all"],
    ["compact", "--rewrite-all", "--copy-threshold", "1"],
    ["compact", "--rewrite-all", "--strategy", "zorder", "--sort-order", "id, note"],
    ["expire", "--older-than", "0s"],
    ["orphans", "--older-than", "0s", "--unsafe-recent"],
]


def insert(table, first, end):
    columns = "id, int(id % 2), concat('n', id), map(id, array(1.5))"
    table.sql(f"INSERT INTO {{t}} SELECT {columns} FROM range({first}, {end}, 1, 1)")


def upsert_by_equality(icekeel, table):
    merge = {
        "op": "merge",
        "table": table.arguments[0],
        "key": ["id"],
        "source_rows": 4,
        "deletes": "equality",
    }
    spec = icekeel.home / "merge.json"
    spec.write_text(json.dumps({"operations": [merge | {"key_overlap": 1}]}))
    icekeel.run("lab", spec, *table.arguments[1:])


@pytest.mark.parametrize(
    ("version", "file_format"), [(1, "orc"), (2, "parquet"), (3, "parquet"), (3, "avro")]
)
def test_spark_reads_the_same_rows_after_each_repair_and_writes_on(icekeel, create, version, file_format):
    properties = {"format-version": version, "write.format.default": file_format}
    columns = "id bigint, part int, note string, extra map<bigint, array<decimal(2, 1)>>"
    table = create(
        columns, partitioned_by="part", properties=properties | (MERGE_ON_READ if version > 1 else {})
    )
    for first in (0, 10, 20):
        insert(table, first, first + 10)
    table.sql("DELETE FROM {t} WHERE id IN (1, 2)", "UPDATE {t} SET note = 'new' WHERE id = 3")
    if version > 1:
        upsert_by_equality(icekeel, table)
    query = f"SELECT *{', _row_id, _last_updated_sequence_number' if version == 3 else ''} FROM {{t}}"

    for number, (command, *flags) in enumerate(REPAIRS):
        before = in_order(table.sql(query))
        icekeel.run(command, *table.arguments, *flags, "--yes")
        assert in_order(table.sql(query)) == before, command
        insert(table, 100 + number, 101 + number)
    table.sql("DELETE FROM {t} WHERE id = 29")
    assert scan(icekeel, *table.arguments) == in_order(table.sql("SELECT * FROM {t}"))
    icekeel.run("check", *table.arguments, "--deep")


@pytest.mark.parametrize("version", [2, 3])
def test_spark_reads_what_workers_wrote_while_it_went_on_deleting(icekeel, create, version):
    columns = "id bigint, part int, note string, extra map<bigint, array<decimal(2, 1)>>"
    table = create(columns, partitioned_by="part", properties={"format-version": version} | MERGE_ON_READ)
    for first in range(0, 60, 10):
        insert(table, first, first + 10)
    upsert_by_equality(icekeel, table)
    catalog = table.arguments[1:]
    icekeel.run("plan", *table.arguments, "--only", "compact", "--out", "plan.json")
    results = ""
    for task in icekeel.run("worker", "--split", "plan.json", "--task-size", "1", *catalog).out.splitlines():
        (icekeel.home / "task.json").write_text(task)
        results += icekeel.run("worker", "task.json").out
    (icekeel.home / "results").write_text(results)
    table.sql("DELETE FROM {t} WHERE id % 9 = 0")
    query = f"SELECT *{', _row_id, _last_updated_sequence_number' if version == 3 else ''} FROM {{t}}"
    before = in_order(table.sql(query))
    (step,) = icekeel.json("apply", "plan.json", "--results", "results", "--yes", *catalog)["steps"]
    assert (step["groups_from_workers"], step["groups"]["carried"]) == (2, 2)
    assert in_order(table.sql(query)) == before


def test_spark_skips_by_the_page_indexes_and_bloom_filters_of_copied_chunks(icekeel, create):
    properties = {"write.parquet.bloom-filter-enabled.column.id": "true", "write.parquet.page-row-limit": 100}
    table = create("id bigint, note string", properties=properties)
    columns = "nullif(id, -1), concat('n', id % 7)"  # Spark would store a bare id as required.
    for first in (0, 1):
        table.sql(f"INSERT INTO {{t}} SELECT {columns} FROM range({first}, 4000, 2, 1)")
    done = icekeel.json("compact", *table.arguments, "--rewrite-all", "--copy-threshold", "1", "--yes")
    assert done["steps"][0]["proof"]["decoded_rows"] == 0
    (file,) = table.sql("SELECT file_path FROM {t}.files")
    # Spark's own Parquet reader uses page indexes, where Iceberg's uses only bloom filters.
    for source in ("{t}", f"parquet.`{file['file_path']}`"):
        found = table.sql(f"SELECT id, note FROM {source} WHERE id IN (0, 1777, 3998) ORDER BY id")
        assert found == [{"id": n, "note": f"n{n % 7}"} for n in (0, 1777, 3998)]


@pytest.mark.parametrize("version", [2, 3])
def test_a_paused_java_rewrite_cannot_bring_back_rows_whose_deletes_we_converted(
    icekeel, create, spark, version
):
    table = create("id bigint, note string", properties={"format-version": version})
    table.sql("INSERT INTO {t} SELECT id, 'old' FROM range(0, 10, 1, 1)")
    # What rewrite_data_files has ready for its commit: a copy of the file, at the old sequence number.
    java = table.java()
    start = java.currentSnapshot()
    old = java.newScan().planFiles().iterator().next().file()
    copy = table.folder / "data" / "rewritten.parquet"
    copy.write_bytes(next((table.folder / "data").glob("*.parquet")).read_bytes())
    new = (
        spark.session._jvm.org.apache.iceberg.DataFiles.builder(java.spec())
        .copy(old)
        .withPath(str(copy))
        .build()
    )
    rewrite = (
        java.newRewrite().validateFromSnapshot(start.snapshotId()).dataSequenceNumber(start.sequenceNumber())
    )
    rewrite.deleteFile(old).addFile(new)

    upsert_by_equality(icekeel, table)
    icekeel.run("compact-deletes", *table.arguments, "--rewrite-all", "--yes")
    assert table.sql("SELECT count(*) n FROM {t}.delete_files WHERE content = 2") == [{"n": 0}]
    with pytest.raises(Exception, match="found new position delete"):
        rewrite.commit()
    assert len(table.rows()) == 10
