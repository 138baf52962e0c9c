"""Rows from icekeel, PyIceberg and Spark in one form, and real data files for a Forge."""

import itertools
import math
import struct
import uuid
import zlib
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap

from support.forge import EQUALITY_DELETES

FILE_PATH_ID, POSITION_ID = 2147483546, 2147483545
_numbers = itertools.count()


def plain(value):
    """Equal for equal values, whichever library gave them. NaN equals NaN, and the two zeros differ."""
    match value:
        case float():
            return "NaN" if math.isnan(value) else "-0.0" if repr(value) == "-0.0" else value
        case datetime():
            return (value.astimezone(UTC) if value.tzinfo else value).replace(tzinfo=None).isoformat()
        case uuid.UUID():
            return value.bytes
        case bytearray():
            return bytes(value)
        case dict():
            return {key: plain(value[key]) for key in sorted(value, key=str)}
        case list():
            return [plain(item) for item in value]
    return value


def in_order(rows):
    if isinstance(rows, pa.Table):
        rows = rows.to_pylist(maps_as_pydicts="strict")
    return sorted((plain(row) for row in rows), key=repr)


def scan_arrow(icekeel, *arguments):
    out = icekeel.home / "rows.arrows"
    icekeel.run("scan", *arguments, "--out", out)
    table = pa.ipc.open_stream(out.read_bytes()).read_all()
    table.validate(full=True)
    return table


def scan(icekeel, *arguments):
    """icekeel's rows, in an order that does not depend on the files."""
    return in_order(scan_arrow(icekeel, *arguments))


def values(icekeel, column, *arguments):
    """One column as `--json` spells it, in the table's order."""
    return [row[column] for row in icekeel.json("scan", *arguments, "--columns", column)["rows"]]


def field(name, kind, field_id):
    return pa.field(name, kind, metadata={"PARQUET:field_id": str(field_id)})


def with_ids(**columns):
    """An Arrow table from `name=(field id, values)`."""
    arrays = {name: pa.array(cells) for name, (_, cells) in columns.items()}
    fields = [field(name, arrays[name].type, number) for name, (number, _) in columns.items()]
    return pa.table(list(arrays.values()), schema=pa.schema(fields))


def _new_path(table, ending):
    (table.folder / "data").mkdir(exist_ok=True)
    return table.folder / "data" / f"real-{next(_numbers)}{ending}"


def data_file(table, rows, *partition, **options):
    """Writes `rows` as Parquet, and returns its entry, which has no statistics."""
    path = _new_path(table, ".parquet")
    pq.write_table(rows, path, **options)
    entry = {"file_path": str(path), "lower_bounds": None, "upper_bounds": None}
    return table.data(path.stat().st_size, *partition, records=len(rows), **entry)


def equality_file(table, rows, ids, *partition):
    return data_file(table, rows, *partition) | {"content": EQUALITY_DELETES, "equality_ids": ids}


def position_file(table, *deletes):
    """From pairs of a data file's entry and its positions. It lies in the partition of the first."""
    pairs = [(target["file_path"], position) for target, positions in deletes for position in positions]
    paths, positions = zip(*sorted(pairs), strict=True)
    path = _new_path(table, "-deletes.parquet")
    pq.write_table(with_ids(file_path=(FILE_PATH_ID, paths), pos=(POSITION_ID, positions)), path)
    return table.position_deletes(deletes[0][0], len(pairs), named=False, file_path=str(path))


def vectors(table, *deletes):
    """The same pairs as deletion vectors, all in one file."""
    path = _new_path(table, ".puffin")
    content = b"PFA1"
    entries = []
    for target, positions in deletes:
        body = bytes.fromhex("d1d33964") + struct.pack("<qi", 1, 0) + BitMap(positions).serialize()
        blob = struct.pack(">i", len(body)) + body + struct.pack(">I", zlib.crc32(body))
        entries.append(table.vector(target, len(positions), offset=len(content), length=len(blob)))
        content += blob
    Path(path).write_bytes(content)
    return [entry | {"file_path": str(path)} for entry in entries]
