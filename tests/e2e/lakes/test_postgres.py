"""PostgreSQL: URIs, layouts, privileges, and connections that are lost."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from support.lakes.postgres import PASSWORD, USER
from support.lakes.relay import CUT, LOSE_REPLY, Relay
from support.lakes.servers import HOST

COMPACT = ("--min-input-files", "2", "--yes")
SWAP = b"UPDATE iceberg_tables SET metadata_location"


@pytest.fixture
def lake(open_lake):
    return open_lake("postgres")


@pytest.fixture
def database(lake):
    return lake.properties["uri"].rpartition("/")[2]


@pytest.fixture
def relay(lake, postgres, database):
    with Relay(postgres.port) as relay:
        lake.configure({"uri": postgres.uri(database, port=relay.port)})
        yield relay


def replaces(lake, name):
    return sum(s.summary.operation.value == "replace" for s in lake.catalog.load_table(name).snapshots())


def test_every_spelling_of_the_uri_works_and_none_is_repeated(icekeel, lake, postgres, minio, database):
    store = [word for key, value in minio.properties.items() for word in ("--prop", f"{key}={value}")]
    name = lake.trickle(commits=2)
    server, escaped = f"{HOST}:{postgres.port}/{database}", quote(PASSWORD, safe="")
    for options in (
        [f"postgres://{USER}:{escaped}@{HOST}:9,{server}?sslmode=disable"],
        [f"postgresql+psycopg://{server}?user={USER}&password={escaped}"],
        [f"jdbc:postgresql://{server}?user={USER}&password={escaped}&prepareThreshold=0"],
        [f"jdbc:postgresql://{server}", "--prop", f"jdbc.user={USER}", "--prop", f"jdbc.password={PASSWORD}"],
    ):
        result = icekeel.run(
            "doctor", "--json", "-v", "--threshold", "min-input-files=2", *store, "-c", *options
        )
        (table,) = result.json["tables"]
        assert (table["catalog"], table["table"], bool(table["findings"])) == (lake.name, name, True)
        assert "secret" not in result.out + result.err
    assert name in icekeel.run("ls", "-c", f"postgresql://{USER}@{server}", env={"PGPASSWORD": PASSWORD}).out


@pytest.mark.parametrize(
    ("uri", "status", "message"),
    [
        ("postgresql://lake:hunter2@{}/postgres", 1, "authentication failed"),
        ("postgresql://lake:hun%zzter2@{}/postgres", 1, "authentication failed"),
        ("postgresql://lake:hun/ter2@{}/postgres", 1, "authentication failed"),
        ("postgresql://lake:hun/?ter2@{}/postgres", 2, "not a number"),
        ("postgresql://lake:hunter2@[{}/postgres", 2, "bracket"),
        ("postgresql://{}/postgres?password=hun&ter2", 2, "does not know"),
    ],
)
def test_a_bad_uri_or_password_is_not_repeated(icekeel, postgres, uri, status, message):
    result = icekeel.run("ls", "--json", "-v", "-c", uri.format(f"{HOST}:{postgres.port}"), status=status)
    assert message in result.err
    assert not any(part in result.out + result.err for part in ("hun", "ter2"))


def test_a_database_that_is_no_catalog_is_not_made_one(icekeel, postgres):
    create = ("create", "db.t", "--schema", "a int", "-c", postgres.uri("postgres"))
    assert "no table iceberg_tables" in icekeel.run(*create, status=1).err


def test_both_layouts_work_in_any_schema_and_neither_is_migrated(icekeel, lake, postgres, database):
    name = lake.trickle(commits=0)
    postgres.run("ALTER TABLE iceberg_tables ADD COLUMN IF NOT EXISTS iceberg_type varchar(5)", database)
    view = f"INSERT INTO iceberg_tables VALUES ('{lake.name}', '{lake.space}', 'v', 'x', NULL, 'VIEW')"
    postgres.run(view, database)
    assert [table["kind"] for table in icekeel.json("ls")["foreign_tables"]] == ["view"]

    postgres.run(
        "DELETE FROM iceberg_tables WHERE table_name = 'v'; ALTER TABLE iceberg_tables DROP iceberg_type;"
        "CREATE SCHEMA old; ALTER TABLE iceberg_tables SET SCHEMA old",
        database,
    )
    lake.configure({"jdbc.currentschema": "old"})
    icekeel.run("alter", name, "--property", "a=b")
    icekeel.run("create", f"{lake.space}.u", "--schema", "a int")
    assert [len(row) for row in postgres.run("SELECT * FROM old.iceberg_tables", database)] == [5, 5]


def test_select_is_enough_to_look_and_a_denied_commit_leaves_no_file(
    icekeel, lake, postgres, minio, database
):
    name, reader = lake.trickle(commits=2), f"reader_{database}"
    grant = f"CREATE USER {reader} PASSWORD 'x'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {reader}"
    postgres.run(grant, database)
    lake.configure({"uri": postgres.uri(database, user=reader, password="x")})
    for command in ("doctor", "plan", "check"):
        icekeel.run(command, name)
    before = minio.objects(lake.properties["warehouse"])
    assert "UPDATE" in icekeel.run("compact", name, *COMPACT, status=1).err
    assert minio.objects(lake.properties["warehouse"]) == before


@pytest.mark.parametrize(("fate", "status"), [(LOSE_REPLY, 0), (CUT, 4)])
def test_a_connection_lost_during_the_swap_deletes_nothing(icekeel, lake, relay, minio, fate, status):
    name = lake.trickle(commits=2)
    rows, before = lake.rows(name), minio.objects(lake.properties["warehouse"])
    relay.once(SWAP, fate)
    icekeel.run("compact", name, *COMPACT, status=status)
    assert (relay.count(SWAP), replaces(lake, name), lake.rows(name)) == (1, status == 0, rows)
    added = set(minio.objects(lake.properties["warehouse"])) - set(before)
    assert {location.rpartition(".")[2] for location in added} == {"parquet", "avro", "json"}


def test_a_reader_whose_connection_was_ended_connects_again(icekeel, lake, relay):
    name = lake.trickle(commits=0)
    relay.once(b"SELECT table_namespace, table_name", CUT)
    assert icekeel.doctor(name)["table"] == name


@pytest.mark.parametrize("isolation", ["read committed", "serializable"])
def test_a_swap_that_waited_for_another_writers_lock_does_not_undo_its_commit(
    icekeel, lake, postgres, database, isolation
):
    name = lake.trickle(commits=2)
    base = lake.catalog.load_table(name).metadata_location
    lake.append(name, [20])
    rival = lake.catalog.load_table(name).metadata_location
    postgres.run(f"UPDATE iceberg_tables SET metadata_location = '{base}'", database)
    postgres.run(f"ALTER DATABASE {database} SET default_transaction_isolation = '{isolation}'")
    with ThreadPoolExecutor(1) as pool, contextlib.closing(postgres.connect(database)) as connection:
        connection.cursor().execute(f"UPDATE iceberg_tables SET metadata_location = '{rival}'")
        repair = pool.submit(icekeel.run, "compact", name, *COMPACT)
        while not repair.done() and not postgres.run("SELECT 1 FROM pg_locks WHERE NOT granted"):
            time.sleep(0.02)
        connection.commit()
        repair.result()
    assert (replaces(lake, name), len(lake.rows(name))) == (1, 21)
