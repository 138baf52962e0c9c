"""expire-rows, and the policy's keep-rows."""

import shlex
from datetime import UTC, datetime, timedelta

import fastavro
import pyarrow as pa
import pytest

NOW = datetime.now(UTC)
FLAGS = ("--column", "ts", "--older-than", "30d", "--yes")


def add(house, *ages, flags=()):
    """One file, with a row of each age in days. Its id is its age, or -1 for a null time."""
    times = [None if age is None else NOW - timedelta(days=age) for age in ages]
    ids = [-1 if age is None else age for age in ages]
    house.fill(pa.table({"id": ids, "ts": pa.array(times, pa.timestamp("us", "UTC"))}), *flags)


def ages(house):
    return sorted(row["id"] for row in house.records())


def policy(house, keep="{column: ts, for: 30d}", more=""):
    return "--policy", house.file(
        "policy.yaml", f"version: 1\ntables:\n  - match: db.*\n    keep-rows: {keep}\n{more}"
    )


@pytest.mark.parametrize("metrics", ["full", "none"])
def test_it_drops_whole_old_files_in_a_delete_that_can_be_undone(house, metrics):
    add(house, 50, 40, flags=["--property", f"write.metadata.metrics.default={metrics}"])
    for file in ((45, 20), (60, None), (10, 1)):
        add(house, *file)
    before = ages(house)
    (step,) = house.json("expire-rows", "db.t", *FLAGS)["steps"]
    assert (ages(house), step["actual"]["rows_removed"]) == ([-1, 1, 10, 20, 45, 60], 2)
    assert house.load().current_snapshot().summary.operation.value == "delete"
    house.icekeel.run(*shlex.split(step["undo"])[1:], "--yes")
    assert ages(house) == before
    house.run("expire-rows", "db.t", *FLAGS, "--exact")
    assert ages(house) == [-1, 1, 10, 20]


def test_a_wrong_bound_drops_no_row(house):
    add(house, 50, 1)
    (manifest,) = house.folder.rglob("*-m0.avro")
    with manifest.open("rb") as file:
        reader = fastavro.reader(file)
        (entry,), schema, header = list(reader), reader.writer_schema, reader.metadata
    entry["data_file"]["upper_bounds"] = entry["data_file"]["lower_bounds"]
    with manifest.open("wb") as file:
        fastavro.writer(
            file, schema, [entry], metadata={k: v for k, v in header.items() if not k.startswith("avro.")}
        )
    (step,) = house.json("expire-rows", "db.t", *FLAGS)["steps"]
    assert (step["forecast"]["rows_removed"], step["status"], ages(house)) == (2, "skipped", [1, 50])


def test_a_date_is_old_only_once_its_whole_day_is(house):
    house.fill("id,ts\n1,2020-01-01\n2,2020-01-02\n", "--partition-by", "ts")
    house.run("expire-rows", "db.t", "--column", "ts", "--older-than", "2020-01-02T23:00Z", "--yes")
    assert ages(house) == [2]


def test_fix_expires_rows_only_where_configured_and_before_it_compacts(house):
    for age in (40, *range(7)):
        add(house, age)
    assert "expire-rows" not in [step["action"] for step in house.json("plan", "db.t")["steps"]]
    assert (
        "actions lack"
        in house.json("plan", "db.t", *policy(house, more="    actions: [compact]\n"))["notes"][0]["message"]
    )
    house.run("plan", "db.t", *policy(house), "--out", "plan.json")
    steps = house.json("apply", "plan.json", "--yes")["steps"]
    assert [(step["action"], step["actual"]["data_files_after"]) for step in steps[:2]] == [
        ("expire-rows", 7),
        ("compact", 1),
    ]
    assert ages(house) == list(range(7))


def test_unattended_it_refuses_a_large_share_and_the_other_repairs_go_on(house):
    for age in (40, 41, 42, 1, 2, 3):
        add(house, age)
    assert "50%" in house.refused("expire-rows", "db.t", *policy(house), "--yes")
    steps = house.json("fix", "db.t", *policy(house), "--yes", status=1)["steps"]
    assert [step["status"] for step in steps[:2]] == ["failed", "done"]
    house.run("fix", "db.t", *policy(house, "{column: ts, for: 30d, exact: true, max-share: 60%}"), "--yes")
    assert ages(house) == [1, 2, 3]


def test_mistakes_name_their_cause(house):
    add(house, 40)
    assert "not a date or a timestamp" in house.refused("expire-rows", "db.t", "--column", "id", *FLAGS[2:])
    assert "keep-rows" in house.refused("expire-rows", "db.t", "--yes")
    assert "go together" in house.refused("expire-rows", "db.t", "--column", "ts", "--yes", status=2)
    assert "line 4" in house.refused("fix", "db.t", *policy(house, "{column: ts}"), "--yes", status=2)


def test_a_retention_that_looks_like_a_slip_is_refused(house):
    house.fill("id,ts\n1,2020-01-01 00:00:00\n")
    cut = ["expire-rows", "db.t", "--column", "ts", "--yes", "--older-than"]
    assert "not months" in house.refused(*cut, "6m", status=2)
    assert "in the future" in house.refused(*cut, "2962-01-01", status=2)
    policy = house.file(
        "policy.yaml", "version: 1\ntables: [{match: db.t, keep-rows: {column: ts, for: 6m}}]\n"
    )
    assert "m means minutes" in house.refused("fix", "db.t", "--yes", "--policy", policy, status=2)


@pytest.mark.parametrize(
    ("kind", "kept"), [("timestamp_ntz", [2, 3]), ("timestamptz", [3]), ("date", [1, 2, 3])]
)
def test_a_value_without_a_zone_stays_while_any_zone_has_it_within_the_retention(house, kind, kept):
    times = ["2020-01-01 17:00:00", "2020-01-01 19:00:00", "2020-01-02 07:00:00"]
    rows = [f"{n},{time[:10] if kind == 'date' else time}" for n, time in enumerate(times, 1)]
    text = "id,ts\n0," + ("2019-12-31" if kind == "date" else "2019-12-31 00:00:00") + "\n" + "\n".join(rows)
    house.fill(
        text.replace(":00:00", ":00:00Z") if kind == "timestamptz" else text,
        "--schema",
        f"id long, ts {kind}",
    )
    house.run(
        "expire-rows", "db.t", "--column", "ts", "--older-than", "2020-01-02T06:00Z", "--exact", "--yes"
    )
    assert [row[0] for row in house.tuples()] == kept
