"""The views of `icekeel inspect`, and ways to look at their rows."""

from datetime import UTC, datetime, timedelta

VIEWS = [
    "schema",
    "properties",
    "snapshots",
    "history",
    "refs",
    "manifests",
    "files",
    "entries",
    "partitions",
    "all-files",
    "metadata-log",
]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def column(rows, key):
    return [row[key] for row in rows]


def milliseconds(instant):
    return (datetime.fromisoformat(instant) - EPOCH) // timedelta(milliseconds=1)


def instant(timestamp_ms):
    return (EPOCH + timedelta(milliseconds=timestamp_ms)).isoformat()
