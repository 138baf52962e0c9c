"""scan, delete and update on tables that PyIceberg writes, with PyIceberg as the judge."""

import csv
import io
import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import DayTransform

from support.rows import in_order, scan, values

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "name": pa.large_string(),
        "ratio": pa.float64(),
        "price": pa.decimal128(9, 2),
        "day": pa.date32(),
        "ts": pa.timestamp("us", "UTC"),
        "blob": pa.binary(),
        "point": pa.struct({"x": pa.int32(), "y": pa.int32()}),
        "tags": pa.list_(pa.string()),
        "scores": pa.map_(pa.string(), pa.int32()),
    }
)
NAMES = ["plain", "", None, 'a "quoted", comma', "two\nlines", "ünï 🧊", "\x1b[31m"]
MODES = pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])


def row(n):
    return {
        "id": n,
        "name": NAMES[n % 7],
        "ratio": [n / 4, None, float("nan"), -0.0][n % 4],
        "price": Decimal(n - 5) / 4,
        "day": date(1969, 12, 20) + timedelta(n),
        "ts": datetime(1969, 12, 30, tzinfo=UTC) + timedelta(n // 10, microseconds=n),
        "blob": bytes([n, 0]),
        "point": None if n % 5 == 0 else {"x": n, "y": None},
        "tags": None if n % 6 == 0 else ["t", None][: n % 3],
        "scores": {"k": n},
    }


ROWS = [row(n) for n in range(40)]


@pytest.fixture
def table(icekeel, warehouse):
    """db.t: four days of ten rows, a commit for each, in row groups of five."""
    warehouse.mkdir()
    catalog = SqlCatalog("default", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=f"file://{warehouse}")
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", SCHEMA, properties={"write.parquet.row-group-limit": "5"})
    with table.update_spec() as spec:
        spec.add_field("ts", DayTransform())
    for first in range(0, 40, 10):
        table.append(pa.Table.from_pylist(ROWS[first : first + 10], SCHEMA))
    icekeel.environment["ICEKEEL_CATALOG"] = str(warehouse)
    return table


def judged(table):
    return in_order(table.refresh().scan().to_arrow())


def test_filters_choose_the_rows_that_sql_would(icekeel, table):
    assert scan(icekeel, "db.t") == judged(table) == in_order(ROWS)
    cases = {
        "id IN (3, 39, 100) OR id < 1": lambda r: r["id"] in (0, 3, 39),
        "NOT (name = 'plain' OR id > 9)": lambda r: r["name"] not in ("plain", None) and r["id"] <= 9,
        "name NOT IN ('plain', NULL)": lambda r: False,
        "name LIKE 'ü%'": lambda r: r["name"] == NAMES[5],
        "ratio > 8": lambda r: r["id"] % 4 == 2 or (r["ratio"] or 0) > 8,
        "ratio = 0": lambda r: r["ratio"] == 0,
        "price BETWEEN -0.3 AND 0.251": lambda r: r["id"] in (4, 5, 6),
        "ts < '1970-01-01' AND day >= DATE '1970-01-05'": lambda r: 16 <= r["id"] < 20,
        "point.x IS NULL": lambda r: r["point"] is None,
        "tags IS NULL": lambda r: r["tags"] is None,
        "blob = X'0700'": lambda r: r["id"] == 7,
        "id % 9 = 0 AND len(`tags`) = 0": lambda r: r["id"] in (9, 27),
        "scores['k'] + point.x = 14 OR year(ts) < 1900": lambda r: r["id"] == 7,
    }
    for where, keeps in cases.items():
        assert sorted(values(icekeel, "id", "db.t", "--where", where)) == [
            r["id"] for r in ROWS if keeps(r)
        ], where


def test_a_filter_prunes_manifests_files_and_row_groups(icekeel, table):
    result = icekeel.run("scan", "db.t", "--where", "ts >= '1970-01-01' AND id = 27", "--count", "--verbose")
    assert result.out == "1\n"
    assert "read 2 of 4 manifests, 1 of 4 data files and 1 of their 2 row groups" in result.err


def test_a_limit_stops_early(icekeel, table):
    result = icekeel.json("scan", "db.t", "--limit", 3, "--threads", 1)
    assert (len(result["rows"]), result["scanned"]["data_files_read"]) == (3, 1)
    assert icekeel.json("scan", "db.t", "--limit", 0)["rows"] == []


def test_time_travel_reads_old_rows_by_the_schema_of_their_time(icekeel, table):
    second = table.snapshots()[1]
    table.manage_snapshots().create_tag(second.snapshot_id, "v2").create_branch(
        second.snapshot_id, "b"
    ).commit()
    with table.update_schema() as schema:
        schema.rename_column("id", "key")
    instant = datetime.fromtimestamp(second.timestamp_ms / 1000, UTC) + timedelta(microseconds=500)
    for ref in (second.snapshot_id, "v2", instant.isoformat()):
        assert sorted(values(icekeel, "id", "db.t", "--at", ref)) == list(range(20))
    assert sorted(values(icekeel, "key", "db.t", "--at", "b")) == list(range(20))


def test_every_format_holds_the_same_rows(icekeel, table):
    document = icekeel.json("scan", "db.t")["rows"]
    lines = icekeel.run("scan", "db.t", "--format", "jsonl").out
    assert [json.loads(line) for line in lines.splitlines()] == document

    text = icekeel.run("scan", "db.t", "--format", "csv", "--columns", "id,name,point.x,scores").out
    assert list(csv.reader(io.StringIO(text))) == [["id", "name", "point.x", "scores"]] + [
        [str(r["id"]), r["name"] or "", str(r["id"]) if r["point"] else "", f'{{"k":{r["id"]}}}']
        for r in document
    ]
    assert '\n1,"",' in text
    assert "\n2,," in text

    assert icekeel.json("scan", "db.t", "--out", "t.parquet")["count"] == 40
    assert in_order(pq.read_table(icekeel.home / "t.parquet")) == in_order(ROWS)
    assert "\x1b" not in icekeel.run("scan", "db.t").out


def test_a_failed_scan_names_the_file_and_leaves_the_old_output(icekeel, table, warehouse):
    victim = sorted(warehouse.rglob("*.parquet"))[0]
    victim.write_bytes(victim.read_bytes()[:-20])
    out = icekeel.home / "old.csv"
    out.write_text("precious")
    assert victim.name in icekeel.run("scan", "db.t", "--out", out, status=1).err
    assert out.read_text() == "precious"
    assert list(icekeel.home.glob(".icekeel-*")) == []
    assert victim.name in icekeel.json("scan", "db.t", status=1)["errors"][0]["file"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan", "--columns", "nmae"], "Did you mean 'name'?"),
        (["scan", "--where", "prise > 1"], "Did you mean 'price'?"),
        (["scan", "--where", "upper(nmae) = 'A'"], "nmae"),
        (["scan", "--where", "day = 'soon'"], "soon"),
        (["scan", "--where", "id = 1; DROP TABLE t"], "one condition"),
        (["scan", "--where", "id > avg(id)"], "aggregate"),
        (["scan", "--format", "cvs"], "csv"),
        (["scan", "--out", "rows.xlsx"], "--format"),
        (["delete", "--yes"], "--where true"),
        (["delete", "--where", "id = 1"], "--yes"),
        (["delete", "--where", "id = 1", "--branch", "mian", "--yes"], "Did you mean 'main'?"),
        (["update", "--set", "price = 0.125", "--where", "true", "--yes"], "0.125"),
        (["update", "--set", "point.x = 1, point = NULL", "--where", "true", "--yes"], "twice"),
        (["update", "--set", "id = row_number() OVER ()", "--where", "true", "--yes"], "window"),
    ],
)
def test_a_mistake_is_a_usage_error_that_changes_nothing(icekeel, table, arguments, message):
    assert message in icekeel.run(arguments[0], "db.t", *arguments[1:], status=2).err
    assert len(table.refresh().snapshots()) == 4


@MODES
def test_a_delete_keeps_rows_for_which_its_condition_is_null(icekeel, table, mode):
    done = icekeel.json(
        "delete", "db.t", "--where", "NOT (name = 'plain') AND id < 25", "--mode", mode, "--yes"
    )
    kept = [r for r in ROWS if r["name"] in ("plain", None) or r["id"] >= 25]
    assert judged(table) == scan(icekeel, "db.t") == in_order(kept)
    assert (done["status"], done["rows"]) == ("done", 40 - len(kept))
    assert done["delete_files_added"] == (3 if mode == "merge-on-read" else 0)


@MODES
def test_an_update_sees_old_values_and_moves_rows_between_partitions(icekeel, table, mode):
    changes = ["id = -id, point.y = id", "ts = ts + INTERVAL 400 DAY", "tags = [name]", "name = NULL"]
    flags = [word for change in changes for word in ("--set", change)]
    icekeel.run("update", "db.t", *flags, "--where", "id IN (5, 11)", "--mode", mode, "--yes")
    expected = list(ROWS)
    for n, x in ((5, None), (11, 11)):
        moved = {"id": -n, "ts": ROWS[n]["ts"] + timedelta(400), "tags": [NAMES[n % 7]], "name": None}
        expected[n] = ROWS[n] | moved | {"point": {"x": x, "y": n}}
    assert judged(table) == scan(icekeel, "db.t") == in_order(expected)
    assert len(table.scan("ts > '1971-01-01T00:00:00+00:00'").to_arrow()) == 2


@MODES
def test_deleting_whole_files_writes_none(icekeel, table, mode):
    done = icekeel.json("delete", "db.t", "--where", "ts < '1970-01-01' OR id >= 30", "--mode", mode, "--yes")
    assert (done["data_files_removed"], done["data_files_added"], done["delete_files_added"]) == (3, 0, 0)
    assert judged(table) == in_order(ROWS[20:30])
    assert table.current_snapshot().summary.operation.value == "delete"


def test_no_match_a_dry_run_and_a_failure_each_leave_no_trace(icekeel, table, warehouse):
    before = set(warehouse.rglob("*.*"))
    assert icekeel.json("delete", "db.t", "--where", "id = 99")["status"] == "skipped"
    assert "delete 2 rows" in icekeel.run("delete", "db.t", "--where", "id < 2", "--dry-run").out
    overflow = "point.x = CASE WHEN id = 1 THEN 1e12 ELSE 0 END"
    assert (
        "range" in icekeel.run("update", "db.t", "--set", overflow, "--where", "true", "--yes", status=1).err
    )
    assert set(warehouse.rglob("*.*")) == before


def test_a_change_on_a_branch_leaves_main_alone(icekeel, table):
    table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "audit").commit()
    icekeel.run("delete", "db.t", "--where", "id > 0", "--branch", "audit", "--yes")
    assert values(icekeel, "id", "db.t", "--at", "audit") == [0]
    assert judged(table) == in_order(ROWS)
