"""Cases in which the figures could be made to tell the wrong story."""

import pytest

from support.faulty_tables import stream
from support.forge import DAY, GIB, HOUR, MIB
from support.program import findings

FLINK = {"flink.job-id": "ingest"}


@pytest.fixture
def table(forge):
    return forge()


def test_a_retention_job_of_the_same_engine_does_not_hide_a_dead_writer(icekeel, table):
    stream(table, {"spark.app.id": "ingest"}, size=512 * MIB, until=DAY)
    oldest = next(iter(table.snapshots.values()))
    table.commit(remove=oldest.files(), summary={"spark.app.id": "cleanup"})
    assert findings(icekeel.doctor(table))["stale-writer"]["evidence"]["job"] == "ingest"


def test_commits_that_were_never_published_do_not_make_a_writer_fresh(icekeel, table):
    stream(table, FLINK, size=512 * MIB, until=DAY)
    table.commit([table.data()], summary=FLINK, branch=None)
    assert "stale-writer" in findings(icekeel.doctor(table))


def test_a_burst_of_commits_is_promised_no_file_size(icekeel, table):
    stream(table, FLINK, every=1)
    advice = findings(icekeel.doctor(table))["trickle-ingest"]["advice"]
    assert "execution.checkpointing.interval" in advice
    assert "files of about" not in advice


def test_skew_is_unknown_while_a_row_count_is(icekeel, table):
    table.set_spec([("region", "identity")])
    table.commit([table.data(GIB // 2, "eu", records=-1), table.data(GIB // 2, "us")])
    diagnosis = icekeel.doctor(table)
    assert (diagnosis["partitions"]["skew_cv"], diagnosis["partitions"]["hot_share"]) == (None, None)
    assert "partition-skew" not in findings(diagnosis)


def test_skew_is_judged_and_reported_within_the_current_spec(icekeel, table):
    table.commit([table.data(records=10**9)], ago=HOUR)
    table.set_spec([("region", "identity")])
    table.commit([table.data(512 * MIB, region, records=970 if region == "a" else 10) for region in "abcd"])
    evidence = findings(icekeel.doctor(table))["partition-skew"]["evidence"]
    assert (evidence["hottest"], evidence["hot_share"]) == ("region=a", 0.97)


def test_findings_on_a_branch_offer_no_plan_for_main(icekeel, table):
    table.commit([table.data()])
    table.commit([table.data(MIB) for _ in range(10)], branch="b")
    finding = findings(icekeel.doctor(table, "--at", "b"))["small-files"]
    assert finding["command"] == f"icekeel doctor {table}"


def test_the_memory_limit_counts_the_files_of_old_snapshots(icekeel, table):
    old = [table.data() for _ in range(100)]
    table.commit(old)
    table.commit([table.data()], remove=old)
    assert "Raise --memory" in icekeel.run("doctor", table, "--memory", "1KiB", status=1).err
