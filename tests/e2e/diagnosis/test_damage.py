"""Every damaged file gets an error that names it and its fault, within a memory cap."""

import gzip
import json
import random
import struct
import zlib

import pytest
import zstandard

from support.avro_file import CODECS, SYNC, block, header, sized, varint
from support.forge import MIB
from support.manifest_schemas import manifest_list_schema, manifest_schema
from support.views import column

CAP = 1 << 30
DEPTH = 10_000
SCHEMAS = {"list": manifest_list_schema(2), "manifest": manifest_schema(2, [])}
each_avro_file = pytest.mark.parametrize("kind", SCHEMAS)


@pytest.fixture
def table(forge):
    table = forge(codec="null")
    table.alter_manifest = table.alter_list = lambda avro: setattr(avro, "records_per_block", 1)
    for _ in range(2):
        table.commit([table.data(), table.data()])
    return table


def path_of(table, kind):
    head = list(table.snapshots.values())[-1]
    return {"metadata": table.metadata_path, "list": head.list_path, "manifest": head.manifests[0].path}[kind]


def replace(table, kind, content):
    """The list gets a manifest's new length, so that the length is not what gives it away."""
    path = path_of(table, kind)
    path.write_bytes(content)
    if kind == "manifest":
        list(table.snapshots.values())[-1].manifests[0].listed["manifest_length"] = len(content)
        table.commit()
    return path


def refusal(icekeel, table, path):
    result = icekeel.run("doctor", table, "--json", status=1, memory_cap=CAP)
    (error,) = result.json["errors"]
    assert (error["file"], result.json["tables"]) == (str(path), [])
    assert str(path) in result.err
    assert "out of memory" not in result.err
    assert "bad_alloc" not in result.err
    assert error["next_step"]
    return error["message"]


DAMAGE = {
    "empty": lambda data: b"",
    "three bytes": lambda data: data[:3],
    "halved": lambda data: data[: len(data) // 2],
    "last byte lost": lambda data: data[:-1],
    "noise": lambda data: random.Random(1).randbytes(len(data)),
    "zeroed tail": lambda data: data[:-60] + bytes(60),
    "an error page": lambda data: b"<?xml version='1.0'?><Error>SlowDown</Error>",
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", ["metadata", *SCHEMAS])
def test_a_truncated_or_garbled_file_is_named(icekeel, table, kind, damage):
    refusal(icekeel, table, replace(table, kind, DAMAGE[damage](path_of(table, kind).read_bytes())))


@each_avro_file
def test_a_missing_file_is_named(icekeel, table, kind):
    path_of(table, kind).unlink()
    refusal(icekeel, table, path_of(table, kind))


@each_avro_file
@pytest.mark.parametrize("blocks_left", [0, 1])
def test_a_file_cut_exactly_between_blocks_is_noticed(icekeel, table, kind, blocks_left):
    path = path_of(table, kind)
    path.write_bytes(SYNC.join(path.read_bytes().split(SYNC)[: blocks_left + 1]) + SYNC)
    refusal(icekeel, table, path)


FORGERIES = {
    "block length": varint(1) + varint(1 << 50) + b"abc" + SYNC,
    "negative block length": varint(1) + varint(-9) + b"abc" + SYNC,
    "record count": block(1 << 50, b""),
    "negative record count": block(-1, b"abc"),
    "endless number": b"\xff" * 40,
}


@each_avro_file
@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forged_block_is_refused(icekeel, table, kind, forgery):
    refusal(
        icekeel, table, replace(table, kind, header(json.dumps(SCHEMAS[kind]), "null") + FORGERIES[forgery])
    )


@pytest.mark.parametrize(
    ("avro_type", "value"),
    [
        ("string", varint(1 << 50)),
        ("bytes", varint(-1)),
        ({"type": "array", "items": "long"}, varint(1 << 50)),
        ({"type": "array", "items": "null"}, varint(1 << 61) + varint(0)),
        ({"type": "fixed", "name": "huge", "size": 1 << 50}, b"abc"),
        (["null", "long"], varint(9)),
        ("manifest_entry", b"abc"),
    ],
    ids=["string", "bytes", "array", "array of nulls", "fixed", "union", "endless record"],
)
def test_a_forged_length_inside_a_record_is_refused(icekeel, table, avro_type, value):
    schema = SCHEMAS["manifest"]
    schema = schema | {"fields": [{"name": "extra", "type": avro_type}, *schema["fields"]]}
    refusal(icekeel, table, replace(table, "manifest", header(json.dumps(schema), "null") + block(1, value)))


@pytest.mark.parametrize("start", [varint(1 << 50), varint(1) + sized(b"avro.schema") + varint(1 << 50)])
def test_a_forged_header_is_refused(icekeel, table, start):
    refusal(icekeel, table, replace(table, "list", b"Obj\x01" + start + bytes(99)))


def test_an_unknown_codec_is_named(icekeel, table):
    content = header(json.dumps(SCHEMAS["list"]), "lz77") + block(1, b"abc")
    assert "lz77" in refusal(icekeel, table, replace(table, "list", content))


@pytest.mark.parametrize(
    "sizes", [[-1], [1 << 62] * 3, [1 << 60] * 9], ids=["negative", "huge", "huge in sum"]
)
def test_impossible_file_sizes_are_refused(icekeel, table, sizes):
    table.commit([table.data(size) for size in sizes])
    refusal(icekeel, table, path_of(table, "manifest"))


def test_a_snappy_block_must_match_its_checksum(icekeel, forge):
    table = forge(codec="snappy")
    path = table.commit([table.data()]).list_path
    content = bytearray(path.read_bytes())
    content[-len(SYNC) - 1] ^= 1
    path.write_bytes(content)
    refusal(icekeel, table, path)


def deflate_bomb():
    """2 GiB of spaces. Pieces that end in a full flush can be repeated."""
    deflater = zlib.compressobj(wbits=-15)
    piece = deflater.compress(b" " * MIB) + deflater.flush(zlib.Z_FULL_FLUSH)
    return piece * 2048 + deflater.flush()


def zstd_bomb():
    """A frame that does not state its size, of 2 GiB in run-length blocks."""
    run = (128 << 10 << 3 | 1 << 1).to_bytes(3, "little") + b" "
    return b"\x28\xb5\x2f\xfd\x00\x38" + run * 16_384 + b"\x01\x00\x00"


BOMBS = {
    "deflate": ("deflate", deflate_bomb),
    "zstd": ("zstandard", zstd_bomb),
    "zstd in many frames": ("zstandard", lambda: zstandard.compress(bytes(MIB)) * 2048),
    "zstd that claims a terabyte": (
        "zstandard",
        lambda: b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<q", 1 << 40) + bytes(9),
    ),
    "snappy that claims 4 GiB": (
        "snappy",
        lambda: b"\xff\xff\xff\xff\x0f" + CODECS["snappy"](bytes(MIB))[3:],
    ),
}


@each_avro_file
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_decompression_bomb_in_a_block_is_refused(icekeel, table, kind, bomb):
    codec, make = BOMBS[bomb]
    refusal(icekeel, table, replace(table, kind, header(json.dumps(SCHEMAS[kind]), codec) + block(1, make())))


def test_a_decompression_bomb_as_metadata_is_refused(icekeel, table):
    path = table.metadata_path.with_name("v4.gz.metadata.json")
    path.write_bytes(gzip.compress(b"")[:10] + deflate_bomb() + bytes(8))
    assert "inflate" in refusal(icekeel, table, path)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ('{"type":"struct","fields":[{"id":%d,"name":"a","required":false,"type":', "}]}"),
        ('{"type":"list","element-id":%d,"element-required":false,"element":', "}"),
    ],
    ids=["structs", "lists"],
)
def test_a_table_schema_nested_ten_thousand_deep_is_refused(icekeel, table, opening, closing):
    nested = "".join(opening % (10 + level) for level in range(DEPTH)) + '"int"' + closing * DEPTH
    text = table.metadata_path.read_text().replace('"timestamptz"', nested)
    assert "nest" in refusal(icekeel, table, replace(table, "metadata", text.encode()))


@each_avro_file
def test_an_avro_schema_nested_ten_thousand_deep_is_refused(icekeel, table, kind):
    nested = '{"type":"array","items":' * DEPTH + '"int"' + "}" * DEPTH
    text = json.dumps(SCHEMAS[kind]).replace('"bytes"', nested, 1)
    assert "nest" in refusal(icekeel, table, replace(table, kind, header(text, "null")))


@pytest.mark.parametrize(
    ("key", "value"),
    [("format-version", 9), ("current-schema-id", 5), ("default-spec-id", 5), ("snapshots", "none")],
)
def test_impossible_metadata_is_refused_by_its_key(icekeel, table, key, value):
    text = json.dumps(json.loads(table.metadata_path.read_text()) | {key: value})
    message = refusal(icekeel, table, replace(table, "metadata", text.encode()))
    assert key in message or key.replace("-", " ") in message


def test_snapshots_that_are_each_others_parents_do_not_hang(icekeel, table):
    first, second = table.metadata["snapshots"]
    first["parent-snapshot-id"] = second["snapshot-id"]
    table.save()
    assert icekeel.doctor(table, memory_cap=CAP)["inventory"]["data_files"] == 4


def test_one_bad_table_does_not_stop_the_others(icekeel, table, forge, warehouse):
    for name in ["db/a", "db/z"]:
        other = forge(name)
        other.commit([other.data(MIB) for _ in range(200)])
    path = replace(table, "list", b"junk")
    report = icekeel.json("doctor", "-c", warehouse, "--fail-on", "high", status=1)
    assert column(report["tables"], "table") == ["db.a", "db.z"]
    assert [(error["table"], error["file"]) for error in report["errors"]] == [("db.t", str(path))]
    steps = icekeel.json("plan", "-c", warehouse, "--only", "compact", status=1)["steps"]
    assert column(steps, "table") == ["db.a", "db.z"]
