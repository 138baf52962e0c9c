"""Every command that changes a table or a catalog, and how the warehouse is made ready for it."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from crash.lake import TABLE, VARIANTS, Lake


@dataclass(frozen=True)
class Scenario:
    name: str
    words: str  # As for a shell. {0} is what `prepare` returns.
    prepare: Callable[[Lake], object] = lambda _: None
    # Otherwise a second run is refused once the first has taken effect, as a name that is taken is.
    repeats: bool = True
    # A second run does more even after a first that met no fault, so its layout will do for a second run.
    acts_twice: bool = False
    needs_database: bool = False
    starts_damaged: bool = False
    # What a failed run has copied or moved is there for the next.
    keeps_files: bool = False
    versions: tuple[int, ...] = (2, 3)

    @property
    def variants(self):
        fitting = [variant for variant in VARIANTS if variant.version in self.versions]
        return [variant for variant in fitting if variant.catalog == "sqlite" or not self.needs_database]


def add_equality_deletes(lake):
    lake.lab({"op": "merge", "table": "t", "key": ["id", "part"], "source_rows": 10, "deletes": "equality"})


def first_snapshot(lake):
    return lake.tables()[TABLE].snapshots()[0].snapshot_id


def compact(lake):
    """So that an expiry frees data and delete files too. Returns a snapshot that needs them."""
    before = lake.tables()[TABLE].current_snapshot().snapshot_id
    lake.run("compact", TABLE)
    return before


def expire(lake):
    expired = compact(lake)
    lake.run("expire", TABLE, "--older-than", "0s")
    return expired


def compact_for_a_move(lake):
    compact(lake)
    return lake.warehouse / "_quarantine"


def expire_by_moving(lake):
    expired = compact(lake)
    lake.run("expire", TABLE, "--older-than", "0s", "--quarantine-to", lake.warehouse / "_quarantine")
    return expired


def take_orphans(lake):
    lake.run("orphans", TABLE)


def save_plan(lake):
    lake.run("plan", TABLE, "--out", lake.sandbox / "plan.json")
    return lake.sandbox / "plan.json"


def lose_a_file(lake):
    files = lake.run("inspect", TABLE, "files").json["rows"]
    lost = min(file["file_path"] for file in files if file["content"] == 0)
    lake.warehouse.joinpath(lost.removeprefix("file://")).unlink()


def drop(lake):
    metadata_file = lake.pointers()[TABLE]
    lake.run("drop", TABLE)
    return metadata_file


def tag(lake):
    lake.run("ref", "create", TABLE, "kept", "--tag")


def older_metadata(lake):
    return lake.tables()[TABLE].metadata.metadata_log[-1].metadata_file


def save_feed(lake):
    """It updates three rows, and adds one."""
    rows = lake.run("scan", TABLE, "--limit", "3").json["rows"]
    feed = lake.sandbox / "feed.csv"
    feed.write_text("id,part,note\n-1,0,new\n" + "".join(f"{row['id']},0,changed\n" for row in rows))
    return feed


def stage(lake):
    lake.run("load", TABLE, save_feed(lake), "--branch", "audit")
    lake.run("compact", TABLE)


def outrun_a_replica(lake):
    lake.run("replicate", TABLE, "lab.copy")
    lake.run("delete", TABLE, "--where", "id < 300000000000")


def run_workers(lake):
    plan, task = lake.sandbox / "plan.json", lake.sandbox / "task.json"
    lake.run("plan", TABLE, "--only", "compact", "--out", plan)
    (only,) = lake.run("worker", "--split", plan).json["tasks"]
    task.write_text(json.dumps(only))
    (lake.sandbox / "results").write_text(lake.icekeel.run("worker", task).out)
    return lake.sandbox


# A row that has been updated matches no more, so a second run has nothing to do.
UPDATE = "update lab.t --set note=upper(note) --where 'id < 300000000000 AND note <> upper(note)'"

SCENARIOS = [
    Scenario("compact", "compact lab.t"),
    Scenario("compact-copying", "compact lab.t --copy-threshold 1 --rewrite-all", compact),
    Scenario("compact-equality", "compact lab.t", add_equality_deletes),
    Scenario("compact-sort", "compact lab.t --strategy sort --sort-order id"),
    Scenario("compact-partial", "compact lab.t --partial-progress"),
    Scenario("compact-deletes", "compact-deletes lab.t --rewrite-all", add_equality_deletes, acts_twice=True),
    Scenario("compact-manifests", "compact-manifests lab.t"),
    Scenario("expire", "expire lab.t --older-than 0s", compact),
    Scenario("expire-at-once", "expire lab.t --older-than 0s --no-quarantine", compact),
    Scenario("expire-elsewhere", "expire lab.t --older-than 0s --quarantine-to {0}", compact_for_a_move),
    Scenario("orphans", "orphans lab.t"),
    Scenario("orphans-at-once", "orphans lab.t --no-quarantine"),
    Scenario("fix", "fix lab.t"),
    Scenario("apply", "apply {0}", save_plan),
    Scenario("quarantine-restore", "quarantine restore lab.t", take_orphans),
    Scenario("quarantine-release", "quarantine restore lab.t", expire),
    Scenario(
        "quarantine-restore-snapshot",
        "quarantine restore lab.t --snapshot {0}",
        expire,
        repeats=False,
        keeps_files=True,
    ),
    Scenario(
        "quarantine-restore-snapshot-moved",
        "quarantine restore lab.t --snapshot {0}",
        expire_by_moving,
        repeats=False,
        keeps_files=True,
    ),
    Scenario("quarantine-purge", "quarantine purge lab.t", expire),
    Scenario("rollback", "rollback lab.t --to {0}", first_snapshot),
    Scenario("check-repair", "check lab.t --repair", lose_a_file, starts_damaged=True),
    Scenario("create", "create fresh.t --schema 'id bigint' --format-version {version}", repeats=False),
    Scenario("register", "register lab.t {0}", drop, repeats=False, needs_database=True),
    Scenario("register-replace", "register lab.t {0} --replace", older_metadata, needs_database=True),
    Scenario("rename", "rename lab.t other.u", repeats=False, needs_database=True),
    Scenario("drop", "drop lab.t", repeats=False, needs_database=True),
    Scenario("delete-copy", "delete lab.t --where id<300000000000 --mode copy-on-write"),
    Scenario("delete-merge", "delete lab.t --where id<300000000000 --mode merge-on-read"),
    Scenario("update-copy", f"{UPDATE} --mode copy-on-write"),
    Scenario("update-merge", f"{UPDATE} --mode merge-on-read"),
    Scenario("alter", "alter lab.t --add-column 'extra int' --property owner=ops", repeats=False),
    Scenario("ref-create", "ref create lab.t audit --branch", repeats=False),
    Scenario("ref-drop", "ref drop lab.t kept", tag, repeats=False),
    Scenario("ref-cherry-pick", "ref cherry-pick lab.t audit", stage, repeats=False),
    Scenario("load", "load lab.t {0}", save_feed, repeats=False),
    Scenario("load-overwrite", "load lab.t {0} --overwrite-partitions", save_feed, acts_twice=True),
    Scenario("merge-copy", "merge lab.t {0} --on id --mode copy-on-write", save_feed, repeats=False),
    Scenario("merge-merge", "merge lab.t {0} --on id --mode merge-on-read", save_feed, repeats=False),
    Scenario("erase", "delete lab.t --where id<300000000000 --erase"),
    Scenario("upgrade", "upgrade lab.t --to 3", versions=(2,)),
    Scenario("replicate", "replicate lab.t lab.copy", keeps_files=True),
    Scenario("replicate-again", "replicate lab.t lab.copy", outrun_a_replica, keeps_files=True),
    Scenario("apply-results", "apply {0}/plan.json --results {0}/results", run_workers),
]
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}
