"""`lab` and `demo`, with PyIceberg as the judge."""

import datetime as dt
import os
import shlex
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest

from support.lab import Lab, column, create
from support.program import ROOT, findings

ID = column("id", "bigint", "sequence")
AMOUNT = column("amount", "double", "rand_double", max=10)
MIB = 1024 * 1024


@pytest.fixture
def lab(icekeel, warehouse):
    return Lab(icekeel, warehouse)


def paths(table):
    return [Path(task.file.file_path.removeprefix("file://")) for task in table.scan().plan_files()]


def test_generators_make_what_they_promise(lab):
    schema = [
        ID,
        column("mod", "int", "int_mod", mod=7),
        column("text", "string", "template", template="{x}{id}-{int_mod:3}!"),
        column("day", "date", "date_sequence", start="1969-12-30", distinct=4),
        column("at", "timestamp", "now"),
        column("nothing", "string"),
        column("die", "int", "rand_int", max=6),
        column("price", "decimal(5, 2)", "rand_double", max=0.03),
        column("some_day", "date", "date_random", start="2026-01-01", days_range=2),
        column("recent", "timestamp", "ts_recent_days", days=2),
        column("key", "string", "uuid"),
        column("zipf", "string", "choice", values=["a", "b", "c"]),
    ]
    skew = {"column": "zipf", "distribution": "zipf"}
    lab.run(create(schema, rows=40_000, output_files=2, skew=skew), now="2026-02-01T00:00Z")
    now = dt.datetime(2026, 2, 1, tzinfo=dt.UTC)
    rows = lab.rows()
    assert [tuple(row.values())[:6] for row in rows] == [
        (n, n % 7, f"{{x}}{n}-{n % 3}!", dt.date(1969, 12, 30) + dt.timedelta(n % 4), now, None)
        for n in range(40_000)
    ]
    assert {row["die"] for row in rows} == set(range(6))
    assert {row["price"] for row in rows} == {Decimal("0.00"), Decimal("0.01"), Decimal("0.02")}
    assert {row["some_day"].day for row in rows} == {1, 2}
    assert {(now - row["recent"]).days for row in rows} == {0, 1}
    assert len({row["key"] for row in rows}) == 40_000
    counts = Counter(row["zipf"] for row in rows)
    assert [counts["a"] / counts[value] for value in "bc"] == pytest.approx([2, 3], rel=0.05)


def test_the_same_seed_gives_the_same_rows_on_any_number_of_threads(lab):
    schema = [ID, column("key", "string", "uuid"), AMOUNT, column("at", "timestamp", "inferred")]
    operations = [
        create(schema, rows=20_000, file_profile="large", files_per_partition="cores"),
        {"op": "ingest", "table": "t", "rows": 50},
        {"op": "merge", "table": "t", "key": ["key"], "source_rows": 100},
    ]
    for space, seed, threads in (("a", 1, 1), ("b", 1, 3), ("c", 2, 1)):
        lab.run(*operations, seed=seed, now="2026-01-01", flags=["--namespace", space, "--threads", threads])
    assert lab.rows("a.t", "key") == lab.rows("b.t", "key") != lab.rows("c.t", "key")


def test_a_trickle_is_backdated_and_reaches_every_partition(lab):
    country = column("country", "string", "skew_partition", values=list("abcdef"))
    trickle = {"commits": 5, "rows_per_commit": 2, "commit_interval": "4h", "seed_every_partition": True}
    lab.run(create([column("at", "timestamp", "now"), country], partition=[{"column": "country"}], **trickle))
    table = lab.table()
    assert len(paths(table)) == 30
    now = dt.datetime.now(dt.UTC).timestamp()
    assert [round((now - s.timestamp_ms / 1000) / 3600) for s in table.snapshots()] == [16, 12, 8, 4, 0]
    ages = Counter(round((now - row["at"].timestamp()) / 3600) for row in lab.rows(by="at"))
    assert ages == dict.fromkeys([16, 12, 8, 4, 0], 8)


def test_a_large_table_has_the_files_asked_for(lab):
    day = column("day", "date", "date_sequence", start="2026-01-01")
    large = {"file_profile": "large", "distinct_partitions": 3, "files_per_partition": 2}
    lab.run(create([ID, day], rows=600, partition=[{"column": "day"}], **large))
    assert sorted(Counter(path.parent.name for path in paths(lab.table())).items()) == [
        (f"day=2026-01-0{n}", 2) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_crud_changes_just_the_rows_that_it_names(lab, mode):
    lab.run(
        create(
            [ID, AMOUNT], rows=100, table_properties={"write.delete.mode": mode, "write.update.mode": mode}
        )
    )
    before = lab.rows()
    statements = [
        "delete from {table} where id < 10;",
        "UPDATE {table} SET amount = amount + 1 WHERE id >= 90",
    ]
    lab.run({"op": "crud", "table": "t", "statements": statements})
    assert lab.rows() == [row | {"amount": row["amount"] + (row["id"] >= 90)} for row in before[10:]]
    assert bool(lab.table().inspect.delete_files()) == (mode == "merge-on-read")


@pytest.mark.parametrize("key", [["id"], ["name"], ["name", "id"]])
def test_merge_updates_that_share_and_inserts_the_rest(lab, key):
    schema = [ID, column("name", "string", "template", template="n{id}"), column("note", "string")]
    merge = {"op": "merge", "table": "t", "key": key, "source_rows": 40, "key_overlap": 0.25}
    lab.run(create(schema, rows=100), merge)
    rows = lab.rows()
    assert len(rows) == len({tuple(row[name] for name in key) for row in rows}) == 130
    assert sum(row["note"] is not None for row in rows) == 40


def test_merge_leaves_an_updated_row_in_its_partition(lab):
    schema = [ID, column("shard", "int", "int_mod", mod=3), column("note", "string")]
    merge = {"op": "merge", "table": "t", "key": ["id"], "source_rows": 30, "key_overlap": 1}
    lab.run(create(schema, rows=30, partition=[{"column": "shard"}]), merge)
    assert [(row["shard"], bool(row["note"])) for row in lab.rows()] == [(n % 3, True) for n in range(30)]


def test_a_write_mode_that_the_table_cannot_have_is_refused_at_once(lab):
    table = create([ID], format_version=1, table_properties={"write.delete.mode": "merge-on-read"})
    delete = {"op": "crud", "table": "t", "statements": ["DELETE FROM {table}"]}
    assert "write.delete.mode" in lab.run(table, delete, status=2).err
    assert not lab.folder.exists()


@pytest.mark.parametrize("is_path_based", [False, True])
def test_four_processes_that_append_at_once_lose_no_commit(lab, is_path_based):
    if is_path_based:
        (lab.folder / "lab").mkdir(parents=True)
    lab.run(create([ID]))
    assert (lab.folder / "catalog.db").exists() != is_path_based
    ingest = {"op": "ingest", "table": "t", "commits": 10}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: lab.run(ingest | {"rows_per_commit": n}, seed=n), [1, 2, 3, 4]))
    table = lab.table()
    assert Counter(s.summary["added-records"] for s in table.snapshots()) == dict.fromkeys("1234", 10)
    assert len(lab.rows()) == 100
    assert sorted(paths(table)) == sorted(lab.folder.rglob("*.parquet"))


def test_a_table_is_replaced_only_on_request_and_keeps_its_files(lab):
    lab.run(create([ID], rows=3))
    (old,) = paths(lab.table())
    assert "--replace" in lab.run(create([ID], table="u"), create([ID], rows=5), status=2).err
    assert not (lab.folder / "lab" / "u").exists()
    lab.run(create([ID], rows=5), flags=["--replace", "--dry-run"])
    assert len(lab.rows()) == 3
    lab.run(create([ID], rows=5), flags=["--replace"])
    assert len(lab.rows()) == 5
    assert old.exists()


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        ({"op": "injest", "table": "t"}, "Did you mean 'ingest'"),
        (create([ID], table="u", row=5), "Did you mean 'rows'"),
        (create([ID], table="u", rows=-1), "rows: it must be a whole number"),
        (create([column("x", "integr")], table="u"), "schema[0]: type"),
        (create([ID, column("x", "int", "rand_int")], table="u"), "schema[1]: gen: the key 'max' is missing"),
        (create([column("x", "int", "rand_int", max=2**40)], table="u", rows=1), "do not fit the type int"),
        (create([column("x", "date", "choice", values=["soon"])], table="u"), "values[0]: 'soon'"),
        (create([column("x", "int not null")], table="u", rows=1), "NOT NULL"),
        (create([ID], table="u", partition=[{"column": "id", "transform": "days"}]), "partitioning"),
        (create([ID], table="u", compression="zip"), "compression: 'zip'"),
        (create([ID], table="u", table_properties={"write.parquet.page-row-limit": 0}), "page-row-limit"),
        (create([ID], table="u", skew={"column": "id"}), "skew: the column 'id' has no list"),
        ({"op": "crud", "table": "t", "statements": ["DROP TABLE {table}"]}, "statements[0]"),
        ({"op": "crud", "table": "t", "statements": ["DELETE FROM {table} WHERE di = 1"]}, "no column 'di'"),
        ({"op": "crud", "table": "t", "statements": ["DELETE FROM {table} WHERE"]}, "a condition"),
        ({"op": "merge", "table": "t", "key": ["di"], "source_rows": 1}, "key: there is no column 'di'"),
        ({"op": "damage", "table": "other", "kind": "orphans"}, "same spec"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(lab, operation, message):
    error = " ".join(lab.run(create([ID], rows=1), operation, status=2).err.split())
    assert "operation 2" in error
    assert message in error
    assert not lab.folder.exists()


@pytest.mark.parametrize("text", ["", "{", "[]", "[" * 100_000, '{"operations": [1e999]}', "\udcff"])
def test_a_file_that_is_no_spec_is_named(icekeel, warehouse, text):
    (icekeel.home / "bad.json").write_bytes(os.fsencode(text))
    assert "bad.json" in icekeel.run("lab", "bad.json", "-c", warehouse, status=2).err


def test_damage_is_as_reported(icekeel, lab):
    done = icekeel.json("lab", ROOT / "examples/lab/damaged.json", "-c", lab.folder)["operations"]
    orphans, _, (cut,), (missing,) = (
        [Path(path.removeprefix("file://")) for path in step["damaged_files"]] for step in done[1:]
    )
    table = lab.table("lab.wreck")
    sizes = dict(
        zip(paths(table), (task.file.file_size_in_bytes for task in table.scan().plan_files()), strict=True)
    )
    assert [path.exists() and path not in sizes for path in orphans] == [True] * 3
    assert {path for path in sizes if not path.exists() or path.stat().st_size != sizes[path]} == {
        cut,
        missing,
    }
    assert cut.exists() and not missing.exists()
    assert "dangling-deletes" in findings(icekeel.doctor("lab.wreck", "-c", lab.folder))


@pytest.mark.parametrize(
    ("example", "table", "deletes"),
    [("streaming", "readings", "equality_delete_files"), ("version3", "shipments", "deletion_vectors")],
)
def test_the_examples_run(icekeel, warehouse, example, table, deletes):
    icekeel.run("lab", ROOT / f"examples/lab/{example}.json", "-c", warehouse, "--scale", "0.1")
    assert icekeel.doctor(f"lab.{table}", "-c", warehouse)["inventory"][deletes] > 0


def test_the_demo_makes_a_healthy_an_unhealthy_and_a_small_table(icekeel):
    result = icekeel.json("demo", env={"ICEKEEL_CATALOG": str(icekeel.home / "elsewhere")})
    tables = {table["table"]: table for table in result["tables"]}
    lab = Lab(icekeel, icekeel.home / "icekeel-demo")
    assert not (icekeel.home / "elsewhere").exists()
    assert "clickstream_micro" in (icekeel.home / result["report"]).read_text()

    assert tables["demo.web_events_large"]["findings"] == []
    assert [path.stat().st_size > 32 * MIB for path in paths(lab.table("demo.web_events_large"))] == [
        True
    ] * 7

    unhealthy = tables["demo.clickstream_micro"]
    counts = [
        unhealthy["inventory"][key]
        for key in ("data_files", "position_delete_files", "snapshots", "partitions")
    ]
    assert counts == [577, 13, 50, 12]
    assert {"small-files", "trickle-ingest", "position-deletes"} <= set(findings(unhealthy))
    clicks = lab.table("demo.clickstream_micro").scan().to_arrow()
    assert set(clicks["action"].to_pylist()) == {"view", "click", "share", "buy"}

    customers = lab.table("demo.customers_unpartitioned")
    assert [0.7 < path.stat().st_size / MIB < 1.4 for path in paths(customers)] == [True] * 3
    assert len(customers.snapshots()) == 2


def test_a_second_demo_keeps_the_tables_and_its_suggestions_run(icekeel):
    icekeel.run("demo", "my tour", "--scale", "0.01")
    folder = icekeel.home / "my tour"
    before = sorted(folder.rglob("*"))
    out = icekeel.run("demo", "my tour").out
    assert "kept as they are" in out
    assert sorted(folder.rglob("*")) == before
    suggestions = [shlex.split(line)[1:] for line in out.splitlines() if line.startswith("  icekeel -c")]
    assert len(suggestions) == 7
    for arguments in suggestions:
        assert icekeel.run(*arguments, "--yes").out


def test_the_demo_finishes_a_run_that_was_cut_short(icekeel):
    icekeel.run("demo", "--scale", "0.01")
    (icekeel.home / "icekeel-demo/.icekeel-demo").write_text("")
    assert len(icekeel.json("demo", "--scale", "0.01")["operations"]) == 5


def test_the_demo_leaves_other_folders_alone(icekeel):
    (icekeel.home / "mine").mkdir()
    (icekeel.home / "mine/report.html").write_text("mine")
    assert "not the demo's" in icekeel.run("demo", "mine", status=2).err
    assert [path.read_text() for path in (icekeel.home / "mine").iterdir()] == ["mine"]
    icekeel.run("demo", "--dry-run")
    assert not (icekeel.home / "icekeel-demo").exists()
