"""metrics, serve, --metrics-out and traces."""

import base64
import json
import os
import shutil
import signal
import time
from datetime import UTC, datetime

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from support.advised import make_unhealthy
from support.forge import DAY
from support.lakes.proxy import Proxy, Reply
from support.served import eventually, fetch, serving, total
from support.warehouse import Warehouse

COMPACT = {"match": "db.*", "actions": ["compact"], "repair-every": "0s"}


@pytest.fixture
def unhealthy(house):
    return make_unhealthy(house)


def data_files(house, name="db.t"):
    return len(house.load(name).scan().plan_files())


def leave_orphan(house):
    path = house.folder / "db/t/data/lost.parquet"
    path.write_bytes(b"x" * 77)
    os.utime(path, (0, 0))
    return path


@pytest.mark.asan
def test_the_figures_are_those_that_pyiceberg_finds(unhealthy):
    leave_orphan(unhealthy)
    policy = unhealthy.file("p.yaml", "version: 1\ntables: [{match: db, freshness: 2h}]")
    text = unhealthy.run("metrics", "--deep", "--policy", policy).out
    size = sum(task.file.file_size_in_bytes for task in unhealthy.load().scan().plan_files())
    assert 'icekeel_table_data_files{catalog="default",table="db.t"} 12\n' in text
    expected = {
        "data_bytes": size,
        "records": 12,
        "snapshots": 6,
        "partitions": 2,
        "files_under_target_ratio": 1,
    }
    expected |= {"orphan_files": 1, "orphan_bytes": 77, "freshness_objective_seconds": 7200}
    assert {name: total(text, f"table_{name}") for name in expected} == expected
    assert total(text, "table_rewrite_backlog_bytes") >= size
    assert total(text, "table_scan_plan_seconds") > 0
    assert total(unhealthy.run("metrics").out, "table_orphan_files") is None


@pytest.mark.asan
def test_a_table_that_cannot_be_read_is_down_and_the_others_go_on(unhealthy):
    unhealthy.run("create", 'db.a"b', "--schema", "id int")
    for path in (unhealthy.folder / "db/t/metadata").glob("*.avro"):
        path.unlink()
    text = unhealthy.run("metrics", status=1).out
    assert (total(text, "table_up", "db.t"), total(text, "table_up", r"db.a\"b")) == (0, 1)
    assert total(text, "table_errors_total", "db.t", "read") == 1
    assert total(text, "table_data_files", "db.t") is None


@pytest.mark.asan
def test_a_batch_run_writes_its_tables_and_what_it_did(unhealthy, icekeel):
    def written(*arguments):
        unhealthy.run(*arguments, "--yes", "--metrics-out", "m.prom")
        return (icekeel.home / "m.prom").read_text()

    text = written("compact", "db.t")
    assert total(text, "table_data_files") == 2
    assert total(text, "repairs_total", '"compact"', "done") == total(text, "commits_total", "done") == 1
    assert total(written("alter", "db.t", "--add-column", "n int"), "schema_changes_total") == 1
    assert total(written("expire", "db.t", "--older-than", "0s"), "table_quarantined_bytes") > 0
    unhealthy.refused("alter", "db.t", "--add-column", "m int", "--yes", "--metrics-out", "/proc/none/m.prom")


def test_overdue_deletion_and_replication_lag(unhealthy, icekeel):
    assert total(unhealthy.run("metrics").out, "table_deletion_overdue_seconds") == 0
    policy = unhealthy.file("p.yaml", "version: 1\ntables: [{match: db, retention: {older-than: 1ms}}]")
    assert total(unhealthy.run("metrics", "--policy", policy).out, "table_deletion_overdue_seconds") > 0
    standby = Warehouse(icekeel, icekeel.home / "standby")
    unhealthy.run("replicate", "db.t", "--to-catalog", standby.folder, "--yes")
    unhealthy.fill("note,part\nx,y\n")
    assert (
        total(
            standby.run("metrics", "--replicas-of", unhealthy.folder).out, "table_replication_lag_snapshots"
        )
        == 1
    )
    with serving(standby, policy={"tables": [COMPACT]}) as served:
        served.refreshes(5)
    assert data_files(standby) == 12


@pytest.mark.asan
@pytest.mark.tsan
def test_an_unchanged_table_is_not_read_again_and_a_changed_one_is(unhealthy):
    with serving(unhealthy, "--no-cache", "--deep-every", "0s") as served:
        metadata = unhealthy.folder / "db/t/metadata"
        metadata.rename(unhealthy.folder / "away")
        served.refreshes()
        assert (served.total("surveys_total"), served.total("table_errors_total")) == (1, 0)
        (unhealthy.folder / "away").rename(metadata)
        unhealthy.fill("note,part\nx,y\n")
        unhealthy.run("create", "db.new", "--schema", "id int")
        eventually(lambda: served.total("table_data_files") == 13 and served.total("table_up") == 2)
        assert "db.new" in fetch(f"{served.url}/")[1]
        served.process.send_signal(signal.SIGTERM)
        assert served.process.wait(60) == -signal.SIGTERM
        assert served.messages()[-1] == "Stopping."


@pytest.mark.asan
@pytest.mark.tsan
def test_it_needs_a_token_beyond_loopback_and_checks_it(unhealthy):
    assert "--allow-anonymous" in unhealthy.run("serve", "--listen", "192.0.2.1:9480", status=2).err
    assert "HOST:PORT" in unhealthy.run("serve", "--listen", "9480", status=2).err
    with serving(unhealthy) as served:
        assert fetch(f"{served.url}/metrics", Host="rebound.example")[0] == 403
        assert (
            "cannot listen"
            in unhealthy.run("serve", "--listen", served.url.removeprefix("http://"), status=1).err
        )
    with serving(unhealthy, "--token-file", unhealthy.file("token", "open-sesame\n")) as served:
        basic = "Basic " + base64.b64encode(b"anyone:open-sesame").decode()
        for path in ("/", "/metrics", "/receipts", "/receipts.json"):
            given = ["", "Bearer open-sesamE", "Basic !", "Bearer open-sesame", basic]
            assert [fetch(served.url + path, Authorization=one)[0] for one in given] == [401] * 3 + [200] * 2
        assert fetch(f"{served.url}/healthz")[0] == 200


def far_window():
    hour = (datetime.now(UTC).hour + 12) % 24
    return f"{hour:02}:00-{hour:02}:30"


@pytest.mark.parametrize(
    ("policy", "flags"),
    [
        (None, []),
        ({"tables": [{"match": "*", "target-file-size": "1GiB"}]}, []),
        ({"tables": [COMPACT | {"match": "other"}]}, []),
        ({"tables": [COMPACT | {"windows": far_window()}]}, []),
        ({"tables": [COMPACT | {"settled-for": "1h"}]}, []),
        ({"tables": [COMPACT], "budget": {"bytes": 10}}, []),
        ({"tables": [COMPACT]}, ["--dry-run"]),
    ],
)
def test_it_changes_nothing_that_the_policy_does_not_allow(unhealthy, policy, flags):
    before = unhealthy.files()
    with serving(unhealthy, *flags, policy=policy) as served:
        served.refreshes(10)
    assert unhealthy.files() == before


@pytest.mark.asan
@pytest.mark.tsan
def test_it_repairs_only_by_the_listed_actions_and_shows_the_receipt(unhealthy):
    rows, orphan = unhealthy.tuples(), leave_orphan(unhealthy)
    rule = COMPACT | {"retention": {"older-than": "0s"}}
    with serving(unhealthy, policy={"tables": [rule]}) as served:
        eventually(lambda: served.total("table_data_files") == 2)
        served.refreshes(10)
        assert served.total("repairs_total") == 1
        assert "db.t" in fetch(f"{served.url}/receipts")[1]
        assert json.loads(fetch(f"{served.url}/receipts.json")[1])["receipts"][0]["command"] == "serve"
    assert (unhealthy.tuples(), len(unhealthy.load().snapshots()), orphan.exists()) == (rows, 7, True)
    with serving(unhealthy, policy={"tables": [rule | {"actions": ["expire", "orphans"]}]}) as served:
        eventually(lambda: (served.total("table_snapshots"), served.total("table_orphan_files")) == (1, 0))
    assert (unhealthy.tuples(), orphan.exists()) == (rows, False)


@pytest.mark.asan
def test_the_budget_goes_to_the_best_gain_and_outlives_a_restart(unhealthy):
    for n in range(6):
        unhealthy.fill("note\n" + "".join(f"{os.urandom(16).hex()}{n}\n" for _ in range(100)), name="db.a")
    costs = {
        step["table"]: step["forecast"]["bytes_read"]
        for step in unhealthy.json("plan", "--only", "compact")["steps"]
    }
    policy = {"tables": [COMPACT], "budget": {"bytes": sum(costs.values()) - 1}}
    for _ in range(2):
        with serving(unhealthy, policy=policy) as served:
            eventually(lambda: served.total("table_data_files", "db.t") == 2)
            eventually(lambda: any("db.a: The budget leaves out" in line for line in served.messages()))
    assert data_files(unhealthy, "db.a") == 6


def test_a_failed_repair_or_a_damaged_receipt_spends_no_budget(unhealthy):
    unhealthy.file(".local/state/icekeel/receipts/9999.json", "{")
    cost = unhealthy.json("plan", "--only", "compact")["steps"][0]["forecast"]["bytes_read"]
    next((unhealthy.folder / "db/t").rglob("*.parquet")).unlink()
    with serving(unhealthy, policy={"tables": [COMPACT], "budget": {"bytes": cost}}) as served:
        eventually(lambda: served.total("table_repair_failures"))
        for n in range(6):
            unhealthy.fill(f"id\n{n}\n", name="db.u")
        eventually(lambda: served.total("repairs_total", "db.u", "done"))


@pytest.mark.tsan
def test_a_failing_table_cools_down_while_the_others_are_repaired(unhealthy):
    make_unhealthy(unhealthy, "db.u")
    for path in (unhealthy.folder / "db/t").rglob("*.parquet"):
        path.write_bytes(b"x" * path.stat().st_size)
    with serving(unhealthy, policy={"tables": [COMPACT]}) as served:
        eventually(
            lambda: served.total("table_data_files", "db.u") == 2 and served.total("table_repair_failures")
        )
        served.refreshes(10)
        assert served.total("repairs_total", "db.t", "failed") == 1


@pytest.mark.tsan
def test_two_servers_repair_each_table_once(house):
    names = [f"db.t{n}" for n in range(4)]
    rows = [make_unhealthy(house, name).tuples(name) for name in names]
    for name in names:
        lease = house.folder / name.replace(".", "/") / "_icekeel/leases/7"
        lease.parent.mkdir(parents=True)
        lease.write_text(
            json.dumps(
                {"format": "icekeel-lease", "format_version": 1, "expires_ms": int(time.time() + 900) * 1000}
            )
        )
    policy = {"tables": [COMPACT]}
    with serving(house, policy=policy) as one, serving(house, "--state", "other", policy=policy) as other:
        other.refreshes(10)
        assert one.total("table_data_files") == 48
        for lease in list(house.folder.rglob("leases/7")):
            lease.unlink()
        eventually(lambda: one.total("table_data_files") == other.total("table_data_files") == 8)
        assert one.total("repairs_total", "conflict") is other.total("repairs_total", "conflict") is None
    assert [house.tuples(name) for name in names] == rows
    assert [len(house.load(name).snapshots()) for name in names] == [7] * 4


@pytest.mark.parametrize("line", ["windows: 2-5", "windows: noon 02:00-05:00", "freshness: soon"])
def test_a_bad_window_or_objective_is_refused_by_its_line(unhealthy, line):
    policy = unhealthy.file("p.yaml", f"version: 1\ntables:\n  - match: db\n    {line}\n")
    assert "line 4" in unhealthy.run("metrics", "--policy", policy, status=2).err


@pytest.mark.asan
@pytest.mark.tsan
def test_a_run_is_one_trace_of_its_loads_plan_repair_and_commit(unhealthy):
    with Proxy(interceptor=lambda *_: Reply(200)) as collector:
        # Spans nest by thread, and any of several threads may make the commit.
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url}
        unhealthy.json("compact", "db.t", "--yes", "--threads", "1", env=env)
    sent = [
        one for r in collector.requests for one in ExportTraceServiceRequest.FromString(r.body).resource_spans
    ]
    assert {a.key: a.value.string_value for a in sent[0].resource.attributes}["service.name"] == "icekeel"
    spans = {span.name: span for one in sent for scope in one.scope_spans for span in scope.spans}
    assert spans.keys() == {"icekeel compact", "load", "plan", "repair", "commit"}
    assert len({span.trace_id for span in spans.values()}) == 1
    assert spans["commit"].parent_span_id == spans["repair"].span_id


def test_a_hundred_busy_tables_do_not_keep_another_from_its_turn(house):
    make_unhealthy(house, "db.cold")
    rows = "id\n" + "1\n" * 800
    for number in range(100):
        house.fill(rows, "--property", "write.target-file-size-bytes=1", name=f"hot.t{number}")
        house.run("alter", f"hot.t{number}", "--unset-property", "write.target-file-size-bytes")
    rules = [COMPACT, COMPACT | {"match": "hot.*", "settled-for": "1h"}]
    with serving(house, policy={"tables": rules}) as served:
        eventually(lambda: served.total("table_data_files", "db.cold") == 2)


def test_a_stale_table_stays_stale_once_only_maintenance_is_left_in_its_history(unhealthy):
    unhealthy.run("compact", "db.t", "--yes")
    unhealthy.run("expire", "db.t", "--older-than", "0s", "--retain-last", "1", "--yes")
    assert total(unhealthy.run("metrics").out, "table_freshness_seconds") > 0


def test_a_snapshot_is_overdue_only_from_the_commit_that_displaced_it(icekeel, forge):
    table = forge()
    table.commit([table.data()], ago=100 * DAY)
    displacer = table.commit([table.data()], ago=6 * DAY)
    overdue = total(icekeel.run("metrics", table).out, "table_deletion_overdue_seconds")
    assert DAY / 1000 <= overdue <= time.time() - (displacer.timestamp_ms + 5 * DAY) / 1000 + 1


def quarantine_that_is_due(house):
    leave_orphan(house)
    house.run("orphans", "db.t", "--yes")
    (record,) = house.folder.glob("db/t/_quarantine/*.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"purge_after_ms": 0}))
    return record


def test_a_policy_of_orphans_alone_purges_what_it_quarantined(unhealthy):
    record = quarantine_that_is_due(unhealthy)
    with serving(unhealthy, policy={"tables": [COMPACT | {"actions": ["orphans"]}]}):
        eventually(lambda: not record.exists())


def test_a_saved_plan_purges_the_quarantine_of_an_idle_table(unhealthy):
    record = quarantine_that_is_due(unhealthy)
    unhealthy.run("plan", "db.t", "--only", "expire", "--out", "plan.json")
    unhealthy.run("apply", "plan.json", "--yes")
    assert not record.exists()


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("tables:\n  - match: *_tmp\n", "starts with *"),
        ("tables:\n\t- match: a\n", "tab"),
        ("tables: [{match: a}\n", "Close each ["),
        ("tables:\n  - match: a\n   actions: []\n", "indentation"),
    ],
)
def test_a_policys_syntax_error_names_its_cause(house, text, advice):
    policy = house.file("policy.yaml", "version: 1\n" + text)
    assert advice in house.run("metrics", "--policy", policy, status=2).err


def test_a_copy_that_is_remapped_gets_no_warning(unhealthy, icekeel, tmp_path):
    copy = Warehouse(icekeel, shutil.copytree(unhealthy.folder, tmp_path / "copy"))
    assert copy.run("compact", "db.t", "--yes", "--remap", f"{unhealthy.folder}={copy.folder}").err == ""
