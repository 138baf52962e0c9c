"""A table with a column of each common type, made by every command that writes rows."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

SCHEMA = """id bigint not null, s string, n int, f double, b boolean, m decimal(20, 2), d date,
    ts timestamp_ntz, tz timestamp, v binary, xs array<int>"""
COLUMNS = ("id", "s", "n", "f", "b", "m", "d", "ts", "tz", "v", "xs")


def row(number, text):
    moment = dt.datetime(2026, 1, 30 + number % 2, 12, 0, 0, number)
    day = dt.date(2026, 2, number)
    values = (number, text, -number, number / 4, number % 2 == 0, Decimal(number) / 4, day, moment)
    return dict(
        zip(COLUMNS, (*values, moment.replace(tzinfo=dt.UTC), bytes([number, 255]), [number, 7]), strict=True)
    )


#: What the table holds in the end.
ROWS = [row(1, "é'"), row(2, "b"), row(4, "merged"), dict.fromkeys(COLUMNS) | {"id": 5}, row(6, "new")]


def write_with_icekeel(icekeel, table, mode):
    """Yields after the writes, and again after their repair. `table` are the arguments that name it."""

    def file(rows):
        pq.write_table(pa.Table.from_pylist(rows), icekeel.home / "rows.parquet")
        return "rows.parquet"

    modes = [
        word for kind in ("delete", "update", "merge") for word in ("--property", f"write.{kind}.mode={mode}")
    ]
    icekeel.run("create", *table, "--schema", SCHEMA, "--partition-by", "days(ts)", *modes)
    icekeel.run("load", *table, file([row(1, "é'"), row(2, "a"), row(3, "c"), row(4, "d"), ROWS[3]]))
    icekeel.run("delete", *table, "--where", "id = 3", "--yes")
    icekeel.run("update", *table, "--set", "s = 'b'", "--where", "id = 2", "--yes")
    icekeel.run("merge", *table, file([ROWS[2], ROWS[4]]), "--on", "id", "--yes")
    yield "written"
    icekeel.run("compact", *table, "--rewrite-all", "--yes")
    icekeel.run("expire", *table, "--older-than", "0s", "--no-quarantine", "--yes")
    yield "repaired"
