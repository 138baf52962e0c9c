"""The workloads: how each table is prepared, and how to tell that a tool did the work and kept the rows."""

import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from field.install import Unable
from field.tables import Copy, State, fresh_copy, rows_in, state_at
from harness import MIB, PROGRAM, measure, open_catalog, workload

TARGET_BYTES = 512 * MIB
# Stated, because the tools' defaults differ: Java's codec is gzip, and its level for zstd is 3.
PROPERTIES = {
    "write.target-file-size-bytes": str(TARGET_BYTES),
    "write.parquet.compression-codec": "zstd",
    "write.parquet.compression-level": "1",
}


@dataclass(frozen=True)
class Attempt:
    """What a tool was given, and what it left."""

    copy: Copy
    before: State
    after: State
    #: What storage held beforehand.
    stored: frozenset[Path]
    output: bytes


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Unable(complaint)


def is_planted(path: Path) -> bool:
    return path.name.startswith("orphan-")


def is_table_file(path: Path) -> bool:
    """Tools differ on whether metadata files that have dropped out of the log are theirs to remove."""
    return path.suffix in (".parquet", ".avro")


def check_diagnosis(attempt: Attempt) -> int:
    files = len(attempt.before.data_files)
    numbers = re.findall(rb"\d+", re.sub(rb"(?<=\d),(?=\d{3})", b"", attempt.output))
    require(str(files).encode() in numbers, f"wrong result: it does not report {files:,} files")
    require(attempt.after == attempt.before, "wrong result: it changed the table")
    return files


def check_compaction(attempt: Attempt) -> int:
    before, after = attempt.before.data_files, attempt.after.data_files
    kept = set(before) & set(after)
    require(not kept and len(after) < len(before), f"leaves {len(after):,} files, {len(kept):,} as they were")
    codecs = {pq.read_metadata(file).row_group(0).column(0).compression for file in after}
    require(codecs == {"ZSTD"}, f"ignores the table's codec, and writes {', '.join(sorted(codecs))}")
    return len(after)


def check_manifests(attempt: Attempt) -> int:
    left = attempt.after.manifests
    require(left < attempt.before.manifests, f"leaves {left:,} manifests")
    require(attempt.after.data_files == attempt.before.data_files, "wrong result: the data files changed")
    return left


def files_left(attempt: Attempt) -> int:
    return sum(is_table_file(path) for path in attempt.copy.folder.rglob("*"))


def check_expiry(attempt: Attempt) -> int:
    require(attempt.after.snapshots == 1, f"leaves {attempt.after.snapshots:,} snapshots")
    dead = {path for path in attempt.stored if path.suffix == ".parquet"} - set(attempt.before.data_files)
    left = sum(path.exists() for path in dead)
    require(left == 0, "drops the snapshots, but does not delete their data files")
    return files_left(attempt)


def check_orphans(attempt: Attempt) -> int:
    left = sum(path.exists() for path in attempt.stored if is_planted(path))
    require(left == 0, f"leaves {left:,} orphans")
    used = [path for path in attempt.stored if is_table_file(path) and not is_planted(path)]
    require(all(path.exists() for path in used), "wrong result: it deleted files that are in use")
    return files_left(attempt)


def leave_as_is(_: Copy) -> None:
    pass


def compact_first(copy: Copy) -> None:
    """The second commit drops the entries of deleted files, for whose sake some tools keep the files."""
    for command in (["compact"], ["compact-manifests", "--rewrite-all"]):
        measure([PROGRAM, *command, copy.name, "-c", copy.home, "--state", copy.home, "--yes", "--no-cache"])


def plant_orphans(copy: Copy) -> None:
    long_ago = time.time() - 10 * 86_400
    for number, beside in enumerate(state_at(copy.newest_metadata()).data_files):
        path = beside.with_name(f"orphan-{number}.parquet")
        path.write_bytes(b"orphan")
        os.utime(path, (long_ago, long_ago))


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    table: str
    #: What a tool is asked for: diagnose, compact, manifests, expire or orphans.
    action: str
    #: Times the best peer's speed.
    target: float
    #: Raises `Unable`, or returns the number of files that the work is about which are left.
    check: Callable[[Attempt], int]
    prepare: Callable[[Copy], None] = leave_as_is


WORKLOADS = [
    Workload("diagnosis", "Diagnose many_files", "many_files", "diagnose", 2, check_diagnosis),
    Workload("trickle", "Compact trickle", "trickle", "compact", 2, check_compaction),
    Workload("batches", "Compact batches", "batches", "compact", 2, check_compaction),
    Workload("manifests", "Rewrite manifests", "trickle", "manifests", 1, check_manifests),
    Workload("expire", "Expire snapshots", "trickle", "expire", 1, check_expiry, compact_first),
    Workload("orphans", "Remove orphans", "trickle", "orphans", 1, check_orphans, plant_orphans),
]


class Stage:
    """A workload's table, prepared once and saved in `folder`, so that all tools start alike."""

    def __init__(self, work: Workload, scale: float, folder: Path) -> None:
        self.work, self.scale, self.folder = work, scale, folder
        self.source = workload(work.table, scale)
        self.has_rows = work.action != "diagnose"
        with fresh_copy(self.source, work.table) as copy:
            with open_catalog(copy.home).load_table(copy.name).transaction() as transaction:
                transaction.set_properties(PROPERTIES)
            work.prepare(copy)
            self.before = state_at(copy.newest_metadata())
            self.stored = frozenset(path for path in copy.folder.rglob("*") if path.is_file())
            self.rows = rows_in(self.before.data_files) if self.has_rows else None
            copy.save(folder)

    def verify(self, copy: Copy, output: bytes) -> tuple[int, int]:
        """The files left, and the bytes of live data. Raises `Unable` if the work is undone or wrong."""
        try:
            after = state_at(copy.newest_metadata())
        except OSError as error:
            raise Unable("wrong result: PyIceberg cannot read the table") from error
        if self.has_rows:
            is_same = after.records == self.before.records and rows_in(after.data_files) == self.rows
            require(is_same, "wrong result: the rows changed")
        left = self.work.check(Attempt(copy, self.before, after, self.stored, output))
        return left, sum(file.stat().st_size for file in after.data_files) if self.has_rows else 0
