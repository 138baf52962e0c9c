"""Avro container files, framed by hand so that any part of one can be made wrong."""

import io
import json
import struct
import zlib
from dataclasses import dataclass, field

import cramjam
import fastavro
import zstandard

SYNC = b"sixteen-byte-tag"
CODECS = {
    "null": bytes,
    "deflate": lambda data: zlib.compress(data, wbits=-15),
    "zstandard": zstandard.compress,
    "snappy": lambda data: bytes(cramjam.snappy.compress_raw(data)) + struct.pack(">I", zlib.crc32(data)),
}


def varint(number):
    """Avro's encoding of a long."""
    bits = (number << 1) ^ (number >> 63)
    encoded = bytearray()
    while bits > 0x7F:
        encoded.append(bits & 0x7F | 0x80)
        bits >>= 7
    return bytes([*encoded, bits])


def sized(data):
    return varint(len(data)) + data


def header(schema_text, codec, others=None):
    entries = {"avro.schema": schema_text, "avro.codec": codec, **(others or {})}
    pairs = b"".join(sized(key.encode()) + sized(value.encode()) for key, value in entries.items())
    return b"Obj\x01" + varint(len(entries)) + pairs + varint(0) + SYNC


def block(count, stored):
    return varint(count) + sized(stored) + SYNC


@dataclass
class AvroFile:
    schema: dict
    records: list
    header: dict = field(default_factory=dict)
    records_per_block: int = 1000

    def encode(self, codec):
        parsed = fastavro.parse_schema(self.schema)
        parts = [header(json.dumps(self.schema), codec, self.header)]
        for start in range(0, len(self.records), self.records_per_block):
            records = self.records[start : start + self.records_per_block]
            data = io.BytesIO()
            for record in records:
                fastavro.schemaless_writer(data, parsed, record)
            parts.append(block(len(records), CODECS[codec](data.getvalue())))
        return b"".join(parts)
