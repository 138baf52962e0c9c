"""create, register, rename, drop, alter and ref, with PyIceberg as the judge."""

import json
import shlex
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable

from support.views import column, pick
from support.warehouse import Warehouse

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

COLUMNS = "id int not null, region string, price decimal(9, 2), ts timestamp, at struct<x: float, y: int>"
NOON = datetime(2026, 1, 31, 12, tzinfo=UTC)
ROW = {"id": 1, "region": "eu", "price": Decimal("1.50"), "ts": NOON, "at": {"x": 0.5, "y": 2}}


class Lake(Warehouse):
    def create(self, *arguments, name="db.t", schema=COLUMNS):
        return self.json("create", name, "--schema", schema, *arguments)

    def append(self, *rows):
        table = self.load()
        table.append(pa.Table.from_pylist(list(rows), table.schema().as_arrow()))
        return table.current_snapshot().snapshot_id

    def rows(self, name="db.t", **options):
        return sorted(self.load(name).scan(**options).to_arrow().to_pylist(), key=lambda row: row["id"])

    def undo(self, done):
        self.icekeel.run(*shlex.split(done["undo"])[1:])


@pytest.fixture(params=["sqlite", "path"])
def any_lake(request, icekeel, warehouse):
    return Lake(icekeel, warehouse, request.param)


@pytest.fixture
def lake(icekeel, warehouse):
    return Lake(icekeel, warehouse, "sqlite")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_created_table_is_what_was_asked_for(any_lake, version):
    done = any_lake.create(
        *["--partition-by", "days(ts), bucket(4, id) as shard", "--sort-by", "ts desc", "--identifier", "id"],
        *["--format-version", version, "--property", "owner=a=b"],
    )
    table = any_lake.load()
    assert pick(done, "action", "status", "location") == ("create", "done", table.location())
    assert table.format_version == version
    assert [(f.field_id, f.name, f.required) for f in table.schema().fields[:2]] == [
        (1, "id", True),
        (2, "region", False),
    ]
    assert str(table.schema().find_type("ts")) == "timestamptz"
    assert table.schema().identifier_field_ids == [1]
    assert [(f.field_id, f.name, str(f.transform)) for f in table.spec().fields] == [
        (1000, "ts_day", "day"),
        (1001, "shard", "bucket[4]"),
    ]
    assert [str(field) for field in table.sort_order().fields] == ["4 DESC NULLS LAST"]
    assert table.properties["owner"] == "a=b"
    assert any_lake.rows() == []
    assert "already" in any_lake.run("create", "db.t", "--schema", "a int", status=None).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--schema", "id bigin"], "Did you mean 'bigint'?"),
        (["--schema", "id int", "--partition-by", "days(id)"], "not defined on the type int"),
        (["--schema", "region string", "--sort-by", "regoin"], "Did you mean 'region'?"),
        (["--schema", "a int, A int"], "two columns"),
        (["--schema", "v variant"], "--format-version 3"),
        (["--schema", "a " + "array<" * 5000], "nested over"),
    ],
)
def test_a_wrong_definition_makes_not_even_a_catalog(lake, arguments, said):
    assert said in lake.run("create", "db.t", *arguments, status=2).err
    assert not lake.folder.exists()


def test_a_dry_run_changes_no_byte(lake):
    assert lake.create("--dry-run")["status"] == "planned"
    assert not lake.folder.exists()
    metadata = lake.create()["metadata_location"]
    lake.append(ROW)
    before = lake.files()
    for command in [
        ["create", "db.u", "--schema", "a int"],
        ["register", "db.u", metadata],
        ["rename", "db.t", "u"],
        ["drop", "db.t"],
        ["alter", "db.t", "--drop-column", "price"],
        ["ref", "create", "db.t", "v1", "--tag"],
    ]:
        planned = lake.json(*command, "--dry-run")
        assert planned["status"] == "planned"
        assert planned["changes"]
    assert lake.files() == before


def test_a_table_keeps_its_rows_through_rename_drop_and_register(lake):
    lake.create()
    lake.append(ROW)
    lake.run("rename", "db.t", "archive.old")
    assert lake.rows("archive.old") == [ROW]
    assert "--yes" in lake.run("drop", "archive.old", status=2).err
    dropped = lake.json("drop", "archive.old", "--yes")
    assert lake.judge().list_tables("archive") == []

    # The old name is free, but its folder is not.
    assert lake.create()["location"] not in dropped["metadata_location"].rsplit("/", 2)
    lake.undo(dropped)
    assert (lake.rows("archive.old"), lake.rows()) == ([ROW], [])
    assert "already exists" in lake.run("rename", "db.t", "archive.old", status=1).err
    assert "Did you mean 'archive.old'?" in lake.run("drop", "archive.odl", "--yes", status=1).err


def test_register_replaces_only_when_told_to_and_can_be_undone(lake):
    empty = lake.create()["metadata_location"]
    lake.append(ROW)
    assert "--replace" in lake.run("register", "db.t", empty, status=1).err
    replaced = lake.json("register", "db.t", empty, "--replace")
    assert lake.rows() == []
    lake.undo(replaced)
    assert lake.rows() == [ROW]


def test_a_path_catalog_has_no_names_to_change(icekeel, warehouse):
    lake = Lake(icekeel, warehouse, "path")
    metadata = lake.create()["metadata_location"]
    before = lake.files()
    for command in [["rename", "db.t", "u"], ["drop", "db.t", "--yes"], ["register", "db.u", metadata]]:
        assert lake.run(*command, status=None).status in (1, 2)
    assert lake.files() == before


def test_what_a_catalog_owns_is_read_only_by_path(lake):
    done = lake.create()
    for path in [done["location"], done["metadata_location"]]:
        assert "read-only" in lake.icekeel.run("alter", path, "--property", "a=b", status=2).err


@pytest.mark.parametrize("version", [1, 2])
def test_old_rows_follow_their_columns(lake, version):
    lake.create("--format-version", version)
    lake.append(ROW)
    done = lake.json(
        *["alter", "db.t", "--rename-column", "region to zone, at.y to z", "--drop-column", "price"],
        *["--add-column", "region string first, price string, at.label string after x"],
        *["--widen-column", "id bigint, at.x double", "--move-column", "ts last", "--make-optional", "id"],
        *["--column-comment", "zone = 'it''s where'"],
    )
    assert pick(done, "status", "attempts") == ("done", 1)
    old = {
        "region": None,
        "id": 1,
        "zone": "eu",
        "at": {"x": 0.5, "label": None, "z": 2},
        "price": None,
        "ts": NOON,
    }
    new = old | {"id": 1 << 40, "region": "north", "price": "free"}
    lake.append(new)
    assert lake.rows() == [old, new]
    assert list(lake.rows()[0]) == list(old)
    assert lake.load().schema().find_field("zone").doc == "it's where"


@pytest.mark.parametrize("version", [1, 2])
def test_rows_are_found_under_every_partitioning(lake, version):
    lake.create("--format-version", version, "--partition-by", "region")
    lake.append(ROW)
    lake.run("alter", "db.t", "--drop-partition-field", "region", "--add-partition-field", "id")
    lake.append(ROW | {"id": 2}, ROW | {"id": 3, "region": "us"})
    lake.run("alter", "db.t", "--add-partition-field", "region", "--sort-by", "price desc")
    assert column(lake.rows(row_filter="region = 'eu'"), "id") == [1, 2]
    assert column(lake.rows(row_filter="id = 1"), "id") == [1]
    assert [str(field) for field in lake.load().sort_order().fields] == ["3 DESC NULLS LAST"]


def test_a_table_stays_readable_without_the_column_that_it_was_partitioned_by(lake):
    lake.create("--partition-by", "region")
    lake.append(ROW)
    assert "--drop-partition-field" in lake.run("alter", "db.t", "--drop-column", "region", status=2).err
    done = lake.run("alter", "db.t", "--drop-column", "region", "--drop-partition-field", "region")
    assert "older partition spec 0" in done.err
    assert column(lake.rows(), "id") == [1]


def test_imported_values_stay_with_their_column(lake, tmp_path):
    lake.create(schema="id bigint, a string, b string")
    pq.write_table(pa.table({"id": [1], "a": ["from a"], "b": ["from b"]}), tmp_path / "bare.parquet")
    lake.load().add_files([str(tmp_path / "bare.parquet")])
    done = lake.run(
        "alter",
        "db.t",
        "--rename-column",
        "a to c",
        "--drop-column",
        "b",
        "--add-column",
        "a string, b string",
    )
    assert "without field ids" in done.err
    assert lake.rows() == [{"id": 1, "c": "from a", "a": None, "b": None}]


def test_a_default_is_recorded_for_old_and_new_rows(any_lake):
    any_lake.create("--format-version", 3)
    any_lake.run(
        "alter", "db.t", "--add-column", "plan string not null default 'free', fee decimal(4, 2) default -1.5"
    )
    any_lake.run("alter", "db.t", "--column-default", "plan = 'pro'")
    plan, fee = any_lake.load().schema().fields[-2:]
    assert (plan.required, plan.initial_default, plan.write_default) == (True, "free", "pro")
    assert fee.initial_default == Decimal("-1.50")


def test_properties_are_set_and_unset_and_secrets_stay_unsaid(any_lake):
    any_lake.create("--property", "old=1")
    done = any_lake.run(
        "alter", "db.t", "--property", "s3.secret-access-key=hunter2", "--unset-property", "old"
    )
    assert "hunter2" not in done.out + done.err
    assert any_lake.load().properties.keys() == {"s3.secret-access-key", "write.parquet.compression-codec"}
    assert any_lake.json("alter", "db.t", "--unset-property", "old")["status"] == "skipped"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "no change was asked for"),
        (["--drop-column", "regoin"], "Did you mean 'region'?"),
        (["--drop-colum", "region"], "Did you mean '--drop-column'?"),
        (["--rename-column", "region"], "--rename-column: expected TO"),
        (["--add-column", ""], "--add-column"),
        (["--drop-partition-field", "day(tz)"], "day(ts)"),
        (["--property", "a=b", "--widen-column", "id string"], "cannot change from int to string"),
    ],
)
def test_one_wrong_change_stops_them_all(lake, arguments, said):
    lake.create("--partition-by", "days(ts)")
    before = lake.files()
    assert said in lake.run("alter", "db.t", *arguments, status=2).err
    assert lake.files() == before


def test_processes_at_once_lose_no_change(any_lake):
    any_lake.create()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: any_lake.run("alter", "db.t", "--property", f"k{n}={n}"), range(16)))
    assert any_lake.load().properties.keys() >= {f"k{n}" for n in range(16)}


@pytest.mark.parametrize(
    ("mishap", "status", "word", "files_left"),
    [("RAISE(IGNORE)", 5, "conflict", 0), ("zeroblob(2000000000)", 4, "unknown", 1)],
)
def test_a_lost_commit_is_tidied_away_and_a_doubtful_one_is_not(lake, mishap, status, word, files_left):
    lake.create("--property", "commit.retry.num-retries=1")
    before = lake.files().keys()
    with closing(sqlite3.connect(lake.folder / "catalog.db")) as database:
        database.execute(f"CREATE TRIGGER mishap BEFORE UPDATE ON iceberg_tables BEGIN SELECT {mishap}; END")
    done = lake.json("alter", "db.t", "--property", "a=b", status=status)
    assert (done["status"], len(done["errors"])) == (word, 1)
    assert len(lake.files().keys() - before) == files_left
    assert "a" not in lake.load().properties


def test_changing_a_copy_never_touches_the_original(any_lake, tmp_path):
    any_lake.create()
    before = any_lake.files()
    copy = Lake(any_lake.icekeel, tmp_path / "copy", any_lake.kind)
    shutil.copytree(any_lake.folder, copy.folder, dirs_exist_ok=True)
    remap = ["--remap", f"{any_lake.folder}={copy.folder}"]
    assert "--remap" in copy.run("alter", "db.t", "--property", "a=b", status=2).err
    copy.run("alter", "db.t", "--property", "a=b", *remap)
    assert {"key": "a", "value": "b"} in copy.json("inspect", "db.t", "properties", *remap)["rows"]
    assert any_lake.files() == before


def test_refs_point_where_they_were_told_and_each_change_can_be_undone(lake):
    lake.create()
    assert "no snapshot" in lake.run("ref", "create", "db.t", "v1", "--tag", status=1).err
    first, second = lake.append(ROW), lake.append(ROW | {"id": 2})
    lake.run("ref", "create", "db.t", "v1", "--tag", "--at", first, "--max-ref-age", "1d")
    lake.run("ref", "create", "db.t", "audit", "--branch", "--at", "v1", "--min-snapshots-to-keep", 3)
    before = lake.load().refs()
    assert (before["v1"].snapshot_ref_type, before["v1"].snapshot_id, before["v1"].max_ref_age_ms) == (
        "tag",
        first,
        86_400_000,
    )

    moved = lake.json("ref", "replace", "db.t", "audit", "--at", "main", "--max-snapshot-age", "1h")
    audit = lake.load().refs()["audit"]
    assert (audit.snapshot_id, audit.min_snapshots_to_keep, audit.max_snapshot_age_ms) == (
        second,
        3,
        3_600_000,
    )
    dropped = lake.json("ref", "drop", "db.t", "v1")
    assert column(lake.json("ref", "list", "db.t")["refs"], "name") == ["audit", "main"]
    lake.undo(moved)
    lake.undo(dropped)
    assert lake.load().refs() == before
    assert column(lake.json("ref", "list", "db.t", "--tag")["refs"], "snapshot_id") == [str(first)]
    assert "1 day" in lake.run("ref", "list", "db.t").out
    assert len(lake.rows()) == len(lake.load().history()) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["craete", "x"], 2, "Did you mean 'create'?"),
        (["create", "x"], 2, "--branch or --tag"),
        (["create", "audit", "--tag"], 1, "already a tag"),
        (["create", "123", "--tag"], 2, "cannot be the name"),
        (["create", "x", "--tag", "--min-snapshots-to-keep", "2"], 2, "for branches"),
        (["create", "x", "--tag", "--max-ref-age", "0s"], 2, "above zero"),
        (["replace", "main", "--at", "audit"], 2, "does not move main"),
        (["drop", "main"], 2, "cannot be dropped"),
        (["drop", "audit", "--branch"], 2, "is a tag"),
        (["drop", "audti"], 1, "Did you mean 'audit'?"),
    ],
)
def test_a_wrong_ref_is_refused(icekeel, forge, arguments, status, said):
    table = forge()
    table.ref("audit", table.commit([table.data()]))
    table.commit([table.data()])
    assert said in icekeel.run("ref", arguments[0], table, *arguments[1:], status=status).err


def test_a_folder_takes_a_tag_as_its_next_version(icekeel, forge):
    table = forge()
    snapshot = table.commit([table.data()], ago=10_000)
    done = icekeel.run("ref", "create", table, "v1", "--tag", "--max-ref-age", "1s", "--json")
    assert "next expiry will drop" in done.err
    assert StaticTable.from_metadata(str(table)).refs()["v1"].snapshot_id == snapshot.id
    logged = json.loads(next(table.folder.glob("metadata/v3.*")).read_text())["metadata-log"]
    assert logged[-1]["metadata-file"].endswith(table.metadata_path.name)
