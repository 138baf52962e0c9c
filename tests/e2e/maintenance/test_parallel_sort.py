"""A sort that is large enough to be shared among threads, and merged in several ranges."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.mark.tsan
@pytest.mark.parametrize("memory", ["1GiB", "128MiB"])
def test_the_order_is_that_of_a_stable_sort(house, memory):
    rng = np.random.default_rng(1)
    count = 300_000
    noise = pa.FixedSizeBinaryArray.from_buffers(
        pa.binary(128), count, [None, pa.py_buffer(rng.bytes(128 * count))]
    )
    kinds = pa.array(np.array(["a", "b", "c"])[rng.integers(0, 3, count)], mask=rng.random(count) < 0.1)
    rows = pa.table({"id": np.arange(count), "kind": kinds, "noise": noise})
    house.fill(rows, "--property", "write.parquet.row-group-size-bytes=4000000")
    house.run(
        "compact",
        "db.t",
        "--strategy",
        "sort",
        "--sort-order",
        "kind DESC NULLS LAST",
        "--rewrite-all",
        "--threads",
        2,
        "--memory",
        memory,
        "--yes",
    )
    (task,) = house.load().scan().plan_files()
    written = pq.ParquetFile(task.file.file_path.removeprefix("file://"))
    assert written.num_row_groups > 2
    assert written.read().to_pydict() == rows.sort_by([("kind", "descending")]).to_pydict()
