"""Tables that PyIceberg writes, against PyIceberg's own `inspect`."""

import json
import re
import statistics
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg import transforms
from pyiceberg.catalog.sql import SqlCatalog

from support.views import column, pick

pytestmark = [pytest.mark.xdist_group("pyiceberg"), pytest.mark.filterwarnings("ignore::UserWarning")]

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "small": pa.int32(),
        "region": pa.string(),
        "flag": pa.bool_(),
        "ratio": pa.float64(),
        "price": pa.decimal128(9, 2),
        "day": pa.date32(),
        "clock": pa.time64("us"),
        "local": pa.timestamp("us"),
        "ts": pa.timestamp("us", "UTC"),
        "blob": pa.binary(),
        "point": pa.struct({"x": pa.int32(), "y": pa.int32()}),
    }
)
IDENTITY = transforms.IdentityTransform()
# PyIceberg shows these partition fields as numbers since 1970.
PERIODS = {
    "day_year": transforms.YearTransform(),
    "local_month": transforms.MonthTransform(),
    "ts_hour": transforms.HourTransform(),
}
SPECS = {
    "unpartitioned": [],
    "by_values": [(name, IDENTITY) for name in ["region", "flag", "small"]],
    "by_moments": [(name, IDENTITY) for name in ["day", "local", "ts", "clock"]],
    "by_periods": [(name.split("_")[0], transform) for name, transform in PERIODS.items()],
    "by_day": [("ts", transforms.DayTransform()), ("price", IDENTITY)],
    "by_hash": [("id", transforms.BucketTransform(3)), ("region", transforms.TruncateTransform(2))],
}
# PyIceberg needs another package for snappy, which test_metadata_variants.py covers.
CODECS = ["gzip", "zstd", "null"]
TABLES = [*SPECS, "version_1", "evolved", *CODECS]


def rows(start, count):
    def row(number):
        kind = [0, 0, 0, 1, 1, 2, 3][number % 7]
        if kind == 3:
            return {"id": number}
        moment = datetime(1969, 12, 31, 23, 30, 0, 123456) + kind * timedelta(days=9999, hours=5)
        return {
            "id": number,
            "small": kind - 1,
            "region": ["eu west", "日本語", "a/b=c"][kind],
            "flag": kind == 1,
            "ratio": number / 4 - 1,
            "price": Decimal(kind * 701 - 5) / 100,
            "day": moment.date(),
            "clock": moment.time(),
            "local": moment,
            "ts": moment.replace(tzinfo=UTC),
            "blob": bytes([kind, 200]),
            "point": {"x": number, "y": -number},
        }

    return pa.Table.from_pylist([row(number) for number in range(start, start + count)], SCHEMA)


def create(catalog, name, spec, properties=None):
    table = catalog.create_table(f"db.{name}", SCHEMA, properties=properties or {})
    with table.update_spec() as update:
        for source, transform in spec:
            update.add_field(source, transform)
    table.append(rows(0, 14))
    return table


def change(table):
    first = table.current_snapshot().snapshot_id
    table.append(rows(14, 9))
    table.manage_snapshots().create_tag(first, "launch", max_ref_age_ms=10**10).commit()
    table.manage_snapshots().create_branch(first, "audit", 10**11, 10**9, 3).commit()
    table.delete("id = 3")
    table.overwrite(rows(100, 2), "id >= 19")


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pyiceberg")
    catalog = SqlCatalog("local", uri=f"sqlite:///{folder}/catalog.db", warehouse=folder.as_uri())
    catalog.create_namespace("db")
    for name, spec in SPECS.items():
        table = create(catalog, name, spec)
        if name in ("unpartitioned", "by_values"):
            change(table)
    for codec in CODECS:
        create(catalog, codec, [], {"write.avro.compression-codec": codec})
    change(create(catalog, "version_1", [("region", IDENTITY)], {"format-version": "1"}))

    table = create(catalog, "evolved", [("region", IDENTITY)])
    table.append(rows(14, 7), branch="staging")
    table.update_spec().add_field("ts", transforms.DayTransform()).commit()
    table.append(rows(21, 7))
    table.update_schema().rename_column("ratio", "share").delete_column("blob").commit()
    table.append(rows(28, 3).drop_columns("blob").rename_columns({"ratio": "share"}))
    return catalog


@pytest.fixture(params=TABLES)
def table(request, catalog):
    return catalog.load_table(f"db.{request.param}")


@pytest.fixture
def arguments(table, catalog):
    return [".".join(table.name()), "-c", catalog.properties["uri"]]


def plain(value, key=""):
    """Either tool's value in one form: JSON's, with instants in UTC and snapshot ids as text."""
    if isinstance(value, dict):
        return {name: plain(member, name) for name, member in value.items()}
    if isinstance(value, list):
        is_map = value and isinstance(value[0], tuple)
        return {str(k): plain(v) for k, v in value} if is_map else [plain(member) for member in value]
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d", value):
        value = datetime.fromisoformat(value)
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat()
    if isinstance(value, date | time | Decimal):
        return str(value)
    if isinstance(value, int) and key in PERIODS:
        return PERIODS[key].to_human_string(None, value)
    if isinstance(value, int) and key.endswith(("snapshot_id", "parent_id")):
        return str(value)
    return value.hex() if isinstance(value, bytes) else value


def comparable(row):
    row = plain(row)
    file = row.get("data_file", row)
    # PyIceberg leaves these undecoded; readable_metrics has the same values.
    for key in ["lower_bounds", "upper_bounds"]:
        file.pop(key, None)
    file["nan_value_counts"] = file.get("nan_value_counts") or None
    # PyIceberg has an empty entry for a struct, where Spark has one for each of its fields.
    row.get("readable_metrics", {}).pop("point", None)
    # PyIceberg pads a partition with the fields of the other specs.
    file["partition"] = {key: value for key, value in file.get("partition", {}).items() if value is not None}
    return row


def restricted(ours, theirs):
    """Spark has columns that PyIceberg lacks."""
    return {
        key: restricted(ours[key], value) if key in ("data_file", "readable_metrics") else ours[key]
        for key, value in theirs.items()
    }


def assert_same_rows(ours, theirs):
    theirs = [comparable(row) for row in theirs]
    ours = [restricted(comparable(row), theirs[0]) for row in ours]

    def order(row):
        return json.dumps([row.get("data_file", row).get("file_path"), row], sort_keys=True)

    assert sorted(ours, key=order) == sorted(theirs, key=order)


@pytest.mark.parametrize("view", ["snapshots", "history", "refs", "manifests", "metadata-log"])
def test_views_of_metadata_agree(icekeel, table, arguments, view):
    theirs = getattr(table.inspect, view.replace("-log", "_log_entries"))().to_pylist()
    assert_same_rows(icekeel.inspect(*arguments, view), theirs)


@pytest.mark.parametrize("view", ["files", "all-files", "entries", "partitions"])
def test_views_of_manifests_agree(icekeel, table, arguments, view):
    theirs = getattr(table.inspect, view.replace("-", "_"))().to_pylist()
    assert_same_rows(icekeel.inspect(*arguments, view), theirs)


def test_schema_and_properties_agree(icekeel, table, arguments):
    schema = table.schema()
    ours = {row["id"]: row["name"] for row in icekeel.inspect(*arguments, "schema")}
    assert ours == {field_id: schema.find_column_name(field_id) for field_id in schema.field_ids}
    properties = icekeel.inspect(*arguments, "properties")
    assert dict(pick(row, "key", "value") for row in properties) == table.properties


def test_skew_and_sizes_agree_with_a_calculation(icekeel, table, arguments):
    files = [task.file for task in table.scan().plan_files()]
    rows_by_partition = Counter()
    for file in files:
        rows_by_partition[file.spec_id, repr(file.partition)] += file.record_count
    counts = list(rows_by_partition.values())
    sizes = [file.file_size_in_bytes for file in files]

    diagnosis = icekeel.doctor(*arguments)
    assert pick(diagnosis["partitions"], "count", "skew_cv", "hot_share") == pytest.approx(
        (len(counts), statistics.pstdev(counts) / statistics.mean(counts), max(counts) / sum(counts))
    )
    smallest = {"below_bytes": 128 << 10, "files": len(files), "bytes": sum(sizes), "records": sum(counts)}
    assert diagnosis["file_sizes"][0] == smallest
    assert column(diagnosis["file_sizes"][1:], "files") == [0] * 6
    assert pick(diagnosis["inventory"], "smallest_file_bytes", "largest_file_bytes") == (
        min(sizes),
        max(sizes),
    )


@pytest.mark.parametrize(("name", "ref"), [("by_values", "launch"), ("evolved", "staging")])
def test_files_at_a_ref_agree(icekeel, catalog, name, ref):
    table = catalog.load_table(f"db.{name}")
    theirs = table.inspect.files(table.snapshot_by_name(ref).snapshot_id)["file_path"].to_pylist()
    ours = icekeel.inspect(f"db.{name}", "files", "--at", ref, "-c", catalog.properties["uri"])
    assert sorted(column(ours, "file_path")) == sorted(theirs)
