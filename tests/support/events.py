"""A table of events with skew, and queries on it. Tests and `bench/layout.py` share them."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
from pyiceberg.expressions import And, EqualTo, GreaterThanOrEqual, In, LessThan
from pyiceberg.expressions.visitors import _InclusiveMetricsEvaluator

COUNTRIES = ["US", "IN", "BR", "DE", "JP", "GB", "FR", "MX", "CA", "KR", "SE", "NZ"]
USERS = 50_000
NOW = datetime.now(UTC)


def events(count, days=6, seed=1, first_id=0):
    """In the order of time, up to now. Later days, a few countries and a few users have most of the rows."""
    rng = np.random.default_rng(seed)
    ages = np.sort(1 - np.sqrt(rng.random(count)))[::-1] * days * 86_400e6
    weights = 1 / np.arange(1, len(COUNTRIES) + 1)
    return pa.table(
        {
            "id": np.arange(first_id, first_id + count),
            "ts": pa.array((NOW.timestamp() * 1e6 - ages).astype(np.int64), pa.timestamp("us", "UTC")),
            "user_id": (USERS * rng.random(count) ** 3).astype(np.int64),
            "country": np.array(COUNTRIES)[rng.choice(len(COUNTRIES), count, p=weights / weights.sum())],
            "amount": pa.array(rng.integers(0, 10_000, count), mask=rng.random(count) < 0.05),
            "payload": rng.integers(0, 1 << 62, count),
        }
    )


# Each kind of query gives its condition twice: as SQL, and for PyIceberg.


def one_user(rng):
    user = int(USERS * rng.random() ** 3)
    return f"user_id = {user}", EqualTo("user_id", user)


def amounts(rng):
    least = rng.randrange(9_700)
    between = And(GreaterThanOrEqual("amount", least), LessThan("amount", least + 300))
    return f"amount >= {least} AND amount < {least + 300}", between


def countries(rng):
    names = rng.sample(COUNTRIES, 2)
    return f"country IN ('{names[0]}', '{names[1]}')", In("country", names)


def one_id(rng):
    number = rng.randrange(50_000)
    return f"id = {number}", EqualTo("id", number)


def recent(kind, *hours):
    def query(rng):
        age, (sql, expression) = rng.choice(hours), kind(rng)
        since = GreaterThanOrEqual("ts", (NOW - timedelta(hours=age)).isoformat())
        return f"ts >= current_timestamp - INTERVAL '{age}' HOUR AND {sql}", And(since, expression)

    return query


DASHBOARDS = (recent(one_user, 72, 120), recent(countries, 24, 72), recent(amounts, 6, 48), one_user)


def workload(kinds, seed, count=120):
    rng = random.Random(seed)
    return [rng.choice(kinds)(rng) for _ in range(count)]


def as_log(queries, table="db.t"):
    return "".join(f"SELECT sum(payload) FROM {table} WHERE {sql};\n" for sql, _ in queries)


def share_read(table, queries):
    """The mean share of the table's bytes in the files that PyIceberg would open."""
    files = [task.file for task in table.scan().plan_files()]
    evaluators = (_InclusiveMetricsEvaluator(table.schema(), expression) for _, expression in queries)
    read = sum(file.file_size_in_bytes for each in evaluators for file in files if each.eval(file))
    return read / len(queries) / sum(file.file_size_in_bytes for file in files)
