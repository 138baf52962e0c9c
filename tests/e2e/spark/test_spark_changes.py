"""Spark judges the change feed, the statistics and the revert."""

import itertools
import random

import pyarrow.parquet as pq
import pytest

from support.busy.upserter import load_upserter
from support.changes import bag, replay
from support.spark import local_path

COLUMNS = "id bigint, part int, total bigint, note string"


def modes(mode, version):
    return {"format-version": version} | {
        f"write.{command}.mode": mode for command in ("delete", "update", "merge")
    }


def call(table, procedure, more=""):
    return table.spark.sql(f"CALL default.system.{procedure}(table => '{table.arguments[0]}'{more})")


def spark_change(rng, step, next_ids):
    condition = f"id % 5 = {rng.randrange(5)} AND part != {rng.randrange(3)}"
    values = ", ".join(f"({id_}, {id_ % 3}, {step}, 'new')" for id_ in itertools.islice(next_ids, 6))
    return rng.choice(
        [
            f"INSERT INTO {{t}} VALUES {values}",
            f"DELETE FROM {{t}} WHERE {condition}",
            f"UPDATE {{t}} SET total = total + 1 WHERE {condition}",
        ]
    )


@pytest.mark.parametrize(
    ("version", "mode"), [(2, "merge-on-read"), (3, "merge-on-read"), (2, "copy-on-write")]
)
def test_replaying_the_changes_from_any_snapshot_gives_any_later_one(spark, create, icekeel, version, mode):
    rng, upserter, next_ids = random.Random(f"{version}{mode}"), load_upserter(spark), itertools.count(30)
    table = create(COLUMNS, partitioned_by="part", properties=modes(mode, version))
    table.sql("INSERT INTO {t} SELECT id, id % 3, 0, 'first' FROM range(30)")
    states = {}
    for step in range(15):
        if step % 5 == 4:
            repair = rng.choice(["compact", "compact-deletes", "compact-manifests"])
            icekeel.run(repair, *table.arguments, "--rewrite-all", "--yes")
        elif step == 7:
            call(table, "rewrite_data_files", ", options => map('rewrite-all', 'true')")
        elif step % 2:
            keys = rng.choices(range(40), k=8)
            lines = [
                f"{key},{key % 3}" + f",{step},up{n}" * (rng.random() < 0.7) for n, key in enumerate(keys)
            ]
            upserter.commit(table.java(), "\n".join(lines), "step", str(step), f"s{step}")
        else:
            table.sql(spark_change(rng, step, next_ids))
        states[table.metadata()["current-snapshot-id"]] = table.rows()
    for since, until in itertools.combinations(states, 2):
        flags = rng.choice([[], ["--net"], ["--on", "id"], ["--net", "--on", "id"]])
        rows = icekeel.json("changes", *table.arguments, "--since", since, "--until", until, *flags)["rows"]
        assert replay(states[since], rows) == bag(states[until]), (since, until, flags)
        if "--net" in flags:
            before, after = bag(states[since]), bag(states[until])
            assert len(rows) == (before - after).total() + (after - before).total()

    last_change = [
        snapshot for snapshot in table.metadata()["snapshots"] if snapshot["summary"].get("step") == "13"
    ]
    icekeel.run("revert", *table.arguments, last_change[0]["snapshot-id"], "--yes")
    assert table.rows() == states[last_change[0]["parent-snapshot-id"]]


def test_on_copy_on_write_it_equals_sparks_changelog_view(spark, create, icekeel):
    rng, next_ids = random.Random(5), itertools.count(30)
    table = create(COLUMNS, partitioned_by="part", name="changelog")
    table.sql("INSERT INTO {t} SELECT id, id % 3, 0, 'first' FROM range(30)")
    for step in range(7):
        table.sql(spark_change(rng, step, next_ids))
        if step == 3:
            icekeel.run("compact", *table.arguments, "--rewrite-all", "--yes")
    for options, flags in (
        ("", []),
        (", identifier_columns => array('id')", ["--on", "id"]),
        (", net_changes => true", ["--net"]),
    ):
        call(table, "create_changelog_view", ", changelog_view => 'theirs'" + options)
        ours = icekeel.json("changes", *table.arguments, *flags)["rows"]
        for row in ours:
            del row["_commit_sequence_number"]
        assert sorted(map(repr, ours)) == sorted(map(repr, spark.sql("SELECT * FROM theirs"))), flags


def distinct_values(table):
    metadata = table.metadata()
    (file,) = [
        file for file in metadata["statistics"] if file["snapshot-id"] == metadata["current-snapshot-id"]
    ]
    return {blob["fields"][0]: int(blob["properties"]["ndv"]) for blob in file["blob-metadata"]}


def test_our_sketches_extend_javas_and_spark_plans_with_them(spark, create, icekeel):
    columns = (
        "l bigint, i int, f float, d double, m decimal(20, 2), s string, y binary, b "
        "boolean, day date, ts timestamp"
    )
    values = (
        "id, id, id, id, id - 50, repeat('é', id), cast(string(id) AS binary), id > 5, "
        "date_from_unix_date(int(id)), timestamp_seconds(id)"
    )
    table = create(columns, name="sketched")
    table.sql(f"INSERT INTO {{t}} SELECT {values} FROM range(1, 101)")
    call(table, "compute_table_stats")
    table.sql(f"INSERT INTO {{t}} SELECT {values} FROM range(51, 151)")
    (step,) = icekeel.json("analyze", *table.arguments, "--yes")["steps"]
    assert distinct_values(table) == dict.fromkeys(range(1, 11), 150) | {8: 2}
    assert step["data_files_read"] == int(table.metadata()["snapshots"][-1]["summary"]["added-data-files"])
    spark.sql("SET spark.sql.cbo.enabled = true")
    try:
        statistics = spark.session.table(str(table))._jdf.queryExecution().optimizedPlan().stats()
        assert statistics.attributeStats().values().mkString("\n").count("ColumnStat(Some(150)") == 9
    finally:
        spark.sql("RESET spark.sql.cbo.enabled")


@pytest.mark.parametrize("version", [2, 3])
def test_partition_statistics_equal_sparks(spark, create, icekeel, version):
    def rows():
        (file,) = table.metadata()["partition-statistics"]
        return pq.read_table(local_path(file["statistics-path"])).to_pylist()

    table = create(COLUMNS, partitioned_by="part", properties=modes("merge-on-read", version))
    table.sql("INSERT INTO {t} SELECT id, nullif(id % 4, 3), 0, 'first' FROM range(30)")
    load_upserter(spark).commit(table.java(), "1,1\n2,2,5,up", "step", "1", "s")
    table.sql(
        "ALTER TABLE {t} ADD PARTITION FIELD truncate(2, note)",
        "INSERT INTO {t} VALUES (40, 1, 0, 'later')",
        "DELETE FROM {t} WHERE id % 7 = 0",
    )
    call(table, "compute_partition_stats")
    theirs = rows()
    table.java().updatePartitionStatistics().removePartitionStatistics(
        table.metadata()["current-snapshot-id"]
    ).commit()
    icekeel.run("analyze", *table.arguments, "--yes")
    assert rows() == theirs
    read_by_java = table.java().newPartitionStatisticsScan().scan()
    assert sum(row.dataRecordCount() for row in iter_java(read_by_java)) == 32


def iter_java(iterable):
    iterator = iterable.iterator()
    while iterator.hasNext():
        yield iterator.next()
