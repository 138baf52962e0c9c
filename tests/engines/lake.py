"""A table that engines write to, the rows that it should hold, and the nights that pass over it."""

import itertools
import json
import time
from collections import Counter

from support.days import DAY_MS, pass_days
from support.spark import local_path

THREE_WEEKS = 21
#: Another writer commits on every third day.
DAYS_BETWEEN_OTHERS = 3
COLUMNS = "id bigint, region string, note string"
REGIONS = ("north", "south")


class Lake:
    """Spark makes the table, is its other writer, and judges its rows."""

    def __init__(self, spark, icekeel, name, properties=None):
        self.spark, self.icekeel, self.name = spark, icekeel, name
        self.table = spark.create(name, COLUMNS, partitioned_by="region", properties=properties)
        self.ids = itertools.count()
        #: What the table must hold in the end, by id.
        self.expected = {}

    @property
    def catalog_properties(self):
        """How an engine opens the catalog, with Tripwire.java plugged in."""
        warehouse = self.spark.warehouses["default"]
        return {
            "catalog-impl": "org.apache.iceberg.jdbc.JdbcCatalog",
            "uri": f"jdbc:sqlite:{warehouse / 'catalog.db'}",
            "jdbc.schema-version": "V1",
            "warehouse": f"file://{warehouse}",
            "io-impl": "Tripwire",
            "metrics-reporter-impl": "Tripwire",
        }

    def new_rows(self, note):
        """Two for each partition, which the caller must hand to a writer."""
        return self.changed([(next(self.ids), region, None) for region in REGIONS * 2], note)

    def changed(self, rows, note):
        """The same keys with a new note, which the caller must hand to a writer that upserts."""
        rows = [(id_, region, note) for id_, region, _ in rows]
        self.expected |= {row[0]: row for row in rows}
        return rows

    def insert(self):
        self.table.sql(f"INSERT INTO {{t}} VALUES {', '.join(map(str, self.new_rows('other')))}")

    def delete(self, row):
        self.table.sql(f"DELETE FROM {{t}} WHERE id = {row[0]}")
        del self.expected[row[0]]

    def run(self, command, *flags, **options):
        return self.icekeel.run(command, *self.table.arguments, *flags, **options)

    def pass_days(self, days):
        pass_days(self.table.folder, days)

    def pass_nights(self, nights=THREE_WEEKS, *, others=True):
        """`fix` runs at the end of each day, with its defaults. Returns what it printed each night."""
        printed = []
        for day in range(1, nights + 1):
            if others and day % DAYS_BETWEEN_OTHERS == 0:
                self.insert()
            self.pass_days(1)
            printed.append(self.run("fix", "--yes").out)
        return printed

    def snapshots(self, key=""):
        """Those with a key in their summary that starts with `key`, oldest first."""
        snapshots = sorted(self.table.metadata().get("snapshots", []), key=lambda s: s["sequence-number"])
        return [s for s in snapshots if any(name.startswith(key) for name in s["summary"])]

    def assert_every_row_is_there_once(self):
        assert_each_once(self.table.sql("SELECT * FROM {t}"), self.expected.values())

    def history(self):
        """The manifest lists and data files of now, none of which a maintained table needs for ever."""
        files = [row["file_path"] for row in self.table.sql("SELECT file_path FROM {t}.data_files")]
        return [local_path(file) for file in (*files, *(s["manifest-list"] for s in self.snapshots()))]

    def held_of(self, history):
        """What is left of `history`, even in quarantine, and any snapshot of two weeks but the head."""
        stored = [path.name for path in self.table.stored()]
        limit_ms = time.time() * 1000 - 14 * DAY_MS
        old = [s["snapshot-id"] for s in self.snapshots()[:-1] if s["timestamp-ms"] < limit_ms]
        return [*old, *(file.name for file in history if any(name.endswith(file.name) for name in stored))]


def assert_each_once(rows, expected):
    found, wanted = Counter((row["id"], row["region"], row["note"]) for row in rows), Counter(expected)
    assert found == wanted, f"Lost: {sorted(wanted - found)}. Too many: {sorted(found - wanted)}"


def as_json(row):
    return json.dumps(dict(zip(("id", "region", "note"), row, strict=True)))
