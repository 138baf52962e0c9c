"""Glue: what a commit keeps, what each kind of failure means, denials, and optimizers."""

import pytest

from support.lakes.glue import ACCOUNT, answer, fault
from support.lakes.proxy import Proxy, Reply
from support.program import findings

COMPACT = ("--min-input-files", "2", "--yes")
SMALL = ("--threshold", "min-input-files=2")


@pytest.fixture
def lake(open_lake):
    return open_lake("glue")


@pytest.fixture
def name(lake):
    return lake.trickle(commits=2)


def operations(lake, name):
    return [snapshot.summary.operation.value for snapshot in lake.catalog.load_table(name).snapshots()]


def redefine(glue, name, change):
    """Edits the definition as the console would."""
    table = glue.table(name)
    definition = {key: table[key] for key in ("Name", "TableType", "Parameters", "StorageDescriptor")}
    change(definition)
    glue.client.update_table(DatabaseName=table["DatabaseName"], TableInput=definition)


def deny(glue, is_denied, message="User: arn:aws:iam::123456789012:user/ana is not authorized"):
    def inject_fault(operation, body, serve):
        return fault("AccessDeniedException", message) if is_denied(operation, body) else serve()

    glue.inject_fault = inject_fault


def test_other_tables_are_listed_as_such_and_skipped(icekeel, lake, glue):
    name = lake.trickle(commits=0)
    redefine(glue, name, lambda table: table["Parameters"].update(table_type="Iceberg"))
    for definition in (
        {"Name": "csv"},
        {"Name": "delta", "Parameters": {"spark.sql.sources.provider": "delta"}},
        {"Name": "report", "TableType": "VIRTUAL_VIEW"},
    ):
        glue.client.create_table(DatabaseName=lake.space, TableInput=definition)
    listing = icekeel.json("ls")
    assert [table["table"] for table in listing["tables"]] == [name]
    kinds = {table["name"]: table["kind"] for table in listing["foreign_tables"]}
    assert kinds == {"csv": "Hive table", "delta": "Delta Lake table", "report": "view"}
    assert f"{lake.space}.csv  (Hive table; skipped)" in icekeel.run("ls").out
    assert icekeel.doctor()["table"] == name
    assert "not an Iceberg table" in icekeel.run("drop", f"{lake.space}.csv", "--yes", status=1).err
    assert "already exists" in icekeel.run("create", f"{lake.space}.csv", "--schema", "a int", status=1).err


def test_a_name_that_glue_would_fold_or_cannot_hold_is_refused(icekeel, lake, glue):
    for name in (f"{lake.space}.Events", "a.b.c"):
        assert "lower case" in icekeel.run("create", name, "--schema", "a int", status=2).err
    assert glue.sent("CreateTable") == []


def test_a_commit_is_locked_and_keeps_the_rest_of_the_definition(icekeel, lake, glue, name):
    def annotate(table):
        table.update(Description="Typed in the console", Owner="ana", Retention=7)
        table["Parameters"]["classification"] = "parquet"
        table["StorageDescriptor"]["AdditionalLocations"] = ["s3://elsewhere/data"]
        table["StorageDescriptor"]["Columns"][2]["Comment"] = "Free text"

    redefine(glue, name, annotate)
    before = glue.table(name)
    lake.configure({"glue.id": ACCOUNT})
    icekeel.run("compact", name, *COMPACT)

    (update,) = glue.sent("UpdateTable")
    assert (update["VersionId"], update["SkipArchive"], update["CatalogId"]) == (
        before["VersionId"],
        True,
        ACCOUNT,
    )
    after = glue.table(name)
    for key in ("Description", "Owner", "Retention", "TableType", "StorageDescriptor"):
        assert after[key] == before[key]
    assert after["Parameters"]["classification"] == "parquet"
    assert after["Parameters"]["previous_metadata_location"] == before["Parameters"]["metadata_location"]

    lake.configure({"glue.skip-archive": "false"})
    added = f"tags map<string, array<decimal(9, 2)>> comment '{'é' * 300}'"
    icekeel.run("alter", name, "--rename-column", "note to remark", "--add-column", added)
    assert glue.sent("UpdateTable")[-1]["SkipArchive"] is False
    columns = {column["Name"]: column for column in glue.table(name)["StorageDescriptor"]["Columns"]}
    current = [
        key for key, column in columns.items() if column["Parameters"]["iceberg.field.current"] == "true"
    ]
    assert current == ["id", "part", "remark", "tags"]
    assert columns["remark"]["Comment"] == "Free text"
    assert (columns["tags"]["Type"], columns["tags"]["Comment"]) == (
        "map<string,array<decimal(9,2)>>",
        "é" * 255,
    )


def test_a_writer_that_commits_between_the_read_and_the_update_loses_nothing(icekeel, lake, glue, name):
    rivals = iter([20, 21])

    def race(serve):
        lake.append(name, [next(rivals)])
        return serve()

    glue.break_next("UpdateTable", race, times=2)
    icekeel.run("compact", name, *COMPACT)
    assert glue.stale_updates == 2
    assert [row["id"] for row in lake.rows(name)] == list(range(22))
    assert operations(lake, name) == ["append"] * 4 + ["replace"]


def test_no_update_is_sent_without_a_version(icekeel, glue, name):
    glue.extras = {"VersionId": None}
    assert "VersionId" in icekeel.run("compact", name, *COMPACT, status=1).err
    assert glue.sent("UpdateTable") == []


def after_serving(reply):
    return lambda serve: serve() and reply


FAULTS = {
    "500": lambda _: fault("InternalServiceException", status=500),
    "timeout": lambda _: fault("OperationTimeoutException"),
    "throttled": lambda _: fault("ThrottlingException", "Rate exceeded"),
    "cut": lambda _: None,
    "expired": lambda _: fault("ExpiredTokenException", "The security token is expired"),
    "lost reply": after_serving(None),
    "500 after success": after_serving(Reply(500)),
    "sent twice": lambda serve: serve() and serve(),
}


def test_a_read_that_fails_is_tried_again(icekeel, glue, name):
    for how in FAULTS.values():
        glue.break_next("GetTable", how)
        assert icekeel.doctor(name)["inventory"]["records"] == 20


@pytest.mark.parametrize(
    ("what", "status", "updates"),
    [
        ("500", 4, 1),
        ("timeout", 4, 1),
        ("cut", 4, 1),
        ("throttled", 0, 2),
        ("expired", 0, 2),
        ("lost reply", 0, 1),
        ("500 after success", 0, 1),
        ("sent twice", 0, 1),
    ],
)
def test_a_commit_that_fails_lands_at_most_once(icekeel, lake, glue, name, what, status, updates):
    rows = lake.rows(name)
    glue.break_next("UpdateTable", FAULTS[what])
    icekeel.run("compact", name, *COMPACT, status=status)
    assert len(glue.sent("UpdateTable")) == updates
    assert operations(lake, name).count("replace") == (status == 0)
    assert lake.rows(name) == rows


def test_a_commit_that_lands_after_the_command_has_ended_finds_its_files(icekeel, lake, glue, name):
    rows, held = lake.rows(name), []
    glue.break_next("UpdateTable", held.append)
    assert icekeel.json("compact", name, *COMPACT, status=4)["steps"][0]["status"] == "unknown"
    assert held[0]().status == 200
    assert (operations(lake, name)[-1], lake.rows(name)) == ("replace", rows)


@pytest.mark.parametrize("refusal", ["AccessDeniedException", "ExpiredTokenException", "ThrottlingException"])
def test_a_commit_that_is_refused_leaves_no_file(icekeel, lake, glue, minio, name, refusal):
    lake.configure({"glue.max-retries": "1"})
    before = minio.objects(lake.properties["warehouse"])
    glue.break_next("UpdateTable", lambda _: fault(refusal), times=9)
    error = icekeel.run("compact", name, *COMPACT, status=1).err
    assert refusal in error
    assert ("glue:UpdateTable" in error) == (refusal == "AccessDeniedException")
    assert minio.objects(lake.properties["warehouse"]) == before


def test_a_create_whose_reply_is_lost_succeeds(icekeel, lake, glue):
    glue.break_next("CreateTable", FAULTS["lost reply"])
    icekeel.run("create", f"{lake.space}.t", "--schema", "id bigint")
    assert lake.rows(f"{lake.space}.t") == []


def test_a_rename_loses_no_commit_that_races_with_it(icekeel, lake, glue, name):
    glue.break_next("CreateTable", lambda serve: lake.append(name, [20]) or serve())
    assert "another writer" in icekeel.run("rename", name, "renamed", status=1).err
    assert [table["table"] for table in icekeel.json("ls")["tables"]] == [name]
    assert len(lake.rows(name)) == 21

    deny(glue, lambda operation, _: operation == "DeleteTable")
    assert "the old name is left" in icekeel.run("rename", name, "renamed", status=1).err
    assert "metadata_location" not in glue.table(name)["Parameters"]
    assert len(lake.rows(f"{lake.space}.renamed")) == 21
    deny(glue, lambda *_: False)
    icekeel.run("drop", name, "--yes")


def test_a_denial_names_the_action_and_stops_nothing_else(icekeel, lake, glue, name):
    hidden = lake.trickle("hidden", commits=0)
    lake.catalog.create_namespace("closed")
    deny(glue, lambda _, body: body.get("DatabaseName") == "closed" or body.get("Name") == "hidden")

    listing = icekeel.json("ls", status=1)
    assert [table["table"] for table in listing["tables"]] == [hidden, name]
    assert [(e["table"], "glue:GetTables " in e["next_step"]) for e in listing["errors"]] == [
        ("closed.*", True)
    ]
    icekeel.run("ls", lake.space)

    report = icekeel.json("doctor", status=1)
    assert [table["table"] for table in report["tables"]] == [name]
    assert [error["table"] for error in report["errors"]] == [hidden, "closed.*"]
    assert "glue:GetTable " in report["errors"][0]["next_step"]
    for pattern in ("closed", "c*.t", "*", "closed.t"):
        assert "AccessDenied" in icekeel.run("doctor", pattern, "--exclude", hidden, status=1).err
    icekeel.run("doctor", "--exclude", "closed", "--exclude", hidden)

    icekeel.run("fix", "--all", *SMALL, "--yes", status=1)
    icekeel.run("expire", name, "--older-than", "0s", "--yes")
    assert operations(lake, name) == ["replace"]


def test_diagnosis_needs_only_read_permission(icekeel, glue, name):
    deny(glue, lambda operation, _: "Get" not in operation)
    for command in (["doctor", name], ["plan", name], ["inspect", name, "files"], ["check", name]):
        assert icekeel.run(*command).err == ""


def test_lake_formation_is_named_and_the_rest_endpoint_offered(icekeel, lake, glue, name):
    deny(glue, lambda *_: True, "Insufficient Lake Formation permission(s) on t")
    (error,) = icekeel.json("doctor", name, status=1)["errors"]
    assert "Lake Formation denies glue:GetTable" in error["message"]
    assert f"uri={glue.url}/iceberg" in error["next_step"]

    # More often Glue answers, and it is S3 that refuses.
    deny(glue, lambda *_: False)
    glue.extras = {"IsRegisteredWithLakeFormation": True}
    with Proxy(interceptor=lambda *_: Reply(403, b"<Error><Code>AccessDenied</Code></Error>")) as s3:
        lake.configure({"s3.endpoint": s3.url})
        (error,) = icekeel.json("doctor", name, status=1)["errors"]
    assert "Lake Formation governs" in error["next_step"]
    assert f"uri={glue.url}/iceberg" in error["next_step"]


def test_an_optimizers_work_is_left_to_it(icekeel, lake, glue, name):
    glue.optimizers["t"] = {"compaction": False}
    assert "managed-upkeep" not in findings(icekeel.doctor(name))

    glue.optimizers["t"] = {"compaction": True, "orphan_file_deletion": True}
    finding = findings(icekeel.doctor(name))["managed-upkeep"]
    assert finding["severity"] == "low"
    assert finding["evidence"] == {
        "manager": "a Glue optimizer",
        "actions": ["compact", "compact-deletes", "orphans"],
    }
    assert icekeel.steps(name, *SMALL) == {}
    assert "budget" not in icekeel.run("plan", name, *SMALL, "--budget", "1").out
    assert "left to a Glue optimizer" in icekeel.run("fix", name, *SMALL, "--yes").out
    assert glue.sent("UpdateTable") == []
    assert list(icekeel.steps(name, *SMALL, "--include-managed")) == ["compact", "orphans"]

    assert "also the work of a Glue optimizer" in icekeel.run("compact", name, *COMPACT).out
    assert operations(lake, name)[-1] == "replace"


def test_optimizers_that_cannot_be_seen_are_one_warning(icekeel, lake, glue):
    names = [lake.trickle(name, commits=0) for name in "ab"]
    deny(glue, lambda operation, _: operation == "BatchGetTableOptimizer")
    result = icekeel.run("doctor", "--json")
    assert [table["table"] for table in result.json["tables"]] == names
    assert result.err.count("glue:BatchGetTableOptimizer") == 1


def test_s3_tables_maintains_itself_and_is_never_dropped(icekeel, glue, name):
    def managed():
        evidence = findings(icekeel.doctor(name))["managed-upkeep"]["evidence"]
        return evidence["manager"], "expire" in evidence["actions"]

    glue.extras = {"FederatedTable": {"ConnectionName": "aws:s3tables"}}
    assert managed() == ("S3 Tables", True)
    icekeel.run("ref", "create", name, "kept", "--tag")
    assert managed() == ("S3 Tables", False)
    icekeel.run("drop", name, "--yes", status=1)
    icekeel.run("rename", name, "renamed", status=1)
    assert glue.sent("DeleteTable") + glue.sent("CreateTable") == []


def test_pages_that_never_end_are_an_error(icekeel, lake, glue):
    glue.inject_fault = lambda *_: answer({"DatabaseList": [], "NextToken": "again"})
    assert "circle" in icekeel.run("ls", status=1).err


def test_a_copy_is_never_committed_to_the_originals_catalog(icekeel, lake, glue, name):
    remap = ("--remap", "{0}={0}".format(lake.properties["warehouse"]))
    icekeel.run("doctor", name, *remap)
    for command in (["alter", name, "--property", "a=b"], ["drop", name, "--yes"]):
        assert "may be the original's" in icekeel.run(*command, *remap, status=2).err
    assert glue.sent("UpdateTable") + glue.sent("DeleteTable") == []
