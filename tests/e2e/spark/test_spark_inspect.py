"""`inspect` and the doctor's inventory against Spark's metadata tables, on tables that Spark wrote."""

import base64
import functools
import json
import struct
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from pyiceberg.catalog.sql import SqlCatalog

from support.spark import APPLICATION, local_path

EPOCH = datetime(1970, 1, 1)
MERGE_ON_READ = {f"write.{verb}.mode": "merge-on-read" for verb in ("delete", "update", "merge")}
EVENTS = "id bigint NOT NULL, kind string, ts timestamp, score float"
# Reserved for the columns of a position delete file, and for row lineage.
RESERVED_TYPES = {2147483546: "string", 2147483545: "long", 2147483540: "long", 2147483539: "long"}


def events(start, stop, extra=""):
    return (
        "INSERT INTO {t} SELECT id, element_at(array('click', 'view', NULL), int(id % 3) + 1),"
        f" timestamp_seconds(1709250000 + id * 3600), float(id / 4){extra} FROM range({start}, {stop}, 1, 1)"
    )


def v1_evolved(spark):
    properties = {"format-version": 1, "write.metadata.compression-codec": "gzip"}
    table = spark.create("v1", EVENTS, partitioned_by="kind, month(ts)", properties=properties)
    table.sql(
        events(0, 12),
        "ALTER TABLE {t} DROP PARTITION FIELD kind",
        "ALTER TABLE {t} ADD PARTITION FIELD bucket(2, id)",
        events(12, 24),
        "DELETE FROM {t} WHERE id = 3",
    )
    return table


def v2_position_deletes(spark):
    properties = MERGE_ON_READ | {"write.manifest.compression-codec": "zstd"}
    table = spark.create("v2", EVENTS, partitioned_by="day(ts)", properties=properties)
    table.sql(
        events(0, 30),
        "ALTER TABLE {t} CREATE TAG first RETAIN 30 DAYS",
        "DELETE FROM {t} WHERE id IN (1, 7)",
        "ALTER TABLE {t} CREATE BRANCH audit RETAIN 9 DAYS WITH SNAPSHOT RETENTION 3 SNAPSHOTS 2 DAYS",
        "INSERT INTO {t}.branch_audit VALUES (99, 'audit', NULL, float('NaN'))",
        "ALTER TABLE {t} RENAME COLUMN kind TO action",
        "ALTER TABLE {t} ALTER COLUMN score TYPE double",
        "ALTER TABLE {t} ADD COLUMN place struct<city: string, zip: int> COMMENT 'where'",
        "ALTER TABLE {t} ADD PARTITION FIELD truncate(2, action)",
        events(30, 36, ", named_struct('city', 'Oslo', 'zip', int(id))"),
        "UPDATE {t} SET score = -1 WHERE id IN (8, 31)",
    )
    return table


def v3_deletion_vectors(spark):
    properties = MERGE_ON_READ | {"format-version": 3, "write.manifest.compression-codec": "snappy"}
    table = spark.create("v3", EVENTS, partitioned_by="kind, year(ts)", properties=properties)
    table.sql(
        events(0, 30),
        events(30, 40),
        "DELETE FROM {t} WHERE id IN (0, 1, 32)",
        "UPDATE {t} SET score = -1 WHERE id IN (3, 34)",
    )
    return table


def hadoop_unpartitioned_upgraded(spark):
    properties = MERGE_ON_READ | {"write.metadata.compression-codec": "gzip"}
    table = spark.create("upgraded", EVENTS, properties=properties, catalog="hadoop")
    table.sql(events(0, 10))
    first = table.java().currentSnapshot().snapshotId()
    table.sql(
        events(10, 20),
        f"CALL hadoop.system.rollback_to_snapshot('db.upgraded', {first})",
        "DELETE FROM {t} WHERE id = 2",
        "ALTER TABLE {t} SET TBLPROPERTIES ('format-version' = '3')",
        events(20, 30),
        "DELETE FROM {t} WHERE id = 22",
    )
    return table


def every_type(spark):
    table = spark.create(
        "types",
        "b boolean, i int, l bigint, f float, d double, n decimal(20, 3), s string, x binary, dt date,"
        " tz timestamp, ntz timestamp_ntz, tags array<string>, attributes map<string, int>",
        partitioned_by="b, truncate(10, i), l, f, d, n, s, x, dt, hour(tz), ntz",
    )
    table.sql(
        "INSERT INTO {t} VALUES"
        " (true, -7, 9007199254740993, 0.5, -1.25, -12345678901234567.891, 'žluťoučký kůň úpěl ódy', X'00ff',"
        " DATE '1969-12-31', TIMESTAMP '1969-12-31 23:59:59.999999', TIMESTAMP_NTZ '2024-02-29 12:00:00.5',"
        " array('a'), map('k', 1)),"
        " (false, 7, -1, 2, 100, 0.001, '', X'41', DATE '2024-02-29', TIMESTAMP '2024-02-29 12:00:00',"
        " TIMESTAMP_NTZ '2024-03-01 00:00:00', array(), map()),"
        f" ({', '.join(['NULL'] * 13)})"
    )
    return table


def empty(spark):
    return spark.create("empty", EVENTS, partitioned_by="kind")


def shown(value, kind):
    """A value of an Iceberg type, as PySpark returns it, in the form that icekeel prints."""
    if isinstance(value, datetime):
        # PySpark returns an instant in the local zone, without saying so.
        return (value if kind == "timestamp" else value.astimezone(UTC)).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes | bytearray):
        return value.hex()
    return f"{value:f}" if isinstance(value, Decimal) else value


def decoded(bound, kind):
    if kind == "string":
        return bound.decode()
    if kind == "binary":
        return bound
    if kind == "boolean":
        return bound != b"\0"
    if kind in ("float", "double"):
        return struct.unpack("<f" if len(bound) == 4 else "<d", bound)[0]
    if kind.startswith("decimal"):
        return Decimal(int.from_bytes(bound, "big", signed=True)).scaleb(-int(kind[:-1].split(",")[1]))
    number = int.from_bytes(bound, "little", signed=True)
    if kind == "date":
        return EPOCH.date() + timedelta(days=number)
    if kind.startswith("timestamp"):
        return (EPOCH + timedelta(microseconds=number)).replace(tzinfo=UTC if kind == "timestamptz" else None)
    return number


def fields_of(kind, prefix=""):
    """Each field under a type, with its dotted name."""
    if isinstance(kind, str):
        return
    if kind["type"] == "struct":
        children = kind["fields"]
    else:
        parts = ["element"] if kind["type"] == "list" else ["key", "value"]
        children = [
            {"id": kind[f"{p}-id"], "name": p, "type": kind[p], "required": kind.get(f"{p}-required", True)}
            for p in parts
        ]
    for field in children:
        yield prefix + field["name"], field
        yield from fields_of(field["type"], f"{prefix}{field['name']}.")


class Judge:
    """Spark's metadata tables, with ids as strings, and bounds and partitions as people read them."""

    def __init__(self, table):
        self.table = table
        self.metadata = table.metadata()
        schemas = {schema["schema-id"]: schema for schema in self.metadata["schemas"]}
        self.fields = dict(fields_of(schemas[self.metadata["current-schema-id"]]))
        self.types = RESERVED_TYPES | {f["id"]: f["type"] for s in schemas.values() for _, f in fields_of(s)}
        self.specs = {spec["spec-id"]: spec["fields"] for spec in self.metadata["partition-specs"]}
        self.view = functools.cache(lambda name: self.query(f"SELECT * FROM {{t}}.{name}"))

    def query(self, statement):
        return [self.row(row) for row in self.table.sql(statement)]

    def row(self, row):
        return {name: self.cell(name, value, row) for name, value in row.items()}

    def cell(self, name, value, row):
        if value is None:
            return None
        if name.endswith("snapshot_id") or name == "parent_id":
            return str(value)
        if name == "data_file":
            return self.row(value)
        if name == "partition":
            # Spark shows the fields of every spec, with nulls for those that this one lacks.
            return {f["name"]: self.partition_value(f, value) for f in self.specs[row["spec_id"]]}
        if name == "partition_summaries":
            fields = self.specs[row["partition_spec_id"]]
            return [self.summary(field, summary) for field, summary in zip(fields, value, strict=True)]
        if name == "file" and value == self.table.metadata_location() and self.table.catalog == "hadoop":
            # No metadata records where the newest file is, so each program names it as it opened it.
            return str(local_path(value))
        if name == "readable_metrics":
            return {
                column: {key: shown(metric, self.fields[column]["type"]) for key, metric in metrics.items()}
                for column, metrics in value.items()
            }
        if name.endswith("_bounds"):
            return {str(i): shown(decoded(b, self.types[i]), self.types[i]) for i, b in value.items()}
        if isinstance(value, dict):
            return {str(key): item for key, item in value.items()}
        if isinstance(value, datetime):
            instant = value.astimezone(UTC)
            return instant.isoformat(timespec="milliseconds" if instant.microsecond else "seconds")
        return value

    def summary(self, field, summary):
        """Spark spells a missing bound "null", writes bytes in base64, and trims fractions of a second."""
        kind = self.types[field["source-id"]] if field["transform"] == "identity" else None

        def bound(text):
            if text == "null":
                return None
            if kind == "binary":
                return base64.b64decode(text).hex()
            return datetime.fromisoformat(text).isoformat() if kind in ("timestamp", "timestamptz") else text

        return summary | {name: bound(summary[name]) for name in ("lower_bound", "upper_bound")}

    def partition_value(self, field, values):
        value, transform = values.get(field["name"]), field["transform"]
        if value is None or transform == "void":
            return None
        if transform == "year":
            return str(1970 + value)
        if transform == "month":
            return f"{1970 + value // 12}-{value % 12 + 1:02}"
        if transform == "hour":
            return f"{EPOCH + timedelta(hours=value):%Y-%m-%d-%H}"
        return shown(value, self.types[field["source-id"]])


@pytest.fixture(scope="module")
def judges(spark):
    return functools.cache(lambda write: Judge(write(spark)))


@pytest.fixture(
    params=[
        v1_evolved,
        v2_position_deletes,
        v3_deletion_vectors,
        hadoop_unpartitioned_upgraded,
        every_type,
        empty,
    ],
    ids=lambda write: write.__name__,
)
def judge(judges, request):
    return judges(request.param)


def without_additions(row, added=()):
    """Spark omits `partition` from an unpartitioned table, and `spec_id` from its partitions view."""
    kept = {name: value for name, value in row.items() if name not in added}
    if "data_file" in kept:
        kept["data_file"] = without_additions(kept["data_file"], added)
    return kept


def in_order(rows):
    def key(row):
        path = row.get("data_file", row).get("file_path", "")
        return path, json.dumps(row, sort_keys=True)

    return sorted(rows, key=key)


def assert_same_rows(ours, sparks):
    assert len(ours) == len(sparks)
    for our, spark in zip(in_order(ours), in_order(sparks), strict=True):
        assert our == spark


# Each view, and the columns that it has beyond Spark's.
VIEWS = {
    "snapshots": {"sequence_number", "schema_id", "first_row_id", "added_rows"},
    "history": set(),
    "refs": set(),
    "manifests": {
        "sequence_number",
        "min_sequence_number",
        "first_row_id",
        "added_rows_count",
        "existing_rows_count",
        "deleted_rows_count",
    },
    "files": set(),
    "entries": set(),
    "partitions": set(),
    "all-files": set(),
    "metadata-log": set(),
}


@pytest.mark.parametrize("view", VIEWS)
def test_view_equals_sparks_metadata_table(icekeel, judge, view):
    added = VIEWS[view]
    if not any(judge.specs.values()):
        added = added | ({"partition", "spec_id"} if view == "partitions" else {"partition"})
    ours = [without_additions(row, added) for row in icekeel.inspect(*judge.table.arguments, view)]
    assert_same_rows(
        ours, judge.view({"metadata-log": "metadata_log_entries"}.get(view, view.replace("-", "_")))
    )


def test_schema_and_properties_are_those_that_spark_wrote(icekeel, judge):
    columns = icekeel.inspect(*judge.table.arguments, "schema")
    assert {c["name"]: (c["id"], c["required"], c["doc"]) for c in columns} == {
        name: (field["id"], field["required"], field.get("doc")) for name, field in judge.fields.items()
    }
    primitives = {name: f["type"] for name, f in judge.fields.items() if isinstance(f["type"], str)}
    assert {c["name"]: c["type"] for c in columns if c["name"] in primitives} == primitives
    properties = icekeel.inspect(*judge.table.arguments, "properties")
    assert {row["key"]: row["value"] for row in properties} == judge.metadata["properties"]


def test_inventory_equals_sparks_totals(icekeel, judge):
    files = judge.view("files")
    data = [file for file in files if file["content"] == 0]
    sizes = [file["file_size_in_bytes"] for file in data]
    delete_formats = [file["file_format"] for file in files if file["content"] == 1]
    diagnosis = icekeel.doctor(*judge.table.arguments)
    assert diagnosis["format_version"] == judge.metadata["format-version"]
    assert diagnosis["inventory"] == {
        "snapshots": len(judge.view("snapshots")),
        "manifests": len(judge.view("manifests")),
        "partitions": len(judge.view("partitions")),
        "data_files": len(data),
        "data_bytes": sum(sizes),
        "records": sum(file["record_count"] for file in data),
        "small_files": len(data),
        "smallest_file_bytes": min(sizes, default=None),
        "mean_file_bytes": sum(sizes) // len(sizes) if sizes else None,
        "largest_file_bytes": max(sizes, default=None),
        "files_without_record_count": 0,
        "position_delete_files": delete_formats.count("PARQUET"),
        "deletion_vectors": delete_formats.count("PUFFIN"),
        "equality_delete_files": 0,
    }


def test_doctor_names_the_spark_application_as_the_writer(icekeel, judge):
    writers = icekeel.doctor(*judge.table.arguments)["commits"]["writers"]
    commits = len(judge.view("snapshots"))
    expected = [("spark", APPLICATION, commits)] if commits else []
    assert [(writer["engine"], writer["job"], writer["commits"]) for writer in writers] == expected


@pytest.mark.parametrize(
    ("write", "counts"),
    [(v2_position_deletes, (2, 0)), (v3_deletion_vectors, (0, 4)), (hadoop_unpartitioned_upgraded, (1, 1))],
)
def test_position_deletes_and_vectors_are_told_apart(icekeel, judges, write, counts):
    table = judges(write).table
    diagnosis = icekeel.doctor(*table.arguments)
    inventory = diagnosis["inventory"]
    assert (inventory["position_delete_files"], inventory["deletion_vectors"]) == counts
    assert diagnosis["deletes"]["estimated_live_rows"] == len(table.rows())


@pytest.mark.parametrize(
    ("write", "codec"),
    [(v1_evolved, b"deflate"), (v2_position_deletes, b"zstandard"), (v3_deletion_vectors, b"snappy")],
)
def test_samples_cover_each_manifest_codec(judges, write, codec):
    manifests = list((judges(write).table.folder / "metadata").glob("[!.]*-m0.avro"))
    marker = b"avro.codec" + bytes([2 * len(codec)]) + codec
    assert {marker in manifest.read_bytes() for manifest in manifests} == {True}


@pytest.mark.parametrize("ref", ["first", "audit"])
def test_files_at_a_tag_or_branch_equal_sparks(icekeel, judges, ref):
    judge = judges(v2_position_deletes)
    columns = ["content", "file_path", "spec_id", "partition", "record_count"]
    ours = icekeel.inspect(*judge.table.arguments, "files", "--at", ref)
    sparks = judge.query(f"SELECT {', '.join(columns)} FROM {{t}}.files VERSION AS OF '{ref}'")
    assert_same_rows([{name: row[name] for name in columns} for row in ours], sparks)


def test_inherited_row_ids_are_those_that_spark_reads(icekeel, judges):
    table = judges(v3_deletion_vectors).table
    files = icekeel.inspect(*table.arguments, "files")
    first_ids = {file["file_path"]: file["first_row_id"] for file in files}
    # An updated row keeps its id, whichever file it moves to.
    rows = table.sql("SELECT _file, _pos, _row_id FROM {t} WHERE score >= 0")
    assert len(rows) == 35
    assert [first_ids[row["_file"]] + row["_pos"] for row in rows] == [row["_row_id"] for row in rows]


def test_hadoop_table_is_found_by_its_folder(icekeel, judges):
    table = judges(hadoop_unpartitioned_upgraded).table
    assert icekeel.doctor(table.folder)["snapshot_id"] == str(table.java().currentSnapshot().snapshotId())


def test_spark_pyiceberg_and_icekeel_share_one_catalog(icekeel, spark, judges):
    table = judges(v1_evolved).table
    location = table.metadata_location()
    assert SqlCatalog("default", uri=spark.catalog_uri).load_table("db.v1").metadata_location == location
    assert icekeel.doctor("db.v1", "-c", spark.catalog_uri)["metadata_location"] == location
