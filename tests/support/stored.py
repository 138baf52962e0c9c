"""Tables whose files really exist, and what PyIceberg and the disk say of them."""

import json
import os
import time
from pathlib import Path

from pyiceberg.table import StaticTable

from support.rows import data_file, with_ids


def real_file(table, *ids):
    return data_file(table, with_ids(id=(1, list(ids))))


def path_of(entry):
    return Path(entry["file_path"])


def newest_metadata(table):
    versions = (table.folder / "metadata").glob("v*.metadata.json")
    return max(versions, key=lambda path: int(path.name[1:].split(".")[0]))


def metadata(table):
    return json.loads(newest_metadata(table).read_text())


def snapshot_ids(table):
    return [snapshot["snapshot-id"] for snapshot in metadata(table)["snapshots"]]


def judged_ids(table, snapshot_id=None):
    """The `id` column, by PyIceberg."""
    scan = StaticTable.from_metadata(str(newest_metadata(table))).scan(snapshot_id=snapshot_id)
    return sorted(scan.to_arrow()["id"].to_pylist())


def files_in(folder):
    """All but the quarantine."""
    return {path for path in Path(folder).rglob("*") if path.is_file() and "_quarantine" not in path.parts}


def age(*paths, days=10):
    then = time.time() - days * 86_400
    for path in paths:
        os.utime(path, (then, then))


def plant(path, days=10, content=b"stray"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    age(path, days=days)
    return path
