"""What `scan` writes, `load` reads as the same rows; and a CSV file stays text in a spreadsheet."""

import csv
import random
from decimal import Decimal

import pyarrow as pa
import pytest

from support.rows import scan_arrow

PIECES = [
    *[
        "",
        " ",
        "\t",
        "\n",
        "\r",
        "\r\n",
        ",",
        ";",
        "|",
        '"',
        "'",
        "\\",
        "\\N",
        "\\n",
        "\\\\x00",
        "\\.",
        "\0",
        "\x1a",
    ],
    *[
        "NULL",
        "NA",
        "NaN",
        "-",
        "=1+1",
        '="007"',
        "+47 123",
        "@name",
        "3.10",
        "c0",
        "c1",
        "sep=;",
        "# ",
        "é😀",
    ],
    *["\ufeff", "{", "[]", "null", "true", "2026-01-31"],
]
FLOATS = [0.0, -0.0, 1.234, 1e-30, -2.5e20, float("nan"), float("inf"), float("-inf")]


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.choice([1, 1, 1, 2, 4])))


def whole(bits):
    return lambda rng: rng.choice([0, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1, rng.randrange(-9999, 9999)])


def ticks(most):
    return lambda rng: rng.choice([0, -1, rng.randrange(-most, most)])


def some(make):
    return lambda rng: [None if rng.random() < 0.2 else make(rng) for _ in range(rng.randrange(3))]


# By the type's name: Arrow's type, and what makes a value of it.
KINDS = {
    "string": (pa.string(), text),
    "boolean": (pa.bool_(), lambda rng: rng.random() < 0.5),
    "int": (pa.int32(), whole(32)),
    "bigint": (pa.int64(), whole(64)),
    "float": (pa.float32(), lambda rng: rng.choice([*FLOATS, rng.random()])),
    "double": (pa.float64(), lambda rng: rng.choice([*FLOATS, 5e-324, rng.random()])),
    "decimal(20, 3)": (pa.decimal128(20, 3), lambda rng: Decimal(whole(64)(rng)).scaleb(-3)),
    "date": (pa.date32(), ticks(5_000_000)),
    "time": (pa.time64("us"), lambda rng: rng.randrange(86_400_000_000)),
    "timestamp_ntz": (pa.timestamp("us"), ticks(2**59)),
    "timestamp": (pa.timestamp("us", "UTC"), ticks(2**59)),
    "timestamp_ns": (pa.timestamp("ns"), ticks(2**62)),
    "binary": (pa.binary(), lambda rng: rng.randbytes(rng.randrange(3))),
    "uuid": (pa.binary(16), lambda rng: rng.randbytes(16)),
    "array<string>": (pa.list_(pa.string()), some(text)),
    "array<struct<c0: double>>": (
        pa.list_(pa.struct({"c0": pa.float64()})),
        some(lambda rng: {"c0": rng.choice(FLOATS)}),
    ),
    "map<string, bigint>": (pa.map_(pa.string(), pa.int64()), lambda rng: [(text(rng), whole(64)(rng))]),
}


def random_table(seed):
    """Its schema and its rows. The first seeds have every type; the rest have too few to show a dialect."""
    rng = random.Random(seed)
    kinds = list(KINDS) if seed < 2 else rng.choices(["string"] * 12 + list(KINDS), k=rng.randint(1, 3))
    is_empty = [rng.random() < 0.2 for _ in range(rng.choice([1, 3, 60]) if seed >= 2 else 60)]
    is_empty[-1] = seed % 3 == 0
    columns = {}
    for number, kind in enumerate(kinds):
        stored, make = KINDS[kind]
        cells = [None if empty or rng.random() < 0.1 else make(rng) for empty in is_empty]
        columns[f"c{number}"] = pa.array(cells, stored)
    return ", ".join(f"c{n} {kind}" for n, kind in enumerate(kinds)), pa.table(columns)


@pytest.mark.parametrize("seed", range(16))
def test_any_table_survives_scan_and_load_through_each_format(house, seed):
    schema, rows = random_table(seed)
    definition = ["--schema", schema, "--format-version", "3"]
    house.fill(rows, *definition)
    expected = house.run("scan", "db.t", "--format", "jsonl").out
    assert expected.count("\n") == len(rows)
    ways = {
        "verbatim.csv": (["--verbatim"], ["--guards", "keep"]),
        "guarded.csv": ([], ["--guards", "strip"]),
        "a.jsonl": ([], []),
        "a.parquet": ([], []),
    }
    for number, (name, (to_write, to_read)) in enumerate(ways.items()):
        house.run("scan", "db.t", "--out", name, *to_write)
        assert house.run("load", f"db.u{number}", name, "--create", *definition, *to_read).err == ""
        assert house.run("scan", f"db.u{number}", "--format", "jsonl").out == expected, name
    strings = [name for name in rows.column_names if rows[name].type == pa.string()]
    assert scan_arrow(house.icekeel, "db.u0", "-c", house.folder).select(strings).to_pydict() == (
        rows.select(strings).to_pydict()
    )


def test_a_file_guards_formulas_and_a_pipe_does_not(house):
    formulas = ["=1+1", "-2+3", "+cmd|' /C calc'!A0", "@SUM(A1)", "\t=1", " =A1,B1", "'=1"]
    plain = ["+47 123", "-5", "@name", "-", "it's", "'quoted'", "a=b"]
    house.fill(pa.table({"=name": formulas + plain, "n": [-1.5e20] * 14}))
    house.run("scan", "db.t", "--out", "a.csv")
    with (house.icekeel.home / "a.csv").open() as file:
        cells, numbers = zip(*csv.reader(file), strict=True)
    assert list(cells) == ["'" + formula for formula in ["=name", *formulas]] + plain
    assert float(numbers[1]) == -1.5e20
    piped = house.run("scan", "db.t", "--format", "csv").out
    assert [row[0] for row in csv.reader(piped.splitlines())] == ["=name", *formulas, *plain]
    assert "--guards strip" in house.refused("load", "db.t", "a.csv")
    house.run("load", "db.u", "a.csv", "--create", "--guards", "strip")
    assert house.records("db.u") == house.records()
