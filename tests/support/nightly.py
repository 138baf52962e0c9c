"""A table that PyIceberg writes, and that `fix` visits as the days pass."""

import shlex
from pathlib import Path

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog

from support.days import pass_days
from support.program import findings

IDS = pa.schema([("id", pa.int64())])


def local(location):
    return Path(location.removeprefix("file://"))


class Nightly:
    """A SQLite catalog in `folder`. Time passes for all that is under the folder's parent."""

    def __init__(self, icekeel, folder):
        self.icekeel, self.folder = icekeel, folder
        folder.mkdir(parents=True)
        self.catalog = SqlCatalog(
            "default", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}"
        )
        self.catalog.create_namespace("db")

    def run(self, *arguments, **options):
        return self.icekeel.run(*arguments, "-c", self.folder, **options)

    def said(self, *arguments, **options):
        result = self.run(*arguments, **options)
        return " ".join((result.out + result.err).split())

    def json(self, *arguments, **options):
        return self.run(*arguments, "--json", **options).json

    def findings(self):
        return findings(self.json("doctor", "db.t")["tables"][0])

    def follow(self, command):
        """Runs a command that icekeel has printed."""
        return self.icekeel.run(*shlex.split(command)[1:], "--yes")

    @property
    def table(self):
        return self.catalog.load_table("db.t")

    @property
    def home(self):
        return local(self.table.location())

    def create(self, commits=6, summary=lambda _: {}, **options):
        self.catalog.create_table("db.t", IDS, **options)
        return [self.append(number, summary(number)) for number in range(commits)]

    def append(self, number, summary=None, branch="main"):
        """Returns the new snapshot's id."""
        table = self.table
        table.append(pa.table({"id": [number]}, IDS), snapshot_properties=summary or {}, branch=branch)
        return table.snapshots()[-1].snapshot_id

    def ids(self, snapshot_id=None):
        return sorted(self.table.scan(snapshot_id=snapshot_id).to_arrow()["id"].to_pylist())

    def snapshot_ids(self):
        return {snapshot.snapshot_id for snapshot in self.table.snapshots()}

    def summaries(self, branch="main"):
        """As a writer that restarts walks them."""
        table, found = self.table, []
        snapshot = table.snapshot_by_name(branch)
        while snapshot is not None:
            found.append(snapshot.summary.additional_properties)
            snapshot = snapshot.parent_snapshot_id and table.snapshot_by_id(snapshot.parent_snapshot_id)
        return found

    def wait(self, days):
        pass_days(self.folder.parent, days)

    def fix_weekly(self, weeks=3):
        """Enough for a compaction, the expiry of what it replaced, and the purge."""
        for _ in range(weeks):
            self.wait(7)
            self.run("fix", "db.t", "--yes")
