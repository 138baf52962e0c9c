"""Metadata as other engines write it."""

import gzip
import json
import math
import struct
import uuid

import pytest

from support.avro_file import CODECS
from support.forge import MIB, by_column, long_bytes
from support.manifest_schemas import all_fields, field_named
from support.program import findings
from support.views import column, pick

BY_REGION = [("region", "identity")]


def fill(table):
    table.commit([table.data(100, "eu", records=1), table.data(200, "us", records=2)])
    return table.commit([table.data(400, "eu", records=4)])


def assert_filled(icekeel, *arguments):
    diagnosis = icekeel.doctor(*arguments)
    assert pick(diagnosis["inventory"], "data_files", "data_bytes", "records") == (3, 700, 7)
    partitions = {row["partition"]: row["records"] for row in diagnosis["partitions"]["all"]}
    assert partitions == {"region=eu": 5, "region=us": 2}
    assert diagnosis["findings"] == []


def drop_fields(avro, *names):
    avro.schema["fields"] = [field for field in avro.schema["fields"] if field["name"] not in names]


def files_by_size(icekeel, table, view="files"):
    rows = icekeel.inspect(table, view)
    return sorted(rows, key=lambda row: row.get("data_file", row)["file_size_in_bytes"])


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("codec", CODECS)
def test_every_codec_is_read_in_every_version(icekeel, forge, version, codec):
    table = forge(version=version, spec=BY_REGION, codec=codec)
    table.alter_manifest = table.alter_list = lambda avro: setattr(avro, "records_per_block", 1)
    fill(table)
    assert_filled(icekeel, table)


def test_list_counts_are_matched_by_id_not_name(icekeel, forge):
    def use_old_names(avro):
        for status in ["added", "existing", "deleted"]:
            field_named(avro.schema, f"{status}_files_count")["name"] = f"{status}_data_files_count"
            for record in avro.records:
                record[f"{status}_data_files_count"] = record[f"{status}_files_count"]

    table = forge(spec=BY_REGION)
    table.alter_list = use_old_names
    fill(table)
    assert_filled(icekeel, table)
    assert column(icekeel.inspect(table, "manifests"), "added_data_files_count") == [1, 2]


@pytest.mark.parametrize("how", ["null", "missing"])
def test_a_list_without_counts_hides_no_manifest(icekeel, forge, how):
    counts = [
        f"{status}_{what}_count" for status in ["added", "existing", "deleted"] for what in ["files", "rows"]
    ]

    def forget(avro):
        for record in avro.records:
            record.update(dict.fromkeys(counts))
        if how == "missing":
            drop_fields(avro, *counts)

    table = forge(version=1, spec=BY_REGION)
    table.alter_list = forget
    fill(table)
    assert_filled(icekeel, table)
    assert column(icekeel.inspect(table, "manifests"), "added_data_files_count") == [None, None]


def without_ids(avro):
    for field in all_fields(avro.schema):
        del field["field-id"]


def all_nullable(avro):
    for field in all_fields(avro.schema):
        if not isinstance(field["type"], list):
            field["type"] = [field["type"], "null"]


def types_as_objects(avro):
    for field in all_fields(avro.schema):
        if isinstance(field["type"], str):
            field["type"] = {"type": field["type"]}


def ints_as_longs(avro):
    for field in all_fields(avro.schema):
        if field["type"] == "int":
            field["type"] = "long"


def reordered_and_extended(avro):
    for field in all_fields(avro.schema):
        if field["name"] == "data_file":
            field["type"]["fields"].reverse()
    avro.schema["fields"].reverse()
    extra = {"name": "vendor", "type": {"type": "map", "values": "double"}, "default": {"a": 1.5}}
    avro.schema["fields"].insert(1, extra)


@pytest.mark.parametrize(
    "alter", [without_ids, all_nullable, types_as_objects, ints_as_longs, reordered_and_extended]
)
def test_files_are_decoded_by_their_own_avro_schema(icekeel, forge, alter):
    table = forge(spec=BY_REGION)
    table.alter_manifest = table.alter_list = alter
    fill(table)
    assert_filled(icekeel, table)
    assert column(files_by_size(icekeel, table), "upper_bounds") == [{"1": 1}, {"1": 2}, {"1": 4}]


def test_equality_ids_may_be_longs(icekeel, forge):
    table = forge()
    table.alter_manifest = lambda avro: field_named(avro.schema, "equality_ids")["type"][1].update(
        items="long"
    )
    table.commit([table.equality_deletes(equality_ids=[2, 1])])
    assert column(icekeel.inspect(table, "files"), "equality_ids") == [[2, 1]]


@pytest.mark.parametrize("written_as", ["a_x2Eb", "a.b"])
@pytest.mark.parametrize("has_ids", [True, False])
def test_partition_names_may_be_escaped_or_illegal(icekeel, forge, written_as, has_ids):
    def rename(avro):
        field_named(avro.schema, "a_x2Eb")["name"] = written_as
        avro.records[0]["data_file"]["partition"] = {written_as: "x"}
        if not has_ids:
            without_ids(avro)

    table = forge(columns={"id": "long", "a.b": "string"}, spec=[("a.b", "identity")])
    table.alter_manifest = rename
    table.commit([table.data(1, "x")])
    assert column(icekeel.inspect(table, "partitions"), "partition") == [{"a.b": "x"}]


def test_absent_id_and_sequence_columns_are_inherited(icekeel, forge):
    table = forge(spec=BY_REGION)
    table.alter_manifest = lambda avro: drop_fields(
        avro, "snapshot_id", "sequence_number", "file_sequence_number"
    )
    fill(table)
    first, second = map(str, table.snapshots)
    entries = files_by_size(icekeel, table, "entries")
    origins = [pick(entry, "snapshot_id", "sequence_number", "file_sequence_number") for entry in entries]
    assert origins == [(first, 1, 1), (first, 1, 1), (second, 2, 2)]


def test_one_snapshot_may_mix_manifests_of_three_versions(icekeel, forge):
    table = forge(version=1)
    for table.version in [1, 2, 3]:
        table.commit([table.data(table.version, records=10)])
    entries = files_by_size(icekeel, table, "entries")
    assert column(entries, "sequence_number") == [0, 1, 2]
    assert [pick(entry["data_file"], "content", "first_row_id") for entry in entries] == [
        (0, 20),
        (0, 10),
        (0, 0),
    ]


def test_rewritten_entries_keep_their_own_sequence_numbers(icekeel, forge):
    table = forge()
    table.commit([table.data(1)])
    table.commit([table.data(2)], merge=True)
    table.alter_manifest = lambda avro: avro.records[0].update(sequence_number=1)
    table.commit([table.data(3)], operation="replace")
    entries = files_by_size(icekeel, table, "entries")
    origins = [pick(entry, "status", "sequence_number", "file_sequence_number") for entry in entries]
    assert origins == [(0, 1, 1), (1, 2, 2), (1, 1, 3)]


def test_row_ids_are_inherited_in_order_and_explicit_ones_kept(icekeel, forge):
    table = forge(version=3)
    files = [table.data(size, records=10 * size) for size in [1, 2, 3]]
    table.commit(files)
    assert column(files_by_size(icekeel, table), "first_row_id") == [0, 10, 30]
    table.alter_manifest = lambda avro: avro.records.insert(1, avro.records.pop())
    table.commit([table.data(4, records=5), table.data(5)], remove=files[:1])
    assert column(files_by_size(icekeel, table), "first_row_id") == [10, 30, 60, 65]


def test_deleted_entries_use_up_no_row_ids(icekeel, forge):
    table = forge(version=2)
    files = [table.data(size, records=10 * size) for size in [1, 2, 3]]
    table.commit(files)
    table.version = 3
    table.commit(remove=files[:1])
    assert column(files_by_size(icekeel, table), "first_row_id") == [0, 20]


@pytest.mark.parametrize(
    "header",
    [{}, {"schema": '{"type":"struct","schema-id":0,"fields":[]}', "partition-spec": "[]"}, {"schema": "{"}],
    ids=["empty", "wrong", "garbled"],
)
def test_schema_and_spec_come_from_the_table_not_the_manifest_header(icekeel, forge, header):
    table = forge(spec=BY_REGION)
    table.alter_manifest = lambda avro: setattr(avro, "header", header)
    fill(table)
    assert_filled(icekeel, table)


@pytest.mark.parametrize("gap", [{"current-snapshot-id": -1}, {"current-snapshot-id": None}, {}])
def test_a_table_may_have_no_current_snapshot(icekeel, forge, gap):
    table = forge()
    table.metadata.update(gap)
    table.save()
    diagnosis = icekeel.doctor(table)
    assert (diagnosis["snapshot_id"], diagnosis["inventory"]["data_files"], diagnosis["findings"]) == (
        None,
        0,
        [],
    )
    assert icekeel.inspect(table, "files") == []


@pytest.mark.parametrize("operation", [None, "vendor-merge"])
def test_an_unknown_operation_counts_as_an_overwrite(icekeel, forge, operation):
    table = forge()
    table.commit([table.data()], summary={"operation": operation})
    (commit,) = icekeel.doctor(table)["commits"]["timeline"]
    assert pick(commit, "operation", "changed_rows") == ("overwrite", True)


def test_the_barest_version_1_metadata_is_read(icekeel, forge):
    def strip(metadata):
        for key in [
            "table-uuid",
            "refs",
            "schemas",
            "current-schema-id",
            "partition-specs",
            "default-spec-id",
        ]:
            del metadata[key]
        for key in ["last-partition-id", "sort-orders", "default-sort-order-id"]:
            del metadata[key]
        del metadata["partition-spec"][0]["field-id"]
        for snapshot in metadata["snapshots"]:
            del snapshot["manifest-list"], snapshot["summary"], snapshot["schema-id"]
            snapshot["manifests"] = [str(m.path) for m in table.snapshots[snapshot["snapshot-id"]].manifests]

    table = forge(version=1, spec=BY_REGION)
    table.alter_metadata = strip
    head = fill(table)
    assert_filled(icekeel, table)
    assert [pick(ref, "name", "snapshot_id") for ref in icekeel.inspect(table, "refs")] == [
        ("main", str(head.id))
    ]


@pytest.mark.parametrize("name", ["v3.gz.metadata.json", "v3.metadata.json.gz"])
def test_gzipped_metadata_is_found_under_both_names(icekeel, forge, name):
    table = forge(spec=BY_REGION)
    fill(table)
    zipped = table.metadata_path.with_name(name)
    zipped.write_bytes(gzip.compress(table.metadata_path.read_bytes()))
    table.metadata_path.unlink()
    assert_filled(icekeel, table)
    assert_filled(icekeel, zipped)


@pytest.mark.parametrize("hint", [None, b"", b"\xff\x00junk", b"1", b"2\n", b"99", b"-1"])
def test_the_version_hint_is_only_a_starting_point(icekeel, forge, hint):
    table = forge(spec=BY_REGION)
    fill(table)
    for _ in range(8):
        table.save()
    path = table.folder / "metadata" / "version-hint.text"
    path.unlink() if hint is None else path.write_bytes(hint)
    assert icekeel.doctor(table)["metadata_location"] == f"{table}/metadata/v11.metadata.json"


def test_a_day_is_one_partition_as_int_or_date(icekeel, forge):
    table = forge(spec=[("ts", "day")])
    table.commit([table.data(1, 19_000)])
    table.alter_manifest = lambda avro: field_named(avro.schema, "ts_day").update(type=["null", "int"])
    table.commit([table.data(1, 19_000)])
    (row,) = icekeel.inspect(table, "partitions")
    assert pick(row, "partition", "file_count") == ({"ts_day": "2022-01-08"}, 2)


@pytest.mark.parametrize(
    ("before", "after", "code", "value"), [("int", "long", "<i", -7), ("float", "double", "<f", 1.5)]
)
def test_a_promoted_column_keeps_its_partitions_and_bounds(icekeel, forge, before, after, code, value):
    table = forge(columns={"n": before}, spec=[("n", "identity")])
    table.commit([table.data(1, value, lower_bounds=by_column({1: struct.pack(code, value)}))])
    table.set_schema({"n": after})
    table.commit([table.data(2, value)])
    assert [pick(row, "values", "files") for row in icekeel.doctor(table)["partitions"]["all"]] == [
        ({"n": value}, 2)
    ]
    assert files_by_size(icekeel, table)[0]["lower_bounds"] == {"1": value}


def test_an_old_spec_or_sort_order_may_name_a_dropped_column(icekeel, forge):
    table = forge(spec=BY_REGION)
    by_region = {"source-id": 2, "transform": "identity", "direction": "asc", "null-order": "nulls-first"}
    table.metadata["sort-orders"].append({"order-id": 1, "fields": [by_region]})
    fill(table)
    table.set_spec([])
    table.set_schema({"id": "long"})
    table.save()
    assert_filled(icekeel, table)


def test_an_all_void_spec_is_unpartitioned_so_its_equality_deletes_reach_everywhere(icekeel, forge):
    table = forge(spec=BY_REGION)
    fill(table)
    table.set_spec([("region", "void")])
    table.commit([table.equality_deletes(None)])
    assert icekeel.doctor(table)["deletes"]["dangling_files"] == 0


def test_an_unknown_transform_is_read_but_never_rewritten(icekeel, forge):
    table = forge(spec=[("id", "zorder")])
    table.commit([table.data(MIB, 3) for _ in range(9)])
    diagnosis = icekeel.doctor(table)
    assert pick(diagnosis["inventory"], "data_files", "partitions") == (9, 1)
    assert "small-files" not in findings(diagnosis)
    plan = icekeel.json("plan", table)
    assert plan["steps"] == []
    assert "transform" in plan["notes"][0]["message"]


@pytest.mark.parametrize("scheme", ["", "file:", "file://"])
def test_paths_are_kept_byte_for_byte(icekeel, forge, warehouse, scheme):
    name = "a%2Fb+c d#e?f"
    table = forge(name, spec=BY_REGION, location=f"{scheme}{warehouse}//{name}")
    file = table.data(1, "eu", file_path=f"{table.location}//region=us/%41+ #.parquet")
    table.commit([file])
    (row,) = icekeel.inspect(table, "files")
    assert pick(row, "file_path", "partition") == (file["file_path"], {"region": "eu"})


@pytest.mark.parametrize("scheme", ["s3", "s3a", "s3n"])
def test_s3_aliases_match_one_remap_and_are_shown_as_stored(icekeel, forge, scheme):
    table = forge(spec=BY_REGION, location=f"{scheme}://bucket/t")
    fill(table)
    paths = column(icekeel.inspect(table, "files", "--remap", f"s3://bucket/t={table}"), "file_path")
    assert [path.split("/data/")[0] for path in paths] == [table.location] * 3


UUID = uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")
# A variant object of one key, "$['a']", whose value is the int8 5.
VARIANT = b"\x01\x01\x00\x06$['a']" + b"\x02\x01\x00\x00\x02\x0c\x05"
BOUNDS = [
    ("boolean", b"\x01", True),
    ("int", struct.pack("<i", -5), -5),
    ("long", long_bytes(1 << 40), 1 << 40),
    ("float", struct.pack("<f", 0.1), 0.1),
    ("double", struct.pack("<d", -math.inf), "-Infinity"),
    ("decimal(9, 2)", b"\xfb", "-0.05"),
    ("decimal(38,10)", (10**38 - 1).to_bytes(16), "9" * 28 + "." + "9" * 10),
    ("date", struct.pack("<i", -1), "1969-12-31"),
    ("time", long_bytes(81_068_123_456), "22:31:08.123456"),
    ("timestamp", long_bytes(-1), "1969-12-31T23:59:59.999999"),
    ("timestamp", struct.pack("<i", 1), "1970-01-02T00:00:00"),
    ("timestamptz", long_bytes(1_510_871_468_123_456), "2017-11-16T22:31:08.123456+00:00"),
    ("timestamp_ns", long_bytes(1_510_871_468_123_456_789), "2017-11-16T22:31:08.123456789"),
    ("timestamptz_ns", long_bytes(-1), "1969-12-31T23:59:59.999999999+00:00"),
    ("string", "żółw".encode(), "żółw"),
    ("uuid", UUID.bytes, str(UUID)),
    ("fixed[2]", b"\x00\xff", "00ff"),
    ("binary", b"\x01\x02", "0102"),
    ("variant", VARIANT, {"$['a']": 5}),
    ("geometry", struct.pack("<2d", 1.5, -2.5), "POINT (1.5 -2.5)"),
    ("geometry(srid:3857)", struct.pack("<3d", 1.5, 2.5, 3.5), "POINT Z (1.5 2.5 3.5)"),
    ("geography(srid:4269, karney)", struct.pack("<4d", 1.5, 2.5, math.nan, 4.5), "POINT M (1.5 2.5 4.5)"),
    ("unknown", None, None),
]


def test_bounds_of_every_type_are_shown_as_people_read_them(icekeel, forge):
    table = forge(version=3, columns={f"c{i}": kind for i, (kind, _, _) in enumerate(BOUNDS)})
    bounds = by_column({i + 1: stored for i, (_, stored, _) in enumerate(BOUNDS) if stored})
    table.commit([table.data(lower_bounds=bounds)])
    (file,) = icekeel.inspect(table, "files")
    shown = {name: metrics["lower_bound"] for name, metrics in file["readable_metrics"].items()}
    assert shown == {f"c{i}": expected for i, (_, _, expected) in enumerate(BOUNDS)}


def test_partition_values_are_shown_as_people_read_them(icekeel, forge):
    columns = {"id": "long", "u": "uuid", "d": "decimal(9,2)", "y": "date", "m": "date", "h": "timestamp_ns"}
    spec = [("u", "identity"), ("d", "identity"), ("y", "year"), ("m", "month"), ("h", "hour")]
    table = forge(version=3, columns=columns, spec=spec)
    table.commit([table.data(1, UUID.bytes, (-105).to_bytes(16, signed=True), 54, -1, 25)])
    (row,) = icekeel.doctor(table)["partitions"]["all"]
    assert row["partition"] == f"u={UUID}/d=-1.05/y_year=2024/m_month=1969-12/h_hour=1970-01-02-01"


def test_nested_columns_and_defaults_are_listed(icekeel, forge):
    items = {"type": "list", "element-id": 5, "element-required": True, "element": "variant"}
    tags = {
        "type": "map",
        "key-id": 3,
        "key": "string",
        "value-id": 4,
        "value-required": False,
        "value": items,
    }
    table = forge(version=3, columns={"id": "long", "tags": tags})
    metadata = json.loads(table.metadata_path.read_text()) | {"last-column-id": 5}
    metadata["schemas"][0]["fields"][0] |= {"initial-default": 1, "write-default": 2}
    table.metadata_path.write_text(json.dumps(metadata))
    rows = icekeel.inspect(table, "schema")
    assert column(rows, "name") == ["id", "tags", "tags.key", "tags.value", "tags.value.element"]
    assert pick(rows[0], "initial_default", "write_default") == (1, 2)
