"""What a table should hold, worked out from its commits alone."""

from dataclasses import dataclass

#: Spark's keys lie below this, and the upserter's from it on. So the order between the two does not matter.
UPSERTER_KEYS = 10**9


@dataclass(frozen=True)
class Commit:
    #: Spark's `append`, `merge`, `update` or `delete`; or `upsert`.
    kind: str
    #: Unique. It is the note of each row that is written, and is in the snapshot's summary.
    tag: str
    #: Pairs of a key and a number, or None to delete. `merge` and `update` add the number to the row's total,
    #: so a commit that is lost or doubled still shows after later ones.
    changes: list


class Model:
    def __init__(self, commits=()):
        #: By key: total, note.
        self.rows = {}
        #: By key, the tag of the commit that gave the row its id. An upsert gives a new one.
        self.births = {}
        for commit in commits:
            self.apply(commit)

    def apply(self, commit):
        for key, number in commit.changes:
            if number is None:
                self.rows.pop(key, None)
                self.births.pop(key, None)
            elif commit.kind in ("merge", "update") and key in self.rows:
                self.rows[key] = (self.rows[key][0] + number, commit.tag)
            elif commit.kind != "update":
                self.rows[key] = (number, commit.tag)
                self.births[key] = commit.tag


def differences(model, rows):
    """A sentence for each way in which the rows that were read differ from the model's."""
    found = {row["id"]: (row["total"], row["note"]) for row in rows}
    faults = {
        "are lost": model.rows.keys() - found.keys(),
        "should be gone": found.keys() - model.rows.keys(),
        "have other values": {
            key for key in found.keys() & model.rows.keys() if found[key] != model.rows[key]
        },
    }
    doubled = [f"{len(rows) - len(found)} rows are doubled"] if len(rows) != len(found) else []
    return doubled + describe(faults)


class Lineage:
    """The row ids and sequence numbers of a version 3 table at one time, to hold later ones against."""

    def __init__(self, model, rows):
        self.births = dict(model.births)
        self.rows = {row["id"]: row for row in rows}

    def differences(self, model, rows):
        pairs = [
            (self.rows[row["id"]], row)
            for row in rows
            if row["id"] in self.rows and model.births.get(row["id"]) == self.births.get(row["id"])
        ]
        sequence = "_last_updated_sequence_number"
        faults = {
            "have no row id": {row["id"] for row in rows if row["_row_id"] is None},
            "changed their row id": {new["id"] for old, new in pairs if new["_row_id"] != old["_row_id"]},
            "changed their sequence number, though untouched": {
                new["id"]
                for old, new in pairs
                if new["note"] == old["note"] and new[sequence] != old[sequence]
            },
        }
        shared = len(rows) - len({row["_row_id"] for row in rows})
        return (
            ([] if pairs else ["no row is left whose lineage could be compared"])
            + ([f"{shared} row ids are not unique"] if shared else [])
            + describe(faults)
        )


def describe(faults):
    return [f"{len(keys)} rows {fault}, such as {min(keys)}" for fault, keys in faults.items() if keys]
