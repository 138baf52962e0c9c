"""Two commands on a table: the first is paused at a random point, the second runs, and the first goes on."""

import itertools
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

from crash.arenas import LEASE_MS, TABLE

#: The second command may wait for a lock that the first holds. After this long the first goes on beside it.
OVERLAP_SECONDS = 3 * LEASE_MS / 1000
#: Done, failed, unsure of its commit, and lost to another writer or cleaner.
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
    #: Otherwise it has nothing to do until the other command has expired a snapshot.
    can_go_first: bool = True


def revive(snapshot):
    return f"quarantine restore db.t --snapshot {{{snapshot}}} --tag {{tag}}"


MAKE_CURRENT = "rollback db.t --to {tag} --allow-non-ancestor"

COMMANDS = [
    Command("expire", ("expire db.t --older-than 0s",)),
    Command("expire-at-once", ("expire db.t --older-than 0s --no-quarantine",)),
    Command("orphans", ("orphans db.t",)),
    Command("fix", ("fix db.t",)),
    Command("restore", ("quarantine restore db.t {orphans_record}",)),
    Command("restore-expired", ("quarantine restore db.t {expiry_record}",)),
    Command("revive", (revive("expired"),), tags="expired"),
    Command("recover", (revive("expired"), MAKE_CURRENT), tags="expired", sets_main="expired"),
    Command("recover-due", (revive("due"), MAKE_CURRENT), tags="due", sets_main="due", can_go_first=False),
    Command("purge", ("quarantine purge db.t",)),
    Command("rollback", ("rollback db.t --to {due}",), sets_main="due"),
    Command("compact", ("compact db.t",)),
    Command("load", ("load db.t {feed}",), appends=True),
]
BY_NAME = {command.name: command for command in COMMANDS}
PAIRS = [(first, second) for first in COMMANDS for second in COMMANDS if first.can_go_first]


class Stage:
    """A table on which every command has work, and most of it concerns the same files.

    The snapshot `expired` is gone, and its files wait in a record whose time is up. The snapshot `due` is
    past the retention, and alone uses some files. Each has its own rows, as have main and the tag `kept`.
    """

    def __init__(self, arena):
        self.arena = arena
        self.ids = []
        self.rows, self.fields = {}, {}
        self.points = {}
        self._fill()
        self.start = arena.save()

    def _fill(self):
        arena = self.arena
        arena.run(
            *("create", TABLE, "--schema", "id bigint, part int", "--partition-by", "part"),
            *("--format-version", arena.variant.version, "--property", "write.delete.mode=merge-on-read"),
        )
        self._load(1)
        arena.run("ref", "create", TABLE, "kept", "--tag")
        self._remember("kept")
        self._load(2)
        arena.run("delete", TABLE, "--where", f"id = {self.ids.pop()}")
        self._remember("expired")
        arena.run("compact", TABLE, "--rewrite-all")
        arena.plant_orphan("taken")
        arena.pass_days(10)
        for name, words in (("orphans", []), ("expire", ["--older-than", "0s"])):
            (step,) = arena.run(name, TABLE, *words).json["steps"]
            self.fields["orphans_record" if name == "orphans" else "expiry_record"] = step["quarantine"]["id"]
        self._load(1)
        self._remember("due")
        arena.run("compact", TABLE, "--rewrite-all")
        self._load(5)
        self._remember("main")
        arena.plant_orphan("waiting")
        arena.pass_days(10)
        self.fields["feed"] = self._feed(FED)

    def _feed(self, ids):
        feed = self.arena.icekeel.home / "feed.csv"
        feed.write_text("id,part\n" + "".join(f"{id_},{id_ % 2}\n" for id_ in ids))
        return feed

    def _load(self, commits):
        for _ in range(commits):
            first = max(self.ids, default=0) + 10
            self.ids += range(first, first + 4)
            self.arena.run("load", TABLE, self._feed(self.ids[-4:]))

    def _remember(self, name):
        self.fields[name] = self.arena.table().current_snapshot().snapshot_id
        self.rows[name] = list(self.ids)

    def lines(self, command, tag):
        return [[word.format(**self.fields, tag=tag) for word in line.split()] for line in command.lines]

    def draw(self, first, dice):
        """A place to pause at. Most calls only read, so half of the pauses are kept for those that do not."""
        if first not in self.points:
            self.arena.restore(self.start)
            self.points[first] = self.arena.count_points(self.lines(first, "first")[0])
            assert self.arena.times() != {name: file.modified_ms for name, file in self.start.items()}
        among = dice.choice([among for among, count in self.points[first].items() if count])
        return dice.randint(1, self.points[first][among]), among

    def run(self, first, second, at, among):
        """Asserts every promise, and says how the two fared."""
        arena = self.arena
        arena.restore(self.start)
        opening, *rest = self.lines(first, "first")
        with ThreadPoolExecutor(1) as pool:
            with arena.paused(opening, at, among) as (run, place):
                running = pool.submit(self._run_lines, self.lines(second, "second"))
                wait([running], OVERLAP_SECONDS)
            results = {"first": [run.result()], "second": running.result()}
        if results["first"][0].status == 0:
            results["first"] += self._run_lines(rest)
        try:
            self.judge({"first": first, "second": second}, results)
        except Exception as failure:
            failure.add_note(f"{first.name} was paused at number {at} of the {among}: {place}")
            for role, each in results.items():
                for result in each:
                    failure.add_note(f"The {role} exited with {result.status}. {result.err}".strip())
            raise
        if place is None:
            return "missed"
        done = [role for role in results if results[role][-1].status == 0]
        return "both" if len(done) == 2 else f"the {done[0]}" if done else "neither"

    def _run_lines(self, lines):
        results = []
        for words in lines:
            results.append(self.arena.run(*words, status=None))
            if results[-1].status != 0:
                break
        return results

    def judge(self, commands, results):
        """Both have a key for each role, which is also the name of the tag that its command may make."""
        statuses = {role: [result.status for result in results[role]] for role in results}
        refs = self.read_refs()
        assert all(status in STATUSES for each in statuses.values() for status in each), "wrong exit status"
        assert refs["main"] in self._rows_allowed(commands, statuses), f"main has the ids {refs['main']}"
        wanted = {"main": refs["main"], "kept": self.rows["kept"]}
        for role, command in commands.items():
            if command.tags and (statuses[role][0] == 0 or role in refs):
                wanted[role] = self.rows[command.tags]
        assert refs == wanted, f"the refs are {refs}, and not {wanted}"

        # A file that waits where it is would be missed only now. This also shows that the lease is free.
        self.arena.run("quarantine", "purge", TABLE)
        assert self.read_refs() == refs, "the next purge changed the rows"
        check = self.arena.run("check", TABLE, "--deep", status=None)
        assert check.status == 0, f"check --deep exits with {check.status}: {check.out}{check.err}"

    def read_refs(self):
        table = self.arena.table()
        return {
            name: sorted(table.scan(snapshot_id=ref.snapshot_id).to_arrow()["id"].to_pylist())
            for name, ref in table.refs().items()
        }

    def _rows_allowed(self, commands, statuses):
        """Those of main after the commands that took effect, in either order."""
        choices = []
        for role, command in commands.items():
            last = statuses[role][-1] if len(statuses[role]) == len(command.lines) else None
            choices.append([command] if last == 0 else [command, None] if last == UNSURE else [None])
        allowed = []
        for chosen in itertools.product(*choices):
            for order in itertools.permutations(filter(None, chosen)):
                rows = self.rows["main"]
                for command in order:
                    rows = self.rows.get(command.sets_main, rows) + list(FED if command.appends else [])
                allowed.append(sorted(rows))
        return allowed
