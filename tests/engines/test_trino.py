"""Trino runs our statements and reads our tables, and we repair the tables that it writes."""

import json

import pytest

from support.every_type import COLUMNS, ROWS, write_with_icekeel
from support.hive_tables import FORMATS, GlueMetastore, HiveTable, expected_rows
from support.lakes.glue import glue, glue_catalog, moto  # noqa: F401
from support.lakes.lake import Lake

EAGER = ("--threshold", "min-input-files=2")
SCHEMA = """id bigint, n integer, s varchar, d date, ts timestamp(6), tz timestamp(6) with time zone,
    m decimal(9, 2), b boolean, f double, u uuid, v varbinary, t time(6), "odd name" varchar,
    r row(k integer)"""
VALUES = (
    """-7, 'it''s', DATE '1969-12-31', TIMESTAMP '1969-12-31 23:59:59.999999',
    TIMESTAMP '2026-01-31 23:30:00.5 -02:00', -1.05, true, 1.5e0, UUID 'f79c3e09-677c-4bbd-a479-3f349cb785e7',
    X'00ff', TIME '10:00:00.25', 'a', ROW(1)""",
    """25, 'é/x y', DATE '2026-02-01', TIMESTAMP '2026-02-01 00:00:00', TIMESTAMP '2026-03-01 00:00:00 UTC',
    20.00, false, -2e10, UUID '00000000-0000-0000-0000-000000000001', X'41', TIME '00:00:00', 'b', ROW(2)""",
    ", ".join(["NULL"] * 13),
)
PARTITIONINGS = [
    [],
    *(
        [column]
        for column in ("n", "s", "d", "ts", "tz", "m", "b", "f", "u", "v", "t", '"odd name"', '"r.k"')
    ),
    *([f"{unit}({column})"] for unit in ("year", "month", "day") for column in ("d", "ts", "tz")),
    ["hour(ts)"],
    ["hour(tz)"],
    ["bucket(s, 4)"],
    ["truncate(n, 10)"],
    ["truncate(s, 1)"],
    ["truncate(m, 100)"],
    ["day(ts)", "s"],
    ["d", "b", "n"],
    ["month(tz)", "bucket(n, 2)"],
]
EVOLUTIONS = [
    ([], ["s"]),
    (["s"], []),
    (["day(ts)"], ["hour(ts)"]),
    (["day(tz)"], ["month(tz)"]),
    (["s"], ["s", "day(ts)"]),
    (["s", "d"], ["d"]),
    (["s"], ["n"]),
    (["d"], ["month(d)"]),
    (["n"], ["truncate(n, 10)"]),
    (["bucket(n, 2)"], ["bucket(n, 4)"]),
]


@pytest.fixture
def lake(icekeel, trino):
    return Lake(icekeel, trino.properties)


def array(terms):
    return f"ARRAY[{', '.join(map(repr, terms))}]"


def create(trino, lake, partitioning=()):
    trino.sql(f"CREATE TABLE {lake.space}.t ({SCHEMA}) WITH (partitioning = {array(partitioning)})")
    return f"{lake.space}.t"


def insert(trino, name, *commits):
    for commit in commits:
        trino.sql(
            f"INSERT INTO {name} VALUES "
            + ", ".join(f"({commit * 10 + i}, {row})" for i, row in enumerate(VALUES))
        )


def rows(trino, name):
    return trino.sql(f"SELECT * FROM {name} ORDER BY id")


def run_our_statements(trino, icekeel, name):
    """Trino must accept each, keep the rows, and leave no more data files than the plan forecast."""
    before = rows(trino, name)
    steps = icekeel.steps(name, "--for", "trino", *EAGER)
    assert steps["compact"]["statements"]
    for step in steps.values():
        for statement in step["statements"]:
            trino.sql(statement)
    assert rows(trino, name) == before
    forecast = steps["compact"]["forecast"]
    assert len(icekeel.inspect(name, "files")) < forecast["data_files_before"]
    return len(icekeel.inspect(name, "files")), forecast["data_files_after"]


@pytest.mark.parametrize("partitioning", PARTITIONINGS, ids=" ".join)
def test_trino_runs_our_plan(trino, lake, icekeel, partitioning):
    name = create(trino, lake, partitioning)
    insert(trino, name, 0, 1)
    files, forecast = run_our_statements(trino, icekeel, name)
    assert files == forecast


@pytest.mark.parametrize(("old", "new"), EVOLUTIONS, ids=" ".join)
def test_trino_runs_our_plan_over_mixed_specs(trino, lake, icekeel, old, new):
    name = create(trino, lake, old)
    insert(trino, name, 0, 1)
    trino.sql(f"ALTER TABLE {name} SET PROPERTIES partitioning = {array(new)}")
    insert(trino, name, 2, 3)
    run_our_statements(trino, icekeel, name)


def test_trino_runs_every_kind_of_step(trino, lake, icekeel):
    name = create(trino, lake, ["s"])
    insert(trino, name, 0, 1, 2)
    trino.sql(f"DELETE FROM {name} WHERE id = 10")
    icekeel.run("alter", name, "--property", "history.expire.max-snapshot-age-ms=1")
    before = rows(trino, name)
    ran = set()
    for only in ("compact-manifests", "compact,expire,orphans"):
        flags = ("--only", only, "--threshold", "excess-manifests=1", *EAGER)
        for action, step in icekeel.steps(name, "--for", "trino", *flags).items():
            for statement in step["statements"]:
                trino.sql(statement)
                ran.add(action)
    assert ran == {"compact", "compact-manifests", "expire", "orphans"}
    assert rows(trino, name) == before


@pytest.mark.parametrize("file_format", ["PARQUET", "ORC", "AVRO"])
def test_we_repair_what_trino_wrote_and_changed(trino, lake, icekeel, file_format):
    name = create(trino, lake, ["day(ts)"])
    trino.sql(f"ALTER TABLE {name} SET PROPERTIES format = '{file_format}'")
    insert(trino, name, 0, 1, 2)
    trino.sql(f"ALTER TABLE {name} SET PROPERTIES partitioning = ARRAY['b']")
    insert(trino, name, 3, 4)
    for statement in (
        "UPDATE {t} SET s = 'updated' WHERE id IN (1, 31)",
        "ALTER TABLE {t} RENAME COLUMN s TO text",
        "ALTER TABLE {t} ALTER COLUMN n SET DATA TYPE bigint",
        "ALTER TABLE {t} DROP COLUMN f",
        "ALTER TABLE {t} ADD COLUMN extra array(varchar)",
        """MERGE INTO {t} t USING (VALUES 10, 99) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE
        WHEN NOT MATCHED THEN INSERT (id, extra) VALUES (s.id, ARRAY['x', NULL])""",
        "ANALYZE {t}",
    ):
        trino.sql(statement.replace("{t}", name))
    before = rows(trino, name)
    assert icekeel.run("scan", name, "--count").out.strip() == str(len(before))

    icekeel.run("compact", name, "--rewrite-all", "--yes")
    icekeel.run("expire", name, "--older-than", "0s", "--no-quarantine", "--yes")
    icekeel.run("orphans", name, "--older-than", "0s", "--unsafe-recent", "--no-quarantine", "--yes")
    icekeel.run("check", name, "--deep")
    assert rows(trino, name) == before
    assert trino.sql(f'SELECT DISTINCT content, file_format FROM {lake.space}."t$files"') == [[0, "PARQUET"]]
    distinct = {row[0]: row[2] for row in trino.sql(f"SHOW STATS FOR {name}")}
    assert distinct["id"] == len(before)
    trino.sql(f"DELETE FROM {name} WHERE id = 0")
    assert icekeel.run("scan", name, "--count").out.strip() == str(len(before) - 1)


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_trino_reads_what_we_write(trino, lake, icekeel, mode):
    name = f"{lake.space}.t"
    for _stage in write_with_icekeel(icekeel, [name], mode):
        assert [dict(zip(COLUMNS, row, strict=True)) for row in rows(trino, name)] == ROWS
        assert trino.sql(f"SELECT id FROM {name} WHERE s = 'b' AND d >= DATE '2026-02-01'") == [[2]]


@pytest.mark.parametrize("file_format", FORMATS)
def test_trino_reads_an_adopted_table(trino, lake, icekeel, minio, glue, glue_catalog, file_format):  # noqa: F811
    hive = HiveTable(GlueMetastore(glue), minio, file_format)
    hive.add_partitions()
    config = {"default-catalog": "lake", "catalog": {"lake": lake.properties, "hive": glue_catalog}}
    (icekeel.home / ".pyiceberg.yaml").write_text(json.dumps(config))
    name = f"{lake.space}.t"
    adoption = icekeel.run("adopt", hive.name, name, "--from-catalog", "hive")
    assert ("--rewrite-all" in adoption.err) == (file_format == "AVRO")
    if file_format == "AVRO":
        # Trino's Avro reader is not given the partition's values, which is what the warning says.
        in_place = trino.sql(f"SELECT id, userid, price, tags, day, region FROM {name} ORDER BY id")
        assert in_place == [list((row | {"day": None, "region": None}).values()) for row in expected_rows()]
        icekeel.run("compact", name, "--rewrite-all", "--yes")
    found = trino.sql(f"SELECT id, userid, price, tags, day, region FROM {name} ORDER BY id")
    assert found == [list(row.values()) for row in expected_rows()]


def test_trino_plans_with_our_statistics_and_extends_them(trino, lake, icekeel):
    def distinct_values():
        return {row[0]: row[2] for row in trino.sql(f"SHOW STATS FOR {name}") if row[0] in ("id", "s")}

    def insert_ids(first, last):
        trino.sql(
            f"INSERT INTO {name} SELECT n, 'v' || CAST(n % 7 AS varchar) FROM "
            f"UNNEST(sequence({first}, {last})) AS t (n)"
        )

    name = f"{lake.space}.t"
    rows = icekeel.home / "rows.csv"
    rows.write_text("id,s\n" + "".join(f"{n},v{n % 7}\n" for n in range(100)))
    icekeel.run("load", name, rows, "--create", "--partition-by", "bucket(2, id)")
    assert distinct_values() == {"id": None, "s": None}
    icekeel.run("analyze", name, "--yes")
    assert distinct_values() == {"id": 100, "s": 7}
    insert_ids(50, 149)
    assert distinct_values() == {"id": 150, "s": 7}
    rows.write_text("id,s\n149,v2\n150,w\n")
    icekeel.run("load", name, rows)
    assert distinct_values() == {"id": 151, "s": 8}
