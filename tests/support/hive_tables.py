"""Tables in Hive's own format, in Glue or a Hive Metastore, with their files in MinIO."""

import datetime as dt
import io
import uuid
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
from botocore.config import Config
from hive_metastore import ttypes

FORMATS = {
    "PARQUET": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
    "ORC": "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
    "AVRO": "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
}
COLUMNS = {"id": "bigint", "userid": "varchar(20)", "price": "decimal(9,2)", "tags": "array<string>"}
KEYS = {"day": "date", "region": "string"}
#: Spark keeps the capitals of a name in its files, and the metastore does not.
STORED = pa.schema(
    {"id": pa.int64(), "userId": pa.string(), "price": pa.decimal128(9, 2), "tags": pa.list_(pa.string())}
)
AVRO_TYPES = (
    "long",
    "string",
    {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
    {"type": "array", "items": "string"},
)
NULL = "__HIVE_DEFAULT_PARTITION__"
PARTITIONS = [("2026-01-30", "a/b c"), ("2026-01-31", "007"), ("2026-01-31", NULL)]


def stored_rows(ids):
    return [{"id": n, "userId": f"u{n}", "price": Decimal(n) / 4, "tags": ["x"] * (n % 3)} for n in ids]


def expected_rows():
    """The rows of a table after `add_partitions`."""
    return [
        {name.lower(): value for name, value in row.items()}
        | {"day": dt.date.fromisoformat(day), "region": None if region == NULL else region}
        for number, (day, region) in enumerate(PARTITIONS)
        for row in stored_rows(range(number * 10, number * 10 + 4))
    ]


def encode(file_format, table):
    content = io.BytesIO()
    if file_format == "AVRO":
        fields = [{"name": n, "type": ["null", t]} for n, t in zip(STORED.names, AVRO_TYPES, strict=True)]
        fastavro.writer(content, {"type": "record", "name": "row", "fields": fields}, table.to_pylist())
    elif file_format == "ORC":
        pyarrow.orc.write_table(table, content)
    else:
        pq.write_table(table, content, use_deprecated_int96_timestamps=True, store_schema=False)
    return content.getvalue()


class GlueMetastore:
    def __init__(self, glue):
        self.client = glue.client

    def create(self, table, columns, keys, parameters):
        def described(types):
            return [{"Name": name, "Type": kind} for name, kind in types.items()]

        storage = {
            "Location": table.location,
            "InputFormat": table.input_format,
            "Columns": described(columns),
        }
        definition = {
            "Name": "source",
            "StorageDescriptor": storage,
            "PartitionKeys": described(keys),
            "Parameters": parameters,
        }
        self.client.create_database(DatabaseInput={"Name": table.database})
        self.client.create_table(DatabaseName=table.database, TableInput=definition)

    def add_partition(self, table, values, location):
        partition = {
            "Values": values,
            "StorageDescriptor": {"Location": location, "InputFormat": table.input_format},
        }
        self.client.create_partition(
            DatabaseName=table.database, TableName="source", PartitionInput=partition
        )


class ThriftMetastore:
    def __init__(self, hive):
        self.hive = hive
        self.columns = []

    def storage(self, table, location):
        return ttypes.StorageDescriptor(
            self.columns, location, table.input_format, serdeInfo=ttypes.SerDeInfo(parameters={})
        )

    def create(self, table, columns, keys, parameters):
        self.columns = [ttypes.FieldSchema(*column) for column in columns.items()]
        definition = ttypes.Table(
            "source",
            table.database,
            sd=self.storage(table, table.location),
            partitionKeys=[ttypes.FieldSchema(*key) for key in keys.items()],
            parameters={"EXTERNAL": "TRUE"} | parameters,
            tableType="EXTERNAL_TABLE",
        )
        self.hive.call("create_database", ttypes.Database(table.database, parameters={}))
        self.hive.call("create_table", definition)

    def add_partition(self, table, values, location):
        partition = ttypes.Partition(
            values, table.database, "source", sd=self.storage(table, location), parameters={}
        )
        self.hive.call("add_partition", partition)


class HiveTable:
    def __init__(
        self, metastore, minio, file_format="PARQUET", *, columns=COLUMNS, keys=KEYS, parameters=None
    ):
        self.metastore, self.minio, self.file_format = metastore, minio, file_format
        self.input_format = FORMATS.get(file_format, file_format)
        self.database = f"hive_{uuid.uuid4().hex[:10]}"
        self.name = f"{self.database}.source"
        self.bucket = minio.new_bucket()
        self.location = f"s3://{self.bucket}/source"
        metastore.create(self, columns, keys, parameters or {})

    def put(self, path, content):
        """`content` is bytes, an Arrow table, or the ids of rows."""
        if isinstance(content, range):
            content = pa.Table.from_pylist(stored_rows(content), STORED)
        if isinstance(content, pa.Table):
            content = encode(self.file_format, content)
        # MinIO sends an object's checksum with a part of it too, which Trino's client then rejects.
        s3 = self.minio.client("s3", Config(request_checksum_calculation="when_required"))
        s3.put_object(Bucket=self.bucket, Key=path, Body=content)

    def add_partition(self, values, folder):
        self.metastore.add_partition(self, list(values), f"s3://{self.bucket}/{folder}")

    def add_partitions(self):
        """No folder is named for its values, the last is outside the table's, and one is no partition."""
        for number, folder in enumerate(["source/p0", "source/p1", "elsewhere"]):
            self.add_partition(PARTITIONS[number], folder)
            self.put(f"{folder}/000000_0", range(number * 10, number * 10 + 2))
            self.put(f"{folder}/000001_0", range(number * 10 + 2, number * 10 + 4))
            self.put(f"{folder}/000002_0", b"")
            self.put(f"{folder}/_SUCCESS", b"done")
        self.put("source/day=2020-01-01/region=dropped/000000_0", range(90, 92))

    def files(self):
        return self.minio.objects(f"s3://{self.bucket}")
