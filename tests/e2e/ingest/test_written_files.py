"""PyIceberg judges the files that icekeel writes: their rows, their partitions and their statistics."""

import datetime as dt
import math
import uuid
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from pyiceberg.conversions import from_bytes
from pyiceberg.expressions import EqualTo, GreaterThanOrEqual, IsNaN, IsNull, LessThanOrEqual
from pyiceberg.expressions.literals import literal
from pyiceberg.types import TimeType

from support.lab import Lab, column, create

UUIDS = ["00000000-0000-4000-8000-000000000001", "f79c3e09-677c-4bbd-a479-3f349cb785e7"]
MOMENTS = ["1969-12-31T23:59:59.999999", "1970-01-01T00:00:00", "1903-02-28T05:00:00", "2026-01-31T12:00:01"]
TEXTS = ["", "a/b=c d", "null", "東京都" * 7, "東京都" * 7 + "z", "\U0010ffff" * 17, "z" * 15 + "\ud7ffmore"]

# The type in the spec, its values there, and how Python reads one of those.
COLUMNS = {
    "flag": ("boolean", [True, False], bool),
    "small": ("int", [-2147483640, -1, 0, 2147483647], int),
    "large": ("bigint", [-(2**62), -11, 7, 2**63 - 1], int),
    "single": ("float", [-1.5, 0.25, 3.0], float),
    # PyIceberg narrows the doubles of a manifest to 32 bits, so these are exact in both.
    "double": ("double", [-(2.0**100), 2.5, 2.0**-100], float),
    "money": ("decimal(9, 2)", ["-9999990.99", "-0.01", "14.20"], Decimal),
    "wide": ("decimal(18, 3)", ["-1.001", "999999999999999.999"], Decimal),
    "huge": ("decimal(38, 10)", ["-1234567890123456789012345678.0123456789", "0.0000000001"], Decimal),
    "day": ("date", ["1969-12-31", "1970-01-01", "0001-01-01", "2026-01-31"], dt.date.fromisoformat),
    "clock": ("time", ["00:00:00", "23:59:59.999999"], dt.time.fromisoformat),
    "local": ("timestamp_ntz", MOMENTS, dt.datetime.fromisoformat),
    "instant": ("timestamp", MOMENTS, lambda text: dt.datetime.fromisoformat(text + "Z")),
    "text": ("string", TEXTS, str),
    "key": ("uuid", UUIDS, uuid.UUID),
    "four": ("fixed[4]", ["00000000", "ff00ff01"], bytes.fromhex),
    "blob": ("binary", ["00", "01" + "ff" * 20, "ff" * 20], bytes.fromhex),
}
SCHEMA = [column("id", "bigint not null", "sequence")] + [
    column(name, type_, "choice", values=[*values, None]) for name, (type_, values, _) in COLUMNS.items()
]
UNHASHED = {"flag", "single", "double"}
TERMS = [
    *((name, "identity", None) for name in COLUMNS),
    *((name, "bucket", 5) for name in COLUMNS if name not in UNHASHED),
    *((name, "truncate", 2) for name in ("small", "large", "money", "huge", "text", "blob")),
    *((name, period, None) for name in ("day", "local", "instant") for period in ("years", "months", "days")),
    *((name, "hours", None) for name in ("local", "instant")),
]


@pytest.fixture
def lab(icekeel, warehouse):
    return Lab(icekeel, warehouse)


def stored(type_, value):
    """As PyIceberg holds a value in a bound or a partition."""
    if value is None or isinstance(value, bool | int | float | str | bytes | Decimal):
        return value
    if isinstance(type_, TimeType):
        return ((value.hour * 60 + value.minute) * 60 + value.second) * 10**6 + value.microsecond
    return value.bytes if isinstance(value, uuid.UUID) else literal(value).value


def plain(value):
    return value.bytes if isinstance(value, uuid.UUID) else value


def files_with_rows(table):
    for task in table.scan().plan_files():
        yield task.file, pq.ParquetFile(task.file.file_path.removeprefix("file://")).read().to_pylist()


@pytest.mark.parametrize("version", [1, 2])
def test_every_type_comes_back_and_its_bounds_hide_no_row(lab, version):
    lab.run(create(SCHEMA, rows=90, output_files=30, format_version=version))
    table = lab.table()
    rows = lab.rows()
    assert [row["id"] for row in rows] == list(range(90))
    for name, (_, listed, read) in COLUMNS.items():
        values = [read(value) for value in listed]
        assert {plain(row[name]) for row in rows} == {None, *map(plain, values)}, name
        checks = [(IsNull(name), lambda held: held is None)]
        for value in values if name not in ("flag", "key") else []:
            checks += [
                (GreaterThanOrEqual(name, value), lambda held, v=value: held is not None and held >= v),
                (LessThanOrEqual(name, value), lambda held, v=value: held is not None and held <= v),
            ]
        for test, passes in checks:
            # Each file has three rows, in the order of their ids.
            planned = table.scan(row_filter=test).plan_files()
            first_ids = {int.from_bytes(task.file.lower_bounds[1], "little") for task in planned}
            needed = {row["id"] // 3 * 3 for row in rows if passes(row[name])}
            assert first_ids >= needed if name in ("text", "blob") else first_ids == needed, test
    wanted = [row["id"] for row in rows if row["text"] == TEXTS[4]]
    assert sorted(table.scan(row_filter=EqualTo("text", TEXTS[4])).to_arrow()["id"].to_pylist()) == wanted


def test_full_statistics_are_exact(lab):
    properties = {"write.metadata.metrics.default": "full"}
    lab.run(create(SCHEMA, rows=40, output_files=10, table_properties=properties))
    table = lab.table()
    for file, rows in files_with_rows(table):
        assert file.record_count == len(rows) == 4
        for field in table.schema().fields:
            values = [
                stored(field.field_type, row[field.name]) for row in rows if row[field.name] is not None
            ]
            assert file.value_counts[field.field_id] == 4
            assert file.null_value_counts[field.field_id] == 4 - len(values)
            for bounds, pick in ((file.lower_bounds, min), (file.upper_bounds, max)):
                bound = bounds.get(field.field_id)
                found = None if bound is None else plain(from_bytes(field.field_type, bound))
                assert found == pick(values, default=None), field.name


@pytest.mark.parametrize("version", [1, 2])
def test_every_transform_puts_each_row_where_pyiceberg_would(lab, version):
    tables = {f"{name}_{transform}": (name, transform, n) for name, transform, n in TERMS}
    lab.run(
        *(
            create(
                [entry for entry in SCHEMA if entry["name"] in ("id", name)],
                table=table,
                rows=60,
                partition=[{"column": name, "transform": transform, "n": n}],
            )
            for table, (name, transform, n) in tables.items()
        ),
        defaults={"format_version": version},
    )
    for name, (source, _, _) in tables.items():
        table = lab.table(f"lab.{name}")
        type_ = table.schema().find_type(source)
        apply = table.spec().fields[0].transform.transform(type_)
        partitions, ids = [], []
        for file, rows in files_with_rows(table):
            partitions.append(plain(file.partition[0]))
            assert {plain(apply(stored(type_, row[source]))) for row in rows} == {partitions[-1]}, name
            ids += [row["id"] for row in rows]
        assert sorted(ids) == list(range(60))
        assert len(partitions) == len(set(partitions)), name


def test_nan_is_counted_and_kept_out_of_bounds(lab):
    schema = [column("id", "int", "sequence"), column("x", "double", "choice", values=["NaN", "-0.0", "0.0"])]
    lab.run(create(schema, rows=50))
    table = lab.table()
    ((file, rows),) = files_with_rows(table)
    nans = sum(math.isnan(row["x"]) for row in rows)
    assert file.nan_value_counts[2] == nans == len(table.scan(row_filter=IsNaN("x")).to_arrow()) > 0
    assert (file.lower_bounds[2], file.upper_bounds[2]) == (bytes(7) + b"\x80", bytes(8))


def test_nested_columns_and_odd_names_are_read_by_field_id(lab):
    nested = (
        "struct<`a b`: array<struct<n: int, d: decimal(20, 2)>>, m: map<string, array<date>>, region: string>"
    )
    schema = [column("id", "int", "sequence"), column("1st.s", nested, "inferred"), column("none", nested)]
    lab.run(create(schema, rows=200))
    ((file, raw),) = files_with_rows(lab.table())
    rows = lab.rows()
    assert [row["1st.s"]["a b"] for row in rows] == [row["_1st_x2Es"]["a_x20b"] for row in raw]
    assert {len(row["1st.s"]["a b"]) for row in rows} == {0, 1, 2}
    assert {len(row["1st.s"]["m"]) for row in rows} == {0, 1}
    assert {row["none"] for row in rows} == {None}
    schema = lab.table().schema()
    assert set(file.lower_bounds) == {1, schema.find_field(2).field_type.fields[2].field_id}


@pytest.mark.parametrize("codec", ["zstd", "gzip", "snappy", "brotli", "lz4", "uncompressed"])
def test_the_codec_is_the_tables(lab, codec):
    lab.run(create([column("id", "int", "sequence")], rows=10, compression=codec))
    (task,) = lab.table().scan().plan_files()
    footer = pq.read_metadata(task.file.file_path.removeprefix("file://"))
    assert footer.row_group(0).column(0).compression.lower() == codec
    assert [row["id"] for row in lab.rows()] == list(range(10))
