"""lint judges a proposed schema and partitioning."""

import pytest

SCHEMA = "id int not null, ts timestamp, price decimal(9, 2), at struct<x: float>"


@pytest.fixture
def table(house):
    house.run("create", "db.t", "--schema", SCHEMA, "--partition-by", "days(ts)")
    return house


@pytest.mark.parametrize(
    ("old", "new", "verdict", "reason"),
    [
        ("id int", "id bigint", "safe", "wider"),
        ("(9, 2)", "(12, 2)", "safe", "wider"),
        ("x: float>", "x: float, y: int>", "safe", "null"),
        (" not null", "", "breaks-readers", "rely"),
        ("ts timestamp", "n int, ts timestamp", "breaks-readers", "shifts"),
        (", price decimal(9, 2)", "", "breaks-readers", "--rename-column"),
        ("id int not null, ts timestamp", "ts timestamp, id int not null", "breaks-readers", "position"),
        ("id int", "id string", "impossible", "int"),
        ("(9, 2)", "(9, 3)", "impossible", "decimal"),
        ("ts timestamp", "ts timestamp not null", "impossible", "nulls"),
        (" ts timestamp,", "", "impossible", "partition"),
        ("float>", "float>, more int not null", "impossible", "DEFAULT"),
    ],
)
def test_each_change_has_a_verdict_and_a_reason(table, old, new, verdict, reason):
    before = table.files()
    done = table.json(
        "lint", "db.t", "--schema", SCHEMA.replace(old, new), status=0 if verdict == "safe" else 3
    )
    (change,) = done["changes"]
    assert (done["verdict"], change["verdict"]) == (verdict, verdict)
    assert reason in change["reason"]
    assert table.files() == before


def test_the_same_definition_is_no_change(table):
    name = table.file("t.ddl", "\ufeff" + SCHEMA.replace(", ", ",\r\n"))
    assert table.json("lint", "db.t", "--schema-file", name, "--partition-by", "day(ts)")["changes"] == []


def test_a_partitioning_is_judged_against_the_proposed_columns(table):
    proposal = ["--schema", SCHEMA + ", shop string", "--partition-by", "hours(ts), shop"]
    assert [change["verdict"] for change in table.json("lint", "db.t", *proposal)["changes"]] == ["safe"] * 4
    assert table.json("lint", "db.t", "--partition-by", "days(id)", status=3)["verdict"] == "impossible"


def test_a_rename_is_no_drop_and_can_be_let_through(table):
    proposal = ["--schema", SCHEMA.replace("price", "cost"), "--rename-column", "price to cost"]
    done = table.json("lint", "db.t", *proposal, "--fail-on", "impossible")
    assert [change["change"] for change in done["changes"]] == ["rename the column price to cost"]
