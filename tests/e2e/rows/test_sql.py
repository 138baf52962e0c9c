"""`sql` on tables that PyIceberg writes. Expected rows come from PyIceberg, or from plain Python."""

import csv
import json
import re
import time
import uuid
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from support.program import Icekeel
from support.views import instant

pytestmark = [pytest.mark.xdist_group("sql"), pytest.mark.filterwarnings("ignore::UserWarning")]

REGIONS = ["eu", "us", "asia", None]
EVENTS = [{"id": n, "region": REGIONS[n % 4], "user_id": n % 7} for n in range(12_000)]
USERS = [{"user_id": n, "region": REGIONS[n % 3], "plan": f"plan {n % 2}"} for n in range(5)]
TYPED = {
    "flag": pa.array([True, None]),
    "small": pa.array([-3, None], pa.int32()),
    "ratio": pa.array([0.5, None], pa.float32()),
    "price": pa.array([Decimal("-14.20"), None], pa.decimal128(9, 2)),
    "huge": pa.array([Decimal("1" * 30), None], pa.decimal128(38, 0)),
    "day": pa.array([date(1969, 12, 31), None]),
    "clock": pa.array([1_000_001, None], pa.time64("us")),
    "local": pa.array([datetime(2026, 1, 31, 1, 2, 3, 4), None]),
    "ts": pa.array([datetime(2026, 1, 31, tzinfo=UTC), None], pa.timestamp("us", "UTC")),
    "key": pa.array([uuid.UUID(int=(1 << 127) + 5).bytes, None], pa.uuid()),
    "blob": pa.array([b"\x00\xff", None]),
    "point": pa.array([{"x": 1, "tags": ["a", None]}, None]),
    "scores": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int64())),
}


class Lake:
    def __init__(self, folder):
        self.icekeel, self.folder = Icekeel(folder / "home"), folder
        self.catalog = SqlCatalog("prod", uri=f"sqlite:///{folder}/catalog.db", warehouse=str(folder))
        self.catalog.create_namespace("db")

    def make(self, name, *parts, by=None):
        table = self.catalog.create_table(f"db.{name}", parts[0].schema)
        if by:
            table.update_spec().add_identity(by).commit()
        for part in parts:
            time.sleep(0.002)  # So that each snapshot has an instant of its own.
            table.append(part)
        return table

    def run(self, query, *arguments, **options):
        return self.icekeel.run("sql", query, "-c", self.folder, *arguments, **options)

    def rows(self, query, *arguments):
        return [tuple(row.values()) for row in self.run(query, "--json", *arguments).json["rows"]]

    def one(self, query):
        ((value,),) = self.rows(query)
        return value

    def arrow(self, query):
        out = self.folder / f"{uuid.uuid4()}.parquet"
        self.run(query, "--format", "parquet", "--out", out)
        return pq.read_table(out)

    def files_read(self, query):
        said = self.run(query, "--verbose").err
        return [int(count) for count in re.findall(r"(\d+) of \d+ data files", said)]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("sql"))
    events = pa.Table.from_pylist(EVENTS)
    lake.events = lake.make("events", events[:10_000], events[10_000:], by="region")
    lake.first = lake.events.snapshots()[0]
    lake.events.manage_snapshots().create_tag(lake.first.snapshot_id, "v1").commit()
    lake.make("users", pa.Table.from_pylist(USERS), by="region")
    lake.typed = lake.make("typed", pa.concat_tables([pa.table(TYPED)] * 3000))
    return lake


def test_tables_join(lake):
    plans = {user["user_id"]: user["plan"] for user in USERS}
    expected = Counter(plans[event["user_id"]] for event in EVENTS if event["user_id"] in plans)
    query = "select plan, count(*) from db.events join db.users using (user_id) group by all"
    assert dict(lake.rows(query)) == expected
    assert dict(lake.rows(query, "--threads", 1, "--memory", "64MiB")) == expected


def test_every_type_comes_back_as_it_went_in(lake):
    assert lake.arrow("from db.typed").to_pylist() == lake.typed.scan().to_arrow().to_pylist()
    where = (
        f"key = '{uuid.UUID(int=(1 << 127) + 5)}' and point.tags[1] = 'a' and scores['k'] = 1 and price < -14"
    )
    assert lake.one(f"select count(*) from db.typed where {where}") == 3000


@pytest.mark.parametrize("name", ["events", "prod.db.events", "DB.Events", "`db`.`events`", "'{}' events"])
def test_a_table_has_many_names(lake, name):
    query = (
        f"select count(events.id) from {name.format(lake.catalog.load_table('db.events').metadata_location)}"
    )
    assert lake.one(query) == len(EVENTS)


def test_with_hides_a_table_and_a_pivot_takes_one(lake):
    assert lake.one("with events as (from db.users) select count(*) from events") == len(USERS)
    assert lake.rows(
        "pivot db.users on region in ('eu', 'asia') using count(*) group by plan order by plan"
    ) == [
        ("plan 0", 1, 1),
        ("plan 1", 1, 0),
    ]


def test_time_travel_reads_the_old_rows(lake):
    moment = instant(lake.first.timestamp_ms)
    for travel in [
        f"for version as of {lake.first.snapshot_id}",
        "version as of 'v1'",
        f"timestamp as of '{moment}'",
        f"for timestamp as of timestamp '{moment.replace('T', ' ').removesuffix('+00:00')} UTC'",
        f"for timestamp as of (timestamptz '{moment}' + interval 1 millisecond)",
    ]:
        query = f"select count(*), (select count(*) from db.events {travel} e) from db.events"
        assert lake.rows(query) == [(12_000, 10_000)], travel
    assert lake.one("select sum(record_count)::bigint from db.events.files version as of 'v1'") == 10_000


def test_a_filter_on_a_partition_column_prunes(lake):
    assert lake.files_read("select count(id) from db.events") == [8]
    query = "select count(id) from db.events where region = 'eu' and abs(id) >= 0"
    assert (lake.files_read(query), lake.one(query)) == ([2], 3000)
    joined = "from db.events e join db.users u using (user_id) where e.region = 'eu' and u.region = 'us'"
    assert sorted(lake.files_read(joined)) == [1, 2]


@pytest.mark.parametrize(
    "query",
    [
        "select count(*) from {e} e left join {u} u on e.user_id = u.user_id where u.region is null",
        "select count(*) from {u} u right join {e} e using (user_id) where u.region = 'eu' or u.plan is null",
        "select count(*) from {e} e full join {u} u using (region) where region = 'eu'",
        "select count(*) from {e} e asof join {u} u on e.user_id >= u.user_id where u.region = 'eu'",
        "select count(*) from {e} e anti join {u} u on e.user_id = u.user_id where region = 'eu'",
        "select count(*) from {u} u(region, id) where region = 1",
        "select count(*) from (from {e} e order by id limit 10) where region = 'us'",
        "select count(*) from {e} e where not (region = 'eu' and id < 50) and user_id in (1, 2)",
        "select count(*) from {e} e where region collate nocase = 'EU'",
        "select count(*) from {u} u where exists (from {e} e where u.region = 'us' and id = u.user_id)",
        "select count(*) from (from {e} e union all from {e} e where region = 'eu')",
        "select count(*) filter (where region = 'eu') + count(*) from {e} e",
    ],
)
def test_pruning_never_changes_an_answer(lake, query):
    unpruned = lake.one(query.format(e="(from db.events)", u="(from db.users)"))
    assert lake.one(query.format(e="db.events", u="db.users")) == unpruned > 0


def test_a_constant_of_another_type_means_what_duckdb_says(lake):
    conditions = [
        *["small = '-3.4'", "small > -3.5", "small in (-3, null)", "small not in (1, null)", "small < 1e30"],
        *["ratio = 0.50000001", "ratio = '0.50000001'", "price = '-14.201'", "price >= -14.201"],
        *["huge = 1.1111111111111111e29", "flag = 't'", "flag = 1", "clock = '00:00:01.0000011'"],
        *[
            "day = '1969-12-31 00:00:00'",
            "day < timestamp '1969-12-31 12:00:00'",
            "local > date '2026-01-31'",
        ],
        *["local = '2026-01-31 01:02:03.000004+05'", "ts = timestamp '2026-01-31 00:00:00+05'"],
        *["ts = '2026-01-31 05:00:00+05'", "ts = '2026-01-31 01:00:00 Europe/Paris'", "blob > 'ab'"],
        *["key > '7fffffff-0000-0000-0000-000000000000'", "point is null", "point.x is not null"],
        *["not small between 0 and null", "small is distinct from -3", "not (flag)"],
    ]
    counts = "select {0}, (select count(*) from db.typed where {1})"
    counts += ", (select count(*) from (from db.typed) where {1})"
    rows = lake.rows(" union all ".join(counts.format(*item) for item in enumerate(conditions)))
    assert len(rows) == len(conditions)
    assert [conditions[number] for number, pruned, whole in rows if pruned != whole] == []


@pytest.mark.parametrize(
    ("view", "columns"),
    [
        ("files", "file_path, content, spec_id, partition, record_count, file_size_in_bytes, split_offsets"),
        ("all_data_files", "file_path, record_count"),
        ("partitions", "partition, record_count, file_count, last_updated_snapshot_id"),
        ("snapshots", "snapshot_id, parent_id, operation, manifest_list"),
        ("manifests", "path, length, added_snapshot_id, added_data_files_count, partition_summaries"),
        ("all_manifests", "path, reference_snapshot_id"),
        ("history", "snapshot_id, parent_id, is_current_ancestor"),
        ("refs", "name, type, snapshot_id"),
        ("entries", "status, snapshot_id, sequence_number"),
        ("metadata_log_entries", "file, latest_snapshot_id"),
    ],
)
def test_a_view_agrees_with_pyiceberg_in_both_spellings(lake, view, columns):
    expected = getattr(lake.events.inspect, view)().select(columns.split(", ")).to_pylist()
    for name in [f"db.events.{view}", f'db."events${view}"']:
        rows = lake.arrow(f"select {columns} from {name}").to_pylist()
        assert sorted(rows, key=repr) == sorted(expected, key=repr)


def test_views_have_types_and_athenas_names(lake):
    size = sum(lake.events.inspect.files()["file_size_in_bytes"].to_pylist())
    assert lake.one('select sum(total_size)::bigint from "events$partitions"') == size
    assert lake.one('select sum(added_rows_count)::bigint from "events$manifests"') == len(EVENTS)
    assert lake.one("select max(readable_metrics.id.upper_bound) from db.events.files") == 11_999
    assert lake.one("select readable_metrics.price.lower_bound * 2 from db.typed.files") == "-28.40"
    query = (
        "select epoch_ms(committed_at), summary['added-records'] from db.events.snapshots order by 1 limit 1"
    )
    assert lake.rows(query) == [(lake.first.timestamp_ms, "10000")]
    assert lake.rows("from db.events.delete_files") == []


def test_results_print_in_every_format(lake):
    query = "select id, region from db.events where id in (2, 3) order by id"
    assert list(csv.reader(lake.run(query, "--format", "csv").out.splitlines())) == [
        ["id", "region"],
        ["2", "asia"],
        ["3", ""],
    ]
    assert [json.loads(line) for line in lake.run(query, "--format", "jsonl").out.splitlines()] == [
        {"id": 2, "region": "asia"},
        {"id": 3, "region": None},
    ]
    assert "asia" in lake.run(query).out
    assert lake.rows("describe db.users")[2][:2] == ("plan", "VARCHAR")
    assert "FILTER" in lake.run("explain " + query).out


def test_results_of_types_that_iceberg_lacks_are_still_shown(lake):
    query = "select sum(id), interval 2 day, 3::utinyint, [1, 2]::int[2], null, 'a'::enum('a')"
    query += ", 1 as x, 2 as x from db.events"
    assert lake.rows(query) == [(str(sum(range(12_000))), "P2DT0S", 3, [1, 2], None, "a", 1, 2)]


@pytest.mark.parametrize(
    ("query", "status", "said"),
    [
        ("from db.evnts", 1, "Did you mean 'db.events'?"),
        ("from db.events.fils", 2, "Did you mean 'files'?"),
        ("select regoin from db.events", 2, "region"),
        ("from db.events version as of 'v2'", 1, "Did you mean 'v1'?"),
        ("from db.events timestamp as of '1999-01-01'", 1, "no snapshot was current"),
        ("selct 1", 2, "syntax error"),
        ("select region::int from db.events", 1, "Could not convert"),
        (" ", 2, "one query"),
        ("select 1; select 2", 2, "one query"),
        ("copy (select 1) to 'made.csv'", 2, "only reads"),
        ("explain analyze copy (select 1) to 'made.csv'", 2, "only reads"),
        ("delete from db.events", 2, "only reads"),
        ("from read_csv('made.csv')", 2, "disabled"),
        ("show tables", 2, "icekeel ls"),
        ("select '101'::bit", 2, "Cast it to VARCHAR"),
        ("select 1::variant", 2, "Cast it to VARCHAR"),
        ("install httpfs", 2, "only reads"),
    ],
)
def test_a_wrong_query_says_why_and_does_nothing(lake, query, status, said):
    assert said in lake.run(query, status=status).err
    assert not (lake.icekeel.home / "made.csv").exists()


def test_a_missing_data_file_fails_the_query_and_is_named(tmp_path):
    lake = Lake(tmp_path)
    lake.make("t", pa.table({"id": [1]}), pa.table({"id": [2]}))
    lost = next(tmp_path.glob("db/t/data/*.parquet"))
    lost.unlink()
    (error,) = lake.run("select sum(id) from db.t", "--json", status=1).json["errors"]
    assert error["file"].endswith(lost.name)


def test_a_sort_larger_than_memory_spills_and_leaves_nothing(lake, tmp_path):
    query = "select count(*) from (select md5(range::text) h from range(2000000) order by h offset 1)"
    done = lake.run(
        query, "--memory", "48MiB", "--threads", 1, "--format", "csv", env={"TMPDIR": str(tmp_path)}
    )
    assert done.out.split()[1] == "1999999"
    (own,) = tmp_path.iterdir()
    assert (own.stat().st_mode & 0o777, list(own.iterdir())) == (0o700, [])


def test_a_limit_stops_the_reading(lake):
    assert len(lake.rows("from db.events", "--limit", 3)) == 3
    assert lake.files_read("from db.events limit 3")[0] < 8
