"""Methods, their results and their errors. PyIceberg judges the rows."""

import html
import logging
import pickle
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

import icekeel as api


def ids(house):
    return sorted(row["id"] for row in house.records())


def test_a_plan_is_applied_later_and_gives_a_typed_receipt(table, house):
    assert table.doctor().findings[0].id == "small-files"
    plan = table.plan()
    assert plan.apply(dry_run=True).receipt_id is None
    table.load([{"id": 12}])
    receipt = plan.apply()
    assert (receipt.steps[0].actual.data_files_removed, receipt.steps[0].actual.snapshots_removed) == (
        6,
        None,
    )
    assert receipt.started_at <= receipt.finished_at <= datetime.now(UTC)
    assert table.receipts().receipts[0].receipt_id == receipt.receipt_id
    assert table.expire(older_than=timedelta(0), retain_last=2).steps[0].actual.snapshots_after == 2
    assert ids(house) == list(range(13))


def test_python_values_become_flags(catalog, house):
    table = catalog.table("db.t")
    table.create(
        ["id bigint", "note string", "n int"],
        partition_by=["bucket(2, id)", "n"],
        property={"a": True, "b": "x=y, z"},
    )
    assert {"a": "true", "b": "x=y, z"}.items() <= house.load().properties.items()
    first = table.load([{"id": 1, "note": "--yes", "n": 1}, {"id": 2, "note": "b", "n": 1}])
    before = datetime.now(UTC)
    assert table.update({"note": "'[a,b]'", "n": 5}, where="-id = -2").rows == 1
    assert table.merge([{"id": 3, "note": "c", "n": 0}], on=["id", "n"]).rows_inserted == 1
    assert house.tuples() == [(1, "--yes", 1), (2, "[a,b]", 5), (3, "c", 0)]
    for at in (int(first.snapshot_id), before, before.astimezone().replace(tzinfo=None)):
        assert table.scan("note = 'b'", at=at, count=True) == 1
    assert table.delete("id = 1", dry_run=True).status == "planned"
    table.ref("create", "v1", tag=True, max_ref_age=timedelta(days=1))
    assert table.ref("list").refs[1].max_ref_age_ms == 86_400_000
    table.rename("db.renamed")
    assert (table.name, table.scan(count=True)) == ("db.renamed", 3)


def test_each_exit_status_has_its_exception(table, catalog, house):
    with pytest.raises(api.UsageError, match="--older-than"):
        table.expire(older_than="3M")
    with pytest.raises(api.ProblemFoundError, match=r"db\.t: ") as found:
        table.doctor(fail_on="low")
    assert pickle.loads(pickle.dumps(found.value)).result.tables[0].findings[0].id == "small-files"
    with pytest.raises(api.Error, match=r"Did you mean 'db\.t'") as failed:
        catalog.compact("db.t", "db.tt")
    assert type(failed.value) is api.Error
    assert (failed.value.result.steps[0].status, failed.value.result.errors[0].table) == ("done", "db.tt")
    with pytest.raises(AttributeError, match=r"Use expire\(\)"):
        table.vacuum()


@pytest.mark.parametrize("options", [{"only": []}, {"branch": ""}])
def test_an_empty_value_does_not_mean_everything(table, house, options):
    head = house.head()
    with pytest.raises(api.UsageError, match="empty"):
        table.fix(**options)
    assert house.head() == head


@pytest.mark.parametrize("name", ["db", "db.*", "--all"])
def test_a_table_is_never_a_namespace_a_glob_or_a_flag(table, catalog, house, name):
    head = house.head()
    for call in ("fix", "compact", "plan", "doctor"):
        with pytest.raises(api.Error):
            getattr(catalog.table(name), call)()
    assert house.head() == head


def test_a_diagnosis_shows_as_the_report_and_its_sections_are_frames(table):
    diagnosis = table.doctor()
    assert html.unescape(diagnosis._repr_html_()).count("small-files") > 0
    assert diagnosis.file_sizes.to_pandas().files.sum() == diagnosis.inventory.to_pandas().data_files[0] == 6
    assert "small-files" in diagnosis.findings.to_arrow()["id"].to_pylist()
    assert len(table.inspect("snapshots").to_pandas()) == 6
    assert pa.table(table.inspect("snapshots")).num_rows == 6


def test_warnings_go_to_logging(table, caplog):
    with caplog.at_level(logging.WARNING, "icekeel"):
        table.load([{"id": 20}])
    assert "'note'" in caplog.text


def test_a_pyiceberg_table_brings_its_catalog_and_is_refreshed(api_environment, icekeel, tmp_path):
    (icekeel.home / ".pyiceberg.yaml").write_text("catalog:\n  mine:\n    uri: sqlite:///other.db\n")
    theirs = SqlCatalog("mine", uri=f"sqlite:///{tmp_path}/c.db", warehouse=f"file://{tmp_path}/w")
    theirs.create_namespace("db")
    twin = theirs.create_table("db.t", pa.schema({"id": pa.int64()}))
    table = api.table(twin)
    for number in range(5):
        table.load([{"id": number}])
    assert len(twin.scan().plan_files()) == 5
    table.plan().apply()
    assert len(twin.scan().plan_files()) == 1
    twin.append(pa.table({"id": [5]}))
    assert api.connect(theirs).sql("SELECT sum(id) AS total FROM db.t").to_pylist() == [{"total": 15}]
    assert api.table(StaticTable.from_metadata(twin.metadata_location)).scan(count=True) == 6
    with pytest.raises(api.UsageError, match="cannot reach"):
        api.connect(SqlCatalog("memory", uri="sqlite:///:memory:"))


def test_a_cursor_moves_only_once_its_changes_have_been_read(table):
    assert table.changes(cursor="c").schema.names[-4] == "_change_type"
    assert table.changes(cursor="c").to_arrow().num_rows == 12
    deleted = table.delete("id = 3")
    table.revert(deleted.snapshot_id)
    assert [(row["_change_type"], row["id"]) for row in table.changes(cursor="c")] == [
        ("DELETE", 3),
        ("INSERT", 3),
    ]
    assert table.changes(cursor="c").to_json() == []
    assert table.analyze().steps[0].distinct_values.id == 12
