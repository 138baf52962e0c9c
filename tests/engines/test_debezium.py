"""Files from the real Debezium engine merge into a table that equals the PostgreSQL table."""

import random
import time

import pytest

from engines import SOURCES
from support.java import LOGGER, class_path, java
from support.lakes.postgres import PASSWORD, USER, postgres  # noqa: F401
from support.lakes.servers import HOST, running
from support.warehouse import Warehouse

LIBRARIES = (
    *(f"io.debezium:debezium-{name}:3.7.1.Final" for name in ("api", "embedded", "connector-postgres")),
    *LOGGER,
)
#: By name: its type in PostgreSQL, its type in Iceberg, and a value made from the number N.
COLUMNS = {
    "id": ("int PRIMARY KEY", "int not null", "N"),
    "name": ("text NOT NULL", "string not null", "'Dvořák \"' || N"),
    "price": ("numeric(12, 2)", "decimal(12, 2)", "(N - 20) * 1234.57"),
    "loose": ("numeric", "decimal(20, 6)", "N * 0.125"),
    "born": ("date", "date", "date '1969-12-01' + N * 400"),
    "seen": ("timestamp", "timestamp_ntz", "timestamp '2026-01-05 10:00:00.000123' + N * interval '1 hour'"),
    "sent": ("timestamptz", "timestamp", "timestamptz '2026-01-05 10:00:00+02' + N * interval '1 day'"),
    "opens": ("time", "time", "time '08:00:00.5' + N * interval '1 minute'"),
    "ok": ("boolean", "boolean", "nullif(N % 3, 2) = 0"),
    "tags": ("text[]", "array<string>", "ARRAY['a', N::text]"),
    "raw": ("bytea", "binary", "decode(repeat(md5(N::text), 300), 'hex')"),
    "body": ("text", "string", "repeat(md5(N::text), 300)"),
}
FLATTEN = {
    "transforms": "flat",
    "transforms.flat.type": "io.debezium.transforms.ExtractNewRecordState",
    "transforms.flat.delete.tombstone.handling.mode": "rewrite-with-tombstone",
    "transforms.flat.add.fields": "op,lsn",
}


def insert(number):
    values = ", ".join(value.replace("N", str(number)) for *_, value in COLUMNS.values())
    return f"INSERT INTO t VALUES ({values})"


def statements(rng):
    """Most updates leave the large values as they are, so that Debezium leaves them out."""
    for number in range(21, 121):
        some = f"WHERE id % 7 = {rng.randrange(7)}"
        yield rng.choice(
            [
                insert(number),
                f"UPDATE t SET price = price + 0.01, born = born + 1 {some}",
                f"UPDATE t SET ok = NOT ok {some}; UPDATE t SET name = name || '!' {some}",
                f"UPDATE t SET body = repeat(md5('{number}'), 300) {some}",
                f"DELETE FROM t WHERE id = {rng.randrange(number)}",
            ]
        )


def wait_for(events, words):
    deadline = time.monotonic() + 120
    while not (events.exists() and words in events.read_text()):
        assert time.monotonic() < deadline, f"Debezium never wrote {words}"
        time.sleep(0.2)


def capture(server, database, folder, settings):
    """The lines that Debezium writes for a snapshot and the changes after it."""
    columns = ", ".join(f"{name} {kind}" for name, (kind, *_) in COLUMNS.items())
    external = ", ".join(f"ALTER {name} SET STORAGE EXTERNAL" for name in ("raw", "body"))
    server.run(f"CREATE TABLE t ({columns}); ALTER TABLE t {external}", database)
    server.run("; ".join(map(insert, range(1, 21))), database)
    properties = {
        "name": "tests",
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "plugin.name": "pgoutput",
        "slot.name": database,
        "topic.prefix": "tests",
        "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
        **{
            f"database.{key}": value
            for key, value in {
                "hostname": HOST,
                "port": server.port,
                "user": USER,
                "password": PASSWORD,
                "dbname": database,
            }.items()
        },
        **settings,
    }
    (folder / "engine.properties").write_text(
        "".join(f"{key}={value}\n" for key, value in properties.items())
    )
    events = folder / "events.jsonl"
    classes = class_path("debezium", LIBRARIES, SOURCES / "DebeziumFiles.java")
    with running(java(classes, folder, "DebeziumFiles", "engine.properties", events), folder, events.exists):
        for statement in statements(random.Random(1)):
            server.run(statement, database)
        server.run("INSERT INTO t (id, name) VALUES (0, 'the last row')", database)
        wait_for(events, "the last row")
    return events.read_text().splitlines(keepends=True)


@pytest.mark.parametrize("has_schemas", [True, False], ids=["schemas", "bare"])
@pytest.mark.parametrize("transforms", [{}, FLATTEN], ids=["envelope", "flattened"])
def test_the_table_equals_the_databases(postgres, icekeel, tmp_path, has_schemas, transforms):  # noqa: F811
    database = postgres.new_database()
    lines = capture(
        postgres, database, tmp_path, {"converter.schemas.enable": str(has_schemas).lower(), **transforms}
    )
    assert any("__debezium_unavailable_value" in line for line in lines)
    assert "null\n" in lines
    assert has_schemas == ('"payload"' in lines[0])
    expected = [
        tuple(bytes(value) if isinstance(value, memoryview) else value for value in row)
        for row in postgres.run("SELECT * FROM t ORDER BY id", database)
    ]

    house = Warehouse(icekeel, tmp_path / "warehouse")
    for name in ("db.piecewise", "db.whole"):
        house.run(
            "create", name, "--schema", ", ".join(f"{name} {kind}" for name, (_, kind, _) in COLUMNS.items())
        )
    merge = ["drop", "--feed", "debezium", "--on", "id", "--bookmark", "cdc"]
    for start in range(0, len(lines), 40):
        house.file(f"drop/{start}.jsonl", "".join(lines[start : start + 40]))
        house.run("merge", "db.piecewise", *merge)
    house.run("merge", "db.whole", *merge)
    for name in ("db.piecewise", "db.whole"):
        rows = house.load(name).scan().to_arrow().sort_by("id").to_pylist()
        assert [tuple(row.values()) for row in rows] == expected
