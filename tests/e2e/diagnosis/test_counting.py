"""Ways to miscount a table, or to promise what a repair cannot deliver."""

import statistics

import pytest

from support.forge import DAY, KIB, MIB, by_column
from support.program import findings
from support.views import column, pick

BY_REGION = [("region", "identity")]


def test_wrong_summary_totals_are_flagged_and_not_believed(icekeel, forge):
    table = forge()
    table.commit([table.data(records=7)], summary={"total-records": 99, "total-data-files": 5})
    diagnosis = icekeel.doctor(table)
    assert pick(diagnosis["inventory"], "data_files", "records") == (1, 7)
    assert findings(diagnosis)["summary-mismatch"]["evidence"] == {
        "total-records": {"summary": "99", "counted": 7},
        "total-data-files": {"summary": "5", "counted": 1},
    }


def test_absent_summary_totals_are_no_fault(icekeel, forge):
    table = forge()
    table.commit([table.data(records=7)], summary={"total-records": None, "total-data-files": None})
    diagnosis = icekeel.doctor(table)
    assert (diagnosis["inventory"]["records"], diagnosis["findings"]) == (7, [])


def test_stored_rows_and_deletes_are_reported_apart(icekeel, forge):
    table = forge()
    file = table.data(records=1000)
    table.commit([file])
    table.commit([table.position_deletes(file, records=10)])
    diagnosis = icekeel.doctor(table)
    assert diagnosis["inventory"]["records"] == 1000
    assert diagnosis["deletes"]["position"] == {"files": 1, "bytes": KIB, "records": 10}
    assert pick(diagnosis["deletes"], "estimated_live_rows", "records_per_row") == (990, 0.01)

    table.commit([table.equality_deletes(records=3)])
    assert icekeel.doctor(table)["deletes"]["estimated_live_rows"] is None


def test_only_live_data_entries_count_as_data(icekeel, forge):
    table = forge()
    kept, gone = table.data(100, records=1), table.data(200, records=2)
    table.commit([kept, gone])
    table.commit([table.position_deletes(kept), table.equality_deletes()], remove=[gone])
    inventory = icekeel.doctor(table)["inventory"]
    assert pick(inventory, "data_files", "data_bytes", "records") == (1, 100, 1)
    assert pick(inventory, "position_delete_files", "deletion_vectors", "equality_delete_files") == (1, 0, 1)
    assert sorted(column(icekeel.inspect(table, "entries"), "status")) == [0, 1, 1, 2]


def test_equal_values_under_different_specs_are_different_partitions(icekeel, forge):
    table = forge(spec=[("id", "bucket[4]")])
    table.commit([table.data(MIB, 1) for _ in range(4)])
    table.set_spec([("id", "bucket[8]")])
    table.commit([table.data(MIB, 1) for _ in range(4)])
    diagnosis = icekeel.doctor(table)
    assert (diagnosis["inventory"]["partitions"], diagnosis["partitions"]["flagged"]) == (2, [])


def test_null_and_the_word_null_are_different_partitions(icekeel, forge):
    table = forge(spec=BY_REGION)
    table.commit([table.data(1, region) for region in [None, "null", ""]])
    assert icekeel.doctor(table)["inventory"]["partitions"] == 3


def test_storage_counts_a_path_once_across_snapshots_and_vectors(icekeel, forge):
    table = forge(version=3)
    files = [table.data(MIB), table.data(2 * MIB)]
    table.commit(files)
    table.commit(
        [table.vector(file, puffin="shared", offset=4 + 40 * i, size=500) for i, file in enumerate(files)]
    )
    table.commit(merge=True, operation="replace")
    diagnosis = icekeel.doctor(table)
    assert pick(diagnosis["inventory"], "deletion_vectors", "position_delete_files") == (2, 0)
    assert pick(diagnosis["storage"], "current_bytes", "old_data_bytes") == (3 * MIB + 500, 0)
    assert diagnosis["findings"] == []


@pytest.mark.parametrize("merge", [False, True], ids=["in two manifests", "in one manifest"])
def test_a_file_that_is_live_twice_is_damage_and_stops_rewrites(icekeel, forge, merge):
    table = forge()
    files = [table.data(MIB) for _ in range(9)]
    table.commit(files)
    table.commit(files[:1], merge=merge)
    duplicates = findings(icekeel.doctor(table))["duplicate-files"]
    assert (duplicates["severity"], duplicates["evidence"]["paths"]) == ("high", [files[0]["file_path"]])
    assert "compact" not in icekeel.steps(table)


def test_a_file_removed_and_added_again_is_no_duplicate(icekeel, forge):
    table = forge()
    file = table.data()
    table.commit([file])
    table.commit([file], remove=[file])
    assert icekeel.doctor(table)["findings"] == []


def test_small_files_alone_in_their_partitions_earn_no_compaction(icekeel, forge):
    table = forge(spec=BY_REGION)
    table.commit([table.data(KIB, f"r{i}") for i in range(20)])
    diagnosis = icekeel.doctor(table)
    assert (diagnosis["inventory"]["small_files"], diagnosis["findings"]) == (20, [])
    assert icekeel.steps(table) == {}


def test_bytes_that_a_tag_holds_are_not_promised(icekeel, forge):
    table = forge()
    file = table.data()
    table.ref("audit", table.commit([file], ago=30 * DAY))
    table.commit([table.data()], remove=[file], ago=20 * DAY)
    diagnosis = icekeel.doctor(table)
    assert diagnosis["storage"]["reclaimable_bytes"] == 0
    assert findings(diagnosis)["pinned-storage"]["evidence"]["ref"] == "audit"
    assert icekeel.steps(table) == {}


def test_a_size_on_a_boundary_falls_in_the_bucket_above(icekeel, forge):
    edges = [128 * KIB, MIB, 8 * MIB, 32 * MIB, 128 * MIB, 512 * MIB]
    sizes = [0, *edges, *(edge - 1 for edge in edges), 700 * MIB]
    table = forge()
    table.commit([table.data(size, records=size % 997) for size in sizes])
    expected = []
    for low, high in zip([0, *edges], [*edges, None], strict=True):
        inside = [size for size in sizes if low <= size < (high or 1 << 60)]
        records = sum(size % 997 for size in inside)
        expected.append({"below_bytes": high, "files": 2, "bytes": sum(inside), "records": records})
    diagnosis = icekeel.doctor(table)
    assert diagnosis["file_sizes"] == expected
    assert pick(diagnosis["inventory"], "small_files", "mean_file_bytes") == (8, sum(sizes) // len(sizes))


def test_skew_is_the_population_deviation_over_the_mean(icekeel, forge):
    rows = [900, 50, 30, 20]
    table = forge(spec=BY_REGION)
    table.commit([table.data(MIB, f"r{count}", records=count) for count in rows])
    partitions = icekeel.doctor(table)["partitions"]
    assert partitions["skew_cv"] == pytest.approx(statistics.pstdev(rows) / 250)
    assert pick(partitions, "hot_share", "hottest") == (0.9, "region=r900")


def dangling(icekeel, table):
    kinds = icekeel.doctor(table)["deletes"]["dangling"]
    return {kind: tally["files"] for kind, tally in kinds.items() if tally["files"]}


def test_in_one_commit_a_position_delete_applies_and_an_equality_delete_does_not(icekeel, forge):
    table = forge()
    file = table.data()
    table.commit([file, table.position_deletes(file, named=False), table.equality_deletes()])
    assert dangling(icekeel, table) == {"equality": 1}


def test_deletes_dangle_once_only_newer_files_are_left(icekeel, forge):
    table = forge()
    file = table.data()
    table.commit([file])
    table.commit([table.position_deletes(file, named=False), table.equality_deletes()])
    assert dangling(icekeel, table) == {}
    table.commit([table.data()], remove=[file])
    assert dangling(icekeel, table) == {"position": 1, "equality": 1}


def test_a_compacted_file_with_an_old_sequence_number_keeps_an_equality_delete_alive(icekeel, forge):
    table = forge()
    file = table.data()
    table.commit([file])
    table.commit([table.equality_deletes()])
    table.alter_manifest = lambda avro: avro.records[0].update(sequence_number=1)
    table.commit([table.data()], remove=[file], operation="replace")
    assert dangling(icekeel, table) == {}


def test_a_delete_stays_in_its_partition_unless_its_spec_is_unpartitioned(icekeel, forge):
    table = forge(spec=BY_REGION)
    table.commit([table.data(MIB, "eu")])
    table.commit([table.equality_deletes("us")])
    table.set_spec([])
    table.commit([table.equality_deletes()])
    assert dangling(icekeel, table) == {"equality": 1}


def test_path_bounds_prove_a_delete_dangling_only_if_they_rule_out_every_file(icekeel, forge):
    table = forge()
    kept, gone = table.data(), table.data()

    def bounded(low, high):
        lower, upper = (by_column({2147483546: path.encode()}) for path in [low, high])
        return table.position_deletes(gone, named=False, lower_bounds=lower, upper_bounds=upper)

    table.commit([kept, gone])
    table.commit([bounded(gone["file_path"], gone["file_path"]), bounded(kept["file_path"][:16], "~")])
    table.commit(remove=[gone])
    assert dangling(icekeel, table) == {"position": 1}


def test_a_vector_dangles_when_its_file_is_gone(icekeel, forge):
    table = forge(version=3)
    files = [table.data(), table.data()]
    table.commit(files)
    table.commit([table.vector(file) for file in files])
    table.commit(remove=files[:1])
    assert dangling(icekeel, table) == {"vectors": 1}
