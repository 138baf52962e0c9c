"""One scenario on one warehouse: a run without faults, and the judging of runs with one against it."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from crash.durability import assert_durable
from crash.faults import SIGNALS, Fault
from crash.lake import TABLE, files_of

KINDS = {"kill": 8, "interrupt": 3, "terminate": 1, "io-error": 5, "full-disk": 3}
TOTALS = ("total-data-files", "total-delete-files")


@dataclass
class State:
    contents: dict | None  # Each table's rows, columns, properties and refs. None if one is damaged.
    layout: dict  # Each table's format version, and its numbers of files and manifests.
    snapshots: set[int]
    pointers: dict[str, Path]
    files: set[Path]
    waiting: set[Path]  # Those of the files that have expired, and wait in place.

    @property
    def kept(self):
        return self.files - self.waiting


def observe(lake):
    # First, so that it is icekeel that meets whatever a killed SQLite left.
    check = lake.run("check", "--deep", status=None)
    tables = lake.tables()
    assert check.status in (0, 3) or not tables, f"check failed: {check.err}"
    contents, layout = {}, {}
    for name, table in tables.items():
        head = table.current_snapshot()
        counts = head and ([head.summary[key] for key in TOTALS], len(head.manifests(table.io)))
        layout[name] = table.format_version, counts
        if check.status == 0:
            contents[name] = lake.rows(name, table), table.schema(), table.properties, sorted(table.refs())
    snapshots = {s.snapshot_id for table in tables.values() for s in table.snapshots()}
    contents = None if check.status == 3 else contents
    return State(contents, layout, snapshots, lake.pointers(), lake.files(), lake.waiting())


class Trial:
    def __init__(self, lake, scenario):
        self.lake = lake
        self.scenario = scenario
        lake.restore("start")
        words = scenario.words.format(scenario.prepare(lake), version=lake.variant.version)
        self.arguments = shlex.split(words)
        lake.save(scenario.name)
        self.before = observe(lake)
        lake.restore(scenario.name)
        self.clean = lake.trace(self.arguments)
        assert self.clean.result.status == 0, self.clean.result.err
        self.after = observe(lake)
        assert self.after != self.before, "the scenario does nothing"
        assert self.after.contents is not None
        assert (self.before.contents is None) == scenario.starts_damaged
        self.commits = assert_durable(lake, self.clean.calls, self.before.files)
        assert self.commits > 0 or self.after.pointers == self.before.pointers, "the log shows no commit"
        self.layouts = [self.after.layout]
        if scenario.acts_twice:
            lake.run(*self.arguments)
            self.layouts.append(observe(lake).layout)

    def draw(self, rng):
        """Most calls only read, so half of the faults are kept for those that do not."""
        (kind,) = rng.choices(list(KINDS), list(KINDS.values()))
        among = rng.choice(["calls", "changes"])
        calls = self.clean.numbered(among)
        if kind == "full-disk":  # After the last write, it would not be noticed.
            calls = calls[: max((i for i, call in enumerate(calls) if call.name == "write"), default=-1) + 1]
        return Fault(kind, rng.randint(1, len(calls)), among) if calls else self.draw(rng)

    def fault_at(self, kind, is_wanted):
        """At the first change of the run without faults that `is_wanted`."""
        changes = self.clean.numbered("changes")
        return Fault(kind, next(i for i, call in enumerate(changes, 1) if is_wanted(call)), "changes")

    def start(self, fault, threads=1):
        self.lake.restore(self.scenario.name)
        return self.lake.trace([*self.arguments, "--threads", threads], fault)

    def run(self, fault, threads=1):
        """Asserts every promise, and says how far the faulted run came."""
        traced = self.start(fault, threads)
        try:
            return self.judge(fault, traced)
        except AssertionError as failure:
            failure.add_note(
                f"{fault}: {traced.hit}\nexit status {traced.result.status}\n{traced.result.err}"
            )
            raise

    def judge(self, fault, traced):
        result = traced.result
        by_signal = traced.hit and fault.kind in SIGNALS
        assert result.status in ([-SIGNALS[fault.kind]] if by_signal else [0, 1, 4]), "wrong exit status"
        left = observe(self.lake)
        assert left.contents is not None or self.scenario.starts_damaged, "the table is damaged"
        assert left.contents in (self.before.contents, self.after.contents), (
            "neither the old nor the new rows"
        )
        if result.status != -SIGNALS["kill"]:
            is_unsure = (
                result.status == 4 or "may have been made" in result.err or "shows whether" in result.err
            )
            assert not is_unsure or fault.kind == "io-error", "only a failing disk excuses a doubt"
            if not is_unsure:
                self.assert_report_is_true(result, left)
            if not is_unsure and (
                fault.kind != "io-error" or traced.hit is None or traced.hit.name != "remove"
            ):
                self.assert_no_litter(left)
        unfinished = self.unfinished(left)
        assert result.status != 0 or not unfinished, f"it succeeded, but {unfinished}"

        if self.scenario.repeats or left.contents == self.before.contents:
            self.lake.run(*self.arguments)
            still = self.unfinished(observe(self.lake))
            assert not still, f"after a second run, {still}"
        if not traced.hit:
            return "missed"
        is_untouched = left.pointers == self.before.pointers and self.before.files <= left.files
        return "finished" if not unfinished else "unchanged" if is_untouched else "partly done"

    def assert_report_is_true(self, result, left):
        report = result.json if result.out else {}
        if "steps" in report:
            told = {int(id_) for step in report["steps"] for id_ in step.get("snapshots_committed", [])}
            assert told == left.snapshots - self.before.snapshots, "the receipt has the wrong snapshots"
            actuals = [step.get("actual") or {} for step in report["steps"]]
            expired = sum(actual.get("snapshots_removed") or 0 for actual in actuals)
            assert expired == len(self.before.snapshots - left.snapshots), "the receipt miscounts snapshots"
            taken = sum(
                a.get(key) or 0 for a in actuals for key in ("objects_quarantined", "objects_deleted")
            )
            gone = (self.before.files - left.files) | (left.waiting - self.before.waiting)
            assert taken == len(gone), "the receipt miscounts files"
        elif report.get("is_one_way") and report["tables"]:
            told = report["tables"][0]["format_version"]
            assert told == left.layout[TABLE][0], "it reported another format version"
        elif report.get("status") == "done":
            assert left.contents == self.after.contents, "it reported a change that was not made"
        else:
            assert left.pointers == self.before.pointers, "it made a change that it did not report"

    def assert_no_litter(self, left):
        used = set(self.lake.first_files)
        for name, table in self.lake.tables().items():
            used |= files_of(
                table, [s for s in table.snapshots() if s.snapshot_id not in self.before.snapshots]
            )
            used |= {left.pointers[name], left.pointers[name].with_name("version-hint.text")}
            used |= {
                Path(entry.metadata_file.removeprefix("file://")) for entry in table.metadata.metadata_log
            }
        if left.pointers.keys() != self.before.pointers.keys():
            # A catalog that gains or loses a table says so in its folder.
            used |= {path for path in left.files if "claims" in path.parts}
        new = left.files - self.before.files - used
        litter = sorted(path for path in new if "_quarantine" not in path.parts or path.suffix == ".tmp")
        assert not litter or self.scenario.keeps_files, f"it left {litter}"

    def unfinished(self, state):
        """What sets `state` apart from the end of the run without faults, if anything does."""
        if state.contents != self.after.contents:
            return "the contents are not the new ones"
        if state.layout not in self.layouts:
            return f"the layout is {state.layout}, and not {self.after.layout}"
        if kept := (self.before.snapshots - self.after.snapshots) & state.snapshots:
            return f"these snapshots are not expired: {kept}"
        if kept := (self.before.files - self.after.files) & state.files:
            return f"these files are not removed: {kept}"
        if kept := (self.before.kept & self.after.waiting) & state.kept:
            return f"these files are in no record: {kept}"
        if waiting := (self.before.waiting & self.after.kept) - state.kept:
            return f"these files are not taken off their record: {waiting}"
        if absent := (self.after.files & self.lake.first_files) - self.before.files - state.files:
            return f"these files are not restored: {absent}"
        return None
