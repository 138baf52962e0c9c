"""merge, with PyIceberg as the judge. Spark's MERGE is its judge in spark/test_spark_writes.py."""

import re

import numpy as np
import pyarrow as pa
import pytest

from support.rows import scan

START = "id,name,at\n1,Ann,10\n2,Bo,10\n3,Cy,10\n,Nobody,10\n"
CDC = ["--on", "id", "--delete-when", "_op = 'D'", "--order-by", "at"]
every_way = pytest.mark.parametrize(
    ("version", "mode"),
    [(version, mode) for version in (2, 3) for mode in ("copy-on-write", "merge-on-read")],
)


def start(house, version=2, mode="copy-on-write", *flags):
    house.fill(START, "--format-version", version, "--property", f"write.merge.mode={mode}", *flags)


def merge(house, content, *flags):
    return house.json("merge", "db.t", house.file("changes", content), *flags)


def counts(done):
    return [done[key] for key in ("rows_inserted", "rows_updated", "rows_deleted", "late_changes")]


@every_way
@pytest.mark.asan
def test_the_last_change_of_each_key_wins_in_one_commit(house, version, mode):
    start(house, version, mode)
    feed = "_op,id,name,at\nU,1,Last,12\nD,1,,11\nD,2,,11\nU,3,Stale,9\nI,4,Di,11\nD,5,,11\n"
    done = merge(house, feed, *CDC)
    assert (done["mode"], counts(done)) == (mode, [1, 1, 1, 1])
    assert house.tuples() == [(1, "Last", 12), (3, "Cy", 10), (4, "Di", 11), (None, "Nobody", 10)]
    assert len(house.load().snapshots()) == 2
    assert done["delete_files_added"] == (mode == "merge-on-read")


@every_way
def test_rows_that_are_already_deleted_stay_deleted(house, version, mode):
    start(house, version, mode)
    house.run("delete", "db.t", "--where", "id = 2 OR id IS NULL", "--mode", "merge-on-read", "--yes")
    house.run("alter", "db.t", "--add-partition-field", "bucket(4, id)")
    merge(house, "id,name,at\n1,New,11\n", "--on", "id")
    assert house.tuples() == [(1, "New", 11), (3, "Cy", 10)]
    house.run("check", "db.t", "--deep")


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_an_updated_row_keeps_its_row_id(house, mode):
    start(house, 3, mode)
    merge(house, "id,name,at\n2,New,11\n9,Di,11\n", "--on", "id")
    columns = "id,_row_id,_last_updated_sequence_number"
    rows = scan(house.icekeel, "db.t", "-c", house.folder, "--columns", columns)
    lineage = {row["id"]: (row["_row_id"], row["_last_updated_sequence_number"]) for row in rows}
    assert (lineage[1], lineage[2]) == ((0, 1), (1, 2))
    assert lineage[9][0] >= 4


def test_duplicate_keys_without_an_order_are_an_error(house):
    start(house)
    name = house.file("a.csv", "id,name,at\n1,a,1\n2,b,1\n1,c,2\n")
    message = house.refused("merge", "db.t", name, "--on", "id")
    assert "a.csv, line 4 has the same key as a.csv, line 2" in message
    assert "--order-by" in message


def test_compound_keys_and_an_order_that_only_the_feed_has(house):
    start(house)
    feed = "id,name,at,_seq\n1,Ann,7,10\n1,Ann,8,9\n1,Bo,1,1\n"
    assert counts(merge(house, feed, "--on", "id,name", "--order-by", "_seq")) == [1, 1, 0, 0]
    assert house.tuples()[:2] == [(1, "Ann", 7), (1, "Bo", 1)]
    assert list(house.types()) == ["id", "name", "at"]


def test_of_changes_that_tie_the_later_in_the_files_wins(house):
    start(house)
    merge(
        house,
        "id,name,at\n" + "".join(f"1,n{n},11\n" for n in range(50_000)),
        "--on",
        "id",
        "--order-by",
        "at",
    )
    assert house.tuples()[0] == (1, "n49999", 11)


def test_a_feed_that_lacks_a_column_would_erase_it_and_is_refused(house):
    start(house)
    assert "--null-missing-columns" in house.refused(
        "merge", "db.t", house.file("a", "id,at\n1,11\n"), "--on", "id"
    )
    assert "'id' is not in" in house.refused("merge", "db.t", house.file("a", "name,at\nx,1\n"), "--on", "id")
    assert counts(merge(house, "id\n1\n", "--on", "id", "--delete-when", "true")) == [0, 0, 1, 0]


def test_the_identifier_is_the_default_key_and_evolve_leaves_out_the_feeds_own_columns(house):
    house.fill("id,name\n1,Ann\n", "--schema", "id bigint not null", "--identifier", "id")
    merge(house, "_op,id,name,plan\nU,1,Ann,pro\n", "--delete-when", "_op = 'D'", "--evolve")
    assert house.records() == [{"id": 1, "name": "Ann", "plan": "pro"}]


def test_only_files_that_can_match_are_read(house):
    house.fill(pa.table({"id": range(1000), "n": [0] * 1000}), "--partition-by", "truncate(100, id)")
    assert merge(house, "id,n\n5,1\n995,1\n", "--on", "id")["data_files_read"] == 2


def test_a_feed_that_changes_nothing_commits_nothing(house):
    start(house)
    before = house.files()
    assert merge(house, "_op,id,name,at\nD,7,,11\n", *CDC[:4])["status"] == "skipped"
    assert merge(house, "_op,id,name,at\nU,1,Old,9\n", *CDC)["status"] == "skipped"
    assert merge(house, "_op,id,name,at\n", *CDC)["status"] == "skipped"
    assert house.files() == before


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_a_feed_larger_than_the_memory_spills(house, mode):
    count = 1_000_000
    house.fill(pa.table({"id": np.arange(count), "n": np.zeros(count, int)}))
    keys = np.random.default_rng(1).permutation(np.arange(0, 2 * count, 2).repeat(2))
    feed = pa.table({"id": keys, "n": np.arange(len(keys)) + 1})
    done = merge(house, feed, "--on", "id", "--order-by", "n", "--mode", mode, "--memory", "64MiB")
    assert counts(done) == [count // 2, count // 2, 0, 0]
    expected = np.zeros(2 * count, int)
    np.maximum.at(expected, keys, feed["n"].to_numpy())
    rows = house.load().scan().to_arrow().sort_by("id")
    assert np.array_equal(rows["id"], np.union1d(np.arange(count), keys))
    assert np.array_equal(rows["n"], expected[rows["id"].to_numpy()])


@pytest.mark.parametrize("rows", [2, 150_000], ids=["small", "past-the-first-chunk"])
def test_a_json_change_that_lacks_a_column_nulls_no_value(house, rows):
    start(house)
    feed = [{"id": n + 10, "name": "x", "at": 11} for n in range(rows)] + [{"id": 1, "at": 11}]
    message = house.refused("merge", "db.t", house.file("a.jsonl", feed), "--on", "id")
    assert f"'name' is not in a.jsonl, line {rows + 1}" in message


@pytest.mark.parametrize("save", [list, pa.Table.from_pylist], ids=["json", "parquet"])
def test_a_change_that_lacks_a_field_of_a_struct_nulls_no_value(house, save):
    house.fill([{"id": 1, "s": {"a": 1, "b": 2}}])
    arguments = ["merge", "db.t", house.file("a", save([{"id": 1, "s": {"a": 9}}])), "--on", "id"]
    assert "'s.b' is not in" in house.refused(*arguments)
    house.run(*arguments, "--null-missing-columns")
    assert house.load().scan().to_arrow()["s"].to_pylist() == [{"a": 9, "b": None}]


def test_a_file_of_deletes_needs_only_its_keys_beside_one_of_upserts(house):
    start(house)
    files = [house.file("d.csv", "id,_op\n1,D\n"), house.file("u.csv", "id,name,at,_op\n2,Bob,11,U\n")]
    assert counts(house.json("merge", "db.t", *files, *CDC[:4])) == [0, 1, 1, 0]


def test_quoted_offsets_are_ordered_as_numbers(house):
    start(house)
    feed = [{"id": 1, "name": name, "at": 1, "lsn": lsn} for name, lsn in [("New", "10"), ("Old", "9")]]
    merge(house, feed, "--on", "id", "--order-by", "lsn")
    assert house.tuples()[0] == (1, "New", 1)


def test_a_tie_breaker_that_the_table_lacks_lets_no_late_change_win(house):
    start(house)
    done = merge(house, "id,name,at,seq\n1,Old,9,1\n2,Same,10,1\n", "--on", "id", "--order-by", "at,seq")
    assert counts(done) == [0, 1, 0, 1]
    assert house.tuples()[:2] == [(1, "Ann", 10), (2, "Same", 10)]


@pytest.mark.parametrize("blank", ["", '""', "None", "null", "\\N"])
@pytest.mark.parametrize(
    "condition", ["gone IS NOT NULL", "gone > '2020-01-01'", "gone", "gone = true", "gone = 1", "gone = 'D'"]
)
def test_a_batch_with_no_value_in_the_column_that_marks_deletes_deletes_nothing(house, blank, condition):
    start(house)
    done = merge(house, f"id,name,at,gone\n1,Anne,11,{blank}\n", "--on", "id", "--delete-when", condition)
    assert counts(done) == [0, 1, 0, 0]


@pytest.mark.parametrize("condition", ["op = '-'", "op != '+'", "trim(op) = '-'", "op::text = '-'"])
def test_a_word_for_null_still_marks_a_delete_where_the_condition_takes_it_for_text(house, condition):
    start(house)
    done = merge(house, "id,name,at,op\n1,Ann,11,-\n", "--on", "id", "--delete-when", condition)
    assert counts(done) == [0, 0, 1, 0]


def test_quoted_offsets_inside_a_struct_are_ordered_as_numbers(house):
    start(house)
    feed = [{"id": 1, "name": name, "at": 1, "src": {"scn": n}} for name, n in [("New", "10"), ("Old", "9")]]
    merge(house, feed, "--on", "id", "--order-by", "src.scn")
    assert house.tuples()[0] == (1, "New", 1)


@pytest.mark.parametrize(
    ("content", "column"),
    [("id,name,at,_op\n1,,,D\n", "at"), ([{"id": 1, "at": 11, "_op": "D"}, {"at": 11, "_op": "D"}], "id")],
)
def test_a_delete_that_would_miss_its_row_for_lack_of_an_order_or_a_key_is_refused(house, content, column):
    start(house)
    message = house.refused("merge", "db.t", house.file("changes", content), *CDC)
    assert f"line 2: the delete has no value of '{column}'" in message


def test_a_delete_without_its_tie_breaker_is_refused(house):
    start(house)
    feed = house.file("changes", "id,name,at,seq,_op\n1,New,11,1,U\n1,,11,,D\n")
    message = house.refused("merge", "db.t", feed, *CDC[:4], "--order-by", "at,seq")
    assert "line 3: the delete has no value of 'seq'" in message


@pytest.mark.parametrize("blank", ['""', "None", "\\N"])
@pytest.mark.parametrize(
    "condition",
    [
        "op = 'D' OR gone IS NOT NULL",
        "coalesce(op, '') = 'D' OR gone IS NOT NULL",
        "gone = true OR op = 'D'",
        "gone > now() OR upper(op) = 'D'",
        "gone <> '' OR length(op) > 0",
    ],
)
def test_each_column_without_values_takes_its_own_type_from_the_condition(house, blank, condition):
    start(house)
    feed = f"id,name,at,op,gone\n1,Anne,11,{blank},{blank}\n"
    assert counts(merge(house, feed, "--on", "id", "--delete-when", condition)) == [0, 1, 0, 0]


@pytest.mark.parametrize(("word", "value"), [("None", "alice"), ("NaN", "alice"), ("NaN", "1.5")])
def test_a_word_for_null_among_values_deletes_no_row_in_silence(house, word, value):
    start(house)
    feed = house.file("a.csv", f"id,name,at,gone\n1,Anne,11,{word}\n2,,11,{value}\n")
    arguments = ["merge", "db.t", feed, "--on", "id", "--delete-when", "gone IS NOT NULL"]
    message = house.refused(*arguments)
    assert "line 2: whether it is a delete depends on" in message
    assert "--null" in message
    assert counts(house.json(*arguments, "--null", word)) == [0, 1, 1, 0]


def test_a_word_for_null_in_the_tables_own_column_is_text_once_the_condition_spells_it_out(house):
    start(house)
    arguments = ["merge", "db.t", house.file("a.csv", "id,name,at\n1,NA,11\n"), "--on", "id", "--delete-when"]
    assert "'NA' in 'name' means null" in house.refused(*arguments, "name <> 'Ann'")
    assert counts(house.json(*arguments, "name = 'Bo'")) == [0, 1, 0, 0]
    assert house.tuples()[0] == (1, "NA", 11)
    assert counts(house.json(*arguments, "name <> 'Ann' OR name = 'NA'")) == [0, 0, 1, 0]


@pytest.mark.parametrize("save", [list, pa.Table.from_pylist], ids=["json", "parquet"])
@pytest.mark.parametrize("word", ["None", "NaN", ""])
def test_a_word_for_null_deletes_no_row_in_silence_in_any_format(house, save, word):
    start(house)
    rows = [{"id": n, "name": "x", "at": 11, "gone": gone} for n, gone in [(1, word), (2, "alice")]]
    arguments = ["merge", "db.t", house.file("a", save(rows)), "--on", "id", "--delete-when"]
    assert "NULLIF" in house.refused(*arguments, "gone IS NOT NULL")
    assert counts(house.json(*arguments, f"NULLIF(gone, '{word}') IS NOT NULL")) == [0, 1, 1, 0]


def test_a_word_is_text_only_in_the_column_for_which_it_is_spelled_out(house):
    start(house)
    feed = "id,name,at,op,gone\n1,Anne,11,U,None\n2,Bo,11,None,None\n"
    done = merge(house, feed, "--on", "id", "--delete-when", "lower(op) = 'none' OR gone IS NOT NULL")
    assert counts(done) == [0, 1, 1, 0]
    assert house.tuples()[0] == (1, "Anne", 11)


def changes_at(*places):
    return pa.table({"id": [1] * len(places), "name": places, "lsn": places})


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("9", "10"),
        ("9.75", "9.80"),
        ("3.9.2", "3.10.1"),
        ("v9", "v10"),
        ("01HZ9A", "01HZA1"),
        ("-5", "-3"),
        ("0/FFFFFF8", "0/10000010"),
        ("mysql-bin.000003:900", "mysql-bin.000003:1200"),
        ("log.9:1500", "log.10:150"),
        ("9:05:00", "10:00:00"),
        ("11:00 AM", "01:00 PM"),
        ("12/31/2025", "01/01/2026"),
        ("2026-01-01T10:00:00Z", "2026-01-01T10:00:00.5Z"),
        ("2026-01-01T12:00:00+02:00", "2026-01-01 11:00:00+00:00"),
        ("None", "0/16B3748"),
        ("NaN", "2026-01-01 10:00:00"),
    ],
)
def test_text_is_ordered_by_what_it_means_in_the_feed_and_against_the_table(house, earlier, later):
    house.fill(changes_at(earlier))
    order = ["--on", "id", "--order-by", "lsn"]
    assert counts(merge(house, changes_at(later, earlier), *order)) == [0, 1, 0, 0]
    assert counts(merge(house, changes_at(earlier), *order)) == [0, 0, 0, 1]
    assert house.tuples() == [(1, later, later)]


def test_a_tie_breaker_of_text_is_ordered_by_what_it_means_too(house):
    house.fill([{"id": 1, "at": 5, "seq": "9"}])
    done = merge(house, [{"id": 1, "at": 5, "seq": "10"}], "--on", "id", "--order-by", "at,seq")
    assert counts(done) == [0, 1, 0, 0]


def test_nan_is_the_earliest_of_numbers(house):
    start(house)
    feed = "id,name,at,_op,seq\n1,,11,D,5.0\n1,Snapshot,11,U,NaN\n"
    assert counts(merge(house, feed, *CDC[:4], "--order-by", "seq")) == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("first", "second", "way_on"),
    [
        ("snapshot", "2026-01-05", "encode(lsn)"),
        ("Thu Jan 01 10:00:00 CET 2026", "2026-01-05", "strptime(lsn"),
        ("1,234", "999", "replace(lsn, ',', '')"),
        ("01/02/2026", "2026-01-05", "--date-order"),
        ("2026-01-05 10:00:00", "2026-01-05 11:00:00+02:00", "zone"),
        ("3.10", "3.9", "string_split(lsn, '.')"),
        ("3.10", "3.1", "lsn::DECIMAL"),
        ("1.0-rc1", "1.0", "encode(lsn)"),
        ("a", "B", "encode(lsn)"),
    ],
)
def test_text_whose_readings_disagree_is_refused_with_a_way_on(house, first, second, way_on):
    house.fill(changes_at(second))
    for changes in (changes_at(first), changes_at(first, second)):
        message = house.refused("merge", "db.t", house.file("a", changes), "--on", "id", "--order-by", "lsn")
        assert f"cannot tell which of '{first}' and '{second}' is the later" in message
        assert way_on in message


@pytest.mark.parametrize("is_stored", [True, False])
def test_each_expression_in_the_message_settles_the_order(house, is_stored):
    house.run("create", "db.t", "--schema", "id int, name string" + (", lsn string" if is_stored else ""))
    arguments = ["merge", "db.t", house.file("a.csv", "id,name,lsn\n1,a,3.10\n1,b,3.9\n"), "--on", "id"]
    ways = re.findall(r'--order-by "(.*?)"', house.refused(*arguments, "--order-by", "lsn"))
    for way, winner in zip(ways, "ab", strict=True):
        house.run("delete", "db.t", "--where", "true", "--yes")
        house.run(*arguments, "--order-by", way)
        assert house.tuples()[0][1] == winner


def test_ambiguous_text_is_accepted_if_a_third_change_is_later_by_every_reading(house):
    house.fill(changes_at("1.0"))
    merge(house, changes_at("3.10", "3.9", "4.0"), "--on", "id", "--order-by", "lsn")
    assert house.tuples() == [(1, "4.0", "4.0")]


@pytest.mark.parametrize(("order", "expected"), [("dmy", [0, 1, 0, 0]), ("mdy", [0, 0, 0, 1])])
def test_the_date_order_settles_text_in_the_order(house, order, expected):
    house.fill(changes_at("2026-01-05"))
    flags = ["--on", "id", "--order-by", "lsn", "--date-order", order]
    assert counts(merge(house, changes_at("01/02/2026"), *flags)) == expected


def test_a_date_that_contradicts_the_date_order_is_not_ordered_as_an_offset(house):
    house.fill(changes_at("14/05/2026"))
    feed = house.file("a", changes_at("13/06/2026"))
    flags = ["--on", "id", "--order-by", "lsn", "--date-order", "mdy"]
    assert "--date-order" in house.refused("merge", "db.t", feed, *flags)


def test_a_null_key_is_refused_by_line_and_a_null_part_of_one_matches(house):
    start(house)
    feed = house.file("a.csv", "id,name,at\n1,Ann,11\n,Nobody,11\n")
    assert "a.csv, line 3: its key is null" in house.refused("merge", "db.t", feed, "--on", "id")
    assert counts(house.json("merge", "db.t", feed, "--on", "id,name")) == [0, 2, 0, 0]
