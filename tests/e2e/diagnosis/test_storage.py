"""Storage, pins and retention, against a model: a path is freed when no kept snapshot reaches it."""

import random

import pytest

from support.forge import DAY, HOUR, MIB, NOW
from support.program import findings
from support.views import milliseconds, pick


def reached(snapshots):
    sizes = {}
    for snapshot in snapshots:
        paths = [snapshot.list_path, *(manifest.path for manifest in snapshot.manifests)]
        sizes |= {path: path.stat().st_size for path in paths}
        sizes |= {file["file_path"]: file["file_size_in_bytes"] for file in snapshot.files()}
    return sizes


def freed(table, kept):
    """The sizes of the objects that go."""
    still_needed = reached(kept)
    return [size for path, size in reached(table.snapshots.values()).items() if path not in still_needed]


def assert_expiry_keeps(icekeel, table, kept, *options):
    step = icekeel.steps(table, "--only", "expire", *options)["expire"]
    sizes = freed(table, kept)
    expected = (len(table.snapshots) - len(kept), sum(sizes), len(sizes))
    assert pick(step["forecast"], "snapshots_removed", "bytes_freed", "objects_deleted") == expected
    return step


def overwrite(table, days_ago, **options):
    """A snapshot at each age, with one file that no other has."""
    snapshots = []
    for days in days_ago:
        everything = [file for snapshot in table.snapshots.values() for file in snapshot.files()]
        file = table.data((400 + len(table.snapshots)) * MIB)
        snapshots.append(table.commit([file], everything, ago=days * DAY + HOUR, **options))
    return snapshots


@pytest.mark.parametrize("seed", range(8))
def test_a_random_history_frees_what_the_model_says(icekeel, forge, seed):
    chance = random.Random(seed)
    table = forge()
    pool = [table.data(chance.randrange(1, MIB)) for _ in range(16)]
    pool += [table.position_deletes(file, size=chance.randrange(1, 999)) for file in pool[:4]]
    ages, live = {}, []
    for days in [100, 60, 40, 20, 10, 6, 4, 2, 1, 0]:
        add = chance.sample([file for file in pool if file not in live], 2)
        remove = chance.sample(live, min(len(live), chance.randrange(4)))
        head = table.commit(add, remove, ago=days * DAY + HOUR, merge=chance.random() < 0.3)
        # A snapshot's age is that of the commit that replaced it.
        ages[head.id - 1], live = days * DAY + HOUR, head.files()
    tagged = chance.choice(list(table.snapshots.values())[:5])
    table.ref("audit", tagged)

    def kept(age):
        return [s for s in table.snapshots.values() if s is head or ages[s.id] < age or s is tagged]

    storage = icekeel.doctor(table)["storage"]
    assert storage["old_bytes"] == sum(freed(table, [head]))
    assert storage["current_bytes"] + storage["current_metadata_bytes"] == sum(reached([head]).values())
    for row in storage["expiry"]:
        keep = kept(row["older_than_ms"])
        assert pick(row, "snapshots_removed", "bytes_freed") == (10 - len(keep), sum(freed(table, keep)))
    untagged = [snapshot for snapshot in kept(5 * DAY) if snapshot is not tagged]
    pinned = sum(freed(table, untagged)) - sum(freed(table, kept(5 * DAY)))
    (pin,) = storage["pins"]
    assert (storage["pinned_bytes"], pin["name"], pin["freed_if_dropped_bytes"]) == (pinned, "audit", pinned)
    assert pin["held_bytes"] == storage["old_bytes"] - sum(freed(table, [head, tagged]))
    assert_expiry_keeps(icekeel, table, kept(5 * DAY))


AGE, VACUUM_AGE = "history.expire.max-snapshot-age-ms", "vacuum_max_snapshot_age_seconds"
COUNT, VACUUM_COUNT = "history.expire.min-snapshots-to-keep", "vacuum_min_snapshots_to_keep"


@pytest.mark.parametrize(
    ("properties", "keeps", "sources"),
    [
        ({}, 3, ("default", "default")),
        ({AGE: DAY}, 2, (AGE, "default")),
        ({AGE: 10 * DAY, VACUUM_AGE: 25 * 86_400}, 5, (VACUUM_AGE, "default")),
        ({AGE: 10 * DAY, VACUUM_AGE: 86_400}, 4, (AGE, "default")),
        ({COUNT: 4, VACUUM_COUNT: 5}, 5, ("default", VACUUM_COUNT)),
        ({COUNT: 4, VACUUM_COUNT: 1}, 4, ("default", COUNT)),
    ],
)
def test_the_longer_retention_wins_and_is_named(icekeel, forge, properties, keeps, sources):
    table = forge(properties={key: str(value) for key, value in properties.items()})
    snapshots = overwrite(table, [50, 40, 20, 8, 3, 0])
    step = assert_expiry_keeps(icekeel, table, snapshots[-keeps:])
    assert pick(step["retention"], "max_snapshot_age_source", "min_snapshots_to_keep_source") == sources
    oldest_kept = snapshots[-keeps].timestamp_ms
    assert step["time_travel"]["lost_ms"] == oldest_kept - snapshots[0].timestamp_ms
    age_limit = NOW - step["retention"]["max_snapshot_age_ms"]
    assert snapshots[-keeps - 1].timestamp_ms < milliseconds(step["older_than"]) <= age_limit


def test_main_outlives_every_age_limit(icekeel, forge):
    table = forge(properties={"history.expire.max-ref-age-ms": "1"})
    assert_expiry_keeps(icekeel, table, overwrite(table, [90, 80])[1:])


def test_a_branch_keeps_its_head_and_follows_its_own_limits(icekeel, forge):
    table = forge()
    shared = overwrite(table, [50])
    plain = overwrite(table, [45, 44], branch="plain")
    counted = overwrite(table, [43, 42, 41], branch="counted")
    aged = overwrite(table, [40, 39, 28], branch="aged")
    main = overwrite(table, [20])
    table.ref("counted", counted[-1], "branch", min_snapshots_to_keep=2)
    table.ref("aged", aged[-1], "branch", max_snapshot_age_ms=30 * DAY)
    # The first snapshot is an ancestor of `aged`, and was the head of `main` within that branch's 30 days.
    assert_expiry_keeps(icekeel, table, [*shared, *plain[1:], *counted[1:], *aged[1:], *main])


def test_a_tag_past_its_own_age_goes_and_its_snapshot_begins_to_age(icekeel, forge):
    table = forge()
    _, lapsed, lasting, head = overwrite(table, [50, 40, 30, 0])
    table.ref("lapsed", lapsed, max_ref_age_ms=35 * DAY)
    table.ref("lasting", lasting, max_ref_age_ms=35 * DAY)
    assert assert_expiry_keeps(icekeel, table, [lapsed, lasting, head])["refs_removed"] == ["lapsed"]


def test_a_staged_snapshot_is_kept_however_old(icekeel, forge):
    table = forge()
    _, head = overwrite(table, [50, 40])
    assert_expiry_keeps(icekeel, table, [head, *overwrite(table, [30, 1], branch=None)])


def test_a_file_that_a_rollback_brought_back_is_not_freed(icekeel, forge):
    table = forge()
    first, _ = overwrite(table, [40, 30])
    table.rollback(first)
    assert_expiry_keeps(icekeel, table, [first])


def test_a_puffin_file_is_kept_while_any_of_its_vectors_is(icekeel, forge):
    table = forge(version=3)
    files = [table.data(), table.data()]
    vectors = [table.vector(file, puffin="shared", offset=4 + 40 * i) for i, file in enumerate(files)]
    table.commit([*files, *vectors], ago=30 * DAY)
    assert_expiry_keeps(icekeel, table, [table.commit(remove=[files[0], vectors[0]], ago=9 * DAY)])


def test_a_statistics_file_goes_with_the_last_snapshot_that_uses_it(icekeel, forge):
    table = forge()
    snapshots = overwrite(table, [40, 30, 9])
    table.metadata["statistics"] = [
        {"snapshot-id": snapshot.id, "statistics-path": f"{table}/metadata/{name}.stats"}
        | {"file-size-in-bytes": size, "file-footer-size-in-bytes": 9, "blob-metadata": []}
        for snapshot, name, size in zip(snapshots, ["own", "shared", "shared"], [700, 50, 50], strict=True)
    ]
    table.save()
    assert icekeel.doctor(table)["storage"]["reclaimable_bytes"] == sum(freed(table, snapshots[2:])) + 700


def test_nothing_is_expired_or_deleted_when_gc_is_disabled(icekeel, forge):
    table = forge(properties={"gc.enabled": "false"})
    overwrite(table, [40, 30, 0])
    plan = icekeel.json("plan", table)
    assert plan["steps"] == icekeel.json("plan", table, "--only", "orphans")["steps"] == []
    assert "gc.enabled" in plan["notes"][0]["message"]
    diagnosis = icekeel.doctor(table)
    assert (diagnosis["storage"]["reclaimable_bytes"], diagnosis["findings"]) == (0, [])


def test_history_stops_at_a_parent_that_has_expired(icekeel, forge):
    table = forge()
    snapshots = overwrite(table, [40, 30, 20, 9])
    del table.metadata["snapshots"][1], table.snapshots[snapshots[1].id]
    table.save()
    assert [row["is_current_ancestor"] for row in icekeel.inspect(table, "history")] == [
        False,
        False,
        True,
        True,
    ]
    assert_expiry_keeps(icekeel, table, snapshots[3:])


def test_flinks_last_checkpoint_is_carried_forward_before_it_expires(icekeel, forge):
    table = forge()
    overwrite(table, [40, 30], summary={"flink.job-id": "j", "flink.max-committed-checkpoint-id": 7})
    later = overwrite(table, [20, 10])
    step = assert_expiry_keeps(icekeel, table, later[1:])
    assert (step["forecast"]["snapshots_added"], any("Flink job j" in note for note in step["notes"])) == (
        1,
        True,
    )
    step = assert_expiry_keeps(icekeel, table, later[1:], "--threshold", "keep-flink-checkpoint=0")
    assert step["forecast"]["snapshots_added"] == 0


def test_freed_bytes_are_unknown_when_a_kept_snapshot_cannot_be_read(icekeel, forge):
    table = forge()
    overwrite(table, [40, 1, 0])[1].list_path.write_bytes(b"junk")
    diagnosis = icekeel.doctor(table)
    assert pick(diagnosis["storage"], "old_bytes", "reclaimable_bytes") == (None, None)
    assert "unreadable-history" in findings(diagnosis)
