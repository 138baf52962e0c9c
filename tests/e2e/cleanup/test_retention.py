"""Retention is the reach of time travel: a snapshot's age counts from when it stopped being a head."""

from datetime import UTC, datetime, timedelta

import pytest
from pyiceberg.table.update import SetSnapshotRefUpdate

from support.forge import DAY
from support.nightly import local

EXPIRE = ("expire", "db.t", "--yes")
SHORT_LOG = {"write.metadata.previous-versions-max": "1"}


def test_what_fix_replaces_stays_for_the_whole_retention(nightly):
    *_, head = nightly.create()
    nightly.wait(30)
    running_query = [local(task.file.file_path) for task in nightly.table.scan().plan_files()]
    for days in (0, 4):
        nightly.wait(days)
        nightly.run("fix", "db.t", "--yes")
        assert nightly.ids(head) == list(range(6))
    nightly.wait(2)
    assert "last append" in nightly.said("fix", "db.t", "--yes")
    assert head not in nightly.snapshot_ids()
    assert all(path.exists() for path in running_query)
    nightly.wait(3)
    nightly.run("fix", "db.t", "--yes")
    assert not any(path.exists() for path in running_query)


def test_every_instant_of_the_retention_can_be_read_after_an_expiry(nightly):
    nightly.create(2)
    nightly.wait(20)
    nightly.append(2)
    nightly.wait(1)
    (step,) = nightly.json(*EXPIRE)["steps"]
    assert step["actual"]["snapshots_removed"] == 1
    instant = (datetime.now(UTC) - timedelta(days=4, hours=23)).isoformat()
    assert nightly.run("scan", "db.t", "--at", instant, "--count").out == "2\n"


def test_a_plan_that_leaves_only_its_own_commit_loses_history_up_to_now(nightly, tmp_path):
    nightly.create()
    nightly.wait(6)
    (tmp_path / "p.yaml").write_text("version: 1\ntables: [{match: '*', retention: {older-than: 0s}}]")
    steps = nightly.json("plan", "db.t", "--policy", tmp_path / "p.yaml")["steps"]
    assert steps[1]["time_travel"]["lost_ms"] >= 6 * DAY


def undo(nightly, snapshots):
    nightly.run("rollback", "db.t", "--to", snapshots[0], "--yes")
    return snapshots[1:]


def drop_tag(nightly, snapshots):
    nightly.table.manage_snapshots().remove_tag("kept").commit()
    return snapshots[:1]


def drop_branch(nightly, snapshots):
    nightly.table.manage_snapshots().remove_branch("side").commit()
    return snapshots[-2:]


@pytest.mark.parametrize("leave", [undo, drop_tag, drop_branch])
@pytest.mark.parametrize("properties", [{}, SHORT_LOG], ids=["logged", "busy"])
def test_what_a_ref_has_just_left_stays_for_the_whole_retention(nightly, leave, properties):
    """On a busy table, the metadata log has forgotten the change by the time of the next expiry."""
    snapshots = nightly.create(3, properties=properties)
    if leave == drop_tag:
        nightly.table.manage_snapshots().create_tag(snapshots[0], "kept").commit()
    if leave == drop_branch:
        nightly.table.manage_snapshots().create_branch(snapshots[-1], "side").commit()
        snapshots += [nightly.append(number, branch="side") for number in (10, 11)]
    nightly.wait(30)
    if leave == drop_tag:
        nightly.run(*EXPIRE)
    left = set(leave(nightly, snapshots))
    for day in range(0, 15, 2):
        nightly.append(100 + day)
        nightly.append(101 + day)
        nightly.run(*EXPIRE)
        assert day > 4 or left <= nightly.snapshot_ids()
        nightly.wait(2)
    assert not left & nightly.snapshot_ids()
    assert "icekeel.expire.unreferenced" not in nightly.table.properties


def test_a_tag_past_its_age_goes_first_and_its_snapshot_a_retention_later(nightly):
    first, _ = nightly.create(2)
    nightly.table.manage_snapshots().create_tag(first, "old", max_ref_age_ms=DAY).commit()
    nightly.wait(30)
    for _ in range(2):
        nightly.run(*EXPIRE)
        assert (list(nightly.table.refs()), nightly.ids(first)) == (["main"], [0])
    nightly.wait(6)
    nightly.run(*EXPIRE)
    assert first not in nightly.snapshot_ids()


def test_a_statement_keeps_the_snapshot_that_was_current_at_the_cutoff(nightly):
    first, second = nightly.create(2)
    nightly.wait(20)
    nightly.append(2)
    committed_ms = nightly.table.snapshot_by_id(second).timestamp_ms
    step = nightly.json("plan", "db.t", "--only", "expire", "--for", "spark")["steps"][0]
    older_than_ms = round(datetime.fromisoformat(step["older_than"]).timestamp() * 1000)
    assert nightly.table.snapshot_by_id(first).timestamp_ms < older_than_ms <= committed_ms
    (trino,) = nightly.json("plan", "db.t", "--only", "expire", "--for", "trino")["steps"][0]["statements"]
    assert "'22d'" in trino
    athena = nightly.json("plan", "db.t", "--only", "expire", "--for", "athena")["steps"][0]["statements"]
    assert [f"'{5 * 86_400}'" in statement for statement in athena] == [False, False, True]


@pytest.mark.parametrize(
    ("flags", "named"), [((), "--older-than"), (("--older-than", "0s", "--retain-last", 9), "--retain-last")]
)
def test_nothing_to_expire_names_the_flag_that_would_make_it_act(nightly, flags, named):
    nightly.create(3)
    assert named in nightly.said(*EXPIRE, *flags)


@pytest.mark.parametrize("summary", [{"wap.id": "month-end"}, {}], ids=["wap", "nameless"])
def test_a_staged_write_waits_until_it_is_published(nightly, summary):
    nightly.create()
    staged = nightly.append(100, summary, branch=None)
    nightly.append(6)
    nightly.fix_weekly()
    assert nightly.findings()["staged-writes"]["evidence"]["snapshot_ids"] == [str(staged)]
    nightly.run("ref", "cherry-pick", "db.t", staged, "--yes")
    nightly.fix_weekly(2)
    assert (staged in nightly.snapshot_ids(), nightly.ids()) == (False, [*range(7), 100])


def test_a_staged_write_can_be_given_up(nightly):
    nightly.create(2)
    staged = nightly.append(100, {"wap.id": "failed-audit"}, branch=None)
    nightly.wait(30)
    nightly.follow(nightly.findings()["staged-writes"]["advice"].partition("with: ")[2])
    assert (staged in nightly.snapshot_ids(), nightly.ids()) == (False, [0, 1])


def test_a_staged_write_that_was_only_tried_on_another_branch_still_waits(nightly):
    nightly.create(1)
    staged = nightly.append(100, {"wap.id": "m"}, branch=None)
    nightly.append(1)
    nightly.run("ref", "create", "db.t", "trial", "--branch")
    nightly.run("ref", "cherry-pick", "db.t", staged, "--onto", "trial")
    nightly.run("ref", "drop", "db.t", "trial")
    nightly.fix_weekly()
    assert staged in nightly.snapshot_ids()


def test_fix_waits_a_retention_for_a_branch_to_be_published(nightly):
    nightly.create()
    nightly.run("ref", "create", "db.t", "audit", "--branch")
    nightly.run("delete", "db.t", "--where", "id = 1", "--branch", "audit", "--yes")
    assert "the branch 'audit' is just ahead" in nightly.said("fix", "db.t", "--yes")
    nightly.run("ref", "fast-forward", "db.t", "main", "--to", "audit", "--dry-run")
    nightly.wait(7)
    assert nightly.json("fix", "db.t", "--yes")["steps"][0]["action"] == "compact"


def test_a_tag_that_moved_with_an_append_left_its_snapshot_only_then(nightly):
    _, tagged, head = nightly.create(3)
    nightly.table.manage_snapshots().create_tag(tagged, "published").commit()
    nightly.wait(7)
    with nightly.table.transaction() as both:
        both.append(nightly.table.scan().to_arrow())
        both._apply((SetSnapshotRefUpdate(ref_name="published", type="tag", snapshot_id=head),))
    nightly.run(*EXPIRE)
    assert tagged in nightly.snapshot_ids()


def test_a_branch_whose_first_commits_have_expired_is_not_half_published(nightly):
    nightly.create()
    nightly.run("ref", "create", "db.t", "audit", "--branch")
    for number in (100, 101):
        nightly.append(number, branch="audit")
    nightly.fix_weekly(1)
    assert "have expired" in nightly.said("ref", "cherry-pick", "db.t", "audit", status=1)


def test_a_published_write_that_a_tag_kept_is_not_published_again(nightly):
    _, tagged, _ = nightly.create(3, lambda number: {"wap.id": f"w{number}"})
    nightly.run("ref", "create", "db.t", "month-end", "--tag", "--at", tagged, "--max-ref-age", "10d")
    for week in range(4):
        nightly.append(100 + week)
        nightly.fix_weekly(1)
    assert "already be published" in nightly.said("ref", "cherry-pick", "db.t", tagged, status=1)


def test_a_cherry_pick_is_not_repeated_after_pyicebergs_expiry(nightly):
    nightly.create()
    staged = nightly.append(100, {"wap.id": "m"}, branch=None)
    nightly.append(7)
    nightly.run("ref", "cherry-pick", "db.t", staged)
    nightly.run("compact", "db.t", "--yes")
    head = nightly.append(8)
    nightly.table.maintenance.expire_snapshots().by_ids(
        list(nightly.snapshot_ids() - {staged, head})
    ).commit()
    assert "already be published" in nightly.said("ref", "cherry-pick", "db.t", staged, status=1)
