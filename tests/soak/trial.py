"""One soak: two writers and a maintainer on a new table, and then the checks."""

import math
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass

import pyarrow.parquet as pq

from soak.load import PARTITIONS, SparkLoad, UpsertLoad, first_rows
from soak.log import MADE, UNEXPECTED, Entry, Log, judge_failure
from soak.maintainers import MAINTAINERS, Maintainer
from support.busy.model import Lineage
from support.busy.table import BusyTable
from support.program import Icekeel
from support.spark import local_path

SECONDS_PER_COMMIT = 1
REST_SECONDS = 2
#: Of groups whose inputs gained deletes in flight: how many ten minutes must see, and the share to carry.
LEAST_GAINED, LEAST_CARRIED_SHARE = 100, 0.95
# Short, so that `fix` expires snapshots and removes files under the writers too.
RETENTION = {"history.expire.max-snapshot-age-ms": 60_000}
#: The column that each kind of table is sorted by. The writers' keys say nothing of it, so a sort moves
#: nearly every row, and a delete that is carried to the wrong position shows.
LAYOUTS = {"unsorted": None, "sorted": "total"}


@dataclass(frozen=True)
class Outcome:
    version: int
    layout: str
    maintainer: Maintainer
    seconds: float
    #: By writer, and then by outcome.
    commits: dict
    problems: list


class Trial:
    def __init__(self, lake, folder, version, layout, maintainer_name, options):
        self.options, self.layout, self.maintainer_name = options, layout, maintainer_name
        name = f"v{version}_{layout}_{maintainer_name}"
        self.icekeel = Icekeel(folder / name)
        self.log = Log(folder / name / "commits.jsonl")
        self.table = BusyTable(lake, name, version, PARTITIONS, RETENTION, LAYOUTS[layout])
        self.maintainer = MAINTAINERS[maintainer_name](self.table, self.icekeel)
        self.loads = [SparkLoad(options.seed), UpsertLoad(options.seed)]
        self.stopping = threading.Event()

    def run(self):
        self._prepare()
        prepared = len(self.log.entries())
        lineage = Lineage(self.log.replay(), self.table.rows()) if self.table.version > 2 else None
        with ThreadPoolExecutor(len(self.loads) + 1) as pool:
            jobs = [pool.submit(self._maintain), *(pool.submit(self._write, load) for load in self.loads)]
            try:
                wait(jobs, self.options.duration, FIRST_EXCEPTION)
            finally:
                self.stopping.set()
        for job in jobs:
            job.result()

        entries = self.log.entries()[prepared:]
        commits = {
            load.name: Counter(entry.outcome for entry in entries if entry.writer == load.name)
            for load in self.loads
        }
        problems = [
            *self.table.problems(self.icekeel, self.log.replay(), lineage),
            *(
                f"{entry.commit.tag} failed: {entry.cause}"
                for entry in entries
                if entry.outcome == UNEXPECTED
            ),
            *(f"{name} made no commit" for name, outcomes in commits.items() if not outcomes[MADE]),
            *self.maintainer.problems,
            *self._missed_targets(),
            *self._unsorted_files(),
        ]
        seconds = self.options.duration
        return Outcome(self.table.version, self.layout, self.maintainer, seconds, commits, problems)

    def _prepare(self):
        """Fills the table, and makes each kind of commit once so that the JVM has loaded its code."""
        spark, upserter = self.loads
        warming = [(load, load.next_commit(0)) for load in (spark, spark, spark, upserter)]
        for load, commit in [(spark, first_rows()), *warming]:
            self.table.commit(commit)
            self.log.write(Entry(load.name, commit, MADE))
            if not self.table.has_snapshot_of(commit):
                raise RuntimeError(f"A {commit.kind} leaves no tag, so one that fails could not be looked up")

    def _write(self, load):
        start = time.monotonic()
        while not self.stopping.is_set():
            began = time.monotonic()
            commit = load.next_commit(began - start)
            try:
                self.table.commit(commit)
                outcome = (MADE, "")
            except Exception as error:  # Py4J and PySpark share no narrower class.
                outcome = judge_failure(error)
                if self.table.has_snapshot_of(commit):
                    raise RuntimeError(f"{commit.tag} was applied, though it failed") from error
            self.log.write(Entry(load.name, commit, *outcome))
            self.stopping.wait(began + SECONDS_PER_COMMIT - time.monotonic())

    def _maintain(self):
        while not self.stopping.wait(REST_SECONDS):
            committed = self.maintainer.runs["committed"]
            with self.table.lake.gate.holding(lambda: time.sleep(self.options.hold)) as held:
                self.maintainer.run()
            if self.maintainer.runs["committed"] > committed and not held.done():
                raise RuntimeError("A compaction got past the gate without being held")

    def _unsorted_files(self):
        """Of the live files that icekeel wrote, so that the share carried is known to be that of sorts."""
        column = LAYOUTS[self.layout]
        if not column or self.maintainer_name == "spark":
            return
        order_id = self.table.java().sortOrder().orderId()
        files = [
            (pq.ParquetFile(local_path(row["file_path"])), row)
            for row in self.table.sql("SELECT file_path, sort_order_id FROM {t}.data_files")
        ]
        ours = [(file, row) for file, row in files if not file.metadata.created_by.startswith("parquet-mr")]
        if not ours:
            yield "No file that icekeel wrote is live, so their order cannot be judged"
        for file, row in ours:
            values = file.read([column])[column].to_pylist()
            if values != sorted(values):
                yield f"{row['file_path']} is not sorted by {column}"
            elif row["sort_order_id"] != order_id:
                yield f"{row['file_path']} has the order id {row['sort_order_id']}, and not {order_id}"

    def _missed_targets(self):
        groups = self.maintainer.groups
        if self.maintainer_name != "spark" and not groups["committed"]:
            yield "Nothing was compacted"
        if self.maintainer_name == "icekeel":
            least = math.ceil(LEAST_GAINED * self.options.duration / 600)
            gained, carried = groups["gained_deletes"], groups["carried"]
            if gained < least:
                yield f"Only {gained} groups gained deletes in flight; a run this long needs {least}"
            if carried < LEAST_CARRIED_SHARE * gained:
                yield f"Only {carried} of the {gained} groups that gained deletes were carried"
