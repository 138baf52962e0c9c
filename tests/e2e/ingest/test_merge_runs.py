"""The same changes give the same table, however they are split over runs and files."""

import os
import random

import pytest

from support.warehouse import Warehouse

CDC = ["--on", "id", "--delete-when", "op = 'D'", "--order-by", "seq"]
either_order = pytest.mark.parametrize("is_stored", [True, False], ids=["stored", "feed-only"])


def create(house, is_stored, *flags):
    house.run(
        "create", "db.t", "--schema", "id int, v string" + (", seq bigint" if is_stored else ""), *flags
    )


def command(house, *changes, name="a.csv"):
    return ["merge", "db.t", house.file(name, "\n".join(["op,id,v,seq", *changes, ""])), *CDC]


def values(house):
    return {row["id"]: row["v"] for row in house.records()}


@either_order
def test_a_late_upsert_brings_back_no_deleted_row_even_one_that_was_never_there(house, is_stored):
    create(house, is_stored)
    house.run(*command(house, "U,1,a,1"))
    house.run(*command(house, "D,1,,5"))
    house.run(*command(house, "D,2,,6"))
    done = house.json(*command(house, "U,1,late,2", "U,2,late,3", "U,3,new,7"))
    assert (done["late_changes"], values(house)) == (2, {3: "new"})


@either_order
def test_a_file_that_is_merged_again_changes_nothing(house, is_stored):
    create(house, is_stored)
    again = command(house, "U,1,a,1", "D,2,,2", "U,3,c,3")
    house.run(*again)
    done = house.json(*again)
    assert (done["rows_updated"], done["repeated_changes"], values(house)) == (0, 2, {1: "a", 3: "c"})


@either_order
def test_a_tie_with_an_earlier_run_is_refused_until_the_order_of_files_is_named(house, is_stored):
    create(house, is_stored)
    house.run(*command(house, "U,1,a,1"))
    assert "--file-order" in house.refused(*command(house, "U,1,b,1"))
    assert "--file-order" in house.refused(*command(house, "D,1,,1"))
    house.run(*command(house, "U,1,b,1"), "--file-order", "name")
    assert values(house) == {1: "b"}


@pytest.mark.parametrize(("order", "winner"), [("name", "ten"), ("time", "nine"), ("arguments", "nine")])
def test_a_tie_between_files_goes_to_the_order_that_is_named(house, order, winner):
    create(house, True)
    files = [
        house.file(f"batch-{n}.csv", f"op,id,v,seq\nU,1,{v},1\nU,2,same,1\n")
        for n, v in [(10, "ten"), (9, "nine")]
    ]
    os.utime(house.icekeel.home / files[0], (1, 1))
    assert "batch-10.csv, line 2 and batch-9.csv, line 2" in house.refused("merge", "db.t", *files, *CDC)
    house.run("merge", "db.t", *files, *CDC, "--file-order", order)
    assert values(house) == {1: winner, 2: "same"}


def test_a_position_that_goes_wholly_backwards_is_refused_with_both_ways_on(house):
    create(house, False)
    house.run(*command(house, "U,1,a,900", "U,2,b,901"))
    restarted = command(house, "U,1,new,5")
    message = house.refused(*restarted)
    assert all(words in message for words in ("gone backwards", "--old-changes skip", "--forget-order"))
    assert house.json(*restarted, "--old-changes", "skip")["status"] == "skipped"
    house.run(*restarted, "--forget-order")
    house.run(*command(house, "U,2,next,6"))
    assert values(house) == {1: "new", 2: "next"}


@either_order
def test_the_record_is_bounded_holds_no_key_and_refuses_what_it_has_forgotten(house, is_stored):
    house.run("create", "db.t", "--schema", "id string, v string" + (", seq bigint" if is_stored else ""))
    house.run(*command(house, *(f"D,someone-{n}@example.org,,{n}" for n in range(30_000))))
    properties = house.load().properties
    assert sum(map(len, properties.values())) < 200_000
    assert max(map(len, properties.values())) <= 32_000
    assert (
        house.json(*command(house, "U,someone-29999@example.org,late,1", "U,x,new,30000"))["late_changes"]
        == 1
    )
    forgotten = command(house, "U,someone-7@example.org,late,6", "U,y,new,30001")
    assert "line 2: icekeel cannot tell whether the change still applies" in house.refused(*forgotten)
    house.run(*forgotten, "--old-changes", "skip")
    assert values(house) == {"x": "new", "y": "new"}


def test_the_record_stays_small_however_many_runs_there_are(house):
    create(house, True, "--property", "icekeel.merge.remembered-keys=5")
    sizes = []
    for number in range(130):
        house.run(*command(house, f"{'UD'[number % 2]},{number // 2},v,{number}"))
        if number in (110, 129):
            sizes.append(sum(map(len, house.load().properties.values())))
    assert sizes[1] < 1.1 * sizes[0]
    assert "--old-changes" in house.refused(*command(house, "U,0,late,0"))


@pytest.mark.parametrize("expires", [False, True])
def test_the_record_follows_a_rollback_and_a_replica(house, tmp_path, expires):
    create(house, False)
    house.run(*command(house, "U,1,a,1", "D,9,,9"))
    before = house.head()
    house.run(*command(house, "U,1,bad,5", "D,2,,6"))
    house.run("rollback", "db.t", "--to", before, "--yes")
    for number in (7, 8):
        house.fill(f"id,v\n{number},x\n")
    if expires:
        house.run("expire", "db.t", "--older-than", "0s", "--yes")
    standby = Warehouse(house.icekeel, tmp_path / "standby")
    house.run("replicate", "db.t", "--to-catalog", standby.folder)
    for each in (house, standby):
        each.run(*command(house, "U,1,b,2", "U,2,c,3", "U,9,late,4", "D,5,,10"))
        assert values(each) == {1: "b", 2: "c", 7: "x", 8: "x"}


@pytest.mark.parametrize("by", ["load", "another engine"])
def test_an_overwrite_of_the_whole_table_starts_the_record_again(house, by):
    create(house, False)
    house.run(*command(house, "U,1,a,10", "D,2,,11"))
    if by == "load":
        house.fill("id,v\n1,backup\n", "--overwrite", "--yes")
    else:
        house.load().overwrite(house.load().scan().to_arrow())
    house.run(*command(house, "U,1,b,2", "U,2,c,3"))
    assert values(house) == {1: "b", 2: "c"}


def test_after_an_overwrite_of_part_of_the_table_an_old_change_is_ambiguous(house):
    create(house, False)
    house.run(*command(house, "U,1,a,10", "U,2,b,10"))
    house.fill("id,v\n1,backup\n", "--overwrite", "--where", "id = 1", "--yes")
    replay = command(house, "U,1,a,10", "U,2,b,10")
    assert "overwritten since" in house.refused(*replay)
    house.run(*replay, "--old-changes", "apply")
    assert values(house) == {1: "a", 2: "b"}


def test_a_change_of_the_order_lets_no_stale_change_win(house):
    create(house, False)
    house.run(*command(house, "U,1,a,10"))
    assert "--forget-order" in house.refused(*command(house, "U,1,stale,2")[:-1], "seq + 0")


def test_a_damaged_record_is_not_taken_for_an_empty_one(house):
    create(house, False)
    house.run(*command(house, "U,1,a,10"))
    (part,) = (key for key in house.load().properties if key.startswith("icekeel.journal."))
    house.load().transaction().remove_properties(part).commit_transaction()
    assert "--forget-order" in house.refused(*command(house, "U,1,b,11"))
    house.run(*command(house, "U,1,b,11"), "--forget-order")
    house.run(*command(house, "U,1,c,12"))
    assert values(house) == {1: "c"}


def model(changes):
    last = {change["id"]: change for change in sorted(changes, key=lambda change: change["seq"])}
    return {key: change["v"] for key, change in last.items() if change["op"] != "D"}


@pytest.mark.parametrize("seed", range(12))
def test_any_feed_in_any_runs_gives_the_models_rows_or_a_refusal(house, seed):
    rng = random.Random(seed)
    is_stored, is_trimmed, has_ties = seed % 2 == 0, seed % 3 == 1, seed % 3 == 2
    mode = rng.choice(["copy-on-write", "merge-on-read"])
    keys = 2 if is_trimmed else 100
    create(
        house,
        is_stored,
        "--property",
        f"write.merge.mode={mode}",
        "--property",
        f"icekeel.merge.remembered-keys={keys}",
    )
    feed = [
        {"op": rng.choice("UUD"), "id": rng.randrange(6), "v": f"v{n}", "seq": n // 3 if has_ties else n}
        for n in range(30)
    ]
    feed += rng.sample(feed, 5)
    feed.sort(key=lambda change: int(change["v"][1:]) + rng.gauss(0, rng.choice([1, 15])))
    taken, refusals = [], 0
    while feed:
        # Each change has a file of its own, so that no line settles a tie.
        run = [feed.pop(0) for _ in range(min(len(feed), rng.randint(1, 6)))]
        files = [house.file(f"{n}.jsonl", [change]) for n, change in enumerate(run)]
        done = house.run("merge", "db.t", *files, *CDC, status=None)
        if "gone backwards" in done.err and not (is_trimmed or has_ties):
            done = house.run("merge", "db.t", *files, *CDC, "--old-changes", "skip")
        assert done.status == 0 or (done.status == 1 and (is_trimmed or has_ties)), done.err
        taken += run if done.status == 0 else []
        refusals += done.status
        # A tie that was accepted would show as a difference between the two.
        assert values(house) == model(taken) == model(taken[::-1])
    assert len(taken) > refusals


def test_the_record_knows_a_key_in_whatever_order_its_columns_are_typed(house):
    create(house, False)
    house.run(*command(house, "D,1,a,5"), "--on", "v")
    late = house.file("b.csv", "op,id,v,seq\nU,1,a,3\nU,2,b,6\n")
    house.run("merge", "db.t", late, "--on", "v,id", *CDC[2:])
    assert values(house) == {2: "b"}


def test_a_source_that_was_restored_into_the_last_run_is_noticed(house):
    create(house, False)
    house.run(*command(house, "U,1,a,100", "U,2,b,900"))
    assert "gone backwards" in house.refused(*command(house, "U,2,new,300"))
