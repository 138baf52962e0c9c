"""`compact-manifests`, with PyIceberg as the judge of rows and fastavro of entries."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fastavro
import pytest

from support.forge import KIB
from support.lab import Lab, column, create

SCHEMA = [column("id", "bigint", "rand_int", max=10**15), column("p", "int", "int_mod", mod=4)]


@pytest.fixture
def lab(icekeel, warehouse):
    return Lab(icekeel, warehouse)


def records(path):
    with Path(path).open("rb") as file:
        return list(fastavro.reader(file))


def newest_manifests(table):
    """Pairs of a row of the list and its entries as stored, for a Forge that icekeel has committed to."""
    version = (table.folder / "metadata/version-hint.text").read_text().strip()
    metadata = json.loads((table.folder / f"metadata/v{version}.metadata.json").read_text())
    listed = records(metadata["snapshots"][-1]["manifest-list"])
    return [(row, records(row["manifest_path"])) for row in listed]


def compact(icekeel, *arguments):
    (step,) = icekeel.json("compact-manifests", *arguments, "--yes")["steps"]
    assert step["status"] == "done"
    return step


@pytest.mark.parametrize("version", [1, 2, 3])
def test_rows_stay_and_a_second_run_commits_nothing(icekeel, lab, warehouse, version):
    lab.run(
        create(SCHEMA, partition=[{"column": "p"}], commits=8, rows_per_commit=20, format_version=version),
    )
    rows = lab.rows()
    step = compact(icekeel, "lab.t", "-c", warehouse)
    assert (step["actual"]["manifests_removed"], step["actual"]["manifests_added"]) == (8, 1)
    assert step["entries_verified"] == 32
    table = lab.table()
    assert len(table.current_snapshot().manifests(table.io)) == 1
    assert table.current_snapshot().summary.operation.value == "replace"
    assert lab.rows() == rows

    assert icekeel.json("compact-manifests", "lab.t", "-c", warehouse, "--yes")["steps"] == []
    assert lab.table().metadata_location == table.metadata_location


@pytest.mark.parametrize("version", [1, 2, 3])
def test_entries_keep_their_origin_and_deleted_ones_stay_out(icekeel, forge, version):
    table = forge(version=version, columns={"id": "long", "p": "string"}, spec=[("p", "identity")])
    files = [table.data(KIB, f"p{n % 3}", records=10 + n) for n in range(9)]
    for n in range(0, 9, 3):
        table.commit(files[n : n + 3])
    table.set_spec([("id", "bucket[4]")])
    for n in range(3):
        table.commit([table.data(KIB, n)])
        if version > 1:
            table.commit([table.equality_deletes(n)])
    head = table.commit(remove=files[1:2])

    def facts(spec_id, entry):
        file = entry["data_file"]
        numbers = (entry["sequence_number"], entry["file_sequence_number"]) if version > 1 else ()
        kept = ("file_path", "partition", "record_count", "lower_bounds", "upper_bounds", "first_row_id")
        return repr((spec_id, entry["snapshot_id"], numbers, [file.get(key) for key in kept]))

    expected = [facts(m.listed["partition_spec_id"], entry) for m in head.manifests for entry in m.live()]
    compact(icekeel, table)
    manifests = newest_manifests(table)
    assert len(manifests) == (2 if version == 1 else 3)
    found = [facts(row["partition_spec_id"], entry) for row, entries in manifests for entry in entries]
    assert sorted(found) == sorted(expected)
    assert {entry["status"] for _, entries in manifests for entry in entries} == {0}


@pytest.mark.parametrize("memory", ["1GiB", "200KiB"])
def test_entries_come_out_in_order_of_partition_whatever_the_memory(icekeel, forge, memory):
    table = forge(spec=[("id", "identity")])
    for _ in range(6):
        table.commit([table.data(KIB, n) for n in range(150, -150, -1)])
    compact(icekeel, table, "--memory", memory, "--threshold", "target-manifest-size=4KiB", "--rewrite-all")
    manifests = newest_manifests(table)
    assert len(manifests) > 1
    values = [entry["data_file"]["partition"]["id"] for _, entries in manifests for entry in entries]
    assert values == sorted(list(range(-149, 151)) * 6)


def test_appends_during_the_rewrite_are_kept(icekeel, lab, warehouse):
    lab.run(create(SCHEMA, partition=[{"column": "p"}], commits=10, rows_per_commit=10))
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(lab.run, {"op": "ingest", "table": "t", "commits": 60, "rows_per_commit": 1})
        while not writer.done():
            compact(icekeel, "lab.t", "-c", warehouse, "--rewrite-all")
        writer.result()
    assert len(lab.rows()) == 160


def test_a_commit_that_empties_many_manifests_records_their_files_in_one(icekeel, lab, warehouse):
    lab.run(create(SCHEMA, partition=[{"column": "p"}], commits=12, rows_per_commit=8))
    paths = {task.file.file_path for task in lab.table().scan().plan_files()}
    icekeel.run("delete", "lab.t", "-c", warehouse, "--where", "p >= 0", "--yes")
    snapshot = lab.table().current_snapshot()
    (manifest,) = records(snapshot.manifest_list.removeprefix("file://"))
    entries = records(manifest["manifest_path"].removeprefix("file://"))
    assert {(e["status"], e["snapshot_id"]) for e in entries} == {(2, snapshot.snapshot_id)}
    assert {e["data_file"]["file_path"] for e in entries} == paths
    assert lab.rows() == []
