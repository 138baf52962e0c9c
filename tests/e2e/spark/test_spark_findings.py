"""Runs the findings' commands on Spark's tables, and checks that they have the promised effect."""

import shlex

import pytest

from support.program import findings

ONE_ROW = "INSERT INTO {t} (id) VALUES (1)"


def diagnose(icekeel, table, *thresholds):
    return icekeel.doctor(*table.arguments, *(f"--threshold={threshold}" for threshold in thresholds))


def run_advice(icekeel, table, finding_id, *thresholds):
    finding = findings(diagnose(icekeel, table, *thresholds))[finding_id]
    program, *words = shlex.split(finding["command"])
    if program == "icekeel":
        icekeel.run(*words, "--yes")
        table.sql("REFRESH TABLE {t}")
        return finding
    flag, script = words
    assert (program, flag) == ("spark-sql", "-e")
    for statement in script.split("; "):
        table.spark.sql(statement)
    return finding


@pytest.mark.parametrize(
    ("finding_id", "threshold", "key", "value"),
    [
        ("large-metadata", "large-metadata-size=1", "write.metadata.compression-codec", "gzip"),
        ("metadata-pileup", "metadata-log-entries=1", "write.metadata.delete-after-commit.enabled", "true"),
    ],
)
def test_metadata_growth_sets_a_property(icekeel, create, finding_id, threshold, key, value):
    table = create("id bigint", f"it's {finding_id}")
    table.sql(ONE_ROW)
    run_advice(icekeel, table, finding_id, threshold)
    assert table.metadata()["properties"][key] == value


def test_missing_statistics_are_switched_on_and_then_written(icekeel, create):
    table = create("id bigint", properties={"write.metadata.metrics.default": "none"})
    table.sql(ONE_ROW)
    run_advice(icekeel, table, "missing-statistics", "min-input-files=1")
    assert table.metadata()["properties"]["write.metadata.metrics.default"] == "truncate(16)"
    run_advice(icekeel, table, "missing-statistics", "min-input-files=1")
    assert diagnose(icekeel, table)["manifests"]["files_without_statistics"] == 0
    assert table.rows() == [{"id": 1}]


@pytest.mark.parametrize("kind", ["TAG", "BRANCH"])
def test_ref_that_pins_storage_is_dropped(icekeel, create, kind):
    table = create("id bigint", properties={"history.expire.max-snapshot-age-ms": 0})
    table.sql(ONE_ROW, f"ALTER TABLE {{t}} CREATE {kind} `year-end's`", "INSERT OVERWRITE {t} VALUES (2)")
    run_advice(icekeel, table, "pinned-storage")
    assert list(table.metadata()["refs"]) == ["main"]


def test_writer_that_fans_out_is_given_hash_distribution(icekeel, create):
    table = create("id bigint, c int", partitioned_by="c", properties={"write.distribution-mode": "none"})
    insert = "INSERT INTO {t} SELECT id, 0 FROM range(0, 8, 1, 8)"
    table.sql(insert, insert, insert)
    finding = run_advice(icekeel, table, "trickle-ingest", "trickle-commits=3")
    assert finding["evidence"]["engine"] == "spark"
    table.sql(insert)
    assert table.metadata()["snapshots"][-1]["summary"]["added-data-files"] == "1"


def assert_repartitions(icekeel, table, finding_id, *thresholds):
    evidence = run_advice(icekeel, table, finding_id, *thresholds)["evidence"]
    assert diagnose(icekeel, table)["partitions"]["spec"] == evidence["suggested_spec"] != evidence["spec"]


@pytest.mark.parametrize("spec", ["hour(`event time`)", "bucket(64, id)", "id", "day(`event time`), id"])
def test_over_partitioned_table_takes_the_suggested_spec(icekeel, create, spec):
    table = create("id bigint, `event time` timestamp", partitioned_by=spec)
    table.sql("INSERT INTO {t} SELECT id, timestamp_seconds(id * 6 * 3600) FROM range(0, 12, 1, 1)")
    assert_repartitions(icekeel, table, "over-partitioned", "many-partitions=5")


@pytest.mark.parametrize("spec", [None, "year(ts)"])
def test_under_partitioned_table_takes_the_suggested_spec(icekeel, create, spec):
    table = create("id bigint, ts timestamp", partitioned_by=spec)
    table.sql("INSERT INTO {t} SELECT id, timestamp_seconds(id * 3600) FROM range(0, 4000, 1, 4)")
    thresholds = ("target-file-size=1KiB", "small-file-size=1", "large-partition-files=2")
    assert_repartitions(icekeel, table, "under-partitioned", *thresholds)


def test_skewed_table_takes_the_suggested_spec(icekeel, create):
    table = create("id bigint, c int", partitioned_by="c")
    table.sql("INSERT INTO {t} SELECT xxhash64(id), int(if(id < 8, id, 8)) FROM range(0, 4000, 1, 1)")
    thresholds = ("target-file-size=4KiB", "split-size=1KiB", "small-file-size=1")
    assert_repartitions(icekeel, table, "partition-skew", *thresholds)
