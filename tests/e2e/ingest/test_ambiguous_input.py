"""A reading of a file is proved by the file, or refused."""

import json
import struct
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.rows import values

PEOPLE = [{"id": 70, "name": "red"}, {"id": 71, "name": "new"}]
OLD_SPARK = {"org.apache.spark.version": "3.3.0", "org.apache.spark.legacyDateTime": ""}
POINT = struct.pack("<BIdd", 1, 1, 10.0, 20.0)


def table(house, schema, *flags):
    house.run("create", "db.t", "--schema", schema, *flags)


def scanned(house, column):
    return values(house.icekeel, column, "db.t", "-c", house.folder)


def with_footer(house, rows, notes, **options):
    with pq.ParquetWriter(
        house.icekeel.home / "a.parquet", rows.schema, store_schema=False, **options
    ) as writer:
        writer.write_table(rows)
        writer.add_key_value_metadata(notes)
    return "a.parquet"


def test_an_object_with_the_tables_columns_is_the_row(house):
    table(house, "id int, name string")
    name = house.file("a.json", json.dumps({"tags": PEOPLE, "id": 1, "name": "Ann"}))
    assert "no column 'tags'" in house.refused("load", "db.t", name)
    house.run("load", "db.t", name, "--ignore-extra-columns")
    assert house.tuples() == [(1, "Ann")]


def test_an_object_without_them_is_a_wrapper_of_the_list_that_has_them(house):
    table(house, "id int, name string")
    name = house.file("a.json", json.dumps({"links": [{"href": "x"}], "people": PEOPLE, "next": None}))
    assert house.run("load", "db.t", name).err == ""
    assert house.tuples() == [(70, "red"), (71, "new")]


@pytest.mark.parametrize(
    "document",
    [
        {"id": 1, "data": PEOPLE},
        {"old": PEOPLE, "data": PEOPLE},
        {"data": PEOPLE * 50_000, "id": 1, "name": "x"},
    ],
    ids=["some columns", "two lists", "columns after a long list"],
)
def test_an_object_that_may_be_either_is_refused(house, document):
    table(house, "id int, name string")
    name = house.file("a.json", json.dumps(document))
    assert "--rows-in" in house.refused("load", "db.t", name, "--ignore-extra-columns")
    assert house.json("load", "db.t", name, "--rows-in", "data")["rows"] == len(document["data"])


def test_a_new_table_does_not_drop_the_members_beside_a_list(house):
    name = house.file("a.json", json.dumps({"sensor": "a", "values": PEOPLE}))
    assert "--rows-in values" in house.refused("load", "db.t", name, "--create")
    assert house.json("load", "db.t", name, "--create", "--format", "jsonl")["rows"] == 1


@pytest.mark.parametrize(
    ("text", "flags", "ids"),
    [
        ("id,v\n,\n1,a\n\n,\n2,b\n,\n,\n", [], [None, 1, None, 2]),
        ("id,v\n1,a\n,\n2,b\n", ["--skip-empty-rows"], [1, 2]),
        ("id\n1\n\n2\n\n", [], [1, None, 2]),
        ("id,v\n1,a\n,\n\\N,\n", [], [1, None, None]),
    ],
)
def test_bare_separators_are_a_row_unless_they_end_the_file(house, text, flags, ids):
    house.fill(text, *flags)
    assert scanned(house, "id") == ids


@pytest.mark.parametrize(("end", "rows"), [("2,b\n", 2502), ("", 1)])
def test_bare_separators_wait_for_the_next_chunk(house, end, rows):
    assert house.fill("id,v\n1,a\n" + ("," + " " * 1000 + "\n") * 2500 + end)["rows"] == rows


@pytest.mark.parametrize(
    "line",
    ["1\tone\\ntwo\\tC:\\\\temp\t\\\\x00ff\n", "1\tone\\\ntwo\\\tC:\\\\temp\t00ff\n"],
    ids=["postgresql", "mysql"],
)
def test_a_dump_needs_no_flag(house, line):
    table(house, "id int, note string, raw binary")
    name = house.file("dump.tsv", line + "2\t\\N\t\\N\n3\t\t\\N\n4\t\\\\N\t\\N\n\\.\n")
    assert house.run("load", "db.t", name, "--no-header").err == ""
    assert house.tuples() == [
        (1, "one\ntwo\tC:\\temp", b"\0\xff"),
        (2, None, None),
        (3, "", None),
        (4, "\\N", None),
    ]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("id,note,raw\n1,C:\\temp,\\x00ff\n", "C:\\temp"),
        ("id\tnote\traw\n1\tC:\\temp\\Users\t\\x00ff\n", "C:\\temp\\Users"),
        ('id,note,raw\n1,"\\N",00ff\n', "\\N"),
    ],
)
def test_backslashes_stay_text_in_a_file_that_is_no_dump(house, text, note):
    house.fill(text, "--schema", "raw binary")
    assert house.tuples() == [(1, note, b"\0\xff")]


def test_quotes_in_a_dump_need_a_flag(house):
    name = house.file("a.tsv", 'id\tnote\n1\t"so"\n2\t\\N\n')
    assert "--quote none" in house.refused("load", "db.t", name, "--create")
    house.run("load", "db.t", name, "--create", "--quote", "none")
    assert house.tuples() == [(1, '"so"'), (2, None)]


def test_a_word_that_is_null_among_numbers_is_ambiguous_among_text(house):
    name = house.file("a.csv", 'age,country\nNA,"NA"\n7,NA\n8,NO\n')
    assert "line 3: column 'country': 'NA' may be null" in house.refused("load", "db.t", name, "--create")
    house.run("load", "db.t", name, "--create", "--null", "NA")
    assert scanned(house, "country") == ["NA", None, "NO"]


@pytest.mark.parametrize("content", ['{"n": NaN}', pa.table({"n": [float("nan")]})], ids=["json", "parquet"])
def test_nan_becomes_null_only_when_asked(house, content):
    table(house, "n int")
    name = house.file("a", content)
    assert "--null NaN" in house.refused("load", "db.t", name)
    house.run("load", "db.t", name, "--null", "NaN")
    assert house.tuples() == [(None,)]


@pytest.mark.parametrize("is_split", [False, True], ids=["one file", "two files"])
def test_an_inferred_type_keeps_different_values_different_and_exact(house, is_split):
    columns = {
        ("3.1", "3.10"): "string",
        ("3", "3.0"): "string",
        ("7", "007"): "string",
        ("$5", "€5"): "string",
        ("1e-400", "2.5"): "string",
        ("NaN", "9007199254740993"): "string",
        ("0.1", "0.10000000000000001"): "decimal(38, 17)",
        ("1.50", "2.25"): "double",
        ("2", "1.0"): "double",
        ("0.30000000000000004", "1.000000000000000056e-01"): "double",
    }
    header = ",".join(f"c{n}" for n in range(len(columns)))
    lines = [",".join(row) for row in zip(*columns, strict=True)]
    parts = lines if is_split else ["\n".join(lines)]
    files = [house.file(f"{n}.csv", f"{header}\n{part}\n") for n, part in enumerate(parts)]
    house.run("load", "db.t", *files, "--create")
    assert list(house.types().values()) == list(columns.values())
    assert {row["c0"] for row in house.records()} == {"3.1", "3.10"}
    assert {row["c6"] for row in house.records()} == {Decimal("0.1"), Decimal("0.10000000000000001")}


@pytest.mark.parametrize(
    "ids", ["n\n9007199254740993\n", pa.table({"n": [2**53 + 1]})], ids=["csv", "parquet"]
)
def test_the_doubles_of_one_file_do_not_round_the_ids_of_another(house, ids):
    files = [house.file("a", ids), house.file("b", pa.table({"n": [1.5]}))]
    assert "would round" in house.refused("load", "db.t", *files, "--create")


def test_a_row_above_the_header_is_not_dropped_as_a_title(house):
    table(house, "id int, name string")
    assert "--header-line" in house.refused("load", "db.t", house.file("a", "1,Ann\nid,name\n2,Bo\n"))


def test_dates_of_sparks_old_calendar_keep_their_names(house):
    days = pa.array([-719164, -141428, -141427, None], pa.int32()).cast(pa.date32())
    noons = pa.array([-719164 * 86400 + 43200] * 4, pa.timestamp("s", "UTC")).cast(pa.timestamp("us", "UTC"))
    rows = pa.table({"day": days, "at": pa.StructArray.from_arrays([noons], ["noon"])})
    name = with_footer(house, rows, OLD_SPARK | {"org.apache.spark.timeZone": "UTC"})
    assert "old calendar" in house.refused("load", "db.t", name, "--create", "--in-place")
    house.run("load", "db.t", name, "--create")
    assert scanned(house, "day") == ["0001-01-01", "1582-10-04", "1582-10-15", None]
    assert scanned(house, "at")[0] == {"noon": "0001-01-01T12:00:00+00:00"}


def test_an_old_time_in_another_zone_is_refused_and_a_recent_one_is_not(house):
    notes = OLD_SPARK | {"org.apache.spark.timeZone": "Europe/Oslo"}
    name = with_footer(house, pa.table({"at": [datetime(1850, 1, 1, tzinfo=UTC)]}), notes)
    assert "CORRECTED" in house.refused("load", "db.t", name, "--create")
    name = with_footer(
        house, pa.table({"at": [datetime(1950, 1, 1, tzinfo=UTC)], "day": [date(1700, 1, 1)]}), notes
    )
    house.run("load", "db.t", name, "--create", "--in-place")
    assert house.tuples() == [("1950-01-01T00:00:00", date(1700, 1, 1))]


def test_nanoseconds_of_an_int96_are_not_dropped_unasked(house):
    rows = pa.table({"at": pa.array([None, 1001], pa.timestamp("ns"))})
    name = with_footer(house, rows, {}, use_deprecated_int96_timestamps=True)
    assert "--truncate-times" in house.refused("load", "db.t", name, "--create")
    house.run("load", "db.t", name, "--create", "--truncate-times")
    assert scanned(house, "at") == [None, "1970-01-01T00:00:00.000001+00:00"]


def test_a_geometry_keeps_its_reference_system(house):
    column = {"encoding": "WKB", "crs": {"id": {"authority": "EPSG", "code": 3857}}}
    name = with_footer(house, pa.table({"g": [POINT]}), {"geo": json.dumps({"columns": {"g": column}})})
    assert "--format-version 3" in house.refused("load", "db.t", name, "--create", status=2)
    house.run("load", "db.t", name, "--create", "--format-version", "3")
    house.run("scan", "db.t", "--out", "typed.parquet")
    made = house.json("load", "db.u", "typed.parquet", "--create", "--format-version", "3")
    assert made["columns"] == [{"name": "g", "type": "geometry(EPSG:3857)"}]
    house.run("create", "db.v", "--schema", "g geometry", "--format-version", "3")
    assert "EPSG:3857" in house.refused("load", "db.v", "typed.parquet")
    assert (
        house.fill((house.icekeel.home / name).read_bytes(), "--schema", "g binary", name="db.w")["rows"] == 1
    )


def test_a_fraction_of_a_minute_is_no_time(house):
    house.fill("at\n2024-01-05 10:21.5\n")
    assert house.tuples() == [("2024-01-05 10:21.5",)]
