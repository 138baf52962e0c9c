"""load, with PyIceberg as the judge."""

import bz2
import gzip
import json
import random
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.program import PROGRAM
from support.spark import local_path

ROWS = [{"id": 1, "name": "Ann"}, {"id": 2, "name": "Bo"}]
PAIRS = [(1, "Ann"), (2, "Bo")]
CSV = "id,name\n1,Ann\n2,Bo\n"
SALES = "id,day,shop\n1,2026-01-01,a\n2,2026-01-02,a\n3,2026-01-02,\n"


def data_files(house):
    return [task.file for task in house.load().scan().plan_files()]


def ids(house):
    return sorted(row["id"] for row in house.records())


def compressed(codec, text):
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, codec) as stream:
        stream.write(text.encode())
    return sink.getvalue().to_pybytes()


FORMATS = {
    "a.csv": CSV,
    "a.tsv": CSV.replace(",", "\t"),
    "a.jsonl": ROWS,
    "a.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"data": ROWS}),
    "a.parquet": pa.Table.from_pylist(ROWS),
    "a.csv.gz": gzip.compress(CSV.encode()),
    "joined.csv.gz": gzip.compress(CSV[:14].encode()) + gzip.compress(CSV[14:].encode()),
    "a.csv.bz2": bz2.compress(CSV.encode()),
    "a.json.zst": compressed("zstd", json.dumps(ROWS)),
    "a.csv.lz4": compressed("lz4", CSV),
    "no-ending": gzip.compress(json.dumps(ROWS).encode()),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_table(house, name):
    done = house.json("load", "db.t", house.file(name, FORMATS[name]), "--create")
    assert (done["status"], done["rows"], done["files"]) == ("done", 2, 1)
    assert house.types() == {"id": "long", "name": "string"}
    assert house.tuples() == PAIRS


@pytest.mark.parametrize("name", [name for name in FORMATS if isinstance(FORMATS[name], bytes)])
def test_a_compressed_file_that_is_cut_short_is_refused(house, name):
    house.fill(CSV)
    assert name in house.refused("load", "db.t", house.file(name, FORMATS[name][:-5]))


def test_standard_input_is_a_file(house):
    command = [PROGRAM, "load", "db.t", "-", "--create", "-c", house.folder]
    subprocess.run(command, input=gzip.compress(CSV.encode()), env=house.icekeel.environment, check=True)
    assert house.tuples() == PAIRS


def test_globs_and_folders_take_each_file_once_and_pass_over_markers(house):
    for number, name in enumerate(["in/a.csv", "in/deep/er/b.csv", "in/_tmp/c.csv", "in/.d.csv"]):
        house.file(name, f"id,name\n{number},x\n")
    house.file("in/_SUCCESS", "")
    assert house.json("load", "db.t", "in/**/*.csv", "in", "./in/a.csv", "--create")["files"] == 2
    assert ids(house) == [0, 1]
    assert "matches no file" in house.refused("load", "db.t", "in/*.json")
    assert "no such file" in house.refused("load", "db.t", "in/a.csv", "absent.csv")


def test_hive_folders_fill_their_columns(house):
    house.file("in/day=2026-01-31/shop=a%2Fb/0.csv", "id,name\n1,x\n")
    house.file("in/day=2026-02-01/shop=__HIVE_DEFAULT_PARTITION__/0.csv", "id,name\n2,y\n")
    house.run("load", "db.t", "in", "--create")
    assert house.tuples() == [(1, "x", date(2026, 1, 31), "a/b"), (2, "y", date(2026, 2, 1), None)]


def test_types_are_inferred_from_every_row(house):
    rows = "".join(f"{n},{n},{n},true,2026-01-31,2026-01-31T12:00:00Z,\n" for n in range(100_000))
    house.fill(f"a,b,c,d,e,f,g\n{rows}1,1.5,007,false,2026-02-01,2026-01-31 12:00:00+01:00,\n")
    kinds = ["long", "double", "string", "boolean", "date", "timestamptz", "string"]
    assert list(house.types().values()) == kinds
    assert house.load().scan(row_filter="c = '007'").to_arrow()["b"].to_pylist() == [1.5]


@pytest.mark.asan
def test_nested_json_becomes_structs_and_lists(house):
    rows = [{"id": 1, "at": {"x": 1}, "tags": ["a"]}, {"id": 2, "at": {"y": "far"}, "tags": []}, {"id": 3}]
    house.fill(rows)
    assert house.tuples() == [
        (1, {"x": 1, "y": None}, ["a"]),
        (2, {"x": None, "y": "far"}, []),
        (3, None, None),
    ]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_what_scan_writes_loads_as_the_same_rows(house, ending):
    schema = (
        "a int, b float, c decimal(9, 2), d time, e timestamp_ntz, f timestamp, g binary, h string, "
        "i map<int, string>, j array<struct<k: date>>, l boolean"
    )
    full = [-1, "NaN", "1.50", "01:02:03.000004", "1969-12-31T23:59:59.5", "2026-01-31T12:00:00Z", "00ff"]
    full += ['a "b",\r\nc', {"1": None}, [{"k": "0001-01-01"}, None], True]
    house.fill([dict(zip("abcdefghijl", full, strict=True)), {"a": 0, "h": ""}, {"a": 1}], "--schema", schema)
    house.run("scan", "db.t", "--out", f"all.{ending}")
    house.run("load", "db.u", f"all.{ending}", "--create", "--schema", schema)
    assert house.json("scan", "db.u")["rows"] == house.json("scan", "db.t")["rows"]
    assert house.tuples("db.u")[0][:3] == (-1, "NaN", Decimal("1.50"))
    assert [row[7] for row in house.tuples("db.u")] == [full[7], "", None]


def test_columns_match_by_name_whatever_their_order_or_case(house):
    house.fill("order_id,name\n1,Ann\n")
    house.fill("NAME,Order ID\nBo,2\n")
    house.fill(pa.table({"Name": ["Cy"], "ORDER_ID": pa.array([3], pa.int32())}))
    assert house.tuples() == [*PAIRS, (3, "Cy")]


def test_a_new_column_needs_a_flag_and_lands_with_the_rows(house):
    house.fill([{"id": 1, "at": {"x": 1}}])
    more = house.file("more.jsonl", [{"id": 2, "at": {"x": 2, "y": 2.5}, "plan": "pro"}])
    assert "--evolve" in house.refused("load", "db.t", more)
    house.run("load", "db.t", more, "--ignore-extra-columns")
    assert house.tuples() == [(1, {"x": 1}), (2, {"x": 2})]
    house.run("alter", "db.t", "--add-column", "gone int", "--drop-column", "gone")
    before = house.load().metadata
    house.run("load", "db.t", more, "--evolve")
    assert (2, {"x": 2, "y": 2.5}, "pro") in house.tuples()
    assert len(house.load().metadata.metadata_log) == len(before.metadata_log) + 1
    assert house.load().schema().find_field("plan").field_id > before.last_column_id


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.csv", 'id,name\n1,"two\nlines"\n\nx,Bo\n', "line 5: column 'id': 'x' is no int"),
        ("a.csv", "id,name\n1,Ann\n2147483648,Bo\n", "line 3: column 'id'"),
        ("a.csv", "id,name\n1,Ann\n1.5,Bo\n", "line 3: column 'id'"),
        ("a.csv", "id,name\n1,Ann\n,Bo\n", "line 3: column 'id': it is required"),
        ("a.csv", 'id,name\n1,Ann\n2,"Bo\n3,Cy\n', "line 3: a quote is opened and never closed"),
        ("a.csv", "id,name\n1,Ann\n2,Bo,Cy\n3,Di\n", "line 3: it has 3 fields"),
        ("a.csv", "id,name\n1,Ann\n3,Di\n2", "line 4: it has 1 field"),
        ("a.jsonl", '{"id": 1}\n{"id": "x"}\n', "line 2: column 'id'"),
        ("a.jsonl", '{"id": 1}\n{"id": 2, "id": 3}\n', "line 2: column 'id': it is given twice"),
        ("a.jsonl", '{"id": 1}\n{"id": 2', "line 2"),
        ("a.json", '[{"id": 1},\n{"id": 2}', "cut short"),
        ("a.json", '{"id": ' + "[" * 5000 + "]" * 5000 + "}", "nested over"),
        ("a.parquet", pa.table({"id": [1, 1 << 40]}), "column 'id': row 2"),
        ("a.xlsx", b"PK\x03\x04....", "Excel"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_bad_value_is_named_by_its_place_and_nothing_is_committed(house, name, content, place):
    house.fill(CSV, "--schema", "id int not null, name string")
    message = house.refused("load", "db.t", house.file("good.csv", CSV), house.file(name, content))
    assert name in message
    assert place in message


def test_a_bad_value_far_into_a_file_has_its_line_and_leaves_no_table(house):
    rows = "".join(f'{n},"a\nb"\r\n' for n in range(400_000))
    name = house.file("long.csv", f"id,name\r\n{rows}x,y\r\n")
    assert "line 800002: column 'id'" in house.refused("load", "db.t", name, "--create", "--schema", "id int")


def test_a_dry_run_counts_the_rows_and_writes_nothing(house):
    house.file("a.csv", CSV)
    assert house.json("load", "db.t", "a.csv", "--create", "--dry-run")["rows"] == 2
    assert not house.folder.exists()
    house.fill(CSV)
    before = house.files()
    assert house.json("load", "db.t", "a.csv", "--dry-run")["rows"] == 2
    assert house.files() == before


def test_overwrite_asks_and_replaces_all_rows(house):
    house.fill(SALES)
    new = house.file("new.csv", "id,day,shop\n9,2026-01-02,a\n")
    assert "--yes" in house.refused("load", "db.t", new, "--overwrite", status=2)
    empty = house.file("empty.csv", "id,day,shop\n")
    assert "would only delete" in house.refused("load", "db.t", empty, "--overwrite", "--yes")
    assert house.json("load", "db.t", new, "--overwrite", "--yes")["rows_deleted"] == 3
    assert ids(house) == [9]


@pytest.mark.asan
def test_overwrite_by_filter_keeps_the_rows_for_which_it_is_null(house):
    house.fill(SALES)
    overwrite = ["load", "db.t", "--overwrite", "--where", "shop = 'a'", "--yes"]
    assert "fill, line 4: the row does not match" in house.refused(*overwrite, "fill")
    house.run(*overwrite, house.file("new.csv", "id,day,shop\n9,2026-01-02,a\n"))
    assert ids(house) == [3, 9]


def test_overwrite_by_partition_reaches_rows_under_an_older_spec(house):
    house.fill(SALES)
    house.run("alter", "db.t", "--add-partition-field", "day")
    house.fill("id,day,shop\n4,2026-01-02,a\n5,2026-01-03,a\n")
    house.fill("id,day,shop\n9,2026-01-02,b\n", "--overwrite-partitions", "--yes")
    assert ids(house) == [1, 5, 9]


def test_partitions_round_down_before_1970_and_below_zero(house):
    house.fill("id,ts\n-1,1969-12-31T23:59:59Z\n", "--partition-by", "days(ts), truncate(10, id)")
    (file,) = data_files(house)
    assert (file.partition[0], file.partition[1]) == (-1, -10)
    assert house.records()[0]["ts"] == "1969-12-31T23:59:59"


def test_output_has_the_target_size_and_the_sort_order(house):
    count, target = 600_000, 1 << 20
    scattered = [n * 7919 % count for n in range(count)]
    rows = pa.table({"id": scattered, "noise": [hash((n, 1)) for n in scattered]})
    house.fill(rows, "--sort-by", "id desc", "--property", f"write.target-file-size-bytes={target}")
    files = data_files(house)
    columns = [pq.read_table(local_path(file.file_path))["id"].to_pylist() for file in files]
    assert [n for column in sorted(columns, reverse=True) for n in column] == list(range(count))[::-1]
    assert {file.sort_order_id for file in files} == {1}
    assert all(0.75 < size / target < 1.3 for size in sorted(file.file_size_in_bytes for file in files)[1:])
    assert len(files) > 3


def test_bounds_of_text_are_right_where_values_share_their_first_bytes(house):
    rng = random.Random(1)
    columns = {
        f"c{n}": ["x" * n + "".join(rng.choices("\0aé", k=rng.randrange(4))) for _ in range(6)]
        for n in range(24)
    }
    house.fill(pa.table(columns), "--property", "write.metadata.metrics.default=full")
    (file,) = data_files(house)
    for field_id, values in enumerate(columns.values(), 1):
        stored = [value.encode() for value in values]
        assert (file.lower_bounds[field_id], file.upper_bounds[field_id]) == (min(stored), max(stored))


@pytest.mark.tsan
def test_each_of_many_partitions_gets_one_file_in_little_memory(house):
    house.fill(pa.table({"id": range(300_000)}), "--partition-by", "bucket(200, id)", "--memory", "64MiB")
    assert len(data_files(house)) == 200
    assert house.load().scan(row_filter="id = 77").to_arrow()["id"].to_pylist() == [77]
    assert house.load().scan().count() == 300_000


def test_in_place_copies_nothing_and_takes_no_file_twice(house):
    noon = datetime(2026, 1, 31, 12, tzinfo=UTC)
    for shop in "ab":
        house.file(f"in/shop={shop}/0.parquet", pa.table({"id": [ord(shop)], "ts": [noon]}))
    house.run("load", "db.t", "in", "--create", "--in-place", "--partition-by", "shop, days(ts)")
    assert not list(house.folder.rglob("*.parquet"))
    assert house.tuples() == [(97, "2026-01-31T12:00:00", "a"), (98, "2026-01-31T12:00:00", "b")]
    assert len(house.load().scan(row_filter="id = 98").plan_files()) == 1
    assert "already in the table" in house.refused("load", "db.t", "./in/shop=a/0.parquet", "--in-place")
    house.run("check", "db.t", "--deep")


@pytest.mark.parametrize("name", ["a.parquet", "id=9/a.parquet"])
def test_in_place_takes_an_identity_partition_from_the_rows_that_hold_it(house, name):
    house.fill(CSV, "--partition-by", "id")
    house.run("load", "db.t", house.file(name, pa.table({"id": [7], "name": ["Cy"]})), "--in-place")
    assert house.load().scan(row_filter="id = 7").to_arrow().to_pylist() == [{"id": 7, "name": "Cy"}]
    house.run("check", "db.t", "--deep")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pa.table({"id": [1, 2]}), "more than one partition"),
        (pa.table({"id": ["1"]}), "is a string"),
        (
            pa.table([[1]], pa.schema([pa.field("id", pa.int64(), metadata={"PARQUET:field_id": "2"})])),
            "id 2",
        ),
        (CSV, "not a Parquet file"),
    ],
    ids=["partitions", "type", "field-id", "csv"],
)
def test_in_place_refuses_a_file_that_readers_would_misread(house, content, cause):
    house.fill(CSV, "--partition-by", "id")
    assert cause in house.refused("load", "db.t", house.file("odd", content), "--in-place")


@pytest.mark.parametrize(
    "kind", [pa.timestamp("ms"), pa.time32("ms"), pa.uint8(), pa.uint32(), pa.uint64()], ids=str
)
def test_in_place_refuses_a_type_that_spark_misreads_and_a_copy_takes_it(house, kind):
    name = house.file("a.parquet", pa.table({"v": pa.array([1], kind)}))
    assert "other engines refuse or misread" in house.refused("load", "db.t", name, "--create", "--in-place")
    assert house.json("load", "db.t", name, "--create")["rows"] == 1


def test_a_file_that_shares_no_column_does_not_replace_the_table_with_nulls(house):
    house.fill(CSV)
    arguments = ["load", "db.t", house.file("a.csv", "foo,bar\n1,a\n"), "--ignore-extra-columns"]
    assert "none of the table's columns" in house.refused(*arguments, "--overwrite", "--yes")


def test_in_place_finds_a_folder_by_its_column_whatever_the_partition_field_is_called(house):
    house.run("create", "db.t", "--schema", "id bigint, shop string", "--partition-by", "shop AS s")
    house.run("load", "db.t", house.file("shop=a/0.parquet", pa.table({"id": [1]})), "--in-place")
    assert house.tuples() == [(1, "a")]


def test_in_place_puts_a_file_that_lacks_its_partitions_column_under_the_default(house):
    schema = ["--schema", "id bigint, shop string default 'x'", "--format-version", "3"]
    house.run("create", "db.t", *schema, "--partition-by", "shop")
    done = house.run("load", "db.t", house.file("0.parquet", pa.table({"id": [1]})), "--in-place")
    assert "the column 'shop' is not in 0.parquet" in done.err
    assert [task.file.partition[0] for task in house.load().scan().plan_files()] == ["x"]


def test_in_place_refuses_a_null_in_a_required_field_of_a_struct(house):
    house.run("create", "db.t", "--schema", "s struct<a: bigint not null>")
    name = house.file("0.parquet", pa.table({"s": [{"a": 1}, {"a": None}]}))
    assert "it is required" in house.refused("load", "db.t", name, "--in-place")


@pytest.mark.parametrize("long", ["9007199254740993", "0.123456789012345678"])
def test_numbers_keep_their_digits_whichever_files_they_are_in(house, long):
    files = [house.file("a.csv", f"n\n{long}\n"), house.file("b.csv", "n\n1.5\n")]
    house.run("load", "db.t", *files, "--create")
    assert set(house.load().scan().to_arrow()["n"].to_pylist()) == {Decimal(long), Decimal("1.5")}


def test_the_first_overwrite_of_a_new_table_is_held_to_its_condition_too(house):
    arguments = ["load", "db.t", house.file("a.csv", "id\n1\n2\n"), "--create", "--overwrite", "--yes"]
    assert "line 3: the row does not match" in house.refused(*arguments, "--where", "id = 1")
    assert house.json(*arguments, "--where", "id < 3")["rows"] == 2


def test_nanoseconds_of_a_time_of_day_are_not_dropped_unasked(house):
    name = house.file("a.parquet", pa.table({"t": pa.array([1001], pa.time64("ns"))}))
    assert "--truncate-times" in house.refused("load", "db.t", name, "--create")
    assert house.json("load", "db.t", name, "--create", "--truncate-times")["rows"] == 1


def test_a_partitions_folder_is_read_though_its_name_starts_with_an_underscore(house):
    for folder in ("_day=1", "_temporary"):
        house.file(f"in/{folder}/a.csv", "id\n1\n")
    house.run("load", "db.t", "in", "--create")
    assert house.tuples() == [(1, 1)]


def test_a_bad_input_is_not_taken_for_a_damaged_table(house):
    house.fill("name\nAnn\n")
    assert "Fix this file" in house.refused("load", "db.t", house.file("a", [{"name": "a", "NAME": "b"}]))


@pytest.mark.parametrize("files", [1, 3])
def test_the_keys_of_a_map_do_not_count_as_columns(house, files):
    house.fill([{"id": 0, "m": {"k": 0}}], "--schema", "m map<string, int>")
    count = 12_000 // files
    names = [
        house.file(f"{file}.jsonl", [{"id": n, "m": {f"{file}.{n}": n}, "new": 1} for n in range(count)])
        for file in range(files)
    ]
    assert house.json("load", "db.t", *names, "--evolve")["rows"] == 12_000
    assert {"id": 7, "m": [("0.7", 7)], "new": 1} in house.load().scan().to_arrow().to_pylist()


def test_an_object_with_more_keys_than_a_struct_may_have_is_a_map(house):
    house.fill([{"id": n, "m": {f"k{n}": n}} for n in range(10_500)])
    assert house.types()["m"] == "map<string, long>"
    assert {"id": 7, "m": [("k7", 7)]} in house.load().scan().to_arrow().to_pylist()


def test_evolve_adds_a_field_to_the_values_of_a_map(house):
    house.fill([{"id": 1, "m": {"a": {"x": 1}}}], "--schema", "m map<string, struct<x: int>>")
    house.run("load", "db.t", house.file("a", [{"id": 2, "m": {"b": {"x": 2, "y": "new"}}}]), "--evolve")
    assert {"id": 2, "m": [("b", {"x": 2, "y": "new"})]} in house.load().scan().to_arrow().to_pylist()
