"""One table, saved as people and their programs save it."""

import csv
import io
import json
from datetime import date

import pytest

HEADER = ["id", "zip", "name", "price", "day", "active"]
ROWS = [
    (1, "00501", 'Zoë "Z", Jr.', 1234.5, date(2026, 1, 31), True),
    (2, "10001", "two\nlines", -0.25, date(2026, 2, 1), False),
    (3, "02134", "Bjørn; x|y", None, None, True),
]
TYPES = dict(zip(HEADER, ["long", "string", "string", "double", "date", "boolean"], strict=True))
SCHEMA = "id bigint, zip string, name string, price double, day date, active boolean"


def delimited(number=str, day=str, truth=str, null="", **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n"} | dialect)
    writer.writerow(HEADER)
    for *start, price, when, active in ROWS:
        writer.writerow(
            [*start, number(price) if price else null, day(when) if when else null, truth(active)]
        )
    return text.getvalue()


def dated(pattern):
    return delimited(day=lambda day: day.strftime(pattern))


def grouped(separator, mark):
    return lambda price: f"{price:,.2f}".translate({ord(","): separator, ord("."): mark})


CLEAN = delimited()
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = [json.dumps(row, default=str, ensure_ascii=False) for row in OBJECTS]
ARRAY = json.dumps(OBJECTS, default=str, indent=2)

WAYS = {
    "clean": CLEAN,
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "bars": delimited(delimiter="|"),
    "crlf": delimited(lineterminator="\r\n"),
    "cr": delimited(lineterminator="\r"),
    "no last line end": CLEAN[:-1],
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "bom": CLEAN.encode("utf-8-sig"),
    "blank rows": "\n" + CLEAN.replace("\n2,", "\n\n  \n2,") + "\n\n",
    "padding at the end": CLEAN + ",,,,,\n,,,,,\r\n\n,,,,,",
    "nulls of a dump": delimited(null="\\N"),
    "title": "Sales, by day\nExported 2026-02-02\n\n" + CLEAN,
    "padded title": "Sales,,,,,\n,,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + delimited(delimiter=";"),
    "empty last column": delimited(lineterminator=",\n"),
    "repeated header": CLEAN.replace("\n2,", "\n" + ",".join(HEADER) + "\n2,"),
    "decimal commas": delimited(grouped(".", ","), delimiter=";"),
    "thousands": delimited(grouped(",", ".")),
    "french thousands": delimited(grouped("\u202f", ","), delimiter=";"),
    "swiss thousands": delimited(grouped("'", ".")),
    "accounting": delimited(lambda price: f"${price}" if price > 0 else f"(${-price})"),
    "exponents": delimited(lambda price: f"{price:.4E}"),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%-m/%-d/%Y"),
    "dots": dated("%d.%m.%Y"),
    "year first": dated("%Y/%m/%d"),
    "month names": dated("%B %-d, %Y"),
    "short month names": dated("%d-%b-%Y"),
    "capitals": delimited(truth=lambda value: str(value).upper()),
    "null words": delimited(null="N/A"),
    "json lines": "\n".join(LINES),
    "json lines from windows": ("\r\n\r\n".join(LINES) + "\r\n").encode("utf-8-sig"),
    "json array": ARRAY,
    "json under one key": f'{{"orders": {ARRAY}}}',
    "json objects in a row": "".join(json.dumps(row, default=str, indent=1) for row in OBJECTS),
}


@pytest.mark.parametrize("way", WAYS)
def test_it_gives_the_same_table_as_a_clean_file(house, way):
    house.fill(WAYS[way])
    assert house.types() == TYPES
    house.fill(WAYS[way])
    assert house.tuples() == sorted(ROWS * 2, key=repr)


@pytest.mark.parametrize(
    ("encoding", "text", "advice"),
    [
        ("utf-16", delimited(delimiter="\t", lineterminator="\r\n"), "pass --encoding utf-16."),
        ("utf-16", ARRAY.replace("\n", "\r\n"), "pass --encoding utf-16."),
        ("utf-32", CLEAN, "pass --encoding utf-32."),
        ("utf-16be", CLEAN, "--encoding"),
        ("windows-1252", CLEAN, "line 2: it is not UTF-8"),
    ],
    ids=["excel", "powershell", "utf-32", "no mark", "windows"],
)
def test_another_encoding_is_read_once_it_is_named(house, encoding, text, advice):
    name = house.file("a", text.encode(encoding))
    assert advice in house.refused("load", "db.t", name, "--create")
    house.run("load", "db.t", name, "--create", "--encoding", encoding)
    assert (house.types(), house.tuples()) == (TYPES, ROWS)


def test_a_character_may_lie_across_two_pieces_of_a_file(house):
    text = "東京😀" * 250_000
    house.fill(f"v\n{text}\n")
    assert house.tuples() == [(text,)]


@pytest.mark.parametrize(
    ("kind", "text", "cause", "flags", "value"),
    [
        ("date", "01/02/2026", "may be 2026-02-01 or 2026-01-02", ["--date-order", "mdy"], date(2026, 1, 2)),
        ("date", "31-Jan-69", "two digits", ["--years-from", "1950"], date(1969, 1, 31)),
        ("double", "1,234", "may be 1234 or 1.234", ["--decimal-mark", ","], 1.234),
        ("timestamp", "1769860800000", "is no timestamptz", ["--epoch", "ms"], "2026-01-31T12:00:00"),
        ("timestamp", "2026-01-31 12:00:00.0000009", "nano", ["--truncate-times"], "2026-01-31T12:00:00"),
        ("timestamp_ntz", "2026-01-31 12:00+01", "time zone", ["--time-zone", "UTC"], "2026-01-31T11:00:00"),
        ("string", "Łódź", "is not UTF-8", ["--encoding", "windows-1250"], "Łódź"),
        ("string", '"5" disk', "after a closing quote", ["--quote", "none"], '"5" disk'),
        ("int", "?", "is no int", ["--null", "?"], None),
        ("int", "NaN", "is no int", ["--null", "NaN"], None),
        ("string", "NULL", "may be null or text", ["--null", "NULL"], None),
        ("string", "NULL", "may be null or text", ["--null", ""], "NULL"),
        ("string", "C:\\temp", "escapes or text", ["--backslashes", "text"], "C:\\temp"),
        ("string", "C:\\temp", "escapes or text", ["--backslashes", "escapes"], "C:\temp"),
        ("string", "'=1+1", "guard", ["--guards", "strip"], "=1+1"),
        ("string", "'=1+1", "guard", ["--guards", "keep"], "'=1+1"),
    ],
)
def test_an_ambiguity_names_the_flag_that_settles_it(house, kind, text, cause, flags, value):
    house.run("create", "db.t", "--schema", f"id int, value {kind}")
    name = house.file("a.tsv", f"id\tvalue\n1\t{text}\n".encode("windows-1250"))
    message = house.refused("load", "db.t", name)
    assert "a.tsv: line 2" in message
    assert cause in message
    assert flags[0] in message
    house.run("load", "db.t", name, *flags)
    assert house.tuples() == [(1, value)]


def test_one_late_date_settles_the_order_of_all_before_it(house):
    house.fill("id,day\n" + "1,01/02/2026\n" * 300_000 + "2,13/02/2026\n", "--schema", "day date")
    house.fill("id,day\n" + "1,02/01/2026\n" * 300_000 + "2,02/13/2026\n")
    days = house.load().scan().to_arrow()["day"].unique().to_pylist()
    assert sorted(days) == [date(2026, 2, 1), date(2026, 2, 13)]


def test_dates_in_both_orders_are_refused(house):
    house.run("create", "db.t", "--schema", "id int, day date")
    assert "line 3" in house.refused("load", "db.t", house.file("a", "id,day\n1,13/01/2026\n2,01/13/2026\n"))


def test_codes_and_long_numbers_keep_every_digit(house):
    house.fill('a,b,c,d,e\n007,+4712345678,12E3,123456789012345678901234,="0042"\n')
    assert [str(value) for value in house.tuples()[0]] == [
        "007",
        "+4712345678",
        "12E3",
        "123456789012345678901234",
        "0042",
    ]


def test_words_for_null_stay_text_in_a_text_column(house):
    house.fill('id,country\n1,NA\n2,""\n3,\n4,None\n')
    assert house.tuples() == [(1, "NA"), (2, ""), (3, None), (4, "None")]


def test_a_row_of_totals_does_not_turn_a_column_to_text_in_silence(house):
    name = house.file("a.csv", "id,amount\n1,5\n2,6\nTotal,11\n")
    assert "'id' has text only in its last row" in house.refused("load", "db.t", name, "--create")
    house.run("load", "db.u", name, "--create", "--schema", "`id` string")
    assert "line 4" in house.refused("load", "db.t", name, "--create", "--schema", "id int")


def test_a_header_of_years_is_not_taken_for_one_long_name(house):
    name = house.file("a.csv", "country,2024,2025\nNO,1,2\n")
    assert "--header-line" in house.refused("load", "db.t", name, "--create")
    house.run("load", "db.t", name, "--create", "--header-line", "1")
    assert house.records() == [{"country": "NO", "2024": 1, "2025": 2}]


def test_a_file_without_a_header_loses_no_first_row(house):
    house.run("create", "db.t", "--schema", SCHEMA)
    name = house.file("a.csv", CLEAN.split("\n", 1)[1])
    assert "--no-header" in house.refused("load", "db.t", name)
    house.run("load", "db.t", name, "--no-header")
    assert house.tuples() == ROWS


def test_a_time_that_the_clocks_repeat_is_refused(house):
    house.fill("id,ts\n1,2026-07-01 14:00\n", "--time-zone", "Europe/Oslo")
    assert house.tuples() == [(1, "2026-07-01T12:00:00")]
    name = house.file("a.csv", "id,ts\n2,2026-10-25 02:30\n")
    assert "clocks" in house.refused("load", "db.t", name, "--time-zone", "Europe/Oslo")


def test_a_header_that_lacks_a_name_is_not_skipped_as_a_title(house):
    name = house.file("a.csv", "name,city\nBob,Oslo,x\nAl,Rome,y\nCy,Bern,z\n")
    assert "line 1 may be a title" in house.refused("load", "db.t", name, "--create")
