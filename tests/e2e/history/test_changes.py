"""changes, and the cursors that resume it."""

import random
import subprocess
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from support.changes import bag, replay
from support.days import pass_days
from support.program import PROGRAM, findings

START = "id,name\n1,Ann\n2,Bo\n3,Cy\n4,Di\n"
MODES = ["copy-on-write", "merge-on-read"]


def changes(house, *flags):
    rows = house.json("changes", "db.t", *flags)["rows"]
    return [(row["_change_ordinal"], row["_change_type"], row["id"], row["name"]) for row in rows]


def merge(house, feed, *flags):
    house.run(
        "merge",
        "db.t",
        house.file("feed", "id,name\n" + feed),
        "--on",
        "id",
        "--delete-when",
        "name IS NULL",
        *flags,
    )


def expire(house, name="db.t"):
    return house.json("expire", name, "--older-than", "0s", "--no-quarantine", "--yes")


@pytest.mark.asan
@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("mode", MODES)
def test_each_commit_shows_only_the_rows_that_it_changed(house, mode, version):
    first = house.fill(START, "--format-version", version)["snapshot_id"]
    merge(house, "1,Anne\n2,\n5,Ed\n", "--mode", mode)
    house.run("compact", "db.t", "--rewrite-all", "--yes")
    merge(house, "5,\n1,Annie\n", "--mode", mode)
    assert changes(house, "--since", first, "--on", "id") == [
        (0, "DELETE", 2, "Bo"),
        (0, "INSERT", 5, "Ed"),
        (0, "UPDATE_BEFORE", 1, "Ann"),
        (0, "UPDATE_AFTER", 1, "Anne"),
        (1, "DELETE", 5, "Ed"),
        (1, "UPDATE_BEFORE", 1, "Anne"),
        (1, "UPDATE_AFTER", 1, "Annie"),
    ]
    net = [change[1:] for change in changes(house, "--since", first, "--on", "id", "--net")]
    assert net == [("DELETE", 2, "Bo"), ("UPDATE_BEFORE", 1, "Ann"), ("UPDATE_AFTER", 1, "Annie")]
    assert replay([], house.json("changes", "db.t")["rows"]) == bag(house.json("scan", "db.t")["rows"])


def test_it_opens_no_file_that_the_range_did_not_change(house):
    house.fill(START, "--partition-by", "id")
    since = house.head()
    merge(house, "2,Bob\n", "--mode", "merge-on-read")
    for path in house.folder.rglob("*.parquet"):
        if path.parent.name != "id=2":
            path.unlink()
    assert changes(house, "--since", since) == [(0, "DELETE", 2, "Bo"), (0, "INSERT", 2, "Bob")]


def test_old_rows_come_in_the_current_schema_and_under_any_spec(house):
    first = house.fill(START, "--schema", "id int, name string")["snapshot_id"]
    house.run(
        "alter",
        "db.t",
        "--rename-column",
        "name to who",
        "--widen-column",
        "id bigint",
        "--add-partition-field",
        "bucket(2, id)",
    )
    house.run("update", "db.t", "--set", "who = 'Bob'", "--where", "id = 2", "--yes")
    rows = house.json("changes", "db.t", "--since", first)["rows"]
    assert [(row["_change_type"], row["id"], row["who"]) for row in rows] == [
        ("DELETE", 2, "Bo"),
        ("INSERT", 2, "Bob"),
    ]


def test_an_age_is_a_ref_and_a_csv_file_is_verbatim(house):
    house.fill("id,name\n1,old\n")
    pass_days(house.folder, 3)
    house.fill("id,name\n2,=1+1\n")
    house.run("changes", "db.t", "--since", "1d", "--out", "out.csv")
    assert (house.icekeel.home / "out.csv").read_text().splitlines()[1].startswith("2,=1+1,INSERT,0,")
    assert len(changes(house, "--since", "30d")) == 2


def test_there_is_no_partial_feed_after_a_rollback_or_an_expiry(house):
    ids = [house.fill(f"id,name\n{number},x\n")["snapshot_id"] for number in range(4)]
    house.run("cursor", "set", "db.t", "reader")
    rolled = house.json("rollback", "db.t", "--to", ids[2], "--yes")
    assert [(commit["snapshot_id"], commit["rows_added"]) for commit in rolled["commits"]] == [(ids[3], 1)]
    assert "'reader'" in rolled["warnings"][0]
    house.fill("id,name\n9,x\n")
    for flags in (["--since", ids[3]], ["--cursor", "reader"]):
        assert "rollback" in house.refused("changes", "db.t", *flags)
    assert findings(house.json("doctor", "db.t")["tables"][0])["lagging-cursor"]["severity"] == "high"
    house.run("cursor", "drop", "db.t", "reader")
    house.run("ref", "create", "db.t", "first", "--tag", "--at", ids[0])
    expire(house)
    for flags in ([], ["--since", "first"], ["--since", ids[1]], ["--since", "30d"]):
        result = house.run("changes", "db.t", "--format", "csv", *flags, status=1)
        assert (result.out, "expired" in result.err) == ("", True)
    assert [change[2] for change in sorted(changes(house, "--cursor", "new"))] == [0, 1, 2, 9]


def test_expiry_keeps_what_a_cursor_needs_and_its_lag_shows(house):
    house.fill("id,name\n1,a\n")
    assert len(changes(house, "--cursor", "c")) == 1
    for number in (2, 3):
        house.fill(f"id,name\n{number},b\n")
    pass_days(house.folder, 10)
    assert "cursors" in expire(house)["notes"][0]["message"]
    assert (
        findings(house.json("doctor", "db.t")["tables"][0])["lagging-cursor"]["evidence"]["unread_commits"]
        == 2
    )
    assert 'table="db.t",cursor="c"} 2' in house.run("metrics", "db.t").out
    for flags in (["--dry-run"], []):
        assert [change[2] for change in changes(house, "--cursor", "c", *flags)] == [2, 3]
    assert changes(house, "--cursor", "c") == []
    assert expire(house)["steps"][0]["actual"]["snapshots_removed"] == 2


def test_a_cursor_stays_unless_the_output_is_whole(house):
    house.fill(START)
    house.file("taken.csv", "unread")
    assert "exists" in house.refused("changes", "db.t", "--cursor", "c", "--out", "taken.csv", status=2)
    house.refused("changes", "db.t", "--cursor", "c", "--out", "nowhere/out.csv")
    house.refused("changes", "db.t", "--cursor", "c", "--limit", "1", status=2)
    command = [PROGRAM, "changes", "db.t", "--cursor", "c", "--format", "csv", "-c", house.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=house.icekeel.environment) as child:
        child.stdout.raw.read(1)
        child.stdout.close()
    assert (child.returncode != 0, house.json("cursor", "list", "db.t")["cursors"]) == (True, [])


@pytest.mark.parametrize("kind", ["parquet", "csv", "jsonl"])
def test_a_feed_keeps_a_second_table_equal_through_kills_and_repairs(house, kind):
    rng = random.Random(kind)
    house.fill(START)
    house.run("create", "db.copy", "--schema", "id long, name string")
    steps = [
        [
            "changes",
            "db.t",
            "--cursor",
            "copy",
            "--out",
            "feed/",
            "--format",
            kind,
            *["--on", "id"] * (kind == "csv"),
        ],
        ["merge", "db.copy", "feed", "--on", "id", "--bookmark", "feed"],
    ]
    for night in range(8):
        for commit in range(2):
            keys = rng.sample(range(12), 4)
            feed = "".join(f"{key},{rng.choice(['', f'={night}-{commit}', f'n{night}'])}\n" for key in keys)
            house.run(
                "merge",
                "db.t",
                house.file("in", "id,name\n" + feed),
                "--on",
                "id",
                "--delete-when",
                "name IS NULL",
                "--mode",
                rng.choice(MODES),
            )
        for step in steps:
            with subprocess.Popen(
                [PROGRAM, *step, "-c", house.folder],
                cwd=house.icekeel.home,
                env=house.icekeel.environment,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            ) as child:
                time.sleep(rng.uniform(0.04, 0.16))
                child.kill()
        pass_days(house.folder, 3)
        house.run("fix", "--all", "--yes")
        if night % 2:
            for step in steps:
                house.run(*step)
            assert house.tuples("db.copy") == house.tuples()


def test_a_repeated_or_overlapping_file_is_merged_once(house):
    house.fill(START)
    house.run("create", "db.copy", "--schema", "id long, name string")
    (house.icekeel.home / "drop").mkdir()
    for name in ("a", "b", "c"):
        if name == "c":
            merge(house, "1,Anne\n2,\n")
        house.run("changes", "db.t", "--out", f"drop/{name}.parquet")
        house.run("merge", "db.copy", "drop", "--on", "id", "--bookmark", "feed")
        assert house.tuples("db.copy") == house.tuples()
    assert (
        pq.read_table(house.icekeel.home / "drop/c.parquet")["_commit_sequence_number"].to_pylist()
        == [1] * 4 + [2] * 3
    )


def follow(house, status=0):
    """One run of the two commands that keep db.copy equal to db.t."""
    house.run("changes", "db.t", "--cursor", "copy", "--out", "out/")
    return house.run("merge", "db.copy", "out", "--on", "id", "--bookmark", "feed", status=status)


@pytest.fixture
def followed(house):
    house.fill(START, "--format-version", 3)
    house.run("create", "db.copy", "--schema", "id long, name string")
    follow(house)
    return house


def test_a_copy_refuses_a_gap_or_a_net_repeat_but_not_a_compaction(followed):
    followed.run("compact", "db.t", "--rewrite-all", "--yes")
    follow(followed)
    start = followed.head()
    merge(followed, "1,Anne\n")
    lost = Path(followed.json("changes", "db.t", "--cursor", "copy", "--out", "out/")["out"])
    lost = followed.icekeel.home / lost
    held = lost.rename(followed.icekeel.home / "held")
    merge(followed, "2,Bob\n")
    assert "does not start at the end" in " ".join(follow(followed, status=1).err.split())
    held.rename(lost)
    follow(followed)
    assert followed.tuples("db.copy") == followed.tuples()

    merge(followed, "1,Ann\n")
    followed.run("cursor", "set", "db.t", "copy", "--to", start)
    followed.run("changes", "db.t", "--cursor", "copy", "--out", "out/", "--net")
    assert "would differ" in " ".join(follow(followed, status=1).err.split())


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
def test_a_commit_that_changes_no_row_leaves_no_file_and_no_gap(followed, kind):
    for name in ("Ann", "Anne", "Anne", "Annie"):
        followed.run("update", "db.t", "--set", f"name = '{name}'", "--where", "id = 1", "--yes")
        followed.run("changes", "db.t", "--cursor", "copy", "--out", "out/", "--format", kind)
        follow(followed)
        assert followed.tuples("db.copy") == followed.tuples()
    files = sorted((followed.icekeel.home / "out").iterdir())
    assert len(files) == 3
    followed.run("create", "db.late", "--schema", "id long, name string")
    assert "the table is empty" in followed.refused("merge", "db.late", files[1], "--on", "id")


def test_a_fresh_copy_follows_on_and_still_refuses_a_second_row(followed):
    merge(followed, "2,\n")
    followed.run("scan", "db.t", "--out", "all.parquet")
    followed.run("load", "db.copy", "all.parquet", "--overwrite", "--yes")
    followed.run("cursor", "set", "db.t", "copy")
    followed.fill("id,name\n1,Twin\n")
    followed.run("delete", "db.t", "--where", "name = 'Twin'", "--yes")
    assert "two rows with this key" in " ".join(follow(followed, status=1).err.split())


def test_a_cursor_stops_at_columns_that_swap_their_names(followed):
    for old, new in [("id", "swap"), ("name", "id"), ("swap", "name")]:
        followed.run("alter", "db.t", "--rename-column", f"{old} to {new}")
    followed.fill("name,id\n5,Ed\n")
    assert "has changed rows" in followed.refused("changes", "db.t", "--cursor", "copy")


@pytest.mark.parametrize("history", ["loaded twice", "twice in one commit", "briefly doubled"])
def test_a_copy_refuses_a_source_that_has_two_rows_for_a_key(followed, history):
    rows = followed.tuples("db.copy")
    followed.fill("id,name\n9,A\n9,B\n" if history == "twice in one commit" else "id,name\n1,New\n")
    if history == "briefly doubled":
        followed.run("delete", "db.t", "--where", "name = 'Ann'", "--yes")
    assert "two rows with this key" in " ".join(follow(followed, status=1).err.split())
    assert followed.tuples("db.copy") == rows


def test_a_copy_refuses_a_source_that_was_made_again(followed):
    merge(followed, "1,Anne\n")
    follow(followed)
    followed.run("drop", "db.t", "--yes")
    followed.fill("id,name\n1,Other\n", "--location", followed.folder / "again")
    for n in range(7, 10):
        followed.fill(f"id,name\n{n},New\n")
    assert "another table" in " ".join(follow(followed, status=1).err.split())


@pytest.mark.parametrize(
    "columns", [["name string"], ["name string", "n int default 7"], ["n int default 7"]]
)
def test_a_cursor_stops_at_a_schema_change_that_alters_old_rows(followed, columns):
    if "name string" in columns:
        followed.run("alter", "db.t", "--drop-column", "name")
    followed.run("alter", "db.t", *(f"--add-column={column}" for column in columns))
    followed.fill("id,name\n5,Ed\n")
    assert "has changed rows" in followed.refused("changes", "db.t", "--cursor", "copy")
    followed.run("cursor", "set", "db.t", "copy")
    followed.fill("id,name\n6,Flo\n")
    assert [change[2] for change in changes(followed, "--cursor", "copy")] == [6]


def test_a_cursor_keeps_to_its_branch(followed):
    followed.run("ref", "create", "db.t", "audit", "--branch")
    assert "follows main" in followed.refused(
        "changes", "db.t", "--cursor", "copy", "--until", "audit", status=2
    )
