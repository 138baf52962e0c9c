"""Structured Streaming, as the table's writer and as its reader."""

import contextlib
from datetime import UTC, datetime, timedelta

import pytest
from pyspark.errors import StreamingQueryException

from engines.lake import COLUMNS, THREE_WEEKS, as_json, assert_each_once
from support.days import DAY_MS

#: The longest whole number of days that is less than the default retention.
WITHIN_RETENTION = 4


class Stream:
    """A query whose checkpoint outlives it. `start` gives its DataStreamWriter a destination."""

    def __init__(self, folder, rows, start):
        self.checkpoint, self.rows, self.start = folder / "checkpoint", rows, start

    @contextlib.contextmanager
    def running(self):
        writer = self.rows().writeStream.option("checkpointLocation", str(self.checkpoint))
        self.query = self.start(writer.trigger(processingTime="200 milliseconds"))
        try:
            yield
        finally:
            self.query.stop()

    def catch_up(self):
        self.query.processAllAvailable()

    def fail_before_its_checkpoint(self, add_input):
        """The sink commits the next batch, and the query dies as it tries to record that."""
        commits, aside = self.checkpoint / "commits", self.checkpoint / "aside"
        commits.rename(aside)
        commits.touch()
        add_input()
        with pytest.raises(StreamingQueryException, match="commits"):
            self.query.awaitTermination(120)
        commits.unlink()
        aside.rename(commits)


class Writer(Stream):
    """Copies a folder of JSON files to the table."""

    def __init__(self, folder, lake):
        self.lake, self.inbox = lake, folder / "inbox"
        self.inbox.mkdir()
        super().__init__(
            folder,
            lambda: lake.spark.session.readStream.schema(COLUMNS).json(str(self.inbox)),
            lambda writer: writer.format("iceberg").toTable(str(lake.table)),
        )

    def add_input(self):
        rows = self.lake.new_rows("stream")
        draft = self.inbox.with_name("draft")
        draft.write_text("\n".join(map(as_json, rows)))
        draft.rename(self.inbox / f"{rows[0][0]}.json")

    def write_batches(self, count):
        for _ in range(count):
            self.add_input()
            self.catch_up()


class Reader(Stream):
    """Copies the table to a folder of Parquet files, through a sink that takes each batch once."""

    def __init__(self, folder, lake, options=None):
        self.lake, self.copy = lake, str(folder / "copy")
        super().__init__(
            folder,
            lambda: lake.spark.session.readStream.options(**options or {}).table(str(lake.table)),
            lambda writer: writer.format("parquet").start(self.copy),
        )

    def assert_it_has_read_every_row_once(self):
        assert_each_once(
            self.lake.spark.session.read.parquet(self.copy).collect(), self.lake.expected.values()
        )


def reader_of_small_files(folder, lake):
    for _ in range(5):
        lake.insert()
    return Reader(folder, lake)


@pytest.mark.parametrize("others", [True, False], ids=["among_others", "alone"])
def test_a_writer_stopped_between_its_commit_and_its_checkpoint(open_lake, tmp_path, others):
    lake = open_lake()
    writer = Writer(tmp_path, lake)
    with writer.running():
        writer.write_batches(4)
        writer.fail_before_its_checkpoint(writer.add_input)
    lake.assert_every_row_is_there_once()
    history = lake.history()

    lake.pass_nights(others=others)
    held = lake.held_of(history)
    with writer.running():
        writer.write_batches(1)

    lake.assert_every_row_is_there_once()
    assert held == []


def test_a_writer_left_running_without_input(open_lake, tmp_path):
    lake = open_lake()
    writer = Writer(tmp_path, lake)
    with writer.running():
        writer.write_batches(5)
        history = lake.history()
        lake.pass_nights()
        held = lake.held_of(history)
        writer.write_batches(1)
    with writer.running():
        writer.write_batches(1)

    lake.assert_every_row_is_there_once()
    assert held == []


@pytest.mark.parametrize("is_interrupted", [True, False], ids=["before_its_checkpoint", "caught_up"])
@pytest.mark.parametrize(
    ("nights", "properties"),
    [
        (WITHIN_RETENTION, {}),
        (THREE_WEEKS, {"history.expire.max-snapshot-age-ms": (THREE_WEEKS + 1) * DAY_MS}),
    ],
    ids=["default_retention", "long_retention"],
)
def test_a_reader_resumes_within_the_retention(open_lake, tmp_path, nights, properties, is_interrupted):
    lake = open_lake(properties)
    reader = reader_of_small_files(tmp_path, lake)
    with reader.running():
        reader.catch_up()
        # The snapshot that it last read is old by its commit, and was current until now.
        lake.pass_days(7)
        if is_interrupted:
            reader.fail_before_its_checkpoint(lake.insert)

    lake.pass_nights(nights)
    lake.insert()
    with reader.running():
        reader.catch_up()
    reader.assert_it_has_read_every_row_once()


def test_a_reader_left_running_follows_three_weeks_of_appends(open_lake, tmp_path):
    lake = open_lake()
    reader = reader_of_small_files(tmp_path, lake)
    history = lake.history()
    with reader.running():
        for _ in range(THREE_WEEKS // 3):
            reader.catch_up()
            lake.pass_nights(3)
    lake.insert()
    with reader.running():
        reader.catch_up()

    reader.assert_it_has_read_every_row_once()
    assert lake.held_of(history) == []


def test_fix_says_when_it_expires_the_last_append_that_a_reader_of_a_quiet_table_needs(open_lake, tmp_path):
    """Spark does not move its place past a compaction, so only appends keep a reader within the retention."""
    lake = open_lake()
    reader = reader_of_small_files(tmp_path, lake)
    with reader.running():
        reader.catch_up()
    last_append = lake.snapshots()[-1]["snapshot-id"]

    for _ in range(THREE_WEEKS):
        (printed,) = lake.pass_nights(1, others=False)
        if last_append not in [snapshot["snapshot-id"] for snapshot in lake.snapshots()]:
            break
    assert "last append" in " ".join(printed.split())
    with pytest.raises(StreamingQueryException, match="expired or removed"), reader.running():
        reader.catch_up()


def test_a_reader_reads_on_through_nightly_row_expiry(open_lake, tmp_path):
    lake, today = open_lake(), datetime.now(UTC).date()
    lake.table.sql("ALTER TABLE {t} ADD COLUMN day date", "ALTER TABLE {t} ADD PARTITION FIELD day")
    policy = tmp_path / "policy.yaml"
    reader = Reader(tmp_path, lake, {"streaming-skip-delete-snapshots": "true"})
    with reader.running():
        for age in range(12, 0, -1):
            day = today - timedelta(days=age)
            values = ", ".join(f"{str(row)[:-1]}, DATE '{day}')" for row in lake.new_rows("other"))
            lake.table.sql(f"INSERT INTO {{t}} VALUES {values}")
            # The rows' days cannot be moved back, so the retention shrinks by a day each night instead.
            hours = 24 * (age + 4) - 12  # A date is old twelve hours later, once it is so in every zone.
            policy.write_text(
                f"version: 1\ntables: [{{match: '*', keep-rows: {{column: day, for: {hours}h}}}}]"
            )
            lake.pass_days(1)
            lake.run("fix", "--policy", policy, "--yes")
            reader.catch_up()

    reader.assert_it_has_read_every_row_once()
    assert lake.table.sql("SELECT count(DISTINCT day) AS days FROM {t}") == [{"days": 5}]


def test_a_declared_reader_resumes_long_after_the_retention(open_lake, tmp_path):
    lake = open_lake()
    reader = reader_of_small_files(tmp_path, lake)
    with reader.running():
        reader.catch_up()
    lake.icekeel.run("cursor", "set", lake.table.arguments[0], "stream", *lake.table.arguments[1:])
    lake.pass_nights()
    with reader.running():
        reader.catch_up()
    reader.assert_it_has_read_every_row_once()
