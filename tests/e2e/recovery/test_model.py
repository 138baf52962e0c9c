"""Random sequences of writes and repairs, against a list of rows for each snapshot."""

import json
import random

import pytest

STEPS = 36
COLUMNS = "id,part,value"


class Model:
    def __init__(self, icekeel, warehouse, version, seed):
        self.icekeel = icekeel
        self.random = random.Random(seed)
        self.rows = []
        self.history = {}
        self.fields = ["bucket(2, id)"]
        self.is_upserted = False
        self.names = iter(f"n{number}" for number in range(STEPS))
        icekeel.environment["ICEKEEL_CATALOG"] = str(warehouse)
        shape = ["--schema", "id bigint, part int, value bigint", "--partition-by", self.fields[0]]
        icekeel.run("create", "db.t", *shape, "--format-version", version)

    def run(self, command, *arguments):
        return self.icekeel.json(command, "db.t", *arguments, "--yes")

    def read(self, *arguments):
        return sorted(
            (tuple(row.values()) for row in self.run("scan", "--columns", COLUMNS, *arguments)["rows"]),
            key=repr,
        )

    def generate(self, **operation):
        """The lab makes up the rows, so they are read from the files that it adds."""
        before = {file["file_path"] for file in self.icekeel.inspect("db.t", "files")}
        spec = self.icekeel.home / "spec.json"
        spec.write_text(
            json.dumps({"seed": self.random.randrange(1000), "operations": [{"table": "db.t"} | operation]})
        )
        self.icekeel.run("lab", spec)
        rows = self.run("scan", "--columns", COLUMNS + ",_file")["rows"]
        return [tuple(row.values())[:3] for row in rows if row["_file"] not in before]

    def append(self):
        added = self.generate(op="ingest", commits=2, rows_per_commit=6)
        assert len(added) == 12
        self.rows = self.rows + added

    def upsert(self):
        added = self.generate(op="merge", key=["id"], source_rows=6, deletes="equality")
        assert len(added) == 6
        self.is_upserted = True
        self.rows = [row for row in self.rows if row[0] not in {new[0] for new in added}] + added

    def some_rows(self):
        ids = {row[0] for row in self.random.sample(self.rows, min(3, len(self.rows)))} - {None} | {-1}
        mode = self.random.choice(["copy-on-write", "merge-on-read", "merge-on-read"])
        return ids, ["--where", f"id IN ({', '.join(map(str, sorted(ids)))})", "--mode", mode]

    def delete(self):
        ids, flags = self.some_rows()
        self.run("delete", *flags)
        self.rows = [row for row in self.rows if row[0] not in ids]

    def update(self):
        ids, flags = self.some_rows()
        number = self.random.randrange(3)
        self.run("update", "--set", f"part = {number}, value = id", *flags)
        self.rows = [(row[0], number, row[0]) if row[0] in ids else row for row in self.rows]

    def evolve(self):
        field = self.random.choice(
            ["bucket(2, id)", "truncate(50, id)" if self.is_upserted else "bucket(3, part)"]
        )
        flag = "--drop-partition-field" if field in self.fields else "--add-partition-field"
        self.fields = sorted(set(self.fields) ^ {field})
        self.run("alter", "--add-column", f"{next(self.names)} string")
        self.run("alter", flag, field, *(["--rewrite", "--sink-stopped"] if self.is_upserted else []))

    def tag(self):
        self.icekeel.run("ref", "create", "db.t", next(self.names), "--tag")

    def rollback(self):
        ancestors = {
            row["snapshot_id"]
            for row in self.icekeel.inspect("db.t", "history")
            if row["is_current_ancestor"]
        }
        target = self.random.choice([snapshot for snapshot in self.history if snapshot in ancestors][-3:])
        self.run("rollback", "--to", target)
        self.rows = self.history[target]

    def compact(self):
        ways = [
            ["--min-input-files", 2, "--copy-threshold", 1],
            ["--rewrite-all", "--partial-progress"],
            ["--rewrite-all", "--strategy", "sort", "--sort-order", "value"],
            ["--rewrite-all", "--where", f"id >= {self.random.choice(self.rows or [(0,)])[0] or 0}"],
        ]
        self.run("compact", *self.random.choice(ways))

    def compact_deletes(self):
        self.run("compact-deletes", "--rewrite-all")

    def compact_manifests(self):
        self.run("compact-manifests", "--rewrite-all")

    def expire(self):
        self.run(
            "expire", "--older-than", "0s", "--retain-last", 2, *self.random.choice([[], ["--no-quarantine"]])
        )

    def orphans(self):
        self.run("orphans", "--older-than", "0s", "--unsafe-recent", "--no-quarantine")

    def verify(self):
        assert self.read() == sorted(self.rows, key=repr)
        retained = [row["snapshot_id"] for row in self.icekeel.inspect("db.t", "snapshots")]
        self.history[self.run("scan", "--count")["snapshot_id"]] = self.rows
        self.history = {snapshot: rows for snapshot, rows in self.history.items() if snapshot in retained}
        for snapshot, rows in self.history.items():
            assert self.read("--at", snapshot) == sorted(rows, key=repr), snapshot
        self.icekeel.run("check", "db.t", "--deep")


WRITES = [
    "append",
    "append",
    "upsert",
    "upsert",
    "delete",
    "delete",
    "update",
    "update",
    "evolve",
    "tag",
    "rollback",
]
REPAIRS = ["compact", "compact", "compact_deletes", "compact_manifests", "expire", "expire", "orphans"]


@pytest.mark.parametrize(("version", "seed"), [(2, 1), (3, 2)])
def test_every_retained_snapshot_reads_as_the_model_says(icekeel, warehouse, version, seed):
    model = Model(icekeel, warehouse, version, seed)
    deck = WRITES + REPAIRS
    done = []
    for step in ["append", *model.random.sample(deck * (STEPS // len(deck)), STEPS)]:
        done.append(step)
        print(done)
        getattr(model, step)()
        model.verify()
