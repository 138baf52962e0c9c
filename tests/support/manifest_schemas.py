"""The Avro schemas of manifests and manifest lists, as the Iceberg spec gives them."""

import re

_PRIMITIVES = {
    "date": {"type": "int", "logicalType": "date"},
    "time": {"type": "long", "logicalType": "time-micros"},
    "timestamp": {"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": False},
    "timestamptz": {"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": True},
    "timestamp_ns": {"type": "long", "logicalType": "timestamp-nanos", "adjust-to-utc": False},
    "timestamptz_ns": {"type": "long", "logicalType": "timestamp-nanos", "adjust-to-utc": True},
    "binary": "bytes",
}


def required(field_id, name, avro_type):
    return {"name": name, "type": avro_type, "field-id": field_id}


def optional(field_id, name, avro_type):
    return required(field_id, name, ["null", avro_type]) | {"default": None}


def record(name, fields):
    return {"type": "record", "name": name, "fields": fields}


def array(element_id, items):
    return {"type": "array", "items": items, "element-id": element_id}


def by_column(key_id, value_type):
    pair = [required(key_id, "key", "int"), required(key_id + 1, "value", value_type)]
    return {"type": "array", "logicalType": "map", "items": record(f"k{key_id}_v{key_id + 1}", pair)}


def avro_name(name):
    return re.sub(r"^\d|[^A-Za-z0-9_]", lambda match: f"_x{ord(match[0]):X}", name)


def partition_field(field, source_type):
    """Values of decimals, UUIDs and fixed types are given as bytes."""
    transform = field["transform"]
    if transform == "day":
        avro_type = _PRIMITIVES["date"]
    elif not transform.startswith(("identity", "truncate", "void")):
        avro_type = "int"
    elif source_type.startswith(("decimal", "uuid", "fixed")):
        size = int(source_type[6:-1]) if source_type.startswith("fixed") else 16
        avro_type = {"type": "fixed", "name": f"fixed_{field['field-id']}", "size": size}
    else:
        avro_type = _PRIMITIVES.get(source_type, source_type)
    return optional(field["field-id"], avro_name(field["name"]), avro_type)


def manifest_schema(version, partition_fields):
    file = [
        required(134, "content", "int") if version > 1 else required(105, "block_size_in_bytes", "long"),
        required(100, "file_path", "string"),
        required(101, "file_format", "string"),
        required(102, "partition", record("r102", partition_fields)),
        required(103, "record_count", "long"),
        required(104, "file_size_in_bytes", "long"),
        optional(108, "column_sizes", by_column(117, "long")),
        optional(109, "value_counts", by_column(119, "long")),
        optional(110, "null_value_counts", by_column(121, "long")),
        optional(137, "nan_value_counts", by_column(138, "long")),
        optional(125, "lower_bounds", by_column(126, "bytes")),
        optional(128, "upper_bounds", by_column(129, "bytes")),
        optional(131, "key_metadata", "bytes"),
        optional(132, "split_offsets", array(133, "long")),
        optional(140, "sort_order_id", "int"),
    ]
    entry = [required(0, "status", "int"), (optional if version > 1 else required)(1, "snapshot_id", "long")]
    if version > 1:
        entry += [optional(3, "sequence_number", "long"), optional(4, "file_sequence_number", "long")]
        file += [
            optional(135, "equality_ids", array(136, "int")),
            optional(143, "referenced_data_file", "string"),
        ]
    if version > 2:
        file += [
            optional(142, "first_row_id", "long"),
            optional(144, "content_offset", "long"),
            optional(145, "content_size_in_bytes", "long"),
        ]
    return record("manifest_entry", [*entry, required(2, "data_file", record("r2", file))])


def manifest_list_schema(version):
    count = required if version > 1 else optional
    summary = [
        required(509, "contains_null", "boolean"),
        optional(518, "contains_nan", "boolean"),
        optional(510, "lower_bound", "bytes"),
        optional(511, "upper_bound", "bytes"),
    ]
    fields = [
        required(500, "manifest_path", "string"),
        required(501, "manifest_length", "long"),
        required(502, "partition_spec_id", "int"),
        required(503, "added_snapshot_id", "long"),
        count(504, "added_files_count", "int"),
        count(505, "existing_files_count", "int"),
        count(506, "deleted_files_count", "int"),
        count(512, "added_rows_count", "long"),
        count(513, "existing_rows_count", "long"),
        count(514, "deleted_rows_count", "long"),
        optional(507, "partitions", array(508, record("r508", summary))),
    ]
    if version > 1:
        fields += [
            required(517, "content", "int"),
            required(515, "sequence_number", "long"),
            required(516, "min_sequence_number", "long"),
        ]
    if version > 2:
        fields.append(optional(520, "first_row_id", "long"))
    return record("manifest_file", fields)


def all_fields(schema):
    """Every field of an Avro schema, at any depth."""
    if isinstance(schema, list):
        return [field for branch in schema for field in all_fields(branch)]
    if not isinstance(schema, dict):
        return []
    own = schema.get("fields", [])
    return own + all_fields([field["type"] for field in own]) + all_fields(schema.get("items"))


def field_named(schema, name):
    return next(field for field in all_fields(schema) if field["name"] == name)
