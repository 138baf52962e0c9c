"""A caller's data as the program's input: paths as they are, and anything else as a file on standard input.

The file is whole before the program starts, so a source that fails half way loads nothing.
"""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import IO, Any, NoReturn, Protocol
from uuid import UUID

from icekeel._arguments import Path
from icekeel._libraries import is_from, is_missing, require
from icekeel.errors import UsageError

#: The program holds a whole batch in memory, so larger ones are cut.
BATCH_BYTES = 8 << 20
PANDAS_ROWS = 65_536


class ArrowStream(Protocol):
    """A pandas or Polars DataFrame, a PyArrow Table or reader, a DuckDB relation, `Rows`, and their like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


#: Paths, URIs or globs; a data frame or a stream; or rows as dictionaries.
Data = Path | Sequence[Path] | ArrowStream | Iterable[Mapping[str, Any]]


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


@contextlib.contextmanager
def as_input(data: Sequence[Any]) -> Iterator[tuple[dict[str, Any], IO[bytes] | None]]:
    """Yields the values that name the input to the command, and its standard input."""
    if len(data) == 1 and isinstance(data[0], list | tuple) and data[0] and all(map(_is_path, data[0])):
        data = data[0]
    if all(map(_is_path, data)):
        yield {"data": data}, None
        return
    if len(data) > 1:
        raise TypeError("pass any number of paths, or one data frame or stream")
    with tempfile.TemporaryFile() as file:
        file_format = _write(data[0], file)
        file.seek(0)
        yield {"data": "-", "format": file_format}, file


def _refuse_column(name: str, kind: object) -> NoReturn:
    raise UsageError(f"column '{name}' holds {kind}, which Iceberg has no type for. Convert it first.")


def _check_polars_type(name: str, kind: Any) -> None:
    """Polars would write these as bare numbers or bytes, which lose their meaning."""
    if type(kind).__name__ in ("Duration", "Object", "Int128", "UInt128"):
        _refuse_column(name, kind)
    for inner in [kind.inner] if hasattr(kind, "inner") else [f.dtype for f in getattr(kind, "fields", [])]:
        _check_polars_type(name, inner)


def _write(data: Any, file: IO[bytes]) -> str:
    if is_from("polars", data) and hasattr(data, "collect_schema"):
        for name, kind in data.collect_schema().items():
            _check_polars_type(name, kind)
    if is_from("polars", data) and hasattr(data, "sink_parquet"):
        data.sink_parquet(file, compression="lz4")
        return "parquet"
    if is_from("polars", data) and hasattr(data, "write_ipc_stream"):
        data.write_ipc_stream(file, compat_level=require("polars", "load").CompatLevel.oldest())
    elif hasattr(data, "__arrow_c_stream__"):
        _write_arrow(data, file)
    elif isinstance(data, Iterable) and not isinstance(data, Mapping | bytes):
        _write_json_lines(data, file)
        return "jsonl"
    else:
        raise TypeError(
            f"cannot load a {type(data).__name__}: pass paths, a data frame, a stream "
            "or a list of dictionaries"
        )
    return "arrow"


def _keeps_time(types: Any, value: Any, kind: Any) -> bool:
    """PyArrow takes the type of a column's first object, and cuts other times down to fit it."""
    if is_missing(value):
        return True
    if types.is_dictionary(kind):
        return _keeps_time(types, value, kind.value_type)
    if types.is_list(kind):
        return all(_keeps_time(types, item, kind.value_type) for item in value)
    if types.is_struct(kind):
        return all(_keeps_time(types, value.get(field.name), field.type) for field in kind)
    if types.is_date(kind):
        return isinstance(value, date) and not isinstance(value, datetime)
    if types.is_time(kind):
        return isinstance(value, time) and value.tzinfo is None
    if types.is_timestamp(kind) and not is_from("numpy", value):
        has_zone = getattr(value, "tzinfo", None) is not None
        return (
            isinstance(value, datetime) and has_zone == bool(kind.tz) and not getattr(value, "nanosecond", 0)
        )
    return True


def _pandas_reader(pyarrow: Any, frame: Any) -> Any:
    """An index of integers without a name holds only row numbers, so it is no column."""
    if not any(frame.index.names) and len(frame) > 0 and frame.index.dtype.kind not in "iu":
        raise UsageError(
            "the index holds values, and has no name. Call rename_axis(NAME) or reset_index(drop=True)."
        )
    frame = frame.reset_index(drop=not any(frame.index.names))
    schema = pyarrow.Schema.from_pandas(frame, preserve_index=False)
    for (name, column), field in zip(frame.items(), schema, strict=True):
        values = column.cat.categories if column.dtype == "category" else column
        may_hold_times = values.dtype == object and any(word in str(field.type) for word in ("date", "time"))
        if may_hold_times and not all(
            _keeps_time(pyarrow.types, item, field.type) for item in values.dropna()
        ):
            raise UsageError(
                f"column '{name}' has a mix of values, and not all fit {field.type}. Convert it first."
            )
    parts = (frame.iloc[start : start + PANDAS_ROWS] for start in range(0, len(frame), PANDAS_ROWS))
    tables = (pyarrow.Table.from_pandas(part, schema, preserve_index=False) for part in parts)
    return pyarrow.RecordBatchReader.from_batches(
        schema, (batch for table in tables for batch in table.to_batches())
    )


def _write_arrow(data: Any, file: IO[bytes]) -> None:
    pyarrow = require("pyarrow", f"loading a {type(data).__name__}")
    if is_from("pandas", data) and hasattr(data, "columns"):
        data = _pandas_reader(pyarrow, data)
    # A reader is used as it is, so that the exceptions of its source keep their types.
    reader = (
        data if isinstance(data, pyarrow.RecordBatchReader) else pyarrow.RecordBatchReader.from_stream(data)
    )
    for field in reader.schema:
        if "pandas.period" in str(field.type):
            _refuse_column(field.name, "periods")
    with pyarrow.ipc.new_stream(file, reader.schema) as writer:
        for batch in reader:
            rows = max(batch.num_rows * BATCH_BYTES // max(batch.nbytes, 1), 1)
            for start in range(0, batch.num_rows, rows):
                writer.write_batch(batch.slice(start, rows))


def _json_text(value: object) -> str | None:
    if is_missing(value):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID):
        return str(value)
    raise TypeError(
        f"a dictionary's value cannot be a {type(value).__name__}: pass a data frame or a PyArrow Table"
    )


def _write_json_lines(rows: Iterable[Any], file: IO[bytes]) -> None:
    for row in rows:
        if not isinstance(row, Mapping):
            raise TypeError(f"each row must be a dictionary, not a {type(row).__name__}")
        file.write(json.dumps(dict(row), default=_json_text, allow_nan=False).encode() + b"\n")
