"""What `layout` forecasts and recommends. PyIceberg measures what queries really read."""

import json
import re
import shlex
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.events import DASHBOARDS, amounts, countries, one_id, one_user, share_read, workload
from support.program import PROGRAM


@pytest.mark.parametrize(
    ("kinds", "flags", "expected"),
    [
        pytest.param([one_user], [], {"sort"}, id="look-ups"),
        pytest.param(
            [one_user, amounts],
            [],
            {"tree", "zorder"},
            id="two teams",
            marks=[pytest.mark.asan, pytest.mark.tsan],
        ),
        pytest.param([countries, amounts], ["--format-version", 3], {"tree", "zorder"}, id="strings"),
        pytest.param([one_user, amounts], ["--format-version", 1], {"tree", "zorder"}, id="version 1"),
        # Each of its days needs enough files for an order to tell them apart.
        pytest.param(
            DASHBOARDS,
            ["--partition-by", "day(ts)", "--property", "write.target-file-size-bytes=12288"],
            {"sort", "tree", "zorder"},
            id="partitioned",
        ),
    ],
)
def test_the_forecast_holds_for_other_queries_of_the_same_kinds(table, house, kinds, flags, expected):
    log, rows = table.create(*flags).log(*kinds), table.rows()
    before = share_read(house.load(), workload(kinds, seed=1))
    old_files = {task.file.file_path for task in house.load().scan().plan_files()}
    result = table.apply(log, "--only", "sort,zorder,tree")
    (advice,) = result["tables"]
    after = share_read(house.load(), workload(kinds, seed=2))
    assert advice["recommended"] in advice["candidates"]
    assert advice["recommended"]["kind"] in expected
    assert advice["current"]["share_read"] == pytest.approx(before, rel=0.01)
    assert advice["recommended"]["share_read"] == pytest.approx(after, rel=0.25)
    assert after < before * 0.6
    # A day that has just begun or ended may be one file, which needs no rewrite.
    files = [task.file for task in house.load().scan().plan_files()]
    rewritten = sum(file.record_count for file in files if file.file_path not in old_files)
    assert (table.rows(), result["steps"][0]["proof"]["rows"]) == (rows, rewritten)
    assert (table.depth(), table.compaction()) == (1, None)
    house.run("check", "db.t", "--deep")


def test_a_table_in_the_right_order_is_left_alone_whatever_its_file_size(table, house):
    log = table.create().log(one_id)
    before = house.files()
    result = table.apply(log, "--target-file-size", "16KiB")
    assert (result["tables"][0]["recommended"], result["steps"], house.files()) == (None, [], before)
    assert "Leave it alone." in house.run("layout", "db.t", "--queries", log).out


def test_it_names_the_queries_that_get_worse(table):
    advice = table.create().advice(table.log(*[one_user] * 9, one_id), "--only", "sort")
    assert (advice["recommended"]["columns"], advice["recommended"]["gets_worse"]) == (
        ["user_id"],
        ["id (look-up)"],
    )
    assert {shape["filters"]: shape["read_after"] > shape["read_now"] for shape in advice["shapes"]} == {
        "user_id (look-up)": False,
        "id (look-up)": True,
    }


def test_the_payback_counts_only_the_columns_that_are_read_and_needs_times_for_days(table, house):
    table.create()

    def advice_for(columns, days_apart):
        records = [
            {
                "Query": f"SELECT {columns} FROM db.t WHERE user_id = {n * 37}",
                "Status": {"SubmissionDateTime": 1e9 + n * days_apart * 86_400},
            }
            for n in range(11)
        ]
        return table.advice(house.file("log.json", records))

    whole, narrow = advice_for("*", 1)["recommended"], advice_for("count(*)", 1)["recommended"]
    assert (whole["payback_queries"], whole["payback_days"]) == (3, pytest.approx(3 / 1.1))
    assert narrow["payback_queries"] > 10
    assert advice_for("*", 0)["recommended"]["payback_days"] is None
    rare = advice_for("*", 200)
    assert (rare["recommended"], "over a year" in rare["reason"]) == (None, True)


def test_bloom_filters_serve_look_ups_that_no_order_can(table, house):
    table.create("--property", "write.parquet.bloom-filter-max-bytes=2048")
    keys = table.rows()["payload"].to_pylist()[::1000]
    log = house.file("log.sql", "".join(f"SELECT * FROM db.t WHERE payload = {key};\n" for key in keys))
    rows, (advice,) = table.rows(), table.apply(log, "--only", "bloom")["tables"]
    assert (advice["recommended"]["kind"], advice["recommended"]["bloom_filters"]) == ("bloom", ["payload"])
    assert advice["recommended"]["row_group_share_read"] < 0.2 < advice["recommended"]["share_read"]
    for task in house.load().scan().plan_files():
        footer = pq.read_metadata(task.file.file_path.removeprefix("file://"))
        assert footer.row_group(0).column(5).bloom_filter_offset
    house.run("compact", "db.t", "--yes")  # The filters add bytes, which can spill into small last files.
    assert (table.rows(), table.apply(log, "--only", "bloom")["steps"]) == (rows, [])


def test_another_partitioning_is_advised_with_a_command_and_never_applied(table, house):
    log, rows = table.create("--partition-by", "hour(ts)").log(one_user), table.rows()
    before = house.files()
    (advice,) = table.apply(log)["tables"]
    assert (advice["recommended"]["kind"], house.files()) == ("partition", before)
    command = shlex.split(advice["notes"][0].split("run: ")[1])
    house.icekeel.run(*command[1:], "--yes")
    measured = share_read(house.load(), workload([one_user], seed=2))
    assert (table.rows(), measured < advice["current"]["share_read"] / 10) == (rows, True)


def test_a_column_without_bounds_is_explained(table):
    advice = table.create("--property", "write.metadata.metrics.column.user_id=counts").advice(
        table.log(one_user)
    )
    assert advice["recommended"] is None
    assert "keeps no bounds" in advice["notes"][0]


def test_row_groups_that_are_already_in_order_count_as_they_are(table, house):
    small_groups = "write.parquet.row-group-size-bytes=65536"
    house.fill(pa.table({"id": range(300_000)}), "--property", small_groups)
    advice = table.advice(table.log(one_id))
    assert (advice["current"]["share_read"], advice["recommended"]) == (1, None)
    assert advice["current"]["row_group_share_read"] < 0.3


def test_no_literal_reaches_the_output_the_receipt_or_a_model(table, house):
    names = [f"secret-{n:04}" for n in range(2000)]
    rows = [
        {"id": n, "who": names[n * 7919 % 2000], "pin": 77_000_000 + n * 104_729 % 3001}
        for n in range(40_000)
    ]
    house.fill(rows, "--property", "write.target-file-size-bytes=8192")
    filters = [f"who = '{names[n * 31]}'" if n % 2 else f"pin = {77_000_000 + n * 41}" for n in range(60)]
    log = house.file(
        "log.sql",
        "".join(f"SELECT * FROM db.t WHERE {each};\n" for each in filters) + "SELECT secret-1 FROM;",
    )
    flags = ["db.t", "--queries", log, "--only", "tree", "--verbose", "--metrics-out", "metrics.txt"]
    preview = house.run("layout", *flags, "--apply", "--dry-run")
    applied = house.run("layout", *flags, "--apply", "--yes", "--json")
    request = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "suggest_layout", "arguments": {"table": "db.t"}},
    }
    reply = subprocess.run(
        [PROGRAM, "mcp", "-c", house.folder, "--queries", log],
        input=json.dumps(request) + "\n",
        env=house.icekeel.environment,
        cwd=house.icekeel.home,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert json.loads(reply)["result"]["structuredContent"]["layout"].startswith("a tree of")
    kept = [path.read_text() for path in (house.icekeel.home / ".local/state").rglob("*.json")]
    assert (applied.json["changes"][0]["status"], len(kept)) == ("done", 2), (
        "the receipts of the load and the rewrite"
    )
    shown = [
        preview.out,
        preview.err,
        applied.out,
        applied.err,
        reply,
        *kept,
        (house.icekeel.home / "metrics.txt").read_text(),
    ]
    shown.append(house.run("inspect", "db.t", "properties").out)
    assert not re.findall(rf"secret|{b'secret'.hex()}|\b7700\d{{4}}\b", "".join(shown))


def test_the_page_draws_every_file_before_and_after_and_keeps_names_as_text(table, house):
    name = "<script>"
    house.fill(
        [{name: n * 7919 % 1000, "b": n * 104_729 % 997, "c": n} for n in range(30_000)],
        "--property",
        "write.target-file-size-bytes=8192",
    )
    log = house.file(
        "log.sql",
        "".join(
            f'SELECT * FROM t WHERE "{name}" = {n * 13}; SELECT * FROM t WHERE b = {n * 11};'
            for n in range(70)
        ),
    )
    advice = table.advice(log, "--html", "layout.html")
    page = (house.icekeel.home / "layout.html").read_text()
    before, after = (plot.count("<rect") for plot in page.split("<figure")[1:])
    assert (before, after) == (advice["current"]["data_files"], advice["recommended"]["data_files"])
    assert (name in page, "&#60;script&#62;" in page) == (False, True)


def test_mistakes_name_the_flag(table, house):
    log = table.create(count=100).log(one_user)
    assert "--queries" in house.refused("layout", "db.t", status=2)
    assert "nothing.sql: no such file" in house.refused("layout", "db.t", "--queries", "nothing.sql")
    assert "Did you mean 'tree'" in house.refused(
        "layout", "db.t", "--queries", log, "--only", "tre", status=2
    )
    assert "need --apply" in house.refused("layout", "db.t", "--queries", log, "--budget", "1GiB", status=2)
    assert "--apply needs a table" in house.refused("layout", "--queries", log, "--apply", status=2)
    assert "has no layout" in house.refused("compact", "db.t", "--strategy", "layout", "--yes")
