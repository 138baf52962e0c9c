"""Tables that need far more memory than a budget, and the rows that each must hold after a compaction."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from support.forge import Forge
from support.rows import data_file, equality_file, with_ids

FILES = 8
COLUMNS = {"id": "long", "text": "string"}


@dataclass
class LargeTable:
    table: Forge
    flags: tuple
    # The ids that are live, in ascending order.
    ids: np.ndarray
    width: int
    # If so, every row has the text of id 0.
    repeats: bool = False
    is_sorted: bool = False
    max_files: int = FILES


def texts(ids, width):
    """Each id's own. They compress very well, so a guess from the stored size would be far too low."""
    return pc.ascii_lpad(pc.cast(pa.array(ids), pa.string()), width, "x")


def add_rows(table, shares, width, repeats=False):
    for ids in shares:
        rows = with_ids(id=(1, ids), text=(2, texts(ids * 0 if repeats else ids, width)))
        table.commit(
            [data_file(table, rows, compression="zstd", dictionary_pagesize_limit=2 * width + (1 << 20))]
        )


def equality_deletes(folder, budget):
    """Keys that, unpacked, are four times the budget. They delete every other row, and absent ones."""
    width = 200
    keys = 4 * budget // width + 1
    table = Forge(folder, columns=COLUMNS)
    ids = np.arange(keys // 2)
    add_rows(table, np.array_split(ids, FILES), width)
    for share in np.array_split(np.arange(keys) * 2, FILES):
        table.commit([equality_file(table, with_ids(text=(2, texts(share, width))), [2])])
    return LargeTable(table, (), ids[1::2], width)


def long_sort(folder, budget):
    """Rows that, unpacked, are ten times the budget."""
    width = 200
    ids = np.arange(10 * budget // width + 1)
    table = Forge(folder, columns=COLUMNS)
    add_rows(table, np.array_split(np.random.default_rng(1).permutation(ids), FILES), width)
    return LargeTable(table, ("--strategy", "sort", "--sort-order", "id"), ids, width, is_sorted=True)


def wide_rows(folder, budget):
    """A value of 1 MiB that a dictionary repeats, so that a file of a few KiB unpacks to half the budget."""
    width = 1 << 20
    ids = np.arange(4 * budget // width)
    table = Forge(folder, columns=COLUMNS)
    add_rows(table, np.array_split(ids[::-1].copy(), FILES), width, repeats=True)
    return LargeTable(
        table, ("--strategy", "sort", "--sort-order", "id"), ids, width, repeats=True, is_sorted=True
    )


def many_partitions(folder, budget):
    """Twice the budget, moving to a spec that deals every batch into 500 partitions."""
    width, partitions = 200, 500
    ids = np.arange(2 * budget // width)
    table = Forge(folder, columns=COLUMNS)
    add_rows(table, np.array_split(ids, FILES), width)
    table.set_spec([("id", f"bucket[{partitions}]")])
    table.save()
    return LargeTable(table, ("--rewrite-all",), ids, width, max_files=partitions)


def many_partitions_in_z_order(folder, budget):
    large = many_partitions(folder, budget)
    return replace(large, flags=(*large.flags, "--strategy", "zorder", "--sort-order", "id, text"))


def many_columns(folder, budget):
    """300 columns at 512 MiB, each of which would fill a dictionary of its own."""
    width, distinct = 30, 20_000
    names = [f"extra_{number}" for number in range(300 * budget >> 29)]
    table = Forge(folder, columns=COLUMNS | dict.fromkeys(names, "string"))
    ids = np.arange(4 * distinct)
    for share in np.array_split(ids, 2):
        values = texts(np.random.default_rng(1).integers(0, distinct, len(share)), width)
        extras = {name: (number, values) for number, name in enumerate(names, 3)}
        rows = with_ids(id=(1, share), text=(2, texts(share, width)), **extras)
        table.commit([data_file(table, rows, compression="zstd")])
    return LargeTable(table, ("--rewrite-all", "--no-copy"), ids, width)


CASES = {
    case.__name__: case
    for case in (
        equality_deletes,
        long_sort,
        wide_rows,
        many_columns,
        many_partitions,
        many_partitions_in_z_order,
    )
}


def check_rows(large, files):
    """PyArrow reads the files that `inspect files` lists."""
    assert all(file["content"] == 0 for file in files), "delete files are left"
    assert len(files) <= large.max_files, f"{len(files)} files are left"
    found = []
    for file in files:
        own = []
        parquet = pq.ParquetFile(Path(file["file_path"].removeprefix("file://")))
        for batch in parquet.iter_batches(batch_size=max(1, (16 << 20) // large.width), columns=COLUMNS):
            ids = batch["id"].to_numpy()
            assert batch["text"].equals(texts(ids * 0 if large.repeats else ids, large.width)), (
                "a text differs"
            )
            own.append(ids)
        found.append(np.concatenate(own))
    ids = np.concatenate(sorted(found, key=lambda some: some[0]))
    assert np.array_equal(ids if large.is_sorted else np.sort(ids), large.ids), "the ids differ"
