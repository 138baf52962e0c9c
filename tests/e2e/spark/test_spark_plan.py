"""Runs the statements of `plan --for spark` in Spark, and holds the forecasts to what it did."""

import os

import pytest

from support.spark import local_path

# A file for each task and partition, whatever the order of the rows.
FAN_OUT = {"write.distribution-mode": "none", "write.spark.fanout.enabled": "true"}
MERGE_ON_READ = {"write.delete.mode": "merge-on-read"}
EXPIRE_AT_ONCE = {"history.expire.max-snapshot-age-ms": 0}
PAIRS_SUFFICE = ("--threshold", "min-input-files=2")


def plan(icekeel, table, action, *options):
    return icekeel.steps(*table.arguments, "--for", "spark", "--only", action, *options)[action]


def run(spark, step):
    return [row for statement in step["statements"] for row in spark.sql(statement)]


def live_files(table):
    """The sizes of the data files, and of the delete files. Vectors share a path, so offsets count too."""
    rows = table.sql("SELECT content, file_path, content_offset, file_size_in_bytes FROM {t}.files")
    data, deletes = {}, {}
    for row in rows:
        files = deletes if row["content"] else data
        files[row["file_path"], row["content_offset"]] = row["file_size_in_bytes"]
    return data, deletes


def column(table, view, name):
    return {row[name] for row in table.sql(f"SELECT {name} FROM {{t}}.{view}")}


def assert_forecast(step, noun, before, after):
    before, after = set(before), set(after)
    assert {key: step["forecast"][f"{noun}_{key}"] for key in ("before", "removed", "added", "after")} == {
        "before": len(before),
        "removed": len(before - after),
        "added": len(after - before),
        "after": len(after),
    }


def write_two_files_each(table, values):
    table.sql(f"INSERT INTO {{t}} SELECT id, explode(array({', '.join(values)})) FROM range(0, 2, 1, 2)")


def assert_compacts_only(icekeel, table, flagged, neighbours, *options):
    """The neighbours come after the plan, and Spark would compact them too if the filter let it."""
    write_two_files_each(table, flagged)
    step = plan(icekeel, table, "compact", *PAIRS_SUFFICE, *options)
    planned, _ = live_files(table)
    if neighbours:
        write_two_files_each(table, neighbours)
    spared = live_files(table)[0].keys() - planned.keys()
    rows = table.rows()

    results = run(table.spark, step)

    after, _ = live_files(table)
    assert after.keys() & (planned.keys() | spared) == spared
    assert_forecast(step, "data_files", planned, after.keys() - spared)
    assert step["forecast"]["bytes_read"] == sum(result["rewritten_bytes_count"] for result in results)
    assert table.rows() == rows
    return step


def literals(prefix, *texts):
    return [f"{prefix} '{text}'" for text in texts]


ODD_STRINGS = [
    r"'it\'s'",
    "'say \"hi\"'",
    r"'back\\slash\\'",
    "concat('$', '{x}')",
    "concat('$', '{spark.app.name}')",
    r"'two\nlines'",
    "'é 😀; -- %'",
    "''",
    "NULL",
]
MIDNIGHT = ("2024-02-29 23:59:59.999999", "1969-12-31 00:00:00")

# The column's type, its transform, values in flagged partitions, and values in the partitions next to them.
PARTITIONINGS = {
    "string": ("string", "c", ODD_STRINGS, ["'its'", "'null'", "'icekeel-tests'"]),
    "boolean": ("boolean", "c", ["true", "NULL"], ["false"]),
    "int": ("int", "c", ["-2147483648", "7"], ["NULL"]),
    "long": ("bigint", "c", ["-9223372036854775808", "9007199254740993"], ["9007199254740992"]),
    "float": ("float", "c", ["0.1F", "-3.4E38F"], ["0.2F"]),
    "double": ("double", "c", ["0.1D", "1E-300D"], ["0.2D"]),
    "decimal": ("decimal(20, 3)", "c", ["-12345678901234567.891", "0.5"], ["0.501"]),
    "binary": ("binary", "c", ["X'00ff'", "X'27'"], ["X'00'"]),
    "date": ("date", "c", literals("DATE", "1969-12-31", "2024-02-29"), ["DATE '1970-01-01'"]),
    "timestamp": ("timestamp", "c", literals("TIMESTAMP", *MIDNIGHT), ["TIMESTAMP '2024-03-01'"]),
    "timestamp_ntz": (
        "timestamp_ntz",
        "c",
        literals("TIMESTAMP_NTZ", *MIDNIGHT),
        ["TIMESTAMP_NTZ '2024-03-01'"],
    ),
    "hour": (
        "timestamp_ntz",
        "hour(c)",
        literals("TIMESTAMP_NTZ", *MIDNIGHT),
        literals("TIMESTAMP_NTZ", "2024-03-01", "2024-02-29 22:59:59"),
    ),
    "day": (
        "timestamp",
        "day(c)",
        [*literals("TIMESTAMP", MIDNIGHT[0]), "NULL"],
        literals("TIMESTAMP", "2024-03-01", "2024-02-28 23:59:59"),
    ),
    "day_before_1970": (
        "timestamp",
        "day(c)",
        literals("TIMESTAMP", "1969-12-30 12:00:00"),
        literals("TIMESTAMP", "1969-12-29 12:00:00", "1970-01-01"),
    ),
    "month": (
        "date",
        "month(c)",
        literals("DATE", "2024-02-29", "2023-12-01"),
        literals("DATE", "2024-03-01", "2024-01-31"),
    ),
    "year": (
        "timestamp",
        "year(c)",
        literals("TIMESTAMP", "2024-12-31 23:59:59"),
        literals("TIMESTAMP", "2025-01-01", "2023-12-31"),
    ),
    "bucket_long": ("bigint", "bucket(16, c)", ["1", "34", "NULL"], ["0"]),
    "bucket_string": ("string", "bucket(64, c)", ["'iceberg'"], ["'a'"]),
    "truncate_int": ("int", "truncate(10, c)", ["-1", "19", "2147483647"], ["0", "20"]),
    "truncate_string": ("string", "truncate(2, c)", [r"'a\'b'", "'b'"], ["'ab'", "'bb'"]),
    "truncate_decimal": ("decimal(9, 2)", "truncate(50, c)", ["10.65", "-0.01"], ["11.00"]),
}


@pytest.mark.parametrize("case", PARTITIONINGS)
def test_compact_rewrites_only_the_flagged_partitions(icekeel, create, case):
    kind, transform, flagged, neighbours = PARTITIONINGS[case]
    table = create(f"id bigint, c {kind}", partitioned_by=transform, properties=FAN_OUT)
    step = assert_compacts_only(icekeel, table, flagged, neighbours)
    assert len(step["partitions"]) == len(flagged)
    assert step["caveats"] == []


def test_compact_means_the_same_days_in_any_session_zone(icekeel, spark, create):
    table = create("id bigint, c timestamp", partitioned_by="day(c)", properties=FAN_OUT)
    neighbours = literals("TIMESTAMP", "2024-02-28 12:00:00Z", "2024-03-01 12:00:00Z")
    spark.sql("SET TIME ZONE 'Asia/Tokyo'")
    try:
        assert_compacts_only(icekeel, table, ["TIMESTAMP '2024-02-29 12:00:00Z'"], neighbours)
    finally:
        spark.sql("SET TIME ZONE 'UTC'")


@pytest.mark.parametrize(
    ("space", "name", "key"),
    [("my-db", "it's a `table`", "`the ``key`` isn't`"), ("select", "order", "`from`")],
)
def test_compact_quotes_odd_names(icekeel, create, space, name, key):
    table = create(f"id bigint, {key} string", name, space=space, partitioned_by=key, properties=FAN_OUT)
    assert_compacts_only(icekeel, table, ["'a'", "'b'"], ["'c'"])


def test_compact_filters_by_several_nested_fields(icekeel, create):
    table = create("id bigint, c struct<x: int, y: string>", partitioned_by="c.x, c.y", properties=FAN_OUT)
    flagged, neighbours = ["struct(1, 'a')", "struct(2, 'b')"], ["struct(1, 'b')", "struct(2, 'a')"]
    assert_compacts_only(icekeel, table, flagged, neighbours)


def test_compact_calls_the_catalog_what_spark_does(icekeel, create):
    table = create(
        "id bigint, c bigint", partitioned_by="bucket(16, c)", properties=FAN_OUT, catalog="hadoop"
    )
    assert_compacts_only(icekeel, table, ["34"], ["0"], "--for-catalog", "hadoop")


def test_compact_of_over_100_partitions_takes_two_statements(icekeel, create):
    table = create("id bigint, c int", partitioned_by="c", properties=FAN_OUT)
    step = assert_compacts_only(icekeel, table, [str(number) for number in range(101)], ["101"])
    assert len(step["statements"]) == 2


def test_compact_needs_five_files_by_default_as_spark_does(icekeel, spark, create):
    table = create("id bigint, c int", partitioned_by="c", properties=FAN_OUT)
    table.sql("INSERT INTO {t} SELECT id, int(id < 5) FROM range(0, 9, 1, 9)")
    before, _ = live_files(table)
    step = plan(icekeel, table, "compact")
    run(spark, step)
    assert [partition["values"] for partition in step["partitions"]] == [{"c": 1}]
    assert_forecast(step, "data_files", before, live_files(table)[0])
    assert (
        spark.sql(f"CALL default.system.rewrite_data_files('{table}')")[0]["rewritten_data_files_count"] == 0
    )


@pytest.mark.parametrize("version", [2, 3])
def test_compact_applies_and_drops_the_deletes_of_much_deleted_files(icekeel, spark, create, version):
    table = create(
        "id bigint, c int", partitioned_by="c", properties=MERGE_ON_READ | {"format-version": version}
    )
    table.sql(
        "INSERT INTO {t} SELECT id, int(id < 10) FROM range(0, 20, 1, 1)",
        "DELETE FROM {t} WHERE id IN (1, 2, 3, 4, 15)",
    )
    rows, (data, deletes) = table.rows(), live_files(table)
    step = plan(icekeel, table, "compact")
    run(spark, step)
    data_after, deletes_after = live_files(table)
    assert [partition["values"] for partition in step["partitions"]] == [{"c": 1}]
    assert_forecast(step, "data_files", data, data_after)
    assert_forecast(step, "delete_files", deletes, deletes_after)
    assert table.rows() == rows


def assert_compacts_deletes(icekeel, table, removed, added, *options):
    rows, (data, deletes) = table.rows(), live_files(table)
    step = plan(icekeel, table, "compact-deletes", *options)
    run(table.spark, step)
    data_after, deletes_after = live_files(table)
    assert_forecast(step, "delete_files", deletes, deletes_after)
    assert (step["forecast"]["delete_files_removed"], step["forecast"]["delete_files_added"]) == (
        removed,
        added,
    )
    assert data_after == data
    assert table.rows() == rows


def with_position_deletes(create):
    """Two delete files in one partition, and one in the other."""
    properties = MERGE_ON_READ | {"write.delete.granularity": "partition"}
    table = create("id bigint, c int", partitioned_by="c", properties=properties | FAN_OUT)
    table.sql(
        "INSERT INTO {t} SELECT id, int(id % 2) FROM range(0, 80, 1, 2)",
        "DELETE FROM {t} WHERE id IN (1, 2, 41)",
        "DELETE FROM {t} WHERE id IN (3, 43)",
    )
    return table


def test_compact_deletes_merges_the_position_deletes_of_a_partition(icekeel, create):
    assert_compacts_deletes(icekeel, with_position_deletes(create), 2, 1, *PAIRS_SUFFICE)


def test_compact_deletes_makes_a_vector_for_each_data_file_after_an_upgrade(icekeel, create):
    table = with_position_deletes(create)
    table.sql("ALTER TABLE {t} SET TBLPROPERTIES ('format-version' = '3')")
    assert_compacts_deletes(icekeel, table, 2, 2, *PAIRS_SUFFICE)


def rewrite_under_deletes(table):
    options = "options => map('rewrite-all', 'true'), where => 'c = 1'"
    table.spark.sql(f"CALL default.system.rewrite_data_files(table => '{table}', {options})")


def test_compact_deletes_drops_what_a_rewrite_left_dangling(icekeel, create):
    table = with_position_deletes(create)
    # The new file takes the sequence number of this commit, which puts it past every delete.
    table.sql("INSERT INTO {t} VALUES (100, 1)")
    rewrite_under_deletes(table)
    assert_compacts_deletes(icekeel, table, 2, 0)


def test_compact_deletes_warns_that_spark_takes_more_than_manifests_prove_dangling(icekeel, spark, create):
    table = with_position_deletes(create)
    # The new file shares its sequence number with the last delete, which names no data file.
    rewrite_under_deletes(table)
    rows = table.rows()
    step = plan(icekeel, table, "compact-deletes")
    (result,) = run(spark, step)
    assert (step["forecast"]["delete_files_removed"], result["rewritten_delete_files_count"]) == (1, 2)
    assert table.rows() == rows
    assert ["every position delete file" in caveat for caveat in step["caveats"]] == [True]


def test_compact_manifests_merges_those_of_every_spec(icekeel, spark, create):
    table = create("id bigint, c int", partitioned_by="c", properties=MERGE_ON_READ)
    table.sql(
        "INSERT INTO {t} VALUES (1, 1), (2, 1), (3, 2), (4, 2)",
        "INSERT INTO {t} VALUES (5, 1)",
        "DELETE FROM {t} WHERE id = 1",
        "DELETE FROM {t} WHERE id = 3",
        "ALTER TABLE {t} ADD PARTITION FIELD bucket(2, id)",
        "INSERT INTO {t} VALUES (6, 1)",
        "INSERT INTO {t} VALUES (7, 2)",
    )
    rows, files, before = table.rows(), live_files(table), column(table, "manifests", "path")
    step = plan(icekeel, table, "compact-manifests", "--threshold", "excess-manifests=2")
    run(spark, step)
    after = column(table, "manifests", "path")
    assert_forecast(step, "manifests", before, after)
    assert step["forecast"]["manifests_after"] == 3
    assert step["forecast"]["bytes_read"] == sum(local_path(path).stat().st_size for path in before - after)
    assert (table.rows(), live_files(table)) == (rows, files)


@pytest.mark.parametrize(
    ("version", "keep", "removed"),
    [(1, 1, 4), (2, 1, 4), (3, 1, 4), (2, 3, 2)],
    ids=["v1", "v2", "v3", "keep_3"],
)
def test_expire_frees_what_it_forecasts(icekeel, spark, create, version, keep, removed):
    properties = EXPIRE_AT_ONCE | {"format-version": version, "history.expire.min-snapshots-to-keep": keep}
    table = create(
        "id bigint, c int", partitioned_by="c", properties=properties | (MERGE_ON_READ if version > 1 else {})
    )
    table.sql(
        "INSERT INTO {t} VALUES (0, 0)",
        "ALTER TABLE {t} CREATE TAG pinned",
        "INSERT OVERWRITE {t} SELECT id, int(id % 2) FROM range(0, 10, 1, 1)",
        "DELETE FROM {t} WHERE id IN (1, 2)",
        "DELETE FROM {t} WHERE id IN (3, 4)",
        "INSERT OVERWRITE {t} VALUES (20, 0)",
        "INSERT INTO {t} VALUES (21, 1)",
    )
    rows, stored, before = table.rows(), table.stored(), column(table, "snapshots", "snapshot_id")
    step = plan(icekeel, table, "expire")
    run(spark, step)
    gone = stored.keys() - table.stored().keys()
    assert_forecast(step, "snapshots", before, column(table, "snapshots", "snapshot_id"))
    assert step["forecast"]["snapshots_removed"] == removed
    assert step["forecast"]["objects_deleted"] == len(gone)
    assert step["forecast"]["bytes_freed"] == sum(stored[path] for path in gone)
    assert table.rows() == rows
    assert table.sql("SELECT * FROM {t} VERSION AS OF 'pinned'") == [{"id": 0, "c": 0}]


def test_orphans_lists_old_strays_and_deletes_nothing(icekeel, spark, create):
    table = create("id bigint")
    table.sql("INSERT INTO {t} VALUES (1)")
    old = table.folder / "data" / "old.parquet"
    old.touch()
    for path in table.stored():
        os.utime(path, (86400, 86400))
    (table.folder / "data" / "recent.parquet").touch()
    stored = table.stored()
    listed = run(spark, plan(icekeel, table, "orphans"))
    assert [local_path(row["orphan_file_location"]) for row in listed] == [old]
    assert table.stored() == stored


def test_whole_playbook_runs_in_order_and_leaves_nothing_to_compact(icekeel, spark, create):
    table = create("id bigint, c int", partitioned_by="c", properties=EXPIRE_AT_ONCE)
    table.sql(*(f"INSERT INTO {{t}} VALUES ({number}, 0), ({number}, 1)" for number in range(5)))
    rows, stored = table.rows(), table.stored()
    steps = icekeel.steps(*table.arguments, "--for", "spark", "--threshold", "excess-manifests=2")
    assert list(steps) == ["compact", "compact-manifests", "expire", "orphans"]
    for step in steps.values():
        run(spark, step)
    gone = stored.keys() - table.stored().keys()
    assert len(live_files(table)[0]) == steps["compact"]["forecast"]["data_files_after"]
    assert (
        len(column(table, "manifests", "path")) == steps["compact-manifests"]["forecast"]["manifests_after"]
    )
    assert len(column(table, "snapshots", "snapshot_id")) == steps["expire"]["forecast"]["snapshots_after"]
    assert steps["expire"]["forecast"]["bytes_freed"] == sum(stored[path] for path in gone)
    assert table.rows() == rows
    assert icekeel.steps(*table.arguments, "--only", "compact,compact-deletes,compact-manifests") == {}
