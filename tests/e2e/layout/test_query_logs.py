"""Every kind of log gives the same advice as plain SQL. Real engines' logs are read in tests/engines."""

import gzip
import json
from datetime import timedelta

import pytest
import zstandard

from icekeel import connect
from support.api import api_environment  # noqa: F401
from support.events import NOW, one_user
from support.lakes.account import account, answer  # noqa: F401
from support.lakes.glue import moto  # noqa: F401

USERS = range(100, 4100, 100)
STATEMENTS = [f"SELECT * FROM db.t WHERE user_id = {user} AND country <> 'é;'" for user in USERS]
PLAIN = "".join(f"{statement};\n" for statement in STATEMENTS)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def athena(user):
    return {
        "Query": "SELECT * FROM t WHERE user_id = ?",
        "ExecutionParameters": [str(user)],
        "QueryExecutionContext": {"Database": "db"},
        "Status": {"State": "SUCCEEDED"},
    }


def trino(user):
    prepared = "SELECT * FROM lake.db.t FOR VERSION AS OF 1 WHERE user_id = ?"
    return {
        "metadata": {"query": f"EXECUTE q USING {user}", "preparedQuery": prepared, "queryState": "FINISHED"}
    }


def spark(scan):
    plan = {
        "simpleString": "Filter",
        "children": [{"simpleString": f"BatchScan c.db.t[id#1L, user_id#2L] {scan}"}],
    }
    return {
        "Event": "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart",
        "sparkPlanInfo": plan,
    }


SAME_QUERIES = {
    "Windows": b"\xef\xbb\xbf" + PLAIN.replace("\n", "\r\n").encode(),
    "UTF-16": PLAIN.encode("utf-16"),
    "no semicolons": "\n".join(STATEMENTS),
    "one line": ";".join(STATEMENTS),
    "comments": b"-- caf\xe9's; log\n/* a;\nSELECT 'x */\nUSE `db`;\n" + PLAIN.replace("db.t", "T").encode(),
    "gzip": gzip.compress(PLAIN.encode()),
    "Athena's command line": json.dumps({"QueryExecutions": list(map(athena, USERS))}, indent=4),
    "a JSON list": json.dumps(list(map(athena, USERS)), indent=1),
    "Trino": lines(map(trino, USERS)),
    "Trino through Kafka": lines({"eventPayload": trino(user)} for user in USERS),
    "Spark 3.5": lines(
        spark(
            f"c.db.t (branch=null) [filters=user_id IS NOT NULL, user_id = {user}, groupedBy=] "
            "RuntimeFilters: []"
        )
        for user in USERS
    ),
    "Spark 4.1": zstandard.compress(
        lines(
            spark(
                f"IcebergScan(table=c.db.t, branch=null, filters=user_id = {user}, runtimeFilters=, "
                "groupedBy=)"
            )
            for user in USERS
        ).encode()
    ),
}


def gist(advice):
    return (
        advice["queries"]["used"],
        advice["queries"]["skipped"],
        advice["shapes"],
        advice["recommended"]["columns"],
    )


@pytest.mark.asan
def test_every_form_of_the_same_queries_gives_the_same_advice(table, house):
    expected = gist(table.create(count=20_000).advice(house.file("plain", PLAIN), "--only", "sort"))
    assert (expected[:2], expected[3]) == ((len(USERS), 0), ["user_id"])
    for name, content in SAME_QUERIES.items():
        assert gist(table.advice(house.file("log", content), "--only", "sort")) == expected, name


def test_what_cannot_be_used_is_counted_and_never_stops_the_run(table, house):
    house.file(
        "logs/1.sql",
        b"SELECT 'open FROM t;\nSELECT FROM WHERE;\nSHOW TABLES;\nSELECT * FROM other.t;\n"
        + b"SELECT '\xe9';\n",
    )
    house.file("logs/2.sql", f"SELECT '{'x' * (1 << 20)}';\nSELECT {'(' * 100_000}1{')' * 100_000};\n{PLAIN}")
    house.file(
        "logs/3.sql", "SELECT * FROM t WHERE lower(country) = 'de' AND user_id = 'x' AND country LIKE '%E'"
    )
    failed = {"Query": "SELECT 1", "Status": {"State": "FAILED"}}
    house.file("logs/4.json", '{"Query": "cut sho\n{"Status": {\n' + lines([failed, {"other": 1}, athena(1)]))
    house.file("logs/5.csv", "2026-01-01,query\n")
    house.file("logs/6.gz", gzip.compress(PLAIN.encode())[:30])
    house.file("logs/7.empty", "")
    queries = table.create(count=20_000).advice("logs")["queries"]
    assert {each["reason"]: each["queries"] for each in queries["skipped_because"]} == {
        "the SQL cannot be parsed": 3,
        "the SQL is not UTF-8": 1,
        "the statement is not a query": 1,
        "the query does not read this table": 1,
        "a statement is over 1 MiB": 1,
        "a record is not valid JSON": 2,
        "the query failed or was cancelled": 1,
        "a record is not a query of Athena, Trino or Spark, or a scan report": 1,
        "a file is no kind of query log": 1,
        "the rest of a file is damaged": 1,
    }
    assert (queries["used"], queries["skipped"], len(queries["terms_that_cannot_prune"])) == (
        len(USERS) + 2,
        13,
        3,
    )


def test_scan_reports_keep_their_recency_and_draw_other_values_from_the_table(table, house):
    since = {"type": "gt-eq", "term": "ts", "value": "(timestamp-24-hours-ago)"}
    user = {"type": "eq", "term": "user_id", "value": "(4-digit-int)"}
    posted = lines([{"table-name": "c.db.t", "filter": {"type": "and", "left": since, "right": user}}] * 100)
    printed = (
        "26/01/31 INFO LoggingMetricsReporter: Received metrics report: "
        "ScanReport{tableName=c.db.t, snapshotId=1, filter=("
        'ref(name="ts") >= "(timestamp-24-hours-ago)" and ref(name="user_id") == '
        '"(4-digit-int)"), schemaId=0}\n'
    ) * 100
    table.create()
    first, second = (table.advice(house.file("log", text), "--only", "sort") for text in (posted, printed))
    assert gist(first) == gist(second)
    assert [shape["filters"] for shape in first["shapes"]] == ["ts (recent), user_id (look-up)"]
    assert first["current"]["share_read"] == pytest.approx(1 - (5 / 6) ** 2, abs=0.05)
    assert first["recommended"]["columns"] == ["user_id"]


def test_the_last_day_of_an_old_query_is_the_last_day_now(table, house):
    then = NOW - timedelta(days=30)

    def read_by(condition):
        record = {
            "Query": f"SELECT * FROM t WHERE {condition}",
            "Status": {"SubmissionDateTime": then.isoformat()},
        }
        return table.advice(house.file("log", [record]), "--only", "sort")["current"]["share_read"]

    table.create()
    assert (
        read_by(f"ts >= TIMESTAMP '{then - timedelta(days=1)}'")
        == read_by("ts >= now() - INTERVAL '1' DAY")
        < 0.4
    )
    assert read_by("ts >= TIMESTAMP '2001-01-01 00:00:00'") == 1


def test_athena_history_is_read_page_by_page(table, house, account):  # noqa: F811
    def list_executions(body):
        first = int(body.get("NextToken", 0))
        ids = [str(user) for user in USERS[first : first + 15]]
        return answer({"QueryExecutionIds": ids} | ({"NextToken": str(first + 15)} if first < 30 else {}))

    account.answers["ListQueryExecutions"] = list_executions
    account.answers["BatchGetQueryExecution"] = lambda body: answer(
        {"QueryExecutions": list(map(athena, body["QueryExecutionIds"]))}
    )
    table.create(count=20_000)
    assert gist(table.advice("athena:primary")) == gist(table.advice(house.file("plain", PLAIN)))
    assert {body["WorkGroup"] for body in account.sent("ListQueryExecutions")} == {"primary"}


def test_python_advises_and_applies(table, house, api_environment):  # noqa: F811
    log = table.create().log(one_user)
    events = connect(house.folder).table("db.t")
    (advice,) = events.layout(queries=[log, house.icekeel.home / log], only=["sort"]).tables
    assert (advice.queries.used, advice.recommended.columns) == (120, ["user_id"])
    assert events.layout(queries=log, apply=True).steps[0].status == "done"
    assert events.layout(queries=log).tables[0].recommended is None
