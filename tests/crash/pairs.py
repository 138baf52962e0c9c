"""Two commands on a table: the first is paused at a random point, the second runs, and the first goes on."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

from crash.sandboxes import LEASE_MS, PATIENCE_SECONDS, SHORT_LEASE, TABLE, Pause

#: A command may wait for a lock that the paused one holds. After this long that one goes on beside it.
OVERLAP_SECONDS = 3 * LEASE_MS / 1000
#: Done, failed, unsure of its commit, and lost to another writer or cleanup.
STATUSES = (0, 1, 4, 5)
UNSURE = 4
FED = range(1000, 1004)


@dataclass(frozen=True)
class Command:
    name: str
    #: Each runs only if the one before succeeded. In braces are `tag` and the keys of `Stage.fields`.
    lines: tuple[str, ...]
    #: The snapshot whose rows the first line tags, and the one whose rows the last line gives to main.
    tags: str | None = None
    sets_main: str | None = None
    appends: bool = False
    #: If it has nothing to do until the other has expired a snapshot: a command that makes the same calls.
    traced_as: str | None = None


def restore_snapshot(snapshot):
    return f"quarantine restore db.t --snapshot {{{snapshot}}} --tag {{tag}}"


MAKE_CURRENT = "rollback db.t --to {tag} --allow-non-ancestor"

COMMANDS = [
    Command("expire", ("expire db.t --older-than 0s",)),
    Command("expire-at-once", ("expire db.t --older-than 0s --no-quarantine",)),
    Command("orphans", ("orphans db.t",)),
    Command("fix", ("fix db.t",)),
    Command("restore", ("quarantine restore db.t {orphans_record}",)),
    Command("restore-expired", ("quarantine restore db.t {expiry_record}",)),
    Command("restore-snapshot", (restore_snapshot("expired"),), tags="expired"),
    Command("recover", (restore_snapshot("expired"), MAKE_CURRENT), tags="expired", sets_main="expired"),
    Command(
        "recover-due",
        (restore_snapshot("due"), MAKE_CURRENT),
        tags="due",
        sets_main="due",
        traced_as="recover",
    ),
    Command("purge", ("quarantine purge db.t",)),
    Command("rollback", ("rollback db.t --to {due}",), sets_main="due"),
    Command("compact", ("compact db.t",)),
    Command("load", ("load db.t {feed}",), appends=True),
]
BY_NAME = {command.name: command for command in COMMANDS}
PAIRS = [(first, second) for first in COMMANDS for second in COMMANDS if not first.traced_as]


class Player:
    """One of the two commands, on a thread of its own. Its role is also the name of any tag that it makes."""

    def __init__(self, stage, role, command, pause):
        self.sandbox, self.role, self.command, self.pause = stage.sandbox, role, command, pause
        self.lines = stage.lines(command, role)
        self.results = []
        self.place = None
        #: It is paused, or has ended.
        self.has_halted, self.may_go_on = threading.Event(), threading.Event()

    @property
    def status(self):
        return self.results[-1].status

    def play(self):
        try:
            if self.pause:
                with self.sandbox.paused(self.lines[0], self.pause) as (run, self.place):
                    self.has_halted.set()
                    self.may_go_on.wait()
                self.results.append(run.result())
            for words in self.lines[len(self.results) :]:
                if not self.results or self.status == 0:
                    self.results.append(self.sandbox.run(*words, status=None, env=SHORT_LEASE))
        finally:
            self.has_halted.set()

    def __str__(self):
        paused = f", paused at {self.pause} ({self.place})" if self.place else ""
        ends = (f"\n  exit status {result.status} {result.err}".rstrip() for result in self.results)
        return f"The {self.role}: {self.command.name}{paused}{''.join(ends)}"


class Stage:
    """A table on which every command has work, and most of it concerns the same files.

    The snapshot `expired` is gone, and its files wait in a record whose time is up. The snapshot `due` is
    past the retention, and alone uses some files. Each has its own rows, as have main and the tag `kept`.
    """

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.ids = []
        self.rows, self.fields = {}, {}
        self.points = {}
        self._fill()
        self.start = sandbox.save()

    def _fill(self):
        sandbox = self.sandbox
        sandbox.run(
            *("create", TABLE, "--schema", "id bigint, part int", "--partition-by", "part"),
            *("--format-version", sandbox.variant.version, "--property", "write.delete.mode=merge-on-read"),
        )
        self._load(1)
        sandbox.run("ref", "create", TABLE, "kept", "--tag")
        self._remember("kept")
        self._load(2)
        sandbox.run("delete", TABLE, "--where", f"id = {self.ids.pop()}")
        self._remember("expired")
        sandbox.run("compact", TABLE, "--rewrite-all")
        sandbox.plant_orphan("taken")
        sandbox.pass_days(10)
        for name, words in (("orphans", []), ("expire", ["--older-than", "0s"])):
            (step,) = sandbox.run(name, TABLE, *words).json["steps"]
            self.fields["orphans_record" if name == "orphans" else "expiry_record"] = step["quarantine"]["id"]
        self._load(1)
        self._remember("due")
        sandbox.run("compact", TABLE, "--rewrite-all")
        self._load(5)
        self._remember("main")
        sandbox.plant_orphan("waiting")
        sandbox.pass_days(10)
        self.fields["feed"] = self._feed(FED)

    def _feed(self, ids):
        feed = self.sandbox.icekeel.home / "feed.csv"
        feed.write_text("id,part\n" + "".join(f"{id_},{id_ % 2}\n" for id_ in ids))
        return feed

    def _load(self, commits):
        for _ in range(commits):
            first = max(self.ids, default=0) + 10
            self.ids += range(first, first + 4)
            self.sandbox.run("load", TABLE, self._feed(self.ids[-4:]))

    def _remember(self, name):
        self.fields[name] = self.sandbox.table().current_snapshot().snapshot_id
        self.rows[name] = list(self.ids)

    def lines(self, command, tag):
        return [[word.format(**self.fields, tag=tag) for word in line.split()] for line in command.lines]

    def count_points(self, command):
        """The places to pause at in a run on its own, among the `calls` and among the `changes`."""
        command = BY_NAME.get(command.traced_as, command)
        if command not in self.points:
            self.sandbox.restore(self.start)
            self.points[command] = self.sandbox.count_points(self.lines(command, "first")[0])
            times = {name: file.modified_ms for name, file in self.start.items()}
            assert self.sandbox.times() != times, f"{command.name} does nothing"
        return self.points[command]

    def draw(self, command, rng):
        """Most calls only read, so half of the pauses are kept for those that do not."""
        points = self.count_points(command)
        among = rng.choice([among for among, count in points.items() if count])
        return Pause(rng.randint(1, points[among]), among)

    def run(self, first, second, first_pause, second_pause=None):
        """Asserts every promise, and says which of the two succeeded.

        With `second_pause`, the first goes on while the second stands there, and the second ends last.
        """
        self.sandbox.restore(self.start)
        players = [Player(self, "first", first, first_pause), Player(self, "second", second, second_pause)]
        with ThreadPoolExecutor(len(players)) as pool:
            jobs = []
            for player, patience in zip(players, (PATIENCE_SECONDS, OVERLAP_SECONDS), strict=True):
                jobs.append(pool.submit(player.play))
                player.has_halted.wait(patience)
            for player, job in zip(players, jobs, strict=True):
                player.may_go_on.set()
                wait([job], OVERLAP_SECONDS)
        try:
            for job in jobs:
                job.result()
            self.judge(players)
        except Exception as failure:
            for player in players:
                failure.add_note(str(player))
            raise
        if players[0].place is None:
            return "missed"
        done = [player.role for player in players if player.status == 0]
        return "both" if len(done) == 2 else f"the {done[0]}" if done else "neither"

    def judge(self, players):
        refs = self.read_refs()
        assert all(player.status in STATUSES for player in players), "wrong exit status"
        assert refs["main"] in self._rows_allowed(players), f"main has the ids {refs['main']}"
        wanted = {"main": refs["main"], "kept": self.rows["kept"]}
        for player in players:
            if player.command.tags and (player.results[0].status == 0 or player.role in refs):
                wanted[player.role] = self.rows[player.command.tags]
        assert refs == wanted, f"the refs are {refs}, and not {wanted}"

        # A file that waits where it is would be missed only now. This also shows that the lease is free.
        self.sandbox.run("quarantine", "purge", TABLE)
        assert self.read_refs() == refs, "the next purge changed the rows"
        check = self.sandbox.run("check", TABLE, "--deep", status=None)
        assert check.status == 0, f"check --deep exits with {check.status}: {check.out}{check.err}"

    def read_refs(self):
        table = self.sandbox.table()
        return {
            name: sorted(table.scan(snapshot_id=ref.snapshot_id).to_arrow()["id"].to_pylist())
            for name, ref in table.refs().items()
        }

    def _rows_allowed(self, players):
        """Those of main after the commands that took effect, in either order."""
        choices = [{0: [p.command], UNSURE: [p.command, None]}.get(p.status, [None]) for p in players]
        allowed = []
        for chosen in itertools.product(*choices):
            for order in itertools.permutations(filter(None, chosen)):
                rows = self.rows["main"]
                for command in order:
                    rows = self.rows.get(command.sets_main, rows) + list(FED if command.appends else [])
                allowed.append(sorted(rows))
        return allowed
