"""What a table has beside its rows, and must still have after a rewrite."""

import json
import shlex

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.forge import KIB, MIB, by_column, long_bytes
from support.program import findings
from support.rows import data_file, values, with_ids
from support.stored import metadata, real_file

THETA = "apache-datasketches-theta-v1"


def sort_by(table, *source_ids):
    orders = table.metadata["sort-orders"]
    field = {"transform": "identity", "direction": "asc", "null-order": "nulls-first"}
    table.metadata["default-sort-order-id"] = len(orders)
    orders.append({"order-id": len(orders), "fields": [field | {"source-id": n} for n in source_ids]})
    table.save()


def stored_ids(icekeel, table):
    """The order id and the ids of each data file."""
    files = icekeel.inspect(table, "files")
    return sorted((f["sort_order_id"], pq.read_table(f["file_path"])["id"].to_pylist()) for f in files)


@pytest.fixture
def sorted_table(forge):
    table = forge()
    sort_by(table, 1)
    for first in (3, 0, 5, 1, 4, 2):
        table.commit([real_file(table, first, first + 6)])
    return table


def test_a_sorted_table_is_compacted_in_its_order_and_the_plan_says_so(icekeel, sorted_table):
    said = "Strategy: sort, by id ASC NULLS FIRST."
    assert said in " ".join(icekeel.run("plan", sorted_table).out.split())
    assert "strategy => 'sort'" in icekeel.steps(sorted_table, "--for", "spark")["compact"]["statements"][0]
    assert icekeel.steps(sorted_table, "--for", "athena")["compact"]["statements"] == []
    step = icekeel.json("fix", sorted_table, "--yes")["steps"][0]
    assert (step["strategy"], step["sort_order"], step["sort_order_id"]) == ("sort", "id ASC NULLS FIRST", 1)
    assert "sort, by id" in icekeel.run("receipts").out
    assert stored_ids(icekeel, sorted_table) == [(1, list(range(12)))]


def test_a_binpack_that_is_asked_for_or_saved_stays_one(icekeel, sorted_table):
    (icekeel.home / "policy.yaml").write_text("version: 1\ntables: [{match: '*', strategy: binpack}]")
    icekeel.run("plan", sorted_table, "--policy", "policy.yaml", "--only", "compact", "--out", "plan.json")
    assert icekeel.json("apply", "plan.json", "--yes")["steps"][0]["strategy"] == "binpack"
    unsorted = [(0, [3, 9, 0, 6, 5, 11, 1, 7, 4, 10, 2, 8])]
    assert stored_ids(icekeel, sorted_table) == unsorted
    icekeel.run("compact", sorted_table, "--strategy", "binpack", "--rewrite-all", "--yes")
    assert stored_ids(icekeel, sorted_table) == unsorted


def test_a_saved_sort_keeps_the_order_that_it_showed(icekeel, sorted_table):
    icekeel.run("plan", sorted_table, "--only", "compact", "--out", "plan.json")
    icekeel.run("alter", sorted_table, "--sort-by", "id desc")
    icekeel.run("apply", "plan.json", "--yes")
    assert stored_ids(icekeel, sorted_table) == [(1, list(range(12)))]

    finding = findings(icekeel.doctor(sorted_table))["unsorted-files"]
    icekeel.run(*shlex.split(finding["command"])[1:], "--yes")
    assert stored_ids(icekeel, sorted_table) == [(2, list(range(11, -1, -1)))]
    assert "unsorted-files" not in findings(icekeel.doctor(sorted_table))


def test_a_missing_order_id_or_a_longer_order_shows_nothing(icekeel, forge):
    table = forge()
    sort_by(table, 1, 2)
    sort_by(table, 1)
    table.commit([table.data(sort_order_id=order) for order in (None, 0, 1, 2)])
    assert "unsorted-files" not in findings(icekeel.doctor(table))


def test_a_nightly_append_does_not_rewrite_the_files_that_it_overlaps(icekeel, forge):
    def spanning(size, low, high):
        bounds = {
            "lower_bounds": by_column({1: long_bytes(low)}),
            "upper_bounds": by_column({1: long_bytes(high)}),
        }
        return table.data(size, **bounds)

    table = forge()
    sort_by(table, 1)
    table.commit([spanning(512 * MIB, 100 * n, 100 * n + 99) for n in range(6)])
    table.commit([spanning(MIB, 100 * n + 1, 599) for n in range(5)])
    step = icekeel.steps(table)["compact"]
    assert (step["strategy"], step["forecast"]["bytes_read"]) == ("sort", 5 * MIB)


@pytest.mark.parametrize("change", [["delete"], ["update", "--set", "id = 20"]])
def test_a_change_of_rows_writes_sorted_files(icekeel, sorted_table, change):
    icekeel.run(change[0], sorted_table, *change[1:], "--where", "id IN (3, 6)", "--yes")
    (new,) = (file for file in icekeel.inspect(sorted_table, "files") if file["sort_order_id"] == 1)
    assert pq.read_table(new["file_path"])["id"].to_pylist() == [0, 9, 20, 20][: new["record_count"]]


def test_statistics_and_a_views_marks_follow_only_commits_that_change_no_row(icekeel, forge):
    table = forge()
    for key in range(6):
        head = table.commit([real_file(table, key)], summary={"dependsOnTables": "db.base=4", "wap.id": key})
    path = table.folder / "metadata" / "analyzed.stats"
    path.write_bytes(b"PFA1")
    sketch = {
        "type": THETA,
        "snapshot-id": head.id,
        "sequence-number": 6,
        "fields": [1],
        "properties": {"ndv": "6"},
    }
    entry = {"snapshot-id": head.id, "statistics-path": str(path), "file-size-in-bytes": 4}
    blobs = {
        "file-footer-size-in-bytes": 4,
        "blob-metadata": [sketch, sketch | {"type": "an-index-of-files"}],
    }
    table.metadata |= {"statistics": [entry | blobs], "partition-statistics": [entry]}
    table.save()

    def of_head(key):
        now = metadata(table)
        return [item for item in now[key] if item["snapshot-id"] == now["current-snapshot-id"]]

    for command in ("compact", "compact-manifests"):
        icekeel.run(command, table, "--rewrite-all", "--yes")
        assert [(item["statistics-path"], item["blob-metadata"]) for item in of_head("statistics")] == [
            (str(path), [sketch])
        ]
        assert of_head("partition-statistics") == []
        summary = of_head("snapshots")[0]["summary"]
        assert (summary["dependsOnTables"], summary.get("wap.id")) == ("db.base=4", None)
    icekeel.run("replicate", table, "--location", icekeel.home / "replica", "--yes")
    assert len(list((icekeel.home / "replica").rglob("*.stats"))) == 1
    icekeel.run("expire", table, "--older-than", "0s", "--no-quarantine", "--yes")
    assert path.exists()
    icekeel.run("delete", table, "--where", "id = 1", "--yes")
    assert of_head("statistics") == []
    assert "dependsOnTables" not in of_head("snapshots")[0]["summary"]


def test_a_row_group_over_the_tables_size_is_not_copied(icekeel, forge):
    table = forge(properties={"write.parquet.row-group-size-bytes": str(64 * KIB)})
    noise = np.random.default_rng(1).integers(1 << 62, size=50_000)
    table.commit([data_file(table, with_ids(id=(1, noise)), compression="zstd")])
    table.set_schema({"id": "long"})
    table.save()
    (step,) = icekeel.json("compact", table, "--rewrite-all", "--copy-threshold", "1", "--yes")["steps"]
    assert step["proof"]["copied_bytes"] == 0
    footer = pq.read_metadata(icekeel.inspect(table, "files")[0]["file_path"])
    assert (
        max(footer.row_group(n).column(0).total_compressed_size for n in range(footer.num_row_groups))
        <= 80 * KIB
    )


def test_a_shredded_variant_stays_shredded(icekeel, forge):
    def shred(kind):
        return pa.struct({"value": pa.binary(), "typed_value": kind})

    keys, true = b"\x01\x03\x00\x01\x02\x03abc", b"\x04"
    # {"a": 7, "c": true}, with its values stored in the other order and with wide offsets.
    whole = b"\x06\x02\x00\x02\x01\x00\x00\x00\x03\x00\x04\x0c\x07"
    table = forge(version=3, columns={"id": "long", "v": "variant"})
    items = {"typed_value": [{"typed_value": "x"}, {"value": true}]}
    for number, (typed, cell) in enumerate(
        [
            ({"a": shred(pa.int8())}, {"typed_value": {"a": {"typed_value": 5}}}),
            ({"b": shred(pa.list_(shred(pa.string())))}, {"typed_value": {"b": items}}),
            (None, {"value": whole}),
            (None, {"value": true}),
        ]
    ):
        kind = {"metadata": pa.binary(), "value": pa.binary()} | (
            {"typed_value": pa.struct(typed)} if typed else {}
        )
        cells = pa.array([cell | {"metadata": keys}, None], pa.struct(kind))
        table.commit([data_file(table, with_ids(id=(1, [number, 9]), v=(2, cells)))])
    documents = [{"a": 5}, {"b": ["x", True]}, {"a": 7, "c": True}, True]

    for command, *flags in (["compact", "--rewrite-all"], ["delete", "--where", "id = 9"]):
        icekeel.run(command, table, *flags, "--yes")
        assert [cell for cell in values(icekeel, "v", table) if cell] == documents
        (file,) = icekeel.inspect(table, "files")
        stored = pq.ParquetFile(file["file_path"], arrow_extensions_enabled=False).read()["v"].drop_null()
        typed = [cell["typed_value"] for cell in stored.to_pylist()]
        assert [cell and cell["a"]["typed_value"] for cell in typed] == [5, None, 7, None]
        assert typed[1]["b"]["typed_value"][0]["typed_value"] == "x"
        assert stored.type["typed_value"].type["a"].type["typed_value"].type == pa.int8()


@pytest.fixture
def imported(forge):
    """Three files whose `userName` the mapping misses, and two with field ids."""
    mapping = json.dumps([{"field-id": 1, "names": ["id"]}, {"field-id": 2, "names": ["username"]}])
    table = forge(
        columns={"id": "long", "username": "string"}, properties={"schema.name-mapping.default": mapping}
    )
    table.commit(
        [data_file(table, pa.table({"id": [n, n + 10], "userName": [f"u{n}", "x"]})) for n in range(3)]
    )
    table.commit([real_file(table, 3), real_file(table, 4)])
    return table


def names(icekeel, table):
    return sorted(filter(None, values(icekeel, "username", table)))


def test_a_file_with_an_unmapped_column_is_not_rewritten_until_that_is_mapped(icekeel, imported):
    (step,) = icekeel.json("compact", imported, "--yes")["steps"]
    assert step["actual"]["data_files_removed"] == 2
    assert any("--map-column 'userName to COLUMN'" in remark for remark in step["remarks"])
    (icekeel.home / "feed.csv").write_text("id,username\n10,y\n")
    for command, *flags in [
        ["delete", "--where", "id = 10"],
        ["update", "--set", "id = 20", "--where", "id = 10", "--mode", "merge-on-read"],
        ["merge", "feed.csv", "--on", "id"],
        ["alter", "--add-partition-field", "id", "--rewrite"],
    ]:
        assert "userName" in icekeel.run(command, imported, *flags, "--yes", status=1).err

    icekeel.run("alter", imported, "--map-column", "userName to username")
    icekeel.run("compact", imported, "--rewrite-all", "--yes")
    assert len(icekeel.inspect(imported, "files")) == 1
    assert names(icekeel, imported) == ["u0", "u1", "u2", "x", "x", "x"]


def test_an_unmapped_column_is_dropped_on_the_users_word(icekeel, imported):
    icekeel.run("alter", imported, "--property", "icekeel.drop-unmapped-columns=other, userName")
    assert icekeel.json("compact", imported, "--yes")["steps"][0]["actual"]["data_files_removed"] == 5
    assert sorted(values(icekeel, "id", imported)) == [0, 1, 2, 3, 4, 10, 11, 12]


def test_an_unmapped_field_of_a_struct_is_seen_and_can_be_mapped(icekeel, forge):
    fields = [{"id": 9, "name": "zip", "required": False, "type": "long"}]
    mapping = json.dumps([{"field-id": 1, "names": ["place"], "fields": [{"field-id": 9, "names": ["zip"]}]}])
    table = forge(
        columns={"place": {"type": "struct", "fields": fields}},
        properties={"schema.name-mapping.default": mapping},
    )
    table.commit([data_file(table, pa.table({"place": [{"ZIP": 7}]}))])
    (step,) = icekeel.json("compact", table, "--rewrite-all", "--yes")["steps"]
    assert (step["status"], "place.ZIP" in step["remarks"][0]) == ("skipped", True)
    icekeel.run("alter", table, "--map-column", "place.ZIP to place.zip")
    assert icekeel.json("compact", table, "--rewrite-all", "--yes")["steps"][0]["status"] == "done"
    assert values(icekeel, "place", table) == [{"zip": 7}]


@pytest.mark.parametrize(
    ("command", "flags", "remedy"),
    [
        ("compact", [], "--threshold min-input-files=3"),
        ("fix", [], "--threshold min-input-files=3"),
        ("compact", ["--target-file-size", "1MiB"], "--rewrite-all"),
        ("compact-deletes", [], "--rewrite-all"),
        ("compact-manifests", [], "--rewrite-all"),
    ],
)
def test_nothing_to_do_names_the_flag_that_would_make_it_act(icekeel, forge, command, flags, remedy):
    table = forge()
    files = [table.data(MIB) for _ in range(3)]
    table.commit([*files, table.position_deletes(files[0])])
    said = " ".join(icekeel.run(command, table, *flags).out.split())
    assert "Nothing to do" in said
    assert remedy in said
    assert icekeel.json(command, table, *flags, *remedy.split(), "--dry-run")["steps"][0][
        "action"
    ].startswith("compact")


def test_nothing_to_do_says_when_the_partitions_have_not_settled(icekeel, sorted_table):
    (note,) = icekeel.json("compact", sorted_table, "--settled-for", "1d")["notes"]
    assert "--settled-for 0s" in note["message"]
    assert icekeel.json("compact", sorted_table, "--settled-for", "0s", "--dry-run")["steps"]
