"""--feed reads Debezium's and DMS's files. The real Debezium is in tests/engines."""

import base64
import datetime as dt
import json
import random
from decimal import Decimal

import pyarrow as pa
import pytest

UNCHANGED = "__debezium_unavailable_value"
DEBEZIUM = ["--feed", "debezium", "--on", "id"]
DMS = ["--feed", "dms", "--on", "id"]


def encoded(unscaled):
    return base64.b64encode(unscaled.to_bytes((unscaled.bit_length() + 8) // 8, signed=True)).decode()


def envelope(op, lsn, row, /, **source):
    images = {"before": row, "after": None} if op == "d" else {"before": None, "after": row}
    return images | {"source": source or {"table": "t", "lsn": lsn}, "op": op, "ts_ms": 1}


def flattened(op, lsn, row):
    return row | {"__op": op, "__lsn": lsn, "__deleted": str(op == "d").lower()}


def merge(house, events, *flags):
    return ["merge", "db.t", house.file("events", events), *DEBEZIUM, *flags]


@pytest.mark.parametrize("form", [envelope, flattened])
@pytest.mark.parametrize("tombstone", [None, {"schema": None, "payload": None}])
@pytest.mark.asan
def test_debeziums_log_position_is_the_order_in_either_form(house, form, tombstone):
    house.run("create", "db.t", "--schema", "id int not null, v string not null")
    events = [
        form("u", 10, {"id": 1, "v": "new"}),
        form("r", 9, {"id": 1, "v": "old"}),
        form("d", 12, {"id": 2, "v": None}),
        tombstone,
    ]
    house.run(*merge(house, events))
    house.run(*merge(house, [form("c", 11, {"id": 2, "v": "late"}), form("c", 13, {"id": 3, "v": "c"})]))
    assert house.tuples() == [(1, "new"), (3, "c")]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"file": "bin.999999", "pos": 900, "row": 0}, {"file": "bin.1000000", "pos": 4, "row": 0}),
        ({"file": "bin.000003", "pos": 154, "row": 9}, {"file": "bin.000003", "pos": 154, "row": 10}),
        (
            {"commit_lsn": "00000027:000007f8:0005"},
            {"commit_lsn": "00000027:00000800:0001", "change_lsn": "0"},
        ),
        ({"scn": "999"}, {"scn": "1000"}),
        ({"lsn": 50, "sequence": '[null,"50"]'}, {"lsn": 40, "sequence": '["51","40"]'}),
    ],
)
def test_each_connectors_position_is_understood(house, earlier, later):
    house.run("create", "db.t", "--schema", "id int, v string")
    house.run(
        *merge(
            house,
            [
                envelope("u", 0, {"id": 1, "v": "later"}, **later),
                envelope("u", 0, {"id": 1, "v": "x"}, **earlier),
            ],
        )
    )
    assert house.tuples() == [(1, "later")]


def test_counts_and_base64_fill_columns_of_their_types_without_a_schema(house):
    schema = "id int, d date, ts timestamp_ntz, t time, price decimal(9, 2), n decimal(9, 3), b binary"
    schema += ", ds array<date>"
    house.run("create", "db.t", "--schema", schema)
    row = {"id": 1, "d": -365, "ts": 1767607200000001, "t": 45_296_000_000, "price": encoded(-1999)}
    row |= {"n": {"scale": 1, "value": encoded(15)}, "b": "AP8=", "ds": [1]}
    house.run(*merge(house, [envelope("c", 1, row)]))
    (found,) = house.load().scan().to_arrow().to_pylist()
    assert list(found.values()) == [
        1, dt.date(1969, 1, 1), dt.datetime(2026, 1, 5, 10, 0, 0, 1), dt.time(12, 34, 56), Decimal("-19.99"),
        Decimal("1.5"), b"\x00\xff", [dt.date(1970, 1, 2)],
    ]  # fmt: skip


def test_a_schema_gives_the_unit_and_the_scale(house):
    house.run("create", "db.t", "--schema", "id int, ts timestamp_ntz, price decimal(18, 4)")
    fields = [
        {"type": "int32", "field": "id"},
        {"type": "int64", "name": "io.debezium.time.Timestamp", "field": "ts"},
        {
            "type": "bytes",
            "name": "org.apache.kafka.connect.data.Decimal",
            "parameters": {"scale": "2"},
            "field": "price",
        },
    ]
    schema = {"type": "struct", "fields": [{"type": "struct", "fields": fields, "field": "after"}]}
    event = envelope("c", 1, {"id": 1, "ts": 1767607200000, "price": encoded(1999)})
    house.run(*merge(house, [{"schema": schema, "payload": event}]))
    (found,) = house.load().scan().to_arrow().to_pylist()
    assert found == {"id": 1, "ts": dt.datetime(2026, 1, 5, 10), "price": Decimal("19.99")}


@pytest.mark.parametrize(
    ("events", "way_on"),
    [
        ([envelope("c", 1, {"id": 1, "ts": 1767607200000, "n": None})], "--epoch"),
        ([envelope("c", 1, {"id": 1, "ts": None, "n": "1234"})], "--feed-bytes"),
        ([envelope("t", 1, None)], "truncates"),
        ([envelope("d", 1, None)], "REPLICA IDENTITY"),
        ([envelope("d", 1, {"id": 1}), envelope("d", 0, {"id": 2}, table="other", lsn=2)], "--source-table"),
        ([{"id": 1, "ts": None, "n": None}, None], "rewrite"),
        ([{"id": 1}, envelope("d", 1, {"id": 1})], "without keys"),
    ],
)
def test_what_debeziums_file_does_not_prove_is_refused_by_line(house, events, way_on):
    house.run("create", "db.t", "--schema", "id int, ts timestamp_ntz, n decimal(9, 0)")
    message = house.refused(*merge(house, events))
    assert f"line {len(events)}" in message
    assert way_on in message


def test_the_events_of_one_table_are_taken_from_a_file_of_several(house):
    house.fill("id\n1\n2\n")
    events = [envelope("d", 1, {"id": 1}), envelope("d", 0, {"id": 2}, table="other", lsn=2)]
    house.run(*merge(house, events, "--source-table", "t"))
    assert house.tuples() == [(2,)]


def test_the_placeholder_keeps_the_old_value_and_is_refused_without_the_flag(house):
    house.run("create", "db.t", "--schema", "id int, n int, body string, b binary, tags array<string>")
    house.run(
        *merge(house, [flattened("c", 1, {"id": 1, "n": 1, "body": "long", "b": "AQ==", "tags": ["a", "b"]})])
    )
    row = {
        "id": 1,
        "n": 2,
        "body": UNCHANGED,
        "b": base64.b64encode(UNCHANGED.encode()).decode(),
        "tags": [UNCHANGED],
    }
    plain = house.file("plain", [row | {"b": None}])
    assert "--feed debezium" in house.refused("merge", "db.t", plain, "--on", "id")
    assert "no row to take it from" in house.refused(*merge(house, [flattened("u", 2, row | {"id": 2})]))
    house.run(*merge(house, [flattened("u", 2, row)]))
    assert house.load().scan().to_arrow().to_pylist() == [
        {"id": 1, "n": 2, "body": "long", "b": b"\x01", "tags": ["a", "b"]}
    ]


def test_a_value_is_kept_from_a_change_many_batches_earlier(house):
    house.run("create", "db.t", "--schema", "id int, n int, body string")
    events = [
        flattened("u", n, {"id": 1, "n": n, "body": "kept" if n == 3 else UNCHANGED}) for n in range(70_000)
    ]
    house.run(*merge(house, events))
    assert house.tuples() == [(1, 69_999, "kept")]


@pytest.mark.parametrize("seed", range(8))
def test_placeholders_in_any_runs_give_the_sources_rows_or_a_refusal(house, seed):
    rng = random.Random(seed)
    house.run("create", "db.t", "--schema", "id int, n int, body string")
    source, events = {}, []
    for lsn in range(24):
        key = rng.randrange(3)
        op = rng.choice("uuuud") if key in source else "c"
        body = UNCHANGED if op == "u" and rng.random() < 0.6 else f"b{lsn}"
        events.append(envelope(op, lsn, {"id": key, "n": lsn, "body": body}))
        source[key] = (key, lsn, source[key][2] if body == UNCHANGED else body)
        if op == "d":
            del source[key]
    is_in_order = seed < 4
    if not is_in_order:
        events.sort(key=lambda event: event["source"]["lsn"] + rng.gauss(0, 1.5))
    for start in range(0, len(events), 4):
        # A connector that restarts sends some events again.
        run = events[max(0, start - rng.choice([0, 0, 3])) : start + 4]
        if house.run(*merge(house, run), status=0 if is_in_order else None).status != 0:
            return
    assert house.tuples() == sorted(source.values())


def test_load_takes_only_what_adds_rows(house):
    load = ["load", "db.t", "events", "--feed", "debezium", "--create"]
    house.file("events", [envelope("r", 1, {"id": 1, "v": "a"})])
    house.run(*load)
    house.file("events", json.dumps(envelope("u", 2, {"id": 1, "v": "b"})))
    assert "icekeel merge" in house.refused(*load)
    assert house.tuples() == [(1, "a")]


def dms_file(house, name, rows, form, has_time):
    """`rows` start with their operation, or with None in a full load."""
    columns = {"Op": [row[0] for row in rows]} if rows[0][0] else {}
    if has_time:
        columns["committed"] = ["2026-01-05 11:00:00.000000"] * len(rows)
    columns |= {"id": [row[1] for row in rows], "v": [row[2] for row in rows]}
    if form == "parquet":
        return house.file(f"t/{name}.parquet", pa.table(columns))
    lines = ([columns] if form == "header" else []) + list(zip(*columns.values(), strict=True))
    return house.file(
        f"t/{name}.csv",
        "".join(",".join("NULL" if v is None else str(v) for v in line) + "\n" for line in lines),
    )


@pytest.mark.parametrize("form", ["bare", "header", "parquet"])
@pytest.mark.parametrize("has_time", [False, True])
@pytest.mark.parametrize("is_one_run", [False, True])
def test_dms_full_loads_come_first_and_changes_in_the_order_of_files_and_lines(
    house, form, has_time, is_one_run
):
    house.run("create", "db.t", "--schema", "id int, v string")
    files = {
        "LOAD00000001": [(None, 1, "a"), (None, 2, "b"), (None, 3, "C:\\new")],
        "20260105-110001000": [("U", 1, "x"), ("U", 1, "y"), ("D", 2, None), ("I", 4, "d")],
        "20260105-110102500": [("D", 4, "d"), ("I", 4, None)],
    }
    for number, (name, rows) in enumerate(files.items()):
        dms_file(house, name, rows, form, has_time)
        if not is_one_run or number == 2:
            house.run("merge", "db.t", "t", *DMS, "--bookmark", "dms", "--evolve")
    assert house.tuples() == [(1, "y"), (3, "C:\\new"), (4, None)]


def test_dms_files_under_other_names_are_ordered_by_their_commit_times(house):
    house.run("create", "db.t", "--schema", "id int, v string")
    later = house.file("a.csv", "U,2026-01-05 11:00:01.000000,1,later\n")
    earlier = house.file("b.csv", "U,2026-01-05 11:00:00.000000,1,earlier\n")
    house.run("merge", "db.t", later, earlier, *DMS)
    assert house.tuples() == [(1, "later")]


@pytest.mark.parametrize("line", ["U,1,a,extra", "U,1", "U,orders,public,1,a"])
def test_a_dms_file_whose_fields_are_not_the_tables_is_refused(house, line):
    house.run("create", "db.t", "--schema", "id string, v string")
    assert "AddColumnName" in house.refused("merge", "db.t", house.file("a.csv", line + "\n"), *DMS)


def test_a_first_column_that_the_table_lacks_is_not_dropped_as_dmss_own(house):
    house.run("create", "db.t", "--schema", "id int, v string")
    full = house.file("LOAD00000001.csv", "region,id,v\neu,1,a\n")
    assert "no commit time" in house.refused("merge", "db.t", full, *DMS)


def test_a_full_load_that_comes_after_changes_is_not_dropped_in_silence(house):
    house.run("create", "db.t", "--schema", "id int, v string")
    house.run("merge", "db.t", house.file("20260105-110001000.csv", "I,1,old\n"), *DMS)
    files = [house.file("LOAD00000001.csv", "1,fresh\n"), house.file("20260305-110001000.csv", "I,2,b\n")]
    assert "load --overwrite" in house.refused("merge", "db.t", *files, *DMS)


def test_an_update_that_changes_the_key_leaves_no_row_under_the_old_one(house):
    house.fill("id,v\n1,a\n3,c\n")
    moved = envelope("u", 1, {"id": 2, "v": "a"}) | {"before": {"id": 1, "v": "a"}}
    kept = envelope("u", 2, {"id": 3, "v": "d"}) | {"before": {"id": 3, "v": "c"}}
    house.run(*merge(house, [moved, kept]))
    assert house.tuples() == [(2, "a"), (3, "d")]


def test_tables_of_one_name_in_two_schemas_are_two_tables(house):
    house.fill("id\n1\n")
    events = [
        envelope("d", 0, {"id": 1}, schema=schema, table="t", lsn=1) for schema in ("public", "staging")
    ]
    assert "'public.t' and 'staging.t'" in house.refused(*merge(house, events))
