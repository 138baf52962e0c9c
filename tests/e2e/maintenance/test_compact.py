"""compact on tables that PyIceberg writes, with PyIceberg and pyarrow as the judges."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import IdentityTransform

from support.program import findings
from support.rows import data_file, field, in_order, scan, values, with_ids

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "x": pa.int32(),
        "ratio": pa.float64(),
        "name": pa.string(),
        "tags": pa.list_(pa.string()),
        "point": pa.struct({"a": pa.int32(), "b": pa.binary()}),
    }
)


def rows(ids):
    ratios = [0.5, None, -0.0, 0.0]
    return [
        {
            "id": n,
            "x": n * 37 % 100,
            "ratio": ratios[n % 4],
            "name": None if n % 11 == 0 else f"{'é' * 20}{n:05}",
            "tags": None if n % 3 == 0 else ["t", None][: n % 3],
            "point": None if n % 5 == 0 else {"a": n, "b": None},
        }
        for n in ids
    ]


@pytest.fixture
def table(icekeel, warehouse):
    """db.t: six files of 500 rows, whose ids interleave."""
    warehouse.mkdir()
    catalog = SqlCatalog("default", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=f"file://{warehouse}")
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", SCHEMA, properties={"write.parquet.row-group-limit": "250"})
    for first in range(6):
        table.append(pa.Table.from_pylist(rows(range(first, 3000, 6)), SCHEMA))
    icekeel.environment["ICEKEEL_CATALOG"] = str(warehouse)
    return table


def compact(icekeel, *arguments, **options):
    (step,) = icekeel.json("compact", *arguments, "--yes", **options)["steps"]
    return step


def paths(table):
    return [task.file.file_path.removeprefix("file://") for task in table.refresh().scan().plan_files()]


def assert_whole(table, ids=range(3000)):
    assert in_order(table.refresh().scan().to_arrow()) == in_order(rows(ids))
    for where, count in (("id = 2999", 1), ("name IS NULL AND id < 12", 2), (f"name > '{'é' * 20}02998'", 1)):
        assert len(table.scan(where).to_arrow()) == count


@pytest.mark.asan
@pytest.mark.tsan
def test_small_row_groups_are_encoded_into_one_and_a_second_run_does_nothing(icekeel, table):
    step = compact(icekeel, "db.t")
    assert all(step["actual"][key] == step["forecast"][key] for key in ("data_files_after", "bytes_read"))
    (path,) = paths(table)
    assert pq.read_metadata(path).num_row_groups == 1
    assert_whole(table)
    summary = table.current_snapshot().summary
    assert (summary.operation.value, summary["icekeel.proof.rows"]) == ("replace", "3000")
    assert icekeel.json("compact", "db.t", "--yes")["steps"] == []


@pytest.mark.asan
@pytest.mark.tsan
def test_clean_row_groups_are_copied_and_those_with_deletes_are_not(icekeel, table):
    icekeel.run("delete", "db.t", "--where", "id = 6", "--mode", "merge-on-read", "--yes")
    step = compact(icekeel, "db.t", "--copy-threshold", "1")
    assert (step["proof"]["rows"], step["proof"]["decoded_rows"]) == (2999, 249)
    assert step["actual"]["delete_files_after"] == 0
    assert_whole(table, set(range(3000)) - {6})
    icekeel.run("check", "db.t", "--deep")


@pytest.mark.parametrize(
    ("change", "is_copied"),
    [
        (["alter", "db.t", "--rename-column", "x to y", "--drop-column", "ratio"], True),
        (["alter", "db.t", "--widen-column", "x bigint"], False),
        (["alter", "db.t", "--add-column", "point.c int"], False),
        (["alter", "db.t", "--property", "write.parquet.compression-codec=gzip"], False),
        (["alter", "db.t", "--add-partition-field", "bucket(2, id)"], False),
    ],
)
def test_chunks_are_copied_only_into_the_same_physical_schema(icekeel, table, change, is_copied):
    icekeel.run(*change)
    before = scan(icekeel, "db.t")
    assert (compact(icekeel, "db.t", "--copy-threshold", "1")["proof"]["copied_bytes"] > 0) == is_copied
    assert in_order(table.refresh().scan().to_arrow()) == before


def test_columns_that_look_alike_but_swapped_ids_are_copied_by_id(icekeel, forge):
    table = forge(columns={"a": "long", "b": "long"})
    files = [with_ids(a=(1, [1]), b=(2, [2])), with_ids(a=(2, [20]), b=(1, [10]))]
    required = pa.table(
        [[100], [200]],
        pa.schema([field(n, pa.int64(), i).with_nullable(False) for n, i in (("a", 1), ("b", 2))]),
    )
    table.commit([data_file(table, file, compression="zstd") for file in [*files, required]])
    assert compact(icekeel, table, "--rewrite-all", "--copy-threshold", "1")["proof"]["decoded_rows"] == 1
    assert {(row["a"], row["b"]) for row in scan(icekeel, table)} == {(1, 2), (10, 20), (100, 200)}


def test_a_copy_keeps_page_indexes_and_claims_no_statistic_that_a_part_lacks(icekeel, forge):
    table = forge(columns={"id": "long", "ratio": "double"})
    options = {"compression": "zstd", "write_page_index": True, "data_page_size": 64, "write_batch_size": 8}
    first = data_file(table, with_ids(id=(1, range(100)), ratio=(2, [float("nan"), 1.0] * 50)), **options)
    second = data_file(
        table,
        with_ids(id=(1, range(100, 200)), ratio=(2, [0.0] * 100)),
        write_statistics=["ratio"],
        **options,
    )
    table.commit([first, second])
    assert compact(icekeel, table, "--rewrite-all", "--copy-threshold", "1")["proof"]["decoded_rows"] == 0
    (file,) = icekeel.inspect(table, "files")
    ids, ratio = (file["readable_metrics"][name] for name in ("id", "ratio"))
    assert (ids["lower_bound"], ids["null_value_count"], ratio["nan_value_count"]) == (None, None, None)
    assert (repr(ratio["lower_bound"]), ratio["upper_bound"]) == ("-0.0", 1.0)
    chunks = [pq.read_metadata(file["file_path"]).row_group(group).column(0) for group in (0, 1)]
    assert file["split_offsets"] == [chunk.dictionary_page_offset for chunk in chunks]
    assert chunks[0].has_column_index
    assert all(chunk.has_offset_index for chunk in chunks)
    assert pq.read_table(file["file_path"])["id"].to_pylist() == list(range(200))


def test_a_damaged_input_is_neither_copied_nor_committed(icekeel, forge):
    table = forge(columns={"id": "long"})
    file = data_file(table, with_ids(id=(1, range(1000))), compression="zstd", write_page_checksum=True)
    table.commit([file])
    path = Path(file["file_path"])
    content = bytearray(path.read_bytes())
    content[100] ^= 1
    path.write_bytes(content)
    before = set(table.folder.rglob("*"))
    assert (
        path.name
        in icekeel.run("compact", table, "--rewrite-all", "--copy-threshold", "1", "--yes", status=1).err
    )
    assert set(table.folder.rglob("*")) == before


def test_a_row_in_the_wrong_partition_is_refused(icekeel, forge):
    table = forge(columns={"id": "long"}, spec=[("id", "truncate[10]")])
    table.commit([data_file(table, with_ids(id=(1, [1, 15])), 0, compression="zstd")])
    failure = icekeel.run("compact", table, "--rewrite-all", "--copy-threshold", "1", "--yes", status=1).err
    assert "another partition" in failure


def test_outputs_follow_the_target_size_and_the_forecast(icekeel, forge):
    table = forge(columns={"id": "long"})
    noise = np.random.default_rng(1).integers(0, 2**62, (40, 4000))
    options = {"compression": "zstd", "use_dictionary": False}
    table.commit([data_file(table, with_ids(id=(1, part)), **options) for part in noise])
    flags = [table, "--target-file-size", "256KiB", "--copy-threshold", "1"]
    step = compact(icekeel, *flags)
    assert step["actual"]["data_files_added"] == step["forecast"]["data_files_added"] == 5
    assert icekeel.json("compact", *flags, "--yes")["steps"] == []
    assert compact(icekeel, table, "--target-file-size", "64KiB")["actual"]["data_files_added"] > 15
    assert all(
        Path(file["file_path"]).stat().st_size <= 1.8 * 64 * 1024 for file in icekeel.inspect(table, "files")
    )
    assert sorted(values(icekeel, "id", table)) == sorted(noise.flatten())


def test_a_filter_chooses_whole_files(icekeel, table):
    step = compact(icekeel, "db.t", "--where", "id <= 1", "--rewrite-all")
    assert (step["actual"]["data_files_removed"], step["proof"]["rows"]) == (2, 1000)
    assert_whole(table)


@pytest.mark.asan
@pytest.mark.tsan
def test_a_sort_rewrites_only_the_files_that_overlap(icekeel, table):
    table.append(pa.Table.from_pylist(rows(range(5000, 5500)), SCHEMA))
    with table.update_sort_order() as order:
        order.asc("id", IdentityTransform())
    size = max(Path(path).stat().st_size for path in paths(table))
    assert findings(icekeel.doctor("db.t"))["sort-overlap"]["evidence"]["overlapping_files"] == 6
    flags = ["db.t", "--strategy", "sort", "--target-file-size", size * 7 // 10]
    assert compact(icekeel, *flags)["actual"]["data_files_removed"] == 6
    new = [file for file in icekeel.inspect("db.t", "files") if file["sort_order_id"] == 1]
    assert sorted(n for file in new for n in pq.read_table(file["file_path"])["id"].to_pylist()) == list(
        range(3000)
    )
    assert "sort-overlap" not in findings(icekeel.doctor("db.t"))


@pytest.mark.parametrize(
    "order", ["name desc nulls last, id", "ratio, x desc, id", "truncate(10, x), id desc"]
)
def test_a_sort_orders_rows_as_iceberg_does(icekeel, table, order):
    keys = {
        "name": lambda r: (r["name"] is None, -r["id"] if r["name"] else r["id"]),
        "rati": lambda r: (
            [None, "-0.0", "0.0", "0.5"].index(r["ratio"] if r["ratio"] is None else repr(r["ratio"])),
            -r["x"],
            r["id"],
        ),
        "trun": lambda r: (r["x"] // 10, -r["id"]),
    }
    compact(icekeel, "db.t", "--strategy", "sort", "--sort-order", order, "--memory", "1MiB")
    (path,) = paths(table)
    assert pq.read_table(path)["id"].to_pylist() == [
        r["id"] for r in sorted(rows(range(3000)), key=keys[order[:4]])
    ]
    assert icekeel.inspect("db.t", "files")[0]["sort_order_id"] == 0


def test_a_zorder_clusters_by_every_column_whatever_its_range(icekeel, table):
    compact(icekeel, "db.t", "--strategy", "zorder", "--sort-order", "id, x")
    (path,) = paths(table)
    first_quarter = pq.read_table(path).slice(0, 700).to_pylist()
    assert all(row["id"] < 1500 and row["x"] < 50 for row in first_quarter)
    assert_whole(table)
