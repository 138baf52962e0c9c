"""Ways to misread rows without any error. The files are made by hand, as other writers leave them."""

import json
import struct
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pytest

from support.forge import by_column, long_bytes
from support.rows import (
    FILE_PATH_ID,
    data_file,
    equality_file,
    field,
    position_file,
    scan,
    values,
    vectors,
    with_ids,
)

MAPPING = "schema.name-mapping.default"


def member(field_id, name, kind, **more):
    return {"id": field_id, "name": name, "required": False, "type": kind, **more}


def struct_of(*members):
    return {"type": "struct", "fields": list(members)}


def list_of(field_id, kind):
    return {"type": "list", "element-id": field_id, "element-required": False, "element": kind}


def ids(*numbers):
    return with_ids(id=(1, numbers))


def test_columns_are_found_by_id_at_every_level_whatever_their_names(icekeel, forge):
    point = struct_of(member(12, "y", "long"), member(13, "x", "long"), member(11, "z", "long"))
    table = forge(columns={"id": "long", "two words": "string", "points": list_of(10, point)})
    stored_point = pa.struct([field("x", pa.int64(), 11), field("y", pa.int64(), 12)])
    points = pa.array([[{"x": 1, "y": 2}, None], None], pa.list_(field("item", stored_point, 10)))
    rows = with_ids(id=(99, [5, 6]), old_points=(3, points), two_x20words=(2, ["a", "b"]), key=(1, [7, 8]))
    table.commit([data_file(table, rows)])
    assert scan(icekeel, table) == [
        {"id": 7, "two words": "a", "points": [{"x": None, "y": 2, "z": 1}, None]},
        {"id": 8, "two words": "b", "points": None},
    ]


def test_a_struct_whose_fields_are_all_new_keeps_its_nulls(icekeel, forge):
    table = forge(columns={"s": struct_of(member(11, "new", "long"))})
    stored = pa.array([{"old": 1}, None], pa.struct([field("old", pa.int64(), 10)]))
    table.commit([data_file(table, with_ids(s=(1, stored)))])
    assert values(icekeel, "s", table) == [{"new": None}, None]


@pytest.mark.parametrize("file_format", ["PARQUET", "ORC"])
def test_the_name_mapping_applies_at_every_level(icekeel, forge, file_format):
    inner = {"field-id": 10, "names": ["element"], "fields": [{"field-id": 11, "names": ["was"]}]}
    mapping = [{"field-id": 1, "names": ["id", "key"]}, {"field-id": 2, "names": ["bag"], "fields": [inner]}]
    columns = {"id": "long", "items": list_of(10, struct_of(member(11, "is", "long")))}
    table = forge(columns=columns, properties={MAPPING: json.dumps(mapping)})
    rows = pa.table({"bag": [[{"was": 3}]], "key": pa.array([4], pa.int16()), "unmapped": ["x"]})
    entry = data_file(table, rows, use_compliant_nested_type=False)
    if file_format == "ORC":
        pyarrow.orc.write_table(rows, entry["file_path"])
    table.commit([entry | {"file_format": file_format}])
    assert scan(icekeel, table) == [{"id": 4, "items": [{"is": 3}]}]


@pytest.mark.parametrize("command", [["scan"], ["delete", "--where", "_pos = 0", "--yes"]])
def test_a_file_with_neither_ids_nor_a_mapping_is_refused_not_read_as_nulls(icekeel, forge, command):
    table = forge()
    entry = data_file(table, pa.table({"id": [1, 2]}))
    table.commit([entry])
    failure = icekeel.run(*command, table, status=1).err
    assert entry["file_path"] in failure
    assert MAPPING in failure
    assert len(icekeel.inspect(table, "snapshots")) == 1


def test_a_missing_column_takes_its_partition_value_then_its_initial_default(icekeel, forge):
    table = forge(version=3, columns={"id": "long", "region": "string"}, spec=[("region", "identity")])
    defaults = {"initial-default": "old", "write-default": "new"}
    fields = table.metadata["schemas"][-1]["fields"]
    fields[1] |= defaults
    fields += [member(3, "plan", "string", **defaults), member(4, "note", "string", **{"write-default": "w"})]
    table.metadata["last-column-id"] = 4
    table.commit([data_file(table, ids(1), "eu"), data_file(table, ids(2), None)])
    assert scan(icekeel, table) == [
        {"id": 1, "region": "eu", "plan": "old", "note": None},
        {"id": 2, "region": None, "plan": "old", "note": None},
    ]
    assert values(icekeel, "id", table, "--where", "plan = 'old' AND region = 'eu'") == [1]
    assert values(icekeel, "id", table, "--where", "plan IS NULL OR note IS NOT NULL") == []


@pytest.mark.parametrize("options", [{"use_deprecated_int96_timestamps": True}, {"coerce_timestamps": "ms"}])
def test_imported_timestamps_keep_dates_beyond_the_range_of_nanoseconds(icekeel, forge, options):
    table = forge(columns={"ts": "timestamp"})
    moments = [datetime(1, 1, 1), datetime(1969, 12, 31, 23, 59, 59, 500000), datetime(9999, 12, 31, 1)]
    table.commit([data_file(table, with_ids(ts=(1, moments)), **options)])
    assert values(icekeel, "ts", table) == [
        "0001-01-01T00:00:00",
        "1969-12-31T23:59:59.500000",
        "9999-12-31T01:00:00",
    ]
    assert len(values(icekeel, "ts", table, "--where", "ts > '9000-01-01'")) == 1


def test_promoted_columns_are_widened_in_rows_bounds_and_delete_keys(icekeel, forge):
    table = forge(version=3, columns={"id": "int", "ratio": "float", "price": "decimal(5, 2)", "day": "date"})
    old = with_ids(
        id=(1, pa.array([-1, 2, 3], pa.int32())),
        ratio=(2, pa.array([0.5] * 3, pa.float32())),
        price=(3, pa.array([Decimal("-1.25")] * 3, pa.decimal128(5, 2))),
        day=(4, [date(1969, 12, 31)] * 3),
    )
    bounds = {"lower_bounds": -1, "upper_bounds": 3}
    table.commit(
        [data_file(table, old) | {k: by_column({1: struct.pack("<i", n)}) for k, n in bounds.items()}]
    )
    table.commit([equality_file(table, old.select(["id"]).slice(1, 1), [1])])
    table.set_schema({"id": "long", "ratio": "double", "price": "decimal(30, 2)", "day": "timestamp"})
    table.commit([equality_file(table, ids(3), [1])])
    assert scan(icekeel, table, "--where", "id < 4000000000 AND day < '1970-01-01'") == [
        {"id": -1, "ratio": 0.5, "price": Decimal("-1.25"), "day": "1969-12-31T00:00:00"}
    ]
    assert icekeel.json("scan", table, "--where", "id > 3")["scanned"]["data_files_read"] == 0


def test_an_equality_delete_matches_its_ids_alone_with_null_equal_only_to_null(icekeel, forge):
    table = forge(columns={"id": "long", "a": "string", "b": "string"})
    pairs = [("x", None), ("x", ""), (None, "x"), ("", "x"), ("xy", "z"), ("x", "yz")]
    rows = with_ids(id=(1, range(6)), a=(2, [a for a, _ in pairs]), b=(3, [b for _, b in pairs]))
    table.commit([data_file(table, rows)])
    deletes = with_ids(b=(3, [None, "z"]), id=(1, [100, 1]), a=(2, ["x", "xy"]))
    table.commit([equality_file(table, deletes, [3, 2])])
    assert values(icekeel, "id", table) == [1, 2, 3, 5]
    table.set_schema({"id": "long"})
    table.save()
    assert values(icekeel, "id", table) == [1, 2, 3, 5]


def test_an_equality_delete_without_its_key_column_is_refused(icekeel, forge):
    table = forge()
    table.commit([data_file(table, ids(1))])
    table.commit([equality_file(table, ids(9), [2])])
    assert "lacks the column region" in icekeel.run("scan", table, status=1).err


def test_in_one_commit_position_deletes_apply_and_equality_deletes_do_not(icekeel, forge):
    table = forge()
    table.commit([data_file(table, ids(1, 2, 9))])
    again = data_file(table, ids(1, 2, 2))
    table.commit([again, equality_file(table, ids(1, 2), [1]), position_file(table, (again, [1]))])
    table.commit([data_file(table, ids(9)), equality_file(table, ids(9), [1])])
    assert sorted(values(icekeel, "id", table)) == [1, 2, 9]


def test_a_compacted_file_is_judged_by_its_data_sequence_number(icekeel, forge):
    table = forge()
    first = data_file(table, ids(1, 2))
    table.commit([first])
    table.commit([equality_file(table, ids(1), [1])])

    def keep_old_number(avro):
        for entry in avro.records:
            entry["sequence_number"] = 1

    table.alter_manifest = keep_old_number
    table.commit([data_file(table, ids(1, 2))], [first], operation="replace")
    assert values(icekeel, "id", table) == [2]


def test_deletes_stay_in_their_spec_and_partition_unless_they_are_global(icekeel, forge):
    table = forge(spec=[("region", "identity")])
    table.commit([data_file(table, ids(1, 2, 3), region) for region in ("eu", "us")])
    table.commit([equality_file(table, ids(1), [1], "eu")])
    table.set_spec([("region", "truncate[2]")])
    table.commit([equality_file(table, ids(2), [1], "us")])
    table.set_spec([])
    table.commit([equality_file(table, ids(3), [1])])
    assert values(icekeel, "id", table, "--where", "region = 'eu'") == [2]
    assert values(icekeel, "id", table, "--where", "region = 'us'") == [1, 2]


def test_positions_count_from_the_start_of_the_file_when_row_groups_are_skipped(icekeel, forge):
    table = forge()
    file = data_file(table, ids(*range(100)), row_group_size=10)
    table.commit([file])
    table.commit([position_file(table, (file, [1, 91]))])
    found = icekeel.json("scan", table, "--where", "id BETWEEN 90 AND 93", "--columns", "id,_pos")
    assert found["rows"] == [{"id": n, "_pos": n} for n in (90, 92, 93)]
    assert (found["scanned"]["row_groups_read"], found["scanned"]["row_groups"]) == (1, 10)
    icekeel.run("delete", table, "--where", "id = 95", "--mode", "merge-on-read", "--yes")
    assert set(range(100)) - set(values(icekeel, "id", table)) == {1, 91, 95}


def test_position_deletes_match_exact_paths_even_if_their_bounds_are_cut_short(icekeel, forge):
    table = forge()
    files = [data_file(table, ids(n, n + 1)) for n in (10, 20, 30)]
    table.commit(files)
    other_spelling = files[2] | {"file_path": "file://" + files[2]["file_path"]}
    cut = by_column({FILE_PATH_ID: files[0]["file_path"][:16].encode()})
    deletes = position_file(table, (files[0], [0]), (files[1], [1]), (other_spelling, [0]))
    table.commit([deletes | {"lower_bounds": cut, "upper_bounds": cut}])
    assert values(icekeel, "id", table) == [11, 20, 30, 31]


def test_a_vector_replaces_position_deletes_but_not_equality_deletes(icekeel, forge):
    table = forge()
    a, b, c = (data_file(table, ids(*range(n, n + 4))) for n in (10, 20, 30))
    table.commit([a, b, c])
    table.commit([position_file(table, (a, [0]), (c, [0])), equality_file(table, ids(13), [1])])
    table.version = 3
    table.commit(vectors(table, (a, [1]), (b, [2, 3])))
    assert values(icekeel, "id", table) == [10, 12, 20, 21, 31, 32, 33]


def test_a_damaged_vector_is_refused(icekeel, forge):
    table = forge(version=3)
    file = data_file(table, ids(1, 2, 3))
    (vector,) = vectors(table, (file, [1]))
    table.commit([file, vector])
    path = Path(vector["file_path"])
    path.write_bytes(path.read_bytes()[:-6] + b"\x02" + path.read_bytes()[-5:])
    assert str(path) in icekeel.run("scan", table, status=1).err


def test_stored_lineage_wins_and_nulls_are_inherited(icekeel, forge):
    table = forge(version=3)
    table.commit([data_file(table, ids(1, 2))])
    moved = with_ids(id=(1, [3, 4]), a=(2147483540, [77, None]), b=(2147483539, [1, None]))
    table.commit([data_file(table, moved)])
    columns = "id,_row_id,_last_updated_sequence_number"
    rows = icekeel.json("scan", table, "--columns", columns)["rows"]
    assert sorted(tuple(row.values()) for row in rows) == [(1, 0, 1), (2, 1, 1), (3, 77, 1), (4, 3, 2)]
    assert values(icekeel, "id", table, "--where", "_row_id = 3") == [4]


def test_a_shredded_variant_is_put_back_together(icekeel, forge):
    def shred(kind):
        return pa.struct({"value": pa.binary(), "typed_value": kind})

    typed = pa.struct({"a": shred(pa.int8()), "b": shred(pa.list_(shred(pa.string())))})
    kind = pa.struct({"metadata": pa.binary(), "value": pa.binary(), "typed_value": typed})
    keys, true, c_is_true = b"\x01\x03\x00\x01\x02\x03abc", b"\x04", b"\x02\x01\x02\x00\x01\x04"
    items = [{"typed_value": "x"}, {"value": true}]
    cells = [
        {"metadata": keys, "value": c_is_true, "typed_value": {"a": {"typed_value": 5}, "b": {}}},
        {"metadata": keys, "typed_value": {"a": {"value": true}, "b": {"typed_value": items}}},
        {"metadata": keys, "value": true},
        None,
    ]
    table = forge(version=3, columns={"v": "variant", "nothing": "unknown"})
    table.commit([data_file(table, with_ids(v=(1, pa.array(cells, kind)), nothing=(2, range(4))))])
    assert values(icekeel, "v", table) == [{"a": 5, "c": True}, {"a": True, "b": ["x", True]}, True, None]
    assert values(icekeel, "nothing", table) == [None] * 4


def test_a_delete_never_drops_a_file_on_the_word_of_its_statistics(icekeel, forge):
    table = forge()
    lies = {key: by_column({1: long_bytes(5)}) for key in ("lower_bounds", "upper_bounds")}
    table.commit([data_file(table, ids(5, None, 6)) | lies | {"null_value_counts": by_column({1: 0})}])
    icekeel.run("delete", table, "--where", "id = 5", "--yes")
    assert values(icekeel, "id", table) == [None, 6]


def test_a_rewrite_refuses_a_file_whose_row_count_is_not_its_manifests(icekeel, forge):
    table = forge()
    table.commit([data_file(table, ids(1, 2)) | {"record_count": 3}])
    before = set(table.folder.rglob("*"))
    assert "holds 2 rows" in icekeel.run("delete", table, "--where", "id = 1", "--yes", status=1).err
    assert set(table.folder.rglob("*")) == before


def test_a_file_that_is_live_twice_is_not_changed(icekeel, forge):
    table = forge()
    file = data_file(table, ids(1, 2))
    table.commit([file])
    table.commit([file])
    assert "live twice" in icekeel.run("delete", table, "--where", "id = 1", "--yes", status=1).err


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_a_change_keeps_earlier_deletes_and_follows_its_files_own_spec(icekeel, forge, mode):
    table = forge(spec=[("region", "identity")])
    file = data_file(table, ids(1, 2, 3, 4, 5), "eu")
    table.commit([file])
    table.commit([position_file(table, (file, [0])), equality_file(table, ids(2), [1], "eu")])
    table.set_spec([("id", "bucket[2]")])
    table.save()
    icekeel.run("update", table, "--set", "id = id * 10", "--where", "id <= 3", "--mode", mode, "--yes")
    assert sorted(values(icekeel, "id", table)) == [4, 5, 30]
    assert set(values(icekeel, "region", table)) == {"eu"}


def test_after_an_upgrade_all_position_deletes_merge_into_one_vector(icekeel, forge):
    table = forge()
    a, b = data_file(table, ids(1, 2, 3, 4)), data_file(table, ids(5, 6))
    table.commit([a, b])
    table.commit([position_file(table, (a, [0]), (b, [0]))])
    table.version = 3
    table.save()
    for number in (2, 3):
        icekeel.run("delete", table, "--where", f"id = {number}", "--mode", "merge-on-read", "--yes")
    assert values(icekeel, "id", table) == [4, 6]
    assert values(icekeel, "_row_id", table) == [3, 5]
    found = [file for file in icekeel.inspect(table, "files") if file["file_format"] == "PUFFIN"]
    assert [(file["referenced_data_file"], file["record_count"]) for file in found] == [(a["file_path"], 3)]


@pytest.mark.parametrize("kind", ["position", "equality"])
def test_a_delete_file_that_lost_deletes_brings_no_row_back(icekeel, forge, kind):
    table = forge()
    file = data_file(table, ids(1, 2, 3))
    table.commit([file])
    deletes = position_file(table, (file, [0])) if kind == "position" else equality_file(table, ids(1), [1])
    table.commit([deletes | {"record_count": 2}])
    for command in (["scan"], ["update", "--set", "id = 9", "--where", "id = 3", "--yes"]):
        assert "manifest entry says 2" in icekeel.run(*command, table, status=1).err


def test_a_data_file_that_lost_rows_is_warned_of_and_never_dropped_whole(icekeel, forge):
    table = forge()
    file = data_file(table, ids(1)) | {"record_count": 4}
    table.commit([file])
    assert "holds 1 row," in icekeel.run("scan", table).err
    assert "holds 1 row," in icekeel.run("sql", f"from '{table}'").err
    assert "holds 1 row," in icekeel.run("delete", table, "--where", "id = 1", "--yes", status=1).err
    assert "of an Iceberg table" in icekeel.run("scan", table, "--out", file["file_path"], status=1).err
