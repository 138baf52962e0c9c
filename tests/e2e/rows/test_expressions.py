"""SQL that DuckDB, left to itself, would read in a way that the user does not mean."""

import json

import pytest
from pyiceberg.catalog.sql import SqlCatalog

from support.rows import values

SCHEMA = (
    "id int, ts timestamp, local timestamp_ntz, wide decimal(38, 18), ns timestamp_ns, t time, d date,"
    " s struct<x: int, y: string>, v variant, w variant, g geometry"
)


def fill(icekeel, warehouse, schema, *options):
    icekeel.environment["ICEKEEL_CATALOG"] = str(warehouse)
    icekeel.run("create", "db.t", "--schema", schema, *options)
    spec = icekeel.home / "fill.json"
    spec.write_text(json.dumps({"operations": [{"op": "ingest", "table": "db.t", "rows": 3}]}))
    icekeel.run("lab", spec)


def update(icekeel, assignments, **options):
    return icekeel.run("update", "db.t", "--set", assignments, "--where", "true", "--yes", **options)


@pytest.fixture
def table(icekeel, warehouse):
    fill(icekeel, warehouse, SCHEMA, "--format-version", 3)


@pytest.mark.usefixtures("table")
def test_a_timestamp_keeps_its_offset_however_the_term_is_shaped(icekeel):
    noon = "'2026-01-01 12:00:00+02:00'"
    update(icekeel, f"ts = TIMESTAMP {noon} + INTERVAL 1 HOUR, local = {noon}::timestamp + INTERVAL 1 HOUR")
    assert set(values(icekeel, "ts", "db.t")) == {"2026-01-01T11:00:00+00:00"}
    assert set(values(icekeel, "local", "db.t")) == {"2026-01-01T11:00:00"}
    for constant in (
        f"TIMESTAMP {noon}",
        f"(TIMESTAMP {noon})",
        f"CAST({noon} AS TIMESTAMP) + INTERVAL 0 DAY",
    ):
        assert icekeel.run("scan", "db.t", "--where", f"ts > {constant}", "--count").out == "3\n"
        assert icekeel.json("sql", f"select count(*) n from db.t where ts > {constant}")["rows"] == [{"n": 3}]


@pytest.mark.usefixtures("table")
def test_a_condition_that_would_match_too_much_is_refused(icekeel):
    for flags in (
        ["id = 1 OR 2"],
        ["NOT 0"],
        ["id = 1 OR 'y'"],
        ["true /* open"],
        ["id = 1", "--where", "true"],
    ):
        icekeel.run("delete", "db.t", "--yes", "--where", *flags, status=2)
    assert icekeel.json("delete", "db.t", "--where", "false /* a /* b */ or true -- */")["rows"] == 0
    assert len(icekeel.inspect("db.t", "snapshots")) == 1


@pytest.mark.usefixtures("table")
def test_an_assignment_that_would_lose_something_is_refused(icekeel):
    cases = {
        "wide = wide / 10": "floating point",
        "ns = ns + INTERVAL 1 DAY": "microseconds",
        "s = {'x': 9, 'yy': 'typo'}": "fields",
        "w = coalesce(v, w)": "JSON",
        "v = '12345678901234567890123'": "digits",
        "t = ('24:00:00')": "24:00",
        "d = ('infinity')": "infinite",
        "g = 'POINT(1 2)'": "WKB",
    }
    for assignment, message in cases.items():
        result = update(icekeel, assignment, status=None)
        assert message in result.err, assignment
        assert "backup" not in result.err
    assert len(icekeel.inspect("db.t", "snapshots")) == 1

    update(icekeel, "wide = 1234.567890123456789012, v = '{\"a\": 9223372036854775807}', s = (1, 'one')")
    update(icekeel, "wide = wide * 2, w = v")
    assert set(values(icekeel, "wide", "db.t")) == {"2469.135780246913578024"}
    assert values(icekeel, "w", "db.t") == [{"a": 2**63 - 1}] * 3
    assert values(icekeel, "s", "db.t") == [{"x": 1, "y": "one"}] * 3


def test_pyiceberg_reads_two_partition_fields_of_one_named_avro_type(icekeel, warehouse):
    fill(icekeel, warehouse, "a decimal(9, 2), b decimal(9, 2)", "--partition-by", "a, b")
    table = SqlCatalog("default", uri=f"sqlite:///{warehouse}/catalog.db").load_table("db.t")
    assert len(table.scan().to_arrow()) == 3


def test_a_bare_string_keeps_its_offset_wherever_it_is_a_time(house):
    noon = "2026-01-31 12:00:00+02:00"
    house.fill(
        f"id,ts,t,d,s\n1,2026-01-31 09:00,09:00,2026-01-31,{noon}\n2,2026-01-31 11:00,11:00,,x\n",
        "--schema",
        "ts timestamp_ntz, t time, d date, s string",
    )
    for where in (
        f"ts < '{noon}'",
        f"date_trunc('hour', ts) < '{noon}'",
        f"coalesce(ts, '{noon}') BETWEEN '2026-01-01 00:00' AND '{noon}'",
        "date_trunc('hour', ts) IN ('2026-01-31T11:00:00+02:00')",
        "coalesce(t, t) < '12:00:00+02:00'",
        "coalesce(t, t) < TIME '12:00:00+02:00'",
        f"lower(s) = '{noon}'",
        f"lower(s) = '{noon}'::VARCHAR",
    ):
        assert [row["id"] for row in house.json("scan", "db.t", "--where", where)["rows"]] == [1], where
        assert house.json("sql", f"select id from db.t where {where}")["rows"] == [{"id": 1}], where
    where = "coalesce(d, d) < '2026-01-31 12:00'"
    assert "used as a date" in house.refused("delete", "db.t", "--where", where, "--yes", status=2)


def test_a_backslash_in_like_needs_an_escape_clause(house):
    house.fill([{"name": name} for name in ("keep_1", "keep\\x", "tmp")])
    for where in (r"name NOT LIKE 'keep\_%'", r"lower(name) ILIKE ('keep' || '\_%') AND true"):
        assert "ESCAPE" in house.refused("delete", "db.t", "--where", where, "--yes", status=2)
        assert "ESCAPE" in house.refused("sql", f"from db.t where {where}", status=2)
    for escape, name in (("\\", "keep_1"), ("", "keep\\x")):
        found = house.json("scan", "db.t", "--where", rf"name LIKE 'keep\_%' ESCAPE '{escape}'")
        assert found["rows"] == [{"name": name}]


def test_a_preview_gives_its_share_of_the_table(house):
    house.fill("id\n1\n2\n3\n4\n")

    def preview(*arguments):
        return " ".join(house.run(*arguments, "--dry-run").out.split())

    assert "1 row, 25% of the table" in preview("delete", "db.t", "--where", "id = 1")
    assert "4 rows, which is all of the table" in preview(
        "update", "db.t", "--set", "id = 0", "--where", "id > 0"
    )
    assert "4 rows, which is all of the table" in preview("load", "db.t", "fill", "--overwrite")
    house.run("delete", "db.t", "--where", "id = 1", "--mode", "merge-on-read", "--yes")
    assert "at least 50% of the table" in preview("delete", "db.t", "--where", "id > 2")
    assert house.json("delete", "db.t", "--where", "id > 1", "--dry-run")["is_whole_table"]
    house.fill("id\n0\n")
    assert not house.json("delete", "db.t", "--where", "id > 1", "--dry-run")["is_whole_table"]


@pytest.mark.parametrize(
    "condition", ["ts::time > '10:30:00 PM'", "ts::date > '31/12/25'", "ts::date > '25-12-31'"]
)
def test_a_date_or_time_that_duckdb_would_misread_is_refused(house, condition):
    house.fill("ts,code\n2025-06-01 12:00:00,31/12/25x\n")
    assert "is not an ISO 8601" in house.refused("delete", "db.t", "--where", condition, "--yes", status=2)
    assert house.run("scan", "db.t", "--where", "lower(code) = '31/12/25x'", "--count").out == "1\n"
