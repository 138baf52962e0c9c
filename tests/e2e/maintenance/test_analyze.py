"""analyze, the upkeep of statistics, and the cleaning of unused schemas and specs."""

import json
import struct
from pathlib import Path

import datasketches
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from support.program import findings


def numbers(first, end):
    return pa.table(
        {
            "id": range(first, end),
            "part": [n % 3 for n in range(first, end)],
            "name": [f"name number {n % 100} of many" for n in range(first, end)],
        }
    )


def local(location):
    return Path(location.removeprefix("file://"))


def sketches(house):
    """The head's, by field id, as Apache DataSketches reads them."""
    table = house.load()
    (file,) = [file for file in table.metadata.statistics if file.snapshot_id == house.head()]
    content = local(file.statistics_path).read_bytes()
    (length,) = struct.unpack("<i", content[-12:-8])
    assert (len(content), length + 16) == (file.file_size_in_bytes, file.file_footer_size_in_bytes)
    found = {}
    for blob in json.loads(content[-12 - length : -12])["blobs"]:
        stored = zstandard.decompress(content[blob["offset"] : blob["offset"] + blob["length"]])
        sketch = found[blob["fields"][0]] = datasketches.compact_theta_sketch.deserialize(stored)
        assert int(blob["properties"]["ndv"]) == int(sketch.get_estimate())
    return found


def estimates(house):
    return [round(sketch.get_estimate()) for _, sketch in sorted(sketches(house).items())]


def partition_rows(house):
    (file,) = [
        file for file in house.load().metadata.partition_statistics if file.snapshot_id == house.head()
    ]
    return [row["data_record_count"] for row in pq.read_table(local(file.statistics_path)).to_pylist()]


def analyze(house, *flags):
    return house.json("analyze", "db.t", "--yes", *flags)["steps"]


def is_stale(house):
    return "stale-statistics" in findings(house.json("doctor", "db.t")["tables"][0])


@pytest.mark.asan
@pytest.mark.tsan
def test_sketches_merge_with_those_of_datasketches(house):
    house.fill(numbers(0, 50_000), "--partition-by", "part")
    analyze(house)
    assert estimates(house) == [pytest.approx(50_000, rel=0.05), 3, 100]
    assert partition_rows(house) == [16_667, 16_667, 16_666]
    for field, values, distinct in (
        (1, range(50_000), 50_000),
        (3, numbers(0, 100)["name"].to_pylist(), 100),
    ):
        theirs, union = datasketches.update_theta_sketch(), datasketches.theta_union()
        for value in values:
            theirs.update(value)
        union.update(theirs)
        union.update(sketches(house)[field])
        assert union.get_result().get_estimate() == pytest.approx(distinct, rel=0.05)
    assert analyze(house) == []


def test_after_appends_by_others_fix_reads_only_the_new_files(house):
    house.fill(numbers(0, 1000))
    assert (is_stale(house), house.json("fix", "db.t", "--yes")["steps"]) == (False, [])
    analyze(house, "--columns", "id")
    house.load().append(numbers(500, 1500))
    assert is_stale(house)
    house.run("plan", "db.t", "--only", "analyze", "--out", "plan.json")
    (step,) = house.json("apply", "plan.json", "--yes")["steps"]
    assert (step["data_files_read"], estimates(house), is_stale(house)) == (1, [1500], False)


def test_our_own_writes_keep_them_and_many_deletes_make_them_stale(house):
    house.fill(numbers(0, 900), "--partition-by", "part")
    analyze(house)
    house.fill(numbers(900, 1200))
    assert (estimates(house), partition_rows(house)) == ([1200, 3, 100], [400] * 3)
    house.run("compact", "db.t", "--rewrite-all", "--yes")
    house.run("delete", "db.t", "--where", "id < 10", "--mode", "merge-on-read", "--yes")
    assert (estimates(house)[0], is_stale(house)) == (1200, False)
    house.run("delete", "db.t", "--where", "id < 600", "--mode", "merge-on-read", "--yes")
    assert is_stale(house)
    house.run("fix", "db.t", "--only", "analyze", "--yes")
    assert (estimates(house)[0], is_stale(house)) == (600, False)
    house.run("expire", "db.t", "--older-than", "0s", "--no-quarantine", "--yes")
    assert estimates(house)[0] == 600
    house.run("check", "db.t")


def test_an_erased_value_leaves_the_sketch(house):
    house.fill(numbers(0, 900), "--partition-by", "part")
    analyze(house)
    house.run("delete", "db.t", "--where", "id = 7", "--erase", "--yes")
    assert estimates(house)[0] == 899


@pytest.mark.parametrize("mishap", ["widened", "damaged"])
def test_a_sketch_that_cannot_be_extended_is_computed_anew(house, mishap):
    house.fill("id\n1\n2\n", "--schema", "id int")
    analyze(house)
    if mishap == "widened":
        house.run("alter", "db.t", "--widen-column", "id bigint")
    else:
        local(house.load().metadata.statistics[0].statistics_path).write_bytes(b"PFA1 and no more")
    house.fill("id\n2\n3\n")
    analyze(house)
    assert estimates(house) == [3]


def test_expire_drops_only_the_schemas_and_specs_that_nothing_uses(house):
    house.fill(numbers(0, 9), "--partition-by", "part")
    house.run("alter", "db.t", "--add-column", "a int", "--add-partition-field", "bucket(2, id)")
    house.run("alter", "db.t", "--add-column", "b int", "--drop-partition-field", "part")
    house.fill(numbers(9, 12), "--ignore-extra-columns")
    rows = house.records()
    flags = ["expire", "db.t", "--older-than", "0s", "--clean-expired-metadata", "--yes"]
    (step,) = house.json(*flags)["steps"]
    assert (step["schemas_removed"], step["specs_removed"]) == ([0, 1], [1])
    assert (sorted(house.load().specs()), house.records()) == ([0, 2], rows)
    cleaned = house.load().metadata_location
    house.run(*flags)
    assert house.load().metadata_location == cleaned
    for column in "cd":
        house.run("alter", "db.t", "--add-column", f"{column} int")
    assert house.json(*flags)["steps"][0]["schemas_removed"] == [3], "even when no snapshot expires"
