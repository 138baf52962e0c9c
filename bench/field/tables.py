"""Fresh copies of a benchmark table, and what a reader that is not icekeel finds in one."""

import ctypes
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pyiceberg.manifest import ManifestContent
from pyiceberg.table import StaticTable

from field.install import Unable
from harness import CORES


def local_path(location: str) -> Path:
    return Path(location.removeprefix("file://").removeprefix("file:"))


@dataclass(frozen=True)
class Copy:
    """A table that may be changed freely. `home` holds its SQL catalog, and is the tool's working folder."""

    name: str
    folder: Path
    home: Path

    @property
    def database(self) -> Path:
        return self.home / "catalog.db"

    def newest_metadata(self) -> Path:
        """By its number, since not every tool can use the SQL catalog."""
        return max(
            self.folder.glob("metadata/*.metadata.json"), key=lambda path: int(path.name.split("-")[0])
        )

    def rename_catalog(self, name: str) -> None:
        with closing(sqlite3.connect(self.database)) as database, database:
            for table in ("iceberg_tables", "iceberg_namespace_properties"):
                database.execute(f"UPDATE {table} SET catalog_name = ?", (name,))

    def load_into_page_cache(self) -> None:
        """A machine may drop pages that have lain idle, and the next tool would then wait for the disk."""
        for file in self.folder.rglob("*"):
            if file.is_file():
                file.read_bytes()

    def save(self, to: Path) -> None:
        shutil.copytree(self.folder, to / "table", copy_function=os.link)
        shutil.copy(self.database, to)


@contextmanager
def fresh_copy(source: Path, name: str, saved: Path | None = None) -> Iterator[Copy]:
    """Of the table in the catalog `source`, or of a state of it that was `saved`.

    A table's files name their own folder, so the original steps aside and links take its place.
    """
    folder, aside = source / "bench" / name, source / "original"
    if not aside.exists():
        folder.rename(aside)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        shutil.copytree(saved / "table" if saved else aside, folder, copy_function=os.link)
        with tempfile.TemporaryDirectory(dir=source) as home:
            shutil.copy((saved or source) / "catalog.db", home)
            yield Copy(f"bench.{name}", folder, Path(home))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        aside.rename(folder)


@dataclass(frozen=True)
class State:
    """As PyIceberg reads it."""

    snapshots: int
    manifests: int
    data_files: tuple[Path, ...]
    #: By the manifests.
    records: int


@cache
def state_at(metadata: Path) -> State:
    """Metadata files have unique names and never change, so each is read once."""
    table = StaticTable.from_metadata(str(metadata))
    head = table.current_snapshot()
    manifests = head.manifests(table.io) if head else []
    if any(manifest.content != ManifestContent.DATA for manifest in manifests):
        raise Unable("wrong result: it left delete files")
    files = [entry.data_file for manifest in manifests for entry in manifest.fetch_manifest_entry(table.io)]
    paths = tuple(sorted(local_path(file.file_path) for file in files))
    return State(len(table.snapshots()), len(manifests), paths, sum(file.record_count for file in files))


def rows_in(files: tuple[Path, ...]) -> tuple[int, int]:
    """The count, and the sum of a hash of each whole row, by the toolchain's DuckDB."""
    if missing := [file for file in files if not file.exists()]:
        raise Unable(f"wrong result: {len(missing):,} live data files are gone")
    return hash_rows(tuple((str(file), file.stat().st_ino, file.stat().st_mtime_ns) for file in files))


@cache
def hash_rows(files: tuple[tuple[str, int, int], ...]) -> tuple[int, int]:
    """Keyed by inode and time of change too, so that files which a tool left alone are read only once."""
    duckdb = ctypes.CDLL(f"{os.environ['ICEKEEL_TOOLCHAIN']}/lib/libduckdb.so")
    database, connection = ctypes.c_void_p(), ctypes.c_void_p()
    duckdb.duckdb_open(None, ctypes.byref(database))
    duckdb.duckdb_connect(database, ctypes.byref(connection))
    source = f"read_parquet({[path for path, _, _ in files]}, hive_partitioning = false)"
    with tempfile.TemporaryDirectory() as scratch:
        answer = Path(scratch, "answer.csv")
        query = f"SELECT count(*), sum(hash(*COLUMNS(*))) FROM {source}"
        statements = f"SET threads = {CORES}; COPY ({query}) TO '{answer}' (HEADER false)"
        status = duckdb.duckdb_query(connection, statements.encode(), None)
        duckdb.duckdb_disconnect(ctypes.byref(connection))
        duckdb.duckdb_close(ctypes.byref(database))
        if status != 0:
            raise Unable("wrong result: DuckDB cannot read its files")
        count, checksum = answer.read_text().split(",")
    return int(count), int(checksum)
