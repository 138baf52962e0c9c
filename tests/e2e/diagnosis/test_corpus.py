"""Tables that other engines wrote, against the answers in the corpus's expected.json."""

import json
import os
import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow.fs import LocalFileSystem
from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO
from pyiceberg.table import StaticTable

from support.rows import in_order, scan_arrow
from support.views import VIEWS

if not os.environ.get("ICEKEEL_CORPUS"):
    pytest.skip("ICEKEEL_CORPUS does not name a corpus of tables", allow_module_level=True)

CORPUS = Path(os.environ["ICEKEEL_CORPUS"])
TABLES = json.loads((CORPUS / "expected.json").read_text())
# Tables that compaction refuses, with a part of the reason.
REFUSED_REWRITES = {
    "duckdb-iceberg/equality_delete_cross_partition": "do not fit the signed 64 bits",
    "duckdb-iceberg/equality_delete_extra_column": "do not fit the signed 64 bits",
    "duckdb-iceberg/partition_month": "may have lost entries",
}
# What is wrong with current snapshots, apart from sizes, which edits by hand left wrong in many.
FLAWS = {
    "duckdb-iceberg/object_storage_layout": {"wrong-statistics"},  # Its values were anonymised.
    "duckdb-iceberg/partition_month": {"wrong-summary"},
}
COUNTS = [
    "snapshots",
    "manifests",
    "partitions",
    "data_files",
    "data_bytes",
    "records",
    "position_delete_files",
    "deletion_vectors",
    "equality_delete_files",
]


def each(wanted):
    return pytest.mark.parametrize("table", [t for t in TABLES if wanted(t)], ids=lambda t: t["table"])


each_whole_table = each(lambda table: "error" not in table and not table.get("metadata_only"))


def metadata_file(table):
    return CORPUS / table["table"] / table["metadata"]


def remaps(table):
    return [f"--remap={prefix}={CORPUS / table['table']}" for prefix in table["path_prefixes"]]


def assert_expected(diagnosis, table):
    assert {key: diagnosis["inventory"][key] for key in COUNTS} == {key: table[key] for key in COUNTS}
    assert diagnosis["format_version"] == table["format_version"]
    assert diagnosis["snapshot_id"] == table["current_snapshot_id"]


@each_whole_table
def test_a_metadata_file_gives_the_expected_counts(icekeel, table):
    assert_expected(icekeel.doctor(metadata_file(table), *remaps(table)), table)


@each_whole_table
def test_a_folder_gives_the_expected_counts(icekeel, table):
    assert_expected(icekeel.doctor(CORPUS / table["table"], *remaps(table)), table)


@each_whole_table
def test_every_view_and_plan_runs(icekeel, table):
    target = [metadata_file(table), *remaps(table)]
    views = {view: icekeel.inspect(*target, view) for view in VIEWS if view != "all-files"}
    data = [file for file in views["files"] if file["content"] == 0]
    assert len(data) == table["data_files"]
    assert sum(row["total_data_file_size_in_bytes"] for row in views["partitions"]) == table["data_bytes"]
    assert len(views["manifests"]) == table["manifests"]
    # As in Spark, all-files fails if a file of an older snapshot is gone.
    has_gaps = "unreadable-history" in icekeel.run("doctor", *target).out
    icekeel.run("inspect", *target, "all-files", status=int(has_gaps))
    for engine in ["spark", "athena", "trino"]:
        icekeel.run("plan", *target, "--for", engine, "--threshold", "min-input-files=2")


@each(lambda table: table.get("metadata_only"))
def test_metadata_alone_gives_its_snapshots(icekeel, table):
    assert len(icekeel.inspect(metadata_file(table), "snapshots")) == table["snapshots"]
    refs = {ref["name"]: ref["snapshot_id"] for ref in icekeel.inspect(metadata_file(table), "refs")}
    assert refs.get("main") == table["current_snapshot_id"]
    for view in ["schema", "properties", "history", "metadata-log"]:
        icekeel.run("inspect", metadata_file(table), view)


@each(lambda table: "error" in table)
def test_invalid_metadata_is_refused_by_name(icekeel, table):
    result = icekeel.run("doctor", metadata_file(table), "--json", status=1)
    (error,) = result.json["errors"]
    assert result.json["tables"] == []
    assert error["file"] == str(metadata_file(table))
    assert error["file"] in result.err


@each(lambda table: table.get("live_rows") is not None)
def test_sql_reads_every_column_and_metadata_view(icekeel, table):
    def rows(query, view=""):
        return icekeel.json("sql", query.format(f"'{metadata_file(table)}{view}'"), *remaps(table))["rows"]

    assert rows("select count(hash(t)) as n from {} t") == [{"n": table["live_rows"]}]
    files = rows("from {}", "$data_files")
    assert sum(file["record_count"] for file in files) == table["records"]
    assert sum(row["total_size"] for row in rows("from {}", "$partitions")) == table["data_bytes"]
    assert len(rows("from {}", "$manifests")) == table["manifests"]


@each_whole_table
def test_a_scan_counts_and_reads_the_live_rows(icekeel, table):
    target = [metadata_file(table), *remaps(table)]
    assert icekeel.run("scan", *target, "--count").out == f"{table['live_rows']}\n"
    assert len(icekeel.run("scan", *target, "--format", "jsonl").out.split("\n")) - 1 == table["live_rows"]


class CopiedFileIO(PyArrowFileIO):
    """Opens a corpus table's files where they are now, and never anywhere else."""

    def __init__(self, table):
        super().__init__()
        self.table = table

    def new_input(self, location):
        for prefix in self.table["path_prefixes"]:
            if location.startswith(prefix):
                path = f"{CORPUS / self.table['table']}/{location.removeprefix(prefix)}"
                return PyArrowFile(location, path, LocalFileSystem())
        raise FileNotFoundError(location)


def with_pyicebergs_bug(value, kind):
    """It reads a null list of structs as an empty one. pyarrow, given the same file, agrees with us."""
    if pa.types.is_list(kind) and pa.types.is_struct(kind.value_type):
        return value or []
    if pa.types.is_struct(kind) and value is not None:
        return {field.name: with_pyicebergs_bug(value[field.name], field.type) for field in kind}
    return value


@each(lambda table: table.get("pyiceberg", {}).get("scans"))
def test_a_scan_gives_the_values_that_pyiceberg_reads(icekeel, table):
    judge = StaticTable.from_metadata(str(metadata_file(table)))
    judge.io = CopiedFileIO(table)
    ours = scan_arrow(icekeel, metadata_file(table), *remaps(table))
    rows = [with_pyicebergs_bug(row, pa.struct(ours.schema)) for row in in_order(ours)]
    assert in_order(rows) == in_order(judge.scan().to_arrow())


@each(lambda table: table.get("live_rows") is not None)
def test_altering_a_copy_keeps_its_rows_and_its_history(icekeel, table, tmp_path):
    copy = shutil.copytree(CORPUS / table["table"], tmp_path / "copy")
    before = icekeel.inspect(metadata_file(table), "snapshots")
    prefixes = [table["location"], *table["path_prefixes"]]
    reach = ["-c", f"sqlite:///{copy}/catalog.db", *(f"--remap={prefix}={copy}" for prefix in prefixes)]
    icekeel.run("register", "db.t", copy / table["metadata"], *reach)
    alter = ["alter", "db.t", "--add-column", "added int first", "--add-partition-field", "added", *reach]
    has_unsigned_ids = any(int(snapshot["snapshot_id"]) >= 1 << 63 for snapshot in before)
    if has_unsigned_ids or (
        table["format_version"] == 3 and b"next-row-id" not in metadata_file(table).read_bytes()
    ):
        assert "with the engine that wrote it" in icekeel.run(*alter, status=1).err
        return
    if table["equality_delete_files"] or b'"added-equality-delete' in metadata_file(table).read_bytes():
        assert "the table is upserted" in icekeel.run(*alter, status=2).err
        alter = ["alter", "db.t", "--add-column", "added int first", *reach]
    icekeel.run(*alter)
    counted = icekeel.json("sql", "select count(hash(t)) as n from db.t t where added is null", *reach)
    assert counted["rows"] == [{"n": table["live_rows"]}]
    assert icekeel.inspect("db.t", "snapshots", *reach) == before


@each(lambda table: table.get("live_rows"))
def test_a_copy_has_the_same_rows_after_compaction_or_is_refused_unchanged(icekeel, table):
    copy = icekeel.home / "copy"
    shutil.copytree(CORPUS / table["table"], copy, copy_function=shutil.copyfile)
    prefixes = [*table["path_prefixes"], table["location"]]
    access = ["-c", copy / "catalog", *(f"--remap={prefix}={copy}" for prefix in prefixes)]
    icekeel.run("register", "db.t", copy / table["metadata"], *access)

    def rows():
        return sorted(icekeel.run("scan", "db.t", "--format", "jsonl", *access).out.split("\n"))

    before, files = rows(), set(copy.rglob("*.*"))
    result = icekeel.run("compact", "db.t", "--rewrite-all", "--yes", "--json", *access, status=None)
    assert rows() == before
    if table["table"] in REFUSED_REWRITES:
        assert REFUSED_REWRITES[table["table"]] in result.out
        assert set(copy.rglob("*.*")) == files
    else:
        assert [step["status"] for step in result.json["steps"]] == ["done"], result.err


@each_whole_table
def test_a_deep_check_reports_only_what_is_wrong(icekeel, table):
    (report,) = icekeel.json("check", metadata_file(table), "--deep", *remaps(table), status=None)["tables"]
    found = {problem["kind"] for problem in report["problems"] if problem["scope"] == "current"}
    assert found - {"wrong-size", "wrong-manifest-counts"} == FLAWS.get(table["table"], set())
