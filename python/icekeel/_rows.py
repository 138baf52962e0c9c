"""The rows of a scan or a query, as an Arrow stream from the program."""

from __future__ import annotations

import contextlib
import fcntl
import importlib.util
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import IO, Any

from icekeel._libraries import require
from icekeel._process import Child

PIPE_BYTES = 1 << 20


def _end(child: Child) -> None:
    child.process.kill()  # It only reads, and its spill files have no names.
    child.process.wait()
    assert child.process.stdout is not None
    child.process.stdout.close()


class _Stream:
    """One run that writes Arrow to a pipe. Dropping it ends the program."""

    def __init__(self, child: Child) -> None:
        assert child.process.stdout is not None
        self.pipe: IO[bytes] = child.process.stdout
        self.close = weakref.finalize(self, _end, child)
        self._child = child
        self._log = threading.Thread(target=child.wait, daemon=True)
        self._log.start()
        with contextlib.suppress(OSError):  # A user may have only so many large pipes.
            fcntl.fcntl(self.pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """If the pipe ends early, the program's own error takes the place of the reader's."""
        try:
            yield
        except Exception:
            if not self.pipe.closed and not self.pipe.read(1):
                self.finish()
            self.close()
            raise
        except BaseException:
            self.close()
            raise

    def finish(self) -> None:
        """A stream that is cut between two batches looks whole, so only the exit status shows that it is."""
        self._log.join()
        self.close()
        if error := self._child.error():
            raise error from None


class Rows:
    """The rows of a scan or a query. They arrive batch by batch, so they need not fit in memory.

    PyArrow, Polars and DuckDB take this object as it is. With PyArrow installed, the first reading has the
    rows as of the call that made it. Each later reading runs the command again.
    """

    def __init__(
        self,
        start: Callable[[], Child],
        read_json: Callable[[], list[dict[str, Any]]],
        on_end: Callable[[], object] = lambda: None,
    ) -> None:
        """`on_end` is called whenever all the rows have been read."""
        self._start, self._read_json, self._on_end = start, read_json, on_end
        self._unread: list[tuple[_Stream, Any]] = []
        self._schema: Any = None
        if importlib.util.find_spec("pyarrow"):
            self._unread.append(self._open())

    @property
    def schema(self) -> Any:
        """The PyArrow Schema."""
        require("pyarrow", "an Arrow stream")
        return self._schema

    def to_reader(self) -> Any:
        """A PyArrow RecordBatchReader."""
        return require("pyarrow", "an Arrow stream").RecordBatchReader.from_batches(
            self.schema, self._batches()
        )

    def to_arrow(self) -> Any:
        """A PyArrow Table of all the rows."""
        return require("pyarrow", "to_arrow").Table.from_batches(list(self._batches()), self.schema)

    def to_pandas(self) -> Any:
        """A pandas DataFrame of all the rows. Integers are nullable, since a float would round them."""
        pandas, pyarrow = require("pandas", "to_pandas"), require("pyarrow", "to_pandas")
        nullable = {pyarrow.int32(): pandas.Int32Dtype(), pyarrow.int64(): pandas.Int64Dtype()}
        return self.to_arrow().to_pandas(types_mapper=nullable.get, integer_object_nulls=True)

    def to_polars(self) -> Any:
        """A Polars DataFrame of all the rows. It does not need PyArrow."""
        polars = require("polars", "to_polars")
        if self._schema is not None:
            return polars.from_arrow(self.to_arrow(), rechunk=False)
        stream = _Stream(self._start())
        with stream.reading():
            content = stream.pipe.read()
        stream.finish()
        frame = polars.read_ipc_stream(content)
        self._on_end()
        return frame

    def to_pylist(self) -> list[dict[str, Any]]:
        """All the rows as dictionaries of Python values, as in PyArrow."""
        return list(self)

    def to_json(self) -> list[dict[str, Any]]:
        """All the rows as dictionaries of JSON values, with times and decimals as text. Needs no library."""
        rows = self._read_json()
        self._on_end()
        return rows

    def close(self) -> None:
        """Ends the program, if the rows have not been read. Dropping this object does the same."""
        self._unread.clear()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self._batches():
            yield from batch.to_pylist()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"Rows({', '.join(self._schema.names) if self._schema is not None else ''})"

    def _open(self) -> tuple[_Stream, Any]:
        pyarrow = require("pyarrow", "an Arrow stream")
        stream = _Stream(self._start())
        with stream.reading():
            reader = pyarrow.ipc.open_stream(stream.pipe)
        if self._schema is None:
            self._schema = reader.schema
        elif reader.schema != self._schema:
            raise RuntimeError("the table's columns have changed since these rows were asked for")
        return stream, reader

    def _batches(self) -> Iterator[Any]:
        """It takes the run only at the first batch, since DuckDB opens a stream just to see its schema."""
        stream, reader = self._unread.pop() if self._unread else self._open()
        with stream.reading():
            yield from reader
        stream.finish()
        self._on_end()
