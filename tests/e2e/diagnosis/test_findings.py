import shlex

import pytest

from support.faulty_tables import FAULTS, one_file, stream
from support.forge import DAY, HOUR, MIB, MINUTE, NOW
from support.program import findings
from support.views import column, instant, milliseconds, pick

FLINK = {"flink.job-id": "a1b2", "flink.max-committed-checkpoint-id": 7}


@pytest.fixture
def planted(forge):
    def plant(finding, name="db/t", **options):
        table = forge(name, **options)
        FAULTS[finding](table)
        return table

    return plant


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_healthy_table_has_no_findings_and_no_plan(icekeel, forge, version):
    table = forge(version=version, spec=[("ts", "day")])
    for day in range(4):
        table.commit([table.data(500 * MIB, day) for _ in range(3)], ago=(3 - day) * DAY)
    assert icekeel.doctor(table, "--fail-on", "low")["findings"] == []
    assert icekeel.steps(table) == {}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_alone_and_its_command_runs(icekeel, planted, warehouse, fault):
    table = planted(fault, "my db/it's $HOME", location="s3://bucket/t")
    arguments = ["-c", warehouse, "--remap", f"s3://bucket/t={table}"]
    found = findings(icekeel.doctor(*arguments))
    assert set(found) == (
        {fault, "small-files"} if fault in ("trickle-ingest", "old-partition-spec") else {fault}
    )
    assert all(pick(found[fault], "summary", "advice", "evidence"))
    assert fault in icekeel.run("doctor", *arguments).out

    program, *words = shlex.split(found[fault]["command"])
    if program != "icekeel":
        assert (program, words[0], len(words)) == ("spark-sql", "-e", 2)
    elif words[0] == "inspect":
        assert icekeel.run(*words).out
    elif words[0] == "check":
        assert icekeel.json(*words, "--dry-run", status=0 if "--repair" in words else 3)["tables"][0][
            "problems"
        ]
    elif words[0] == "ref":
        assert icekeel.json(*words, "--yes")["status"] == "done"
    elif words[0] == "alter":
        assert icekeel.json(*words)["status"] == "done"
    else:
        steps = icekeel.json(*words, "--dry-run")["steps"]
        assert steps
        assert words[0] in ("fix", steps[0]["action"])


def test_a_table_that_is_read_only_as_named_gets_statements_for_its_fix(icekeel, planted):
    finding = findings(icekeel.doctor(planted("small-files").metadata_path))["small-files"]
    assert "CALL " in icekeel.run(*shlex.split(finding["command"])[1:]).out


@pytest.mark.parametrize(
    ("summary", "engine", "job", "setting"),
    [
        (FLINK, "flink", "a1b2", "execution.checkpointing.interval"),
        (
            {"spark.app.id": "app-1", "spark.sql.streaming.queryId": "q7", "spark.sql.streaming.epochId": 3},
            *("spark-streaming", "q7", "trigger(processingTime)"),
        ),
        (
            {"kafka.connect.commit-id": "c", "kafka.connect.offsets.control-iceberg.connect-orders": "{}"},
            *("kafka-connect", "connect-orders", "iceberg.control.commit.interval-ms"),
        ),
        (lambda n: {"trino_query_id": f"q{n}", "trino_user": "etl"}, "trino", "etl", None),
        (lambda n: {"spark.app.id": f"app-{n}"}, "spark", None, None),
    ],
    ids=["flink", "spark streaming", "kafka connect", "trino", "one-off spark applications"],
)
def test_trickle_ingest_names_the_writer_and_its_setting(icekeel, forge, summary, engine, job, setting):
    table = forge()
    stream(table, {"engine-name": "innocent"}, size=512 * MIB, until=20 * MINUTE)
    stream(table, summary, size=3 * MIB)
    (trickle,) = [f for f in icekeel.doctor(table)["findings"] if f["id"] == "trickle-ingest"]
    evidence = trickle["evidence"]
    assert pick(evidence, "engine", "job", "setting", "causes") == (
        engine,
        job,
        setting,
        ["frequent-commits"],
    )
    assert pick(evidence, "commits", "median_interval_ms", "bytes_per_file") == (12, MINUTE, 3 * MIB)
    # The first round interval at which 3 MiB a minute is no longer a small file.
    assert evidence["suggested_interval_ms"] == 15 * MINUTE
    assert (setting or "15 minutes") in trickle["advice"]


def test_many_tasks_writing_one_partition_are_blamed_on_distribution(icekeel, forge):
    table = forge(spec=[("region", "identity")])
    stream(table, FLINK, size=8 * MIB, files=8, partition=["eu"])
    trickle = findings(icekeel.doctor(table))["trickle-ingest"]
    assert pick(trickle["evidence"], "causes", "files_per_commit") == (["fan-out"], 8)
    assert shlex.split(trickle["command"])[1:] == [
        "alter",
        str(table),
        "--property",
        "write.distribution-mode=hash",
    ]


def test_maintenance_and_empty_commits_do_not_hide_a_dead_job(icekeel, forge):
    table = forge()
    stream(table, FLINK, until=DAY)
    written = list(table.snapshots.values())[-1].files()
    table.commit(
        [table.data(12 * MIB)], written, operation="replace", ago=HOUR, summary={"spark.app.id": "x"}
    )
    table.commit(summary=FLINK, ago=0)
    diagnosis = icekeel.doctor(table)
    assert milliseconds(diagnosis["commits"]["last_changed_at"]) == NOW - DAY
    assert list(findings(diagnosis)) == ["stale-writer"]
    assert pick(findings(diagnosis)["stale-writer"]["evidence"], "engine", "job") == ("flink", "a1b2")


def test_a_job_restarted_under_a_new_id_is_not_stale(icekeel, forge):
    table = forge()
    stream(table, FLINK, size=512 * MIB, until=DAY)
    one_file(table, summary=FLINK | {"flink.job-id": "c3d4"})
    assert icekeel.doctor(table)["findings"] == []


def test_over_partitioning_suggests_the_spec_that_fixes_it(icekeel, planted):
    evidence = findings(icekeel.doctor(planted("over-partitioned")))["over-partitioned"]["evidence"]
    assert pick(evidence, "partitions", "suggested_spec", "partitions_after") == (240, "day(ts)", 10)


def test_the_command_line_beats_the_tables_thresholds(icekeel, planted):
    table = planted("undersized-files", properties={"write.target-file-size-bytes": str(100 * MIB)})
    assert icekeel.doctor(table)["findings"] == []
    (finding,) = icekeel.doctor(table, "--threshold", "target-file-size=1g")["findings"]
    (step,) = icekeel.json(*shlex.split(finding["command"])[1:], "--dry-run")["steps"]
    assert (finding["id"], step["target_file_bytes"]) == ("undersized-files", 1024 * MIB)


@pytest.mark.parametrize(
    ("fault", "statuses"),
    [("small-files", [3, 3, 3]), ("invalid-property", [0, 3, 3]), ("oversized-files", [0, 0, 3])],
)
def test_fail_on_fails_at_that_severity_or_worse(icekeel, planted, fault, statuses):
    table = planted(fault)
    icekeel.run("doctor", table)
    for severity, status in zip(["high", "medium", "low"], statuses, strict=True):
        icekeel.run("doctor", table, "--fail-on", severity, status=status)


def test_only_findings_new_since_the_baseline_fail(icekeel, planted, tmp_path):
    table = planted("summary-mismatch", properties={"read.split.target-size": "wide"})
    baseline = tmp_path / "baseline.json"
    baseline.write_text(icekeel.run("doctor", table, "--json").out)
    gate = [table, "--baseline", baseline, "--fail-on", "low"]
    assert icekeel.doctor(*gate)["changes"] == {
        "verdict": "same",
        "new_findings": [],
        "resolved_findings": [],
        "inventory": {},
    }

    FAULTS["small-files"](table)
    changes = icekeel.doctor(*gate, status=3)["changes"]
    assert pick(changes, "new_findings", "resolved_findings") == (["small-files"], ["summary-mismatch"])
    assert changes["inventory"]["data_files"] == {"before": 1, "after": 121}


def test_at_takes_an_id_a_tag_a_branch_or_an_instant(icekeel, forge):
    table = forge()
    first = table.commit([table.data()], ago=3 * HOUR)
    second = table.commit([table.data()], ago=2 * HOUR)
    side = table.commit([table.data()], ago=HOUR, branch="side")
    table.ref("launch", first)
    refs = {first.id: first, "launch": first, "side": side, "main": second}
    refs |= {
        instant(second.timestamp_ms - 1): first,
        instant(second.timestamp_ms): second,
        instant(NOW): second,
    }
    for ref, snapshot in refs.items():
        diagnosis = icekeel.doctor(table, "--at", ref)
        assert diagnosis["snapshot_id"] == str(snapshot.id)
        assert diagnosis["inventory"]["data_files"] == len(snapshot.files())
    assert "launch" in icekeel.run("doctor", table, "--at", "lunch", status=1).err
    icekeel.run("doctor", table, "--at", instant(first.timestamp_ms - 1), status=1)


def test_top_shortens_lists_but_not_totals(icekeel, forge):
    table = forge(spec=[("id", "identity")])
    table.commit([table.data(MIB, count) for count in [5, 8, 6, 7] for _ in range(count)])
    partitions = icekeel.doctor(table, "--top", 2)["partitions"]
    assert column(partitions["flagged"], "partition") == ["id=8", "id=7"]
    assert pick(partitions, "count", "flagged_count") == (4, 4)


def test_tables_are_listed_worst_first(icekeel, planted, forge, warehouse):
    forge("db/a")
    for name, fault in {"b": "oversized-files", "c": "small-files", "d": "invalid-property"}.items():
        planted(fault, f"db/{name}")
    assert column(icekeel.json("doctor", "-c", warehouse)["tables"], "table") == [
        "db.c",
        "db.d",
        "db.b",
        "db.a",
    ]
