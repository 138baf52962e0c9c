"""A table in a REST catalog that Spark and the upserter write to, and whose rows are held against a model."""

import contextlib

from support.busy.gate import Gate
from support.busy.model import UPSERTER_KEYS, differences
from support.busy.upserter import load_upserter
from support.lakes.rest import running_rest_server
from support.rows import scan_arrow

CATALOG = "busy"
TAG_KEY = "test-commit"
#: In the name of each file that the upserter writes.
UPSERTER_SUFFIX = "upserter"
ROW_COMMANDS = ("merge", "update", "delete")
PROPERTIES = {
    **{f"write.{command}.mode": "merge-on-read" for command in ROW_COMMANDS},
    # The two writers share no key, so neither need fail because the other added rows.
    **{f"write.{command}.isolation-level": "snapshot" for command in ROW_COMMANDS},
    "commit.retry.num-retries": 100,
    "commit.retry.min-wait-ms": 10,
    "commit.retry.max-wait-ms": 500,
}


def session_on(spark, url):
    """A session of its own, with the REST catalog at `url` as CATALOG."""
    session = spark.session.newSession()
    settings = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "rest", ".uri": url}
    for key, value in (settings | {".cache-enabled": "false"}).items():
        session.conf.set(f"spark.sql.catalog.{CATALOG}{key}", value)
    return session


class Lake:
    """The writers go straight to the catalog, and the maintenance through `gate`."""

    def __init__(self, spark, url, gate):
        self.url, self.gate = url, gate
        self.session = session_on(spark, url)
        self.gated_session = session_on(spark, gate.url)
        self.upserter = load_upserter(spark)
        self.session.sql(f"CREATE NAMESPACE {CATALOG}.db")


@contextlib.contextmanager
def running_lake(spark, folder):
    with running_rest_server(folder) as server:
        server.reset(f"file://{folder}/warehouse")
        with Gate(server.url) as gate:
            yield Lake(spark, server.url, gate)


class BusyTable:
    """A row's partition is its key modulo `partitions`, so compaction mixes both writers' rows."""

    def __init__(self, lake, name, version, partitions, properties=None, sorted_by=None):
        self.lake, self.version, self.partitions = lake, version, partitions
        self.name = f"db.{name}"
        self.identifier = f"{CATALOG}.{self.name}"
        self.arguments = (self.name, "-c", lake.url)
        self.gated_arguments = (self.name, "-c", lake.gate.url)
        settings = PROPERTIES | {"format-version": version} | (properties or {})
        pairs = ", ".join(f"'{key}' = '{value}'" for key, value in settings.items())
        columns = "id bigint, part int, total bigint, note string"
        self.sql(
            f"CREATE TABLE {{t}} ({columns}) USING iceberg PARTITIONED BY (part) TBLPROPERTIES ({pairs})"
        )
        if sorted_by:
            self.sql(f"ALTER TABLE {{t}} WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY {sorted_by}")
        self._upserters_table = self.java()

    def sql(self, statement):
        return [
            row.asDict() for row in self.lake.session.sql(statement.replace("{t}", self.identifier)).collect()
        ]

    def java(self):
        session = self.lake.session
        util = session._jvm.org.apache.iceberg.spark.Spark3Util
        return util.loadIcebergTable(session._jsparkSession, self.identifier)

    def commit(self, commit):
        """One thread may upsert while another commits the other kinds."""
        if commit.kind == "upsert":
            lines = [
                f"{key},{key % self.partitions}" + ("" if total is None else f",{total},{commit.tag}")
                for key, total in commit.changes
            ]
            self.lake.upserter.commit(
                self._upserters_table, "\n".join(lines), TAG_KEY, commit.tag, UPSERTER_SUFFIX
            )
        else:
            self.lake.session.conf.set(f"spark.sql.iceberg.snapshot-property.{TAG_KEY}", commit.tag)
            self.sql(self._statement(commit))

    def has_snapshot_of(self, commit):
        return bool(self.sql(f"SELECT 1 FROM {{t}}.snapshots WHERE summary['{TAG_KEY}'] = '{commit.tag}'"))

    def _statement(self, commit):
        keys = [key for key, _ in commit.changes]
        parts = ", ".join(map(str, sorted({key % self.partitions for key in keys})))
        # Spark's checks for conflicts look only at what its filter lets through.
        within = f"t.part IN ({parts}) AND t.id < {UPSERTER_KEYS}"
        named = f"{within} AND t.id IN ({', '.join(map(str, keys))})"
        if commit.kind == "delete":
            return f"DELETE FROM {{t}} t WHERE {named}"
        if commit.kind == "update":
            (number,) = {number for _, number in commit.changes}
            return f"UPDATE {{t}} t SET total = total + {number}, note = '{commit.tag}' WHERE {named}"
        # As one string, since Spark is slow to parse a long VALUES.
        pairs = " ".join(f"{key}:{number}" for key, number in commit.changes)
        source = (
            f"SELECT id, int(id % {self.partitions}) part, total, '{commit.tag}' note FROM"
            " (SELECT bigint(split_part(pair, ':', 1)) id, bigint(split_part(pair, ':', 2)) total"
            f" FROM explode(split('{pairs}', ' ')) pairs(pair))"
        )
        if commit.kind == "append":
            return f"INSERT INTO {{t}} {source}"
        return (
            f"MERGE INTO {{t}} t USING ({source}) s ON t.id = s.id AND {within}"
            " WHEN MATCHED THEN UPDATE SET total = t.total + s.total, note = s.note"
            " WHEN NOT MATCHED THEN INSERT *"
        )

    @property
    def columns(self):
        return [
            "id",
            "total",
            "note",
            *(["_row_id", "_last_updated_sequence_number"] if self.version > 2 else []),
        ]

    def rows(self):
        return self.sql(f"SELECT {', '.join(self.columns)} FROM {{t}}")

    def problems(self, icekeel, model, lineage=None):
        """A sentence for each thing that is wrong with the table, as Spark and as icekeel read it."""
        ours = scan_arrow(icekeel, *self.arguments, "--columns", ",".join(self.columns)).to_pylist()
        found = [
            f"As {reader} reads it, {fault}"
            for reader, rows in (("Spark", self.rows()), ("icekeel", ours))
            for fault in differences(model, rows) + (lineage.differences(model, rows) if lineage else [])
        ]
        if self.version > 2:
            vectors = self.sql("SELECT referenced_data_file f FROM {t}.delete_files WHERE content = 1")
            targets = [vector["f"] for vector in vectors]
            if None in targets or len(set(targets)) != len(targets):
                found.append("Position deletes are not in one vector for each data file")
        check = icekeel.run("check", *self.arguments, "--deep", status=None)
        if check.status != 0:
            found.append(f"check --deep exits with {check.status}:\n{check.out}{check.err}")
        return found
