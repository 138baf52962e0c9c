"""The console on Glue, Athena and S3. The `account` holds every request against botocore's models."""

import itertools
import json
import re
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest

from support.lakes.glue import answer, fault
from support.lakes.lake import CATALOGS, Lake
from support.lakes.proxy import Proxy, Reply
from support.terminal import Terminal

STORAGE = {
    "Columns": [{"Name": "id", "Type": "bigint"}, {"Name": "note", "Type": "string"}],
    "Location": "s3://bucket/raw",
    "SerdeInfo": {"SerializationLibrary": "OpenCSVSerde"},
}


def add_table(account, name):
    definition = {
        "Name": name,
        "StorageDescriptor": STORAGE,
        "PartitionKeys": [{"Name": "day", "Type": "string"}],
    }
    account.glue.create_table(
        DatabaseName="raw", TableInput=definition | {"Parameters": {"classification": "csv"}}
    )


@pytest.fixture
def console(account, icekeel):
    account.glue.create_database(DatabaseInput={"Name": "raw"})
    add_table(account, "events")
    with Terminal(icekeel, "--workgroup", "analysts", "--athena-output", "s3://results/") as terminal:
        terminal.shows("glue us-east-1", "raw.events", "bigint")
        yield terminal


def test_tables_are_paged_and_one_that_is_not_iceberg_shows_what_glue_knows(account, console):
    for n in range(130):
        add_table(account, f"t{n:03}")
    account.glue.create_partition(
        DatabaseName="raw", TableName="events", PartitionInput={"Values": ["2026-01-31"]}
    )
    figures = {
        "Type": "LONG",
        "LongColumnStatisticsData": {"NumberOfNulls": 7, "NumberOfDistinctValues": 1234},
    }
    account.answers["GetColumnStatisticsForTable"] = lambda _: answer(
        {
            "ColumnStatisticsList": [{"ColumnName": "id", "ColumnType": "bigint", "StatisticsData": figures}],
            "Errors": [{"ColumnName": "note", "Error": {"ErrorCode": "EntityNotFoundException"}}],
        }
    )
    console.press("r").shows("100 items · more available", "Hive table")
    console.press("l").shows("131 items")
    for wanted in ["OpenCSVSerde", "classification", "2026-01-31", "1,234", "CreateTime"]:
        console.press("]").shows(wanted)
    console.press("End").shows("raw.t129")


def test_a_list_stops_at_1000_and_says_so(account, console):
    def endless(body):
        first = int(body.get("NextToken", 0))
        names = [{"Name": f"c{n}", "State": "READY"} for n in range(first, first + body["MaxResults"])]
        return answer({"Crawlers": names, "NextToken": str(first + len(names))})

    account.answers["GetCrawlers"] = endless
    console.press("3")
    for hundreds in range(1, 10):
        console.shows(f"{hundreds}00 items · more available")
        console.press("l")
    console.shows("1,000 items · Glue lists stop at 1,000")
    assert len(account.sent("GetCrawlers")) == 10


def test_jobs_and_their_runs_are_paged(account, console):
    for n in range(105):
        account.glue.create_job(Name=f"job{n:03}", Role="r", Command={"Name": "glueetl"}, MaxCapacity=2)
    for _ in range(110):
        account.glue.start_job_run(JobName="job000")
    console.press("2").until(lambda screen: screen.count("100 items · more available") == 2, "paged both")
    console.press("l").shows("105 items")
    console.press("Tab", "l").shows("110 items")
    console.press("F").shows(re.compile(r"of 110 items · [A-Z]+"))
    console.press("Right").shows("Command.Name")


def test_a_crawler_is_shown_and_a_denial_of_its_metrics_stays_in_that_tab(account, console):
    account.glue.create_crawler(
        Name="drops", Role="r", Targets={"S3Targets": [{"Path": "s3://bucket/drops"}]}
    )
    account.answers["GetCrawlerMetrics"] = lambda _: fault("AccessDeniedException", "not authorized")
    console.press("3").shows("READY", "s3://bucket/drops", "none yet")
    console.press("]").shows("glue:GetCrawlerMetrics", "drops")
    account.answers["GetCrawlerMetrics"] = lambda _: answer({"CrawlerMetricsList": [{"TablesCreated": 4}]})
    console.press("Tab", "r").shows("TablesCreated")


def test_athena_shows_progress_and_then_paged_results_and_the_bytes_scanned(account, console):
    account.result = [["n", "note"], *([f"row{n}", None] for n in range(150))]
    account.execution = {"Status": {"State": "RUNNING"}, "Statistics": {"DataScannedInBytes": 1024}}
    console.press("Q", "C-t").shows("Runs on Athena", "analysts")
    console.press("Tab").type("-2").shows("analysts-2")
    assert account.sent("StartQueryExecution") == []
    console.press("C-r").shows("RUNNING · scanned 1 KiB")
    statistics = {"DataScannedInBytes": 3 << 20, "TotalExecutionTimeInMillis": 2500}
    account.execution = {"Status": {"State": "SUCCEEDED"}, "Statistics": statistics}
    console.shows("› row0 ", "100 rows · more available · scanned 3 MiB in 2.5 s")
    console.press("l", "r").shows("150 rows")
    (started,) = account.sent("StartQueryExecution")
    assert (started["QueryString"], started["WorkGroup"]) == (
        'SELECT * FROM "raw"."events" LIMIT 5',
        "analysts-2",
    )
    assert started["ResultConfiguration"] == {"OutputLocation": "s3://results/"}


@pytest.mark.parametrize("key", ["Escape", "q", "S"])
def test_a_query_that_nobody_waits_for_is_stopped(account, icekeel, key):
    account.glue.create_database(DatabaseInput={"Name": "raw"})
    add_table(account, "events")
    account.execution = {"Status": {"State": "QUEUED"}}
    with Terminal(icekeel, "--regions", "eu-west-1") as console:
        console.shows("raw.events")
        console.press("Q", "C-t", "C-r").shows("QUEUED")
        console.press(key).shows("Athena was told to stop query query-1")
    assert account.sent("StopQueryExecution") == [{"QueryExecutionId": "query-1"}]


def test_athena_gives_its_reason_for_a_failure_and_is_sent_no_change(account, console):
    account.execution = {"Status": {"State": "FAILED", "StateChangeReason": "COLUMN_NOT_FOUND"}}
    console.press("Q", "C-t", "C-r").shows("FAILED: COLUMN_NOT_FOUND", "Ctrl-R runs it again")
    console.press("r", "l", "?").shows("Next source")
    console.press("x")
    console.press("Escape", "C-u").type("DROP TABLE raw.events").press("C-r").shows("only reads")
    assert len(account.sent("StartQueryExecution")) == 1


@pytest.mark.parametrize("kind", CATALOGS)
def test_every_kind_of_catalog_shows_its_tables_their_rows_and_their_folders(icekeel, open_lake, kind):
    lake = open_lake(kind)
    name = lake.trickle(commits=2)
    with Terminal(icekeel) as console:
        console.shows("Tables")
        console.press("Left").type(f"/{lake.space}").press("Enter").shows(
            name, re.compile(r"› t +(ok|low|medium)")
        )
        console.command("tab peek").shows("20 rows", "row 1")
        console.press("Q", "C-r").shows("5 rows")
        console.press("b").shows("metadata/")


def test_a_start_that_fails_may_have_started_and_says_so(account, console):
    account.answers["StartQueryExecution"] = lambda _: fault("InternalServerException", status=500)
    console.press("Q", "C-t", "C-r").shows("The query may have started")
    assert len({body["ClientRequestToken"] for body in account.sent("StartQueryExecution")}) == 1


def test_a_refresh_of_glue_tables_keeps_the_chosen_snapshot(icekeel, open_lake):
    lake = open_lake("glue")
    name = lake.trickle(commits=2)
    with Terminal(icekeel) as console:
        console.shows("Findings")
        console.command("tab snapshots").shows("append")
        console.press("End", "Space").shows("at snapshot")
        lake.append(name, [99])
        console.press("Escape", "r").shows("3 items", "at snapshot")


@pytest.fixture
def watched(icekeel, sqlite_catalog, minio):
    """A lake whose store is behind a proxy."""
    lake = Lake(icekeel, sqlite_catalog)
    with Proxy(minio.url) as proxy:
        lake.configure({"s3.endpoint": proxy.url})
        yield lake, proxy


def test_keys_answer_and_q_quits_while_the_store_stalls(icekeel, watched):
    lake, proxy = watched
    lake.trickle(commits=1)
    released = threading.Event()
    proxy.interceptor = lambda _request, _forward: released.wait() and None
    try:
        with Terminal(icekeel) as console:
            console.shows("Loading…")
            console.until(lambda _: proxy.requests, "asked the store")
            for tab in ("Snapshots", "History", "Manifests", "Files"):
                console.press("]").shows(f"[{tab}]", "Loading…")
            console.press("Tab", "r", "?").shows("Next source")
            console.press("x", "Q", "C-r").shows("Result from this machine")
            assert console.press("q").ended() == 0
    finally:
        released.set()


def test_browsing_a_folder_that_never_ends_stops_after_ten_thousand_names(icekeel, watched):
    lake, proxy = watched
    lake.trickle(commits=1)
    pages = itertools.count()

    def endless(request, forward):
        if "delimiter=" not in request.target:
            return forward()
        prefix, page = dict(parse_qsl(urlsplit(request.target).query))["prefix"], next(pages)
        facts = "<Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified>"
        items = "".join(f"<Contents><Key>{prefix}{page}-{n}</Key>{facts}</Contents>" for n in range(1000))
        more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{page}</NextContinuationToken>"
        return Reply(200, f"<ListBucketResult>{more}{items}</ListBucketResult>".encode())

    with Terminal(icekeel) as console:
        console.shows("Findings", re.compile(r"› t +[a-z]"))
        proxy.interceptor = endless
        console.press("b").shows("100 items · more available")
    assert next(pages) == 11


def test_the_first_page_of_files_reads_only_the_manifests_that_fill_it(icekeel, watched):
    lake, proxy = watched
    name = f"{lake.space}.t"
    columns = [{"name": "id", "type": "bigint", "gen": {"kind": "sequence"}}]
    table = {"op": "create_table", "table": name, "schema": columns, "commits": 12, "rows_per_commit": 60}
    spec = icekeel.home / "spec.json"
    spec.write_text(json.dumps({"version": 1, "operations": [table | {"partition": [{"column": "id"}]}]}))
    icekeel.run("lab", spec)
    with Terminal(icekeel) as console:
        console.shows("Findings", re.compile(r"› t +[a-z]"))
        proxy.requests.clear()
        console.command("tab files").shows("100 items · more available")
    manifests = {r.target for r in proxy.requests if r.target.endswith(".avro") and "/snap-" not in r.target}
    assert len(manifests) == 2
