"""A small warehouse that can be put back as it was, and what PyIceberg and the disk say of it."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pyiceberg.table import StaticTable

from crash.faults import trace
from support.lab import Lab, column, create
from support.program import Icekeel
from support.stored import age

TABLE = "lab.t"


@dataclass(frozen=True)
class Variant:
    catalog: str
    version: int

    def __str__(self):
        return f"{self.catalog}-v{self.version}"


VARIANTS = [Variant(catalog, version) for catalog in ("sqlite", "path") for version in (2, 3)]


def open_table(metadata_file):
    return StaticTable.from_metadata(str(metadata_file))


def files_of(table, snapshots):
    """Every file that those snapshots name."""
    manifests = {manifest.manifest_path: manifest for s in snapshots for manifest in s.manifests(table.io)}
    entries = (entry for manifest in manifests.values() for entry in manifest.fetch_manifest_entry(table.io))
    locations = [*(s.manifest_list for s in snapshots), *manifests, *(e.data_file.file_path for e in entries)]
    return {Path(location.removeprefix("file://")) for location in locations}


class Lake:
    """Its files name each other by absolute paths, so each saved state comes back to the same place."""

    def __init__(self, folder, variant):
        self.variant = variant
        self.saved = Path(folder).resolve() / str(variant) / "saved"
        # The home is inside, so that the cache and the receipts meet faults too.
        self.sandbox = self.saved.with_name("sandbox")
        self.warehouse = self.sandbox / "warehouse"
        self.icekeel = Icekeel(self.sandbox / "home")
        self.warehouse.mkdir()
        self.flags = ["-c", self.warehouse, "--yes", "--json"]
        if variant.catalog == "path":
            self.flags += ["--prop", "type=hadoop", "--prop", f"warehouse={self.warehouse}"]
        self._fill()
        self.first_files = self.files()
        self.save("start")

    def _fill(self):
        """Two partitions of small files, with deletes, old snapshots, old metadata files and orphans."""
        schema = [
            column("id", "bigint", "rand_int", max=10**12),
            column("part", "int", "int_mod", mod=2),
            column("note", "string", "template", template="note {id}"),
        ]
        properties = {"write.delete.mode": "merge-on-read", "write.metadata.previous-versions-max": "4"}
        deletes = [f"DELETE FROM {{table}} WHERE note IN ('note {n}', 'note {n + 1}')" for n in (0, 2)]
        self.lab(
            create(
                schema,
                partition=[{"column": "part", "transform": "identity"}],
                format_version=self.variant.version,
                table_properties=properties,
                commits=5,
                rows_per_commit=20,
                commit_interval="4d",
            ),
            {"op": "crud", "table": "t", "statements": deletes},
            {"op": "damage", "table": "t", "kind": "orphans", "count": 3},
        )
        age(*self.files())

    def lab(self, *operations):
        self.run("lab", Lab(self.icekeel, self.warehouse).spec(*operations))

    def run(self, *arguments, status=0):
        return self.icekeel.run(*arguments, *self.flags, status=status)

    def trace(self, arguments, fault=None):
        return trace(self.icekeel, self.sandbox, [*arguments, *self.flags], fault)

    def save(self, name):
        shutil.copytree(self.sandbox, self.saved / name)

    def restore(self, name):
        shutil.rmtree(self.sandbox)
        shutil.copytree(self.saved / name, self.sandbox)

    def files(self):
        """Those of tables, quarantined or not."""
        found = {Path(folder, name) for folder, _, names in os.walk(self.warehouse) for name in names}
        return {path for path in found if path.parent != self.warehouse}

    def waiting(self):
        """The expired files that are still in place, and that a later run will delete by their record."""
        records = [json.loads(path.read_text()) for path in self.warehouse.glob("*/*/_quarantine/*.json")]
        held = [record for record in records if (record["disposal"], record["state"]) == ("wait", "held")]
        locations = {file["location"] for record in held for file in record["files"]}
        return {Path(location.removeprefix("file://")) for location in locations} & self.files()

    def pointers(self):
        """The current metadata file of each table, found without icekeel's help."""
        if self.variant.catalog == "sqlite":
            query = "SELECT table_namespace || '.' || table_name, metadata_location FROM iceberg_tables"
            with closing(sqlite3.connect(self.warehouse / "catalog.db")) as database:
                return {name: Path(file.removeprefix("file://")) for name, file in database.execute(query)}
        versions = self.warehouse.glob("*/*/metadata/v*.metadata.json")
        in_order = sorted(versions, key=lambda path: int(path.name[1:].split(".")[0]))
        return {".".join(path.parts[-4:-2]): path for path in in_order}

    def tables(self):
        return {name: open_table(file) for name, file in self.pointers().items()}

    def rows(self, name, table):
        """By PyIceberg, unless there are equality deletes, which it does not apply."""
        head = table.current_snapshot()
        if head and int(head.summary.get("total-equality-deletes") or 0):
            rows = self.run("scan", name).json["rows"]
        else:
            rows = table.scan().to_arrow().to_pylist()
        return sorted((tuple(row.values()) for row in rows), key=repr)
