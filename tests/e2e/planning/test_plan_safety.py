"""A plan's statements run on production tables, so each must do no more than the plan says."""

from datetime import datetime

import pytest

from support.forge import DAY, GIB, HOUR, MIB, MINUTE
from support.program import findings

CHECKPOINT = "flink.max-committed-checkpoint-id"


def age(table, days=(30, 20, 10), **options):
    return [table.commit([table.data()], ago=ago * DAY, **options) for ago in days]


def checkpoint(table, job, days, **options):
    return table.commit(
        [table.data()], ago=days * DAY, summary={CHECKPOINT: 1, "flink.job-id": job}, **options
    )


def older_than_ms(step):
    return round(datetime.fromisoformat(step["older_than"]).timestamp() * 1000)


def test_orphans_are_not_sought_in_a_folder_that_another_table_shares(icekeel, forge):
    table = forge()
    age(table)
    arguments = ("db.t", "-c", table.folder.parents[1], "--for", "athena")
    assert list(icekeel.steps(*arguments)) == ["expire", "orphans"]
    forge("db/renamed", location=f"{table.location}/inner")
    plan = icekeel.json("plan", *arguments)
    assert [(step["action"], step["statements"]) for step in plan["steps"]] == [("expire", [])]
    assert "db.renamed keeps its files in the same folder" in plan["notes"][0]["message"]


def test_the_way_back_from_a_duplicated_file_is_not_expired(icekeel, forge):
    table = forge()
    table.commit(age(table)[0].files())
    assert icekeel.steps(table) == {}


def test_files_that_a_short_list_has_lost_are_not_freed(icekeel, forge):
    table = forge()
    age(table)
    table.alter_list = lambda avro: avro.records.pop()
    table.commit([table.data()], operation="overwrite")
    assert icekeel.steps(table) == {}
    assert findings(icekeel.doctor(table))["summary-mismatch"]["severity"] == "high"


def test_a_superseded_metadata_file_gets_no_plan(icekeel, forge):
    table = forge()
    age(table)
    older = table.metadata_path
    assert "expire" in icekeel.steps(older)
    table.save()
    plan = icekeel.json("plan", older)
    assert plan["steps"] == []
    assert table.metadata_path.name in plan["notes"][0]["message"]


def test_athena_spares_files_that_are_being_written(icekeel, forge):
    table = forge(properties={"history.expire.max-snapshot-age-ms": str(10 * MINUTE)})
    age(table)
    alter, _ = icekeel.steps(table, "--for", "athena")["expire"]["statements"]
    assert f"'vacuum_max_snapshot_age_seconds' = '{3 * 86_400}'" in alter


def test_snapshots_kept_by_count_survive_however_many_commits_the_rewrites_make(icekeel, forge):
    table = forge(properties={"history.expire.min-snapshots-to-keep": "3"})
    snapshots = [table.commit([table.data(MIB)], ago=days * DAY) for days in range(30, 25, -1)]
    expire = icekeel.steps(table)["expire"]
    assert expire["forecast"]["snapshots_removed"] == 3
    assert older_than_ms(expire) == snapshots[2].timestamp_ms + 1


def test_a_statement_keeps_the_checkpoint_of_every_flink_job(icekeel, forge):
    table = forge()
    jobs = ["early", "early", "busy", "idle", "busy", "busy"]
    snapshots = [checkpoint(table, job, 30 - days) for days, job in enumerate(jobs)]
    expire = icekeel.steps(table)["expire"]
    assert (expire["forecast"]["snapshots_added"], older_than_ms(expire)) == (
        2,
        snapshots[0].timestamp_ms + 1,
    )


def test_a_flink_checkpoint_on_a_branch_is_kept(icekeel, forge):
    table = forge()
    age(table, [40, 39])
    kept = checkpoint(table, "job", 30, branch="staging")
    age(table, [20], branch="staging")
    expire = icekeel.steps(table)["expire"]
    assert expire["forecast"]["snapshots_removed"] == 1
    assert older_than_ms(expire) <= kept.timestamp_ms


@pytest.mark.parametrize("engine", ["spark", "trino", "athena"])
def test_no_statement_is_given_where_a_branchs_own_age_would_pass_the_checkpoint(icekeel, forge, engine):
    table = forge()
    age(table, [40])
    checkpoint(table, "job", 30)
    table.ref("main", age(table, [20])[0], "branch", max_snapshot_age_ms=DAY)
    assert icekeel.steps(table, "--for", engine)["expire"]["statements"] == []


def test_a_statement_for_the_whole_table_is_flagged_and_withheld_under_a_budget(icekeel, forge):
    table = forge()
    table.commit([table.data(MIB) for _ in range(10)])
    table.set_spec([("region", "identity")])
    table.commit([table.data(100 * MIB, "eu") for _ in range(10)])
    assert "whole table" in icekeel.steps(table, "--for", "spark")["compact"]["caveats"][1]
    assert icekeel.steps(table, "--for", "spark", "--budget", "20MiB")["compact"]["statements"] == []


def test_a_dangling_equality_delete_rewrites_no_data(icekeel, forge):
    table = forge()
    table.commit([table.data(GIB // 2), table.equality_deletes()])
    assert icekeel.steps(table, "--for", "spark")["compact-deletes"]["statements"] == []


def test_files_whose_commit_has_expired_are_not_taken_for_settled(icekeel, forge):
    table = forge(spec=[("region", "identity")])
    table.commit([table.data(MIB, "eu") for _ in range(6)], ago=3 * HOUR)
    table.commit([table.data(512 * MIB, "us")], ago=2 * HOUR)
    del table.metadata["snapshots"][0]
    table.save()
    assert icekeel.steps(table, "--settled-for", "1d") == {}
    assert "compact" in icekeel.steps(table, "--settled-for", "1h")


def test_an_unreadable_retention_is_not_fixed_by_removing_it(icekeel, forge):
    table = forge(properties={"history.expire.max-snapshot-age-ms": "90d"})
    assert (
        findings(icekeel.doctor(table))["invalid-property"]["command"]
        == f"icekeel inspect {table} properties"
    )
