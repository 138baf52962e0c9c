"""Replaying the output of `changes`."""

from collections import Counter

ADDED_COLUMNS = ("_change_type", "_change_ordinal", "_commit_snapshot_id", "_commit_sequence_number")


def as_key(row):
    return tuple(sorted((name, value) for name, value in row.items() if name not in ADDED_COLUMNS))


def bag(rows):
    return Counter(map(as_key, rows))


def replay(rows, changes):
    """The rows after the changes, none of which may remove a row that is not there."""
    state = bag(rows)
    for change in changes:
        state[as_key(change)] += 1 if change["_change_type"] in ("INSERT", "UPDATE_AFTER") else -1
        assert state[as_key(change)] >= 0, change
    return +state
