"""Runs lab specs, and opens what they make with PyIceberg."""

import json
import uuid
from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable


def column(name, type_, kind=None, **keys):
    return {"name": name, "type": type_, "gen": {"kind": kind, **keys} if kind else None}


def create(schema, table="t", **keys):
    return {"op": "create_table", "table": table, "schema": schema, **keys}


class Lab:
    def __init__(self, icekeel, folder):
        self.icekeel = icekeel
        self.folder = Path(folder)

    def spec(self, *operations, **top):
        path = self.icekeel.home / f"{uuid.uuid4()}.json"
        path.write_text(json.dumps({"operations": operations, **top}))
        return path

    def run(self, *operations, flags=(), status=0, **top):
        return self.icekeel.run(
            "lab", self.spec(*operations, **top), "-c", self.folder, *flags, status=status
        )

    def table(self, name="lab.t"):
        """Found without icekeel's help."""
        if (self.folder / "catalog.db").exists():
            return SqlCatalog("default", uri=f"sqlite:///{self.folder}/catalog.db").load_table(name)
        versions = self.folder.joinpath(*name.split("."), "metadata").glob("v*.metadata.json")
        return StaticTable.from_metadata(
            str(max(versions, key=lambda path: int(path.name[1:].split(".")[0])))
        )

    def rows(self, name="lab.t", by="id"):
        return sorted(self.table(name).scan().to_arrow().to_pylist(), key=lambda row: row[by])
