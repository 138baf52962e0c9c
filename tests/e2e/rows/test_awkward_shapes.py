"""Shapes that once took a slow or a failing path. bench/shapes.py times them."""

import pytest

from support.rows import position_file, values
from support.stored import judged_ids, real_file


@pytest.mark.parametrize("memory", ["1GiB", "1MiB"])
def test_position_deletes_that_name_every_file_spare_the_files_that_are_newer(
    icekeel, forge, warehouse, memory
):
    table = forge(columns={"id": "long"})
    files = [real_file(table, *range(100 * n, 100 * n + 8)) for n in range(6)]
    for n, file in enumerate(files):
        table.commit([file])
        table.commit([position_file(table, *((target, [n]) for target in files))])
    expected = [100 * n + row for n in range(6) for row in range(8) if not n <= row < 6]
    flags = ("db.t", "--catalog", warehouse, "--memory", memory)
    assert sorted(values(icekeel, "id", *flags)) == expected
    icekeel.run("compact", *flags, "--yes")
    assert judged_ids(table) == expected


def test_structs_near_the_limit_of_nesting_are_merged_and_sorted(house):
    def row(key, leaf):
        for _ in range(90):
            leaf = {"a": leaf}
        return {"id": key, "deep": leaf}

    house.fill([row(2, 1), row(1, 1)])
    house.run("merge", "db.t", house.file("changes.jsonl", [row(2, 5), row(0, 7)]), "--on", "id", "--yes")
    house.run(
        "compact",
        "db.t",
        "--strategy",
        "sort",
        "--sort-order",
        "id",
        "--rewrite-all",
        "--memory",
        "1MiB",
        "--yes",
    )
    assert house.json("scan", "db.t")["rows"] == [row(0, 7), row(1, 1), row(2, 5)]


def test_an_expression_sees_each_files_own_rows(house):
    for start in range(0, 30, 10):
        house.fill([{"id": n} for n in range(start, start + 10 - start // 10)])
    house.run(
        "update", "db.t", "--where", "id % 2 = 0 AND id % 3 IN (SELECT 0)", "--set", "id = -id", "--yes"
    )
    kept = [n for n in range(28) if n != 19]
    assert sorted(house.tuples()) == sorted((-n if n % 6 == 0 else n,) for n in kept)
