"""Manifests whose partition record lacks a field of their spec, as Dremio writes them."""

import json
from pathlib import Path

import fastavro
import pytest

from support.avro_file import AvroFile
from support.forge import MIB
from support.manifest_schemas import field_named
from support.program import findings

LACKING = [{"id": 1, "part": "a", "region": "eu"}, {"id": 2, "part": "a", "region": "eu"}]
WHOLE = [{"id": 3, "part": "a", "region": "eu"}, {"id": 4, "part": "a", "region": None}]


def drop_region(avro):
    record = field_named(avro.schema, "partition")["type"]
    record["fields"] = [field for field in record["fields"] if field["name"] != "region"]


@pytest.fixture
def dremio(house):
    house.fill(LACKING, "--partition-by", "part,region")
    table = house.load()
    (manifest,) = table.current_snapshot().manifests(table.io)
    house.fill(WHOLE)
    path = Path(manifest.manifest_path.removeprefix("file://"))
    with path.open("rb") as file:
        reader = fastavro.reader(file)
        avro = AvroFile(json.loads(reader.metadata["avro.schema"]), list(reader))
    drop_region(avro)
    # The manifest list has the old length.
    avro.header["padding"] = ""
    while len(avro.encode("deflate")) < manifest.manifest_length:
        avro.header["padding"] += " "
    path.write_bytes(avro.encode("deflate"))
    return house


def scanned(house, *flags):
    lines = house.run("scan", "db.t", "--format", "jsonl", *flags).out.splitlines()
    return sorted(map(json.loads, lines), key=lambda row: row["id"])


def test_an_unknown_value_is_not_shown_as_null(dremio):
    (table,) = dremio.json("doctor", "db.t")["tables"]
    assert {row["partition"]: row["values"] for row in table["partitions"]["all"]} == {
        "part=a/region=(unknown)": {"part": "a"},
        "part=a/region=eu": {"part": "a", "region": "eu"},
        "part=a/region=null": {"part": "a", "region": None},
    }
    dremio.run("check", "db.t", "--deep")


def test_no_row_is_pruned_or_matched_by_an_unknown_value(dremio):
    assert scanned(dremio) == LACKING + WHOLE
    assert scanned(dremio, "--where", "region = 'eu'") == [*LACKING, WHOLE[0]]
    assert scanned(dremio, "--where", "region IS NULL") == WHOLE[1:]
    dremio.run("delete", "db.t", "--where", "region IS NULL", "--yes")
    assert scanned(dremio) == [*LACKING, WHOLE[0]]


def test_whatever_would_write_the_unknown_value_is_refused(dremio):
    for command in ("compact", "compact-manifests"):
        assert "partitions of its files are unknown" in dremio.refused(command, "db.t", "--yes")
    file = dremio.file("new.jsonl", [{"id": 9, "part": "a", "region": "eu"}])
    for command in (
        ["delete", "db.t", "--where", "id = 1"],
        ["load", "db.t", file, "--overwrite-partitions"],
    ):
        assert "lacks one of its partition values" in dremio.refused(*command, "--yes")


def test_appends_and_expiry_still_work(dremio):
    more = [{"id": 5, "part": "b", "region": "us"}]
    dremio.fill(more)
    dremio.run("expire", "db.t", "--older-than", "0s", "--no-quarantine", "--yes")
    assert (len(dremio.load().snapshots()), scanned(dremio)) == (1, LACKING + WHOLE + more)


@pytest.mark.parametrize("lacking", ["data", "deletes"])
@pytest.mark.parametrize("kind", ["equality", "position"])
def test_deletes_that_may_apply_are_neither_dangling_nor_skipped(icekeel, forge, lacking, kind):
    table = forge(spec=[("region", "identity")])
    data = table.data(MIB, "eu")
    deletes = (
        table.equality_deletes("eu") if kind == "equality" else table.position_deletes(data, named=False)
    )
    for name, file in (("data", data), ("deletes", deletes)):
        table.alter_manifest = drop_region if name == lacking else None
        table.commit([file])
    assert "dangling-deletes" not in findings(icekeel.doctor(table))
    assert "compact-deletes" not in icekeel.steps(table)
    assert "which deletes apply is unknown" in " ".join(icekeel.run("scan", table, status=1).err.split())


@pytest.mark.parametrize("named", [False, True])
def test_a_filter_does_not_prune_deletes_that_may_apply(icekeel, forge, named):
    table = forge(spec=[("region", "identity")])
    data = table.data(MIB, "us")
    table.alter_manifest = drop_region
    table.commit([data])
    table.alter_manifest = None

    def summarize_deletes(avro):
        for manifest in (record for record in avro.records if record["content"] == 1):
            manifest["partitions"] = [{"contains_null": False, "lower_bound": b"us", "upper_bound": b"us"}]

    # A delete that names its file is pruned only with its whole manifest.
    table.alter_list = summarize_deletes if named else None
    table.commit([table.position_deletes(data, named=named)])
    message = icekeel.run("scan", table, "--where", "region = 'eu'", status=1).err
    assert "which deletes apply is unknown" in " ".join(message.split())
