import pytest

from support.faulty_tables import FAULTS
from support.forge import DAY, HOUR, KIB, MIB
from support.views import column, pick

BY_REGION = [("region", "identity")]
ACTIONS = ["compact", "compact-deletes", "compact-manifests", "expire", "orphans"]


def crowd(table, *partition, files=6, size=MIB, **options):
    return table.commit([table.data(size, *partition) for _ in range(files)], **options)


def change(step, what):
    return pick(step["forecast"], *(f"{what}_{part}" for part in ["before", "removed", "added", "after"]))


@pytest.fixture
def neglected(forge):
    """Needs every action: 24 small files in eu, and 6 delete files on a large one in us."""
    table = forge(spec=BY_REGION)
    for days in range(40, 16, -1):
        crowd(table, "eu", files=1, ago=days * DAY)
    large = table.data(512 * MIB, "us")
    table.commit([large, *(table.position_deletes(large) for _ in range(6))])
    return table


@pytest.fixture
def statements(icekeel, warehouse):
    def for_engine(engine, action="compact"):
        return icekeel.steps("-c", warehouse, "--for", engine, "--for-catalog", "lake")[action]["statements"]

    return for_engine


def test_steps_come_in_order_each_with_its_forecast(icekeel, neglected):
    steps = icekeel.steps(neglected)
    assert list(steps) == ACTIONS
    assert set(column(steps.values(), "status")) == {"planned"}
    assert (change(steps["compact"], "data_files"), steps["compact"]["forecast"]["bytes_read"]) == (
        (25, 24, 1, 2),
        24 * MIB,
    )
    assert change(steps["compact-deletes"], "delete_files") == (6, 6, 1, 1)
    assert steps["compact-deletes"]["forecast"]["bytes_read"] == 6 * KIB
    assert change(steps["compact-manifests"], "manifests") == (4, 4, 2, 2)
    assert steps["expire"]["forecast"]["snapshots_removed"] == 23
    assert steps["orphans"]["forecast"]["bytes_freed"] is None


def test_only_and_skip_choose_actions(icekeel, neglected):
    assert list(icekeel.steps(neglected, "--only", "expire,compact")) == ["compact", "expire"]
    assert list(icekeel.steps(neglected, "--skip", "compact,orphans")) == ACTIONS[1:4]


def test_the_plan_id_changes_only_with_the_plan(icekeel, neglected):
    first = icekeel.json("plan", neglected)["plan_id"]
    assert icekeel.json("plan", neglected, "--for", "trino", "--threads", 1)["plan_id"] == first
    crowd(neglected, "eu")
    assert icekeel.json("plan", neglected)["plan_id"] != first


@pytest.mark.parametrize(
    ("sizes", "removed_and_added"),
    [
        pytest.param([1] * 4, None, id="too few"),
        pytest.param([1] * 5, (5, 1), id="just enough"),
        pytest.param([384] * 9, None, id="at three quarters of the target"),
        pytest.param([1] * 5 + [500, 900], (5, 1), id="well-sized files stay"),
        pytest.param([200] * 3, (3, 2), id="few, but more than one target"),
        pytest.param([105] * 10, (10, 2), id="a small remainder is spread"),
        pytest.param([2048], (1, 4), id="too large"),
    ],
)
def test_compaction_chooses_files_as_spark_does(icekeel, forge, sizes, removed_and_added):
    table = forge()
    table.commit([table.data(size * MIB) for size in sizes])
    step = icekeel.steps(table).get("compact")
    assert (step and change(step, "data_files")[1:3]) == removed_and_added


@pytest.mark.parametrize(
    ("old", "new", "values", "removed_and_added"),
    [
        ([("ts", "hour")], [("ts", "day")], range(50), (48, 2)),
        ([("ts", "day")], [("ts", "month")], range(59), (59, 2)),
        ([("id", "identity")], [("id", "truncate[10]")], range(30), (30, 3)),
        ([("id", "truncate[10]")], [("id", "truncate[100]")], range(0, 200, 10), (20, 2)),
        ([("id", "bucket[16]")], [("id", "bucket[2]")], range(16), (16, 2)),
        ([("id", "identity")], [], range(9), (9, 1)),
        ([("id", "bucket[16]")], [("id", "bucket[3]")], range(16), None),
        ([("id", "truncate[100]")], [("id", "truncate[10]")], range(0, 900, 100), None),
        ([("region", "truncate[2]")], [("region", "truncate[1]")], ["a" + c for c in "bcdef"], (5, 1)),
        ([("ts", "day")], [("ts", "hour")], range(9), None),
        ([("id", "identity")], BY_REGION, range(9), None),
    ],
)
def test_files_of_an_old_spec_are_merged_if_they_land_in_one_partition(
    icekeel, forge, old, new, values, removed_and_added
):
    table = forge(spec=old)
    table.commit([table.data(MIB, value) for value in values])
    table.set_spec(new)
    table.save()
    step = icekeel.steps(table).get("compact")
    assert (step and change(step, "data_files")[1:3]) == removed_and_added


def test_a_budget_keeps_what_gains_most_per_byte_across_tables(icekeel, forge, warehouse):
    first, second = forge("db/a", spec=BY_REGION), forge("db/b", spec=BY_REGION)
    crowd(first, "dear", files=20, size=20 * MIB)
    crowd(first, "fair", files=10, size=2 * MIB)
    crowd(second, "cheap", files=6, size=MIB)

    def chosen(budget):
        steps = icekeel.json("plan", "-c", warehouse, "--only", "compact", "--budget", budget)["steps"]
        return {row["values"]["region"] for step in steps for row in step["partitions"]}

    assert chosen("5MiB") == set()
    assert chosen("25MiB") == {"cheap"}
    assert chosen("26MiB") == {"cheap", "fair"}
    assert chosen("1g") == {"cheap", "fair", "dear"}


def test_expiry_costs_no_budget(icekeel, neglected):
    assert list(icekeel.steps(neglected, "--budget", "1")) == ["expire", "orphans"]


def test_recently_written_partitions_are_left_to_settle(icekeel, forge):
    table = forge(spec=BY_REGION)
    crowd(table, "quiet", ago=5 * HOUR)
    crowd(table, "busy", ago=5 * HOUR - 1)
    crowd(table, "busy", files=1, ago=HOUR)
    assert column(icekeel.steps(table, "--settled-for", "3h")["compact"]["partitions"], "partition") == [
        "region=quiet"
    ]


def test_trino_gets_a_statement_for_every_step(neglected, statements):
    assert [statement for action in ACTIONS for statement in statements("trino", action)] == [
        f'ALTER TABLE "lake"."db"."t" EXECUTE {call}'
        for call in [
            "optimize(file_size_threshold => '384MB') WHERE \"region\" = 'eu'",
            "optimize(file_size_threshold => '384MB') WHERE \"region\" = 'us'",
            "optimize_manifests",
            "expire_snapshots(retention_threshold => '19d')",
            "remove_orphan_files(retention_threshold => '7d')",
        ]
    ]


def test_athena_gets_only_the_statements_that_it_has(neglected, statements):
    every = [statement for action in ACTIONS for statement in statements("athena", action)]
    assert [statement.partition(" SET TBLPROPERTIES")[0] for statement in every] == [
        "OPTIMIZE db.t REWRITE DATA USING BIN_PACK WHERE \"region\" = 'eu'",
        "OPTIMIZE db.t REWRITE DATA USING BIN_PACK WHERE \"region\" = 'us'",
        "ALTER TABLE db.t",
        "VACUUM db.t",
        "ALTER TABLE db.t",
    ]


def test_athena_is_told_the_longer_retention_before_it_vacuums(forge, statements):
    FAULTS["old-snapshots"](forge("db/_t", properties={"history.expire.max-snapshot-age-ms": str(8 * DAY)}))
    assert statements("athena", "expire") == [
        "ALTER TABLE db.`_t` SET TBLPROPERTIES"
        " ('vacuum_max_snapshot_age_seconds' = '691200', 'vacuum_min_snapshots_to_keep' = '1')",
        "VACUUM db.`_t`",
    ]


def test_athena_gets_nothing_for_version_3(forge, statements):
    crowd(forge(version=3))
    assert statements("athena") == []


def test_athena_gets_at_most_100_partitions_a_statement(forge, statements):
    table = forge(spec=[("id", "identity")])
    table.commit([table.data(MIB, number) for number in range(101) for _ in range(5)])
    assert [statement.count(",") + 1 for statement in statements("athena")] == [100, 1]


@pytest.mark.parametrize(
    ("kind", "transform", "value", "predicate"),
    [
        ("string", "identity", "x'; DROP TABLE t; --", "\"c\" = 'x''; DROP TABLE t; --'"),
        ("string", "identity", "back\\slash", "\"c\" = 'back\\slash'"),
        ("string", "identity", "a\n\\'b", "\"c\" = U&'a\\000A\\\\''b'"),
        ("string", "identity", None, '"c" IS NULL'),
        ("string", "identity", "null", "\"c\" = 'null'"),
        ("boolean", "identity", False, '"c" = false'),
        ("decimal(9,2)", "identity", (-5).to_bytes(16, signed=True), "\"c\" = DECIMAL '-0.05'"),
        ("binary", "identity", b"\x00'", "\"c\" = X'0027'"),
        ("long", "truncate[10]", -10, '"c" >= -10 AND "c" < 0'),
        ("date", "month", -1, "\"c\" >= DATE '1969-12-01' AND \"c\" < DATE '1970-01-01'"),
        (
            *("timestamptz", "day", 19_000),
            "\"c\" >= TIMESTAMP '2022-01-08 00:00:00 UTC' AND \"c\" < TIMESTAMP '2022-01-09 00:00:00 UTC'",
        ),
    ],
)
def test_partition_values_become_exact_predicates(forge, statements, kind, transform, value, predicate):
    crowd(forge(columns={"id": "long", "c": kind}, spec=[("c", transform)]), value)
    for engine in ["athena", "trino"]:
        assert [statement.partition(" WHERE ")[2] for statement in statements(engine)] == [predicate]


def conditions(statements):
    return sorted(statement.partition(" WHERE ")[2] for statement in statements)


@pytest.mark.parametrize("engine", ["athena", "trino"])
def test_an_or_spans_one_column_and_selects_no_other_partition(forge, statements, engine):
    table = forge(spec=[("id", "identity"), ("region", "identity")])
    # Partitions are named in order of gain.
    for rank, partition in enumerate([(1, "eu"), (2, "eu"), (None, "eu"), (3, "us")]):
        crowd(table, *partition, files=9 - rank)
    assert conditions(statements(engine)) == [
        '"region" = \'eu\' AND ("id" IN (1, 2) OR "id" IS NULL)',
        '"region" = \'us\' AND "id" = 3',
    ]


@pytest.mark.parametrize("engine", ["athena", "trino"])
@pytest.mark.parametrize(
    ("older", "condition"),
    [
        ([], ""),
        ([("region", "identity")], "\"region\" = 'eu'"),
        ([("region", "void"), ("id", "bucket[4]")], ""),
        ([("id", "truncate[100]")], '"id" >= 100 AND "id" < 200'),
        ([("id", "identity")], '"id" >= 120 AND "id" < 130'),
    ],
    ids=str,
)
def test_a_condition_selects_whole_partitions_of_every_spec(forge, statements, engine, older, condition):
    table = forge(spec=older)
    crowd(table, *[None] * len(older), files=1, size=512 * MIB)
    table.set_spec([("region", "identity"), ("id", "truncate[10]")])
    crowd(table, "eu", 120)
    assert conditions(statements(engine)) == [condition]


@pytest.mark.parametrize("engine", ["spark", "athena", "trino"])
def test_a_condition_that_reaches_another_specs_files_is_withheld_under_a_limit(icekeel, forge, engine):
    table = forge(spec=BY_REGION)
    crowd(table, "eu", ago=2 * DAY)
    table.set_spec([*BY_REGION, ("id", "identity")])
    crowd(table, "eu", 1, size=100 * MIB)
    for limit in (["--budget", "20MiB"], ["--settled-for", "1d"]):
        step = icekeel.steps(table, "--for", engine, *limit)["compact"]
        assert (len(step["partitions"]), step["statements"]) == (1, [])


def test_trino_is_warned_of_for_version_3(icekeel, forge):
    crowd(table := forge(version=3))
    assert "format version 3" in icekeel.steps(table, "--for", "trino")["compact"]["caveats"][-1]


def test_hostile_names_stay_inside_their_quotes(forge, statements):
    name = 'a"; b`c'
    crowd(forge(f"my db/{name}", columns={"id": "long", name: "int"}, spec=[(name, "identity")]), 1)
    where = 'WHERE "a""; b`c" = 1'
    assert statements("athena") == [f'OPTIMIZE `my db`.`a"; b``c` REWRITE DATA USING BIN_PACK {where}']
    assert statements("trino") == [
        f'ALTER TABLE "lake"."my db"."a""; b`c" EXECUTE optimize(file_size_threshold => \'384MB\') {where}'
    ]


@pytest.mark.parametrize("engine", ["spark", "athena", "trino"])
def test_a_script_is_only_comments_and_the_plans_statements(icekeel, neglected, engine):
    crowd(neglected, "x\nDROP TABLE t;")
    neglected.ref("y\nDROP TABLE t;", next(iter(neglected.snapshots.values())))
    script = icekeel.run("plan", neglected, "--for", engine).out
    steps = icekeel.steps(neglected, "--for", engine).values()
    code = [line for line in script.splitlines() if line and not line.startswith("--")]
    assert code == [f"{statement};" for step in steps for statement in step["statements"]]
