"""Writes a first corpus for each fuzz target: make_seeds.py FOLDER."""

import gzip
import hashlib
import io
import itertools
import json
import struct
import sys
import tempfile
from pathlib import Path

import datasketches
import pyarrow as pa
import pyarrow.parquet as pq

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.forge import DAY, KIB, Forge

SEPARATOR = b"<<file>>"
NESTED = {
    "type": "map",
    "key-id": 20,
    "key": "string",
    "value-id": 21,
    "value-required": False,
    "value": {"type": "list", "element-id": 22, "element-required": True, "element": "decimal(9, 2)"},
}
COLUMNS = {"id": "long", "p": "string", "ts": "timestamptz", "nested": NESTED}
SPECS = [
    ([], lambda n: ()),
    ([("p", "identity")], lambda n: (f"p{n}",)),
    ([("ts", "hour"), ("id", "bucket[8]")], lambda n: (n * 30, n)),
]
TEXTS = [
    b"128MiB",
    b"36h",
    b"2026-01-31T12:00:00.5+01:00",
    b"geography(srid:4326, karney)",
    b"bucket[16]",
    b"s3://old/a=b=file:///new",
    b"default-catalog: a\ncatalog:\n  a: &x\n    uri: sqlite:///c.db\n    s3: {region: eu}\n  b: *x\n",
    b'{"tables":[{"table":"t","inventory":{"records":1},"findings":[{"id":"x","severity":"low"}]}]}',
]
DDL = [
    b"a int not null default -3 comment 'it''s', `b c` map<string, array<struct<d: decimal(9, 2)>>>",
    b"s.w geography(srid:4326, karney) after x, m.value.n fixed[2] default x'00ff' /* note */",
    b"bucket(16, id) as shard, hours(ts)",
    b"truncate(4, s.y) desc nulls first",
    b"s.x to w",
    b"id bigint, d timestamp_ntz",
    b"d = date '2026-01-31'",
    b'schema.name-mapping.default=[{"field-id": 4, "names": ["s"], "fields": []}]',
    b"-12.5e3",
    b"2026-01-31T12:00:00.5+01:00",
]
QUERIES = [
    b'select db.t.a from db.t for version as of -1 left join `db`."u$files" u using (a) where a = 1',
    b"with c(n) as (from './t' timestamp as of (now())) select trim(from n) from c, (db.a join x: b)",
    b"summarize db.t.files timestamp as of '2026-01-31' /* note */",
]
FILTERS = [
    b"NOT (b IN (1, 2.5, NULL) OR c BETWEEN -1e3 AND 99999999999999999999) AND a",
    b"k LIKE 'ab%' OR t.g >= DATE '1969-12-31' OR '2026-01-31 10:00+01' < j OR m = X'00ff'",
    b"e IS NOT NAN AND f <> -0.00000000001 AND CASE WHEN o IS NULL THEN h > '10:00' END",
]
CATALOG_INPUTS = [
    b"postgresql://u:p%40@[::1]:1,h/d?sslmode=a",
    b"jdbc:postgresql://h/d?currentSchema=a+b&ssl",
    b'{"Name":"t","Parameters":{"table_type":"ICEBERG"},"StorageDescriptor":{"Columns":[{"Name":"id"}]}}',
    # A reply to the Thrift call "m": a name, a storage descriptor with one column, and a map of parameters.
    bytes.fromhex(
        "80010002 000000016d 00000000 0b0001 0000000174 0c0007 0f0001 0c00000001 0b0001 000000026964 00 00"
        "0d0009 0b0b00000001 0000000161 0000000162 00"
    ),
]
POLICY = b"""version: 1
tables:
  - match: ["db.*", sales]
    actions: [compact, expire]
    target-file-size: 256MiB
    thresholds: &few {min-input-files: 2, skew: 1.5, stale-after: 2h}
    retention: {older-than: 7d, retain-last: 3, orphans-older-than: 1w}
  - {match: db.t, sort-order: "zorder(a, b)", compression: zstd, settled-for: 1h, thresholds: *few}
"""
QUARANTINE_RECORD = b"""{"record_version": 1, "id": "20260131T054114-9f2c41d7", "table_uuid": null,
"action": "expire", "state": "pending", "disposal": "quarantine", "place": "/q", "created_ms": 1,
"purge_after_ms": 2, "files": [{"location": {"hex": "2f742fff"}, "size_bytes": 3}],
"snapshots": [{"snapshot_id": "7", "timestamp_ms": 1, "schema_id": 0, "manifest_list": "/t/snap.avro",
"manifests": ["/t/m.avro"], "totals": {"total-records": "1"}}]}"""
VARIANT = bytes.fromhex("01020001026162 02020001000212 0c07 03030003040a 096869 04 20027d000000")


def forge(folder, version, codec, spec, partition):
    table = Forge(folder, version, COLUMNS, spec, codec=codec, location="memory://t")
    files = [table.data(KIB, *partition(n % 3)) for n in range(6)]
    table.ref("tag", table.commit(files[:4], ago=20 * DAY, summary={"flink.job-id": "job"}))
    table.commit(files[4:], files[:1], ago=10 * DAY, summary={"flink.job-id": "job"})
    if version > 1:
        position = table.position_deletes if version == 2 else table.vector
        table.commit([position(files[1], records=900), table.equality_deletes(*partition(1))])
    return table


def column_chunks():
    """Each starts with the byte that tells the target `pages` its type and nesting."""
    numbers = [n * n % 23 for n in range(1200)]
    triples = pa.array([b"%03d" % n for n in numbers], pa.binary(3))
    kinds = [pa.array(numbers).cast(name) for name in ("bool", "int32", "int64", "double", "string")]
    cases = itertools.product(
        enumerate([*kinds, triples, triples, kinds[1]]), range(3), ("1.0", "2.0"), (True, False)
    )
    for (kind, values), nesting, version, has_dictionary in cases:
        items = [None if nesting and n % 9 == 0 else item for n, item in enumerate(values.to_pylist())]
        lists = pa.array(
            [items[n : n + n % 3] if n % 7 else None for n in range(1200)], pa.list_(values.type)
        )
        column = lists if nesting == 2 else pa.array(items, values.type)
        table = pa.table([column], pa.schema([pa.field("c", column.type, nullable=nesting > 0)]))
        file = io.BytesIO()
        pq.write_table(
            table, file, compression="none", use_dictionary=has_dictionary, data_page_version=version
        )
        size = pq.read_metadata(file).row_group(0).column(0).total_compressed_size
        yield bytes([kind + 8 * nesting + 144 * has_dictionary]) + file.getvalue()[4 : 4 + size]


def seeds(scratch):
    """Pairs of target and input."""
    yield from (("text", text) for text in TEXTS)
    yield from (("ddl", text) for text in DDL)
    examples = Path(__file__).resolve().parents[2] / "examples" / "lab"
    yield from (("lab", spec.read_bytes()) for spec in sorted(examples.glob("*.json")))
    yield from (("query", text) for text in QUERIES)
    yield from (("layout", text) for text in LAYOUT_INPUTS)
    yield from (("statistics", content) for content in statistics_inputs())
    yield from (("filter", text) for text in FILTERS)
    yield from (("catalog", text) for text in CATALOG_INPUTS)
    yield from (("input", text) for text in INPUTS)
    yield "input", gzip.compress(INPUTS[0], mtime=0)
    yield from (("pages", chunk) for chunk in column_chunks())
    yield "policy", POLICY
    yield "rest", b'{"config": {"token": "t"}, "storage-credentials": [{"prefix": "s3://b", "config": {}}]}'
    yield "s3", S3_LISTING
    yield "s3", b"s3://user:password@bucket/a%2Fb/../c?x=1"
    yield "plan", (Path(__file__).parent / "plan_seed.json").read_bytes()
    yield "quarantine", QUARANTINE_RECORD
    yield "quarantine", QUARANTINE_RECORD.replace(b'_version": 1', b'_version": 2, "refs_removed": ["tag"]')
    yield "values", VARIANT
    yield "rows", VARIANT[7:]
    yield (
        "advisor",
        b"1. It has 1,234.5 MiB, 52%; run `icekeel compact db.t`.\n```\nrm -r x\n```\nSee https://a.b/c.",
    )
    yield (
        "advisor",
        b'[{"id": 1, "method": "tools/call", "params": {"name": "list_tables", "arguments": {"offset": 1}}}]',
    )
    yield "rows", b'[{"field-id": 1, "names": ["a"], "fields": [{"names": ["element"], "x": [1.5, null]}]}]'
    yield "rows", bytes.fromhex("0100000000000000 00000000 3a300000 01000000 00000100 10000000 01000500")
    yield from (("task", seed) for seed in (b"mon-fri,sun 22:00-04:00", b"[::1]:9480"))
    task = (
        b'{"format": "icekeel-task", "format_version": 1, "plan_id": "", "metadata_location": "", "part": %s}'
    )
    yield "task", task % Path(__file__).with_name("plan_seed.json").read_bytes()
    yield "task", b'{"format": "icekeel-task-result", "format_version": 1, "checksum": ""}'
    for version in (1, 2, 3):
        for number, (spec, partition) in enumerate(SPECS):
            for codec in ("null", "deflate", "snappy", "zstandard") if number == 1 else ("null",):
                table = forge(scratch / f"{version}-{number}-{codec}", version, codec, spec, partition)
                metadata = table.metadata_path.read_bytes()
                yield "metadata", gzip.compress(metadata, mtime=0) if codec == "deflate" else metadata
                parts = [metadata]
                for file in sorted(table.folder.glob("metadata/*.avro")):
                    yield from ((target, file.read_bytes()) for target in ("avro", "rows"))
                    parts += [f"{table.location}/metadata/{file.name}".encode(), file.read_bytes()]
                if codec == "null":
                    yield "table", SEPARATOR.join(parts)


INPUTS = [
    b'Title\r\n\r\na;b;c;d;h\r\n1;"1.234,5";31.01.2026 12:00:00.5+01:00;1:02 pm;"Jan 5th, 2026"\r\n',
    'a\tb\tx\n=""007""\t(€5)\t"é\n"""\n'.encode(),
    b"a\tx\n\\N\tone\\ntwo\\\n\\\\x00ff\n\t'=1\n",
    b'{"data": [{"a": 1, "e": {"1": [1e3, null]}, "f": {"x": ["\\u00e9", true]}, "c": 17698608}], "n": 1}',
    b'{"version": 1, "earlier": ["b.json"], "commits": [{"snapshot_id": "1", "timestamp_ms": 2, "inputs": '
    b'[{"location": "a", "size_bytes": 3, "modified_ms": 4, "hash": "00"}]}]}',
]

LAYOUT_INPUTS = [
    b"WITH w (k) AS (SELECT id FROM db.t WHERE name LIKE 'a%') SELECT * FROM w a LEFT JOIN t b ON a.k = b.id "
    b"WHERE CAST(ts AS date) IN (date_add('day', -1, now()), ?) OR price BETWEEN 1.5 - 1 AND 2L;\nUSE db;",
    b"MERGE INTO t FOR VERSION AS OF 1 USING u ON day > date_trunc('month', now() - INTERVAL '7' DAY) WHEN x",
    b'{"Query": "DELETE FROM t WHERE day = ?", "ExecutionParameters": ["1"], "Status": '
    b'{"SubmissionDateTime": 9}}',
    b'{"metadata": {"query": "EXECUTE q USING 1", "preparedQuery": "SELECT 1 FROM t WHERE id = ?"}}',
    b'{"Event": "SparkListenerSQLExecutionStart", "time": 5, "sparkPlanInfo": {"simpleString": '
    b"\"BatchScan db.t[id#1] IcebergScan(filters=ts > 5, (id = 1 OR name IN ('a')), runtimeFilters=\"}}",
    b'{"table-name": "db.t", "filter": {"type": "not", "child": {"type": "lt", "term": "day", '
    b'"value": "(date-3-days-ago)"}}}',
    b'ScanReport{tableName=db.t, snapshotId=1, filter=ref(name="id") in ("(hash-1)"), schemaId=0}',
    b'{"format": "icekeel-layout", "format_version": 1, "kind": "tree", "sort_columns": '
    b'[1], "bloom_columns": [2],'
    b' "since_sequence_number": 0, "filter_shares": [[1, 0.5]], "cuts": [[2, "61", 2], [3, "01000000", 1]]}',
]


def statistics_inputs():
    yield (
        b'{"format": "icekeel-cursor", "format_version": 1, "branch": "main", '
        b'"snapshot_id": "1", "moved_at": "2026-01-01"}'
    )
    for count in (0, 1, 5, 100):
        sketch = datasketches.update_theta_sketch(5)
        for value in range(count):
            sketch.update(value)
        blob = sketch.compact().serialize()
        footer = json.dumps({"blobs": [{"offset": 4, "length": len(blob)}]}).encode()
        yield blob
        yield b"PFA1" + blob + b"PFA1" + footer + struct.pack("<ii", len(footer), 0) + b"PFA1"


S3_LISTING = b"""<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>true</IsTruncated>
<NextContinuationToken>n</NextContinuationToken><CommonPrefixes><Prefix>t/a+b/</Prefix></CommonPrefixes>
<Contents><Key>t/%C3%A9</Key><Size>1</Size><LastModified>2026-01-01T00:00:00.000Z</LastModified></Contents>
</ListBucketResult>"""


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for target, seed in seeds(Path(scratch)):
            folder = Path(sys.argv[1]) / target
            folder.mkdir(parents=True, exist_ok=True)
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main()
