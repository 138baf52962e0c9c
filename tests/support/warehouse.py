"""A local catalog that icekeel writes and PyIceberg judges."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

from support.rows import in_order


class Warehouse:
    """`kind` is "sqlite", or "path" for a folder without a catalog."""

    def __init__(self, icekeel, folder, kind="sqlite"):
        self.icekeel, self.folder, self.kind = icekeel, folder, kind
        if kind == "path":
            (folder / "db").mkdir(parents=True)

    def run(self, *arguments, **options):
        return self.icekeel.run(*arguments, "-c", self.folder, **options)

    def json(self, *arguments, **options):
        return self.run(*arguments, "--json", **options).json

    def judge(self):
        return SqlCatalog("default", uri=f"sqlite:///{self.folder}/catalog.db", warehouse=str(self.folder))

    def load(self, name="db.t"):
        if self.kind == "path":
            return StaticTable.from_metadata(str(self.folder / name.replace(".", "/")))
        return self.judge().load_table(name)

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def head(self, name="db.t"):
        return self.load(name).current_snapshot().snapshot_id

    def types(self, name="db.t"):
        return {field.name: str(field.field_type) for field in self.load(name).schema().fields}

    def records(self, name="db.t", ref=None):
        table = self.load(name)
        return in_order(table.scan(snapshot_id=ref and table.refs()[ref].snapshot_id).to_arrow())

    def tuples(self, name="db.t", ref=None):
        """The rows, with their values in the order of the columns."""
        columns = list(self.types(name))
        return sorted((tuple(row[column] for column in columns) for row in self.records(name, ref)), key=repr)

    def refused(self, *arguments, status=1):
        """The message of a command that must fail and leave every file as it was, on one line."""
        before = self.files()
        message = self.run(*arguments, status=status).err
        assert self.files() == before
        return " ".join(message.split())

    def file(self, name, content):
        """Saves text, bytes, an Arrow table as Parquet or a list as JSON Lines, in the working folder."""
        path = self.icekeel.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        if isinstance(content, pa.Table):
            pq.write_table(content, path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def fill(self, content, *flags, name="db.t", **options):
        """Loads `content`, into a new table if there is none."""
        return self.json("load", name, self.file("fill", content), "--create", *flags, **options)
