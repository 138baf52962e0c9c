"""A catalog and its store, as a user would configure them."""

import json
import uuid

import pyarrow as pa
from pyiceberg.catalog import load_catalog

CATALOGS = ["sqlite", "postgres", "glue", "hive", "rest"]
SCHEMA = pa.schema([("id", pa.int64()), ("part", pa.string()), ("note", pa.string())])


class Lake:
    """Writes `properties` to the home's .pyiceberg.yaml as its default catalog, and opens it in PyIceberg.

    Servers are shared between tests, so each Lake works in a namespace of its own, `space`.
    """

    name = "lake"

    def __init__(self, icekeel, properties):
        self.icekeel = icekeel
        self.properties = properties
        self.space = f"db_{uuid.uuid4().hex[:10]}"
        self.configure()
        self.catalog = load_catalog(self.name, **properties)
        self.catalog.create_namespace(self.space)

    def configure(self, changes=None):
        """Changes what icekeel is told, and not what PyIceberg was. None takes a property away."""
        properties = {k: v for k, v in (self.properties | (changes or {})).items() if v is not None}
        config = {"default-catalog": self.name, "catalog": {self.name: properties}}
        (self.icekeel.home / ".pyiceberg.yaml").write_text(json.dumps(config))

    def trickle(self, name="t", commits=6, **options):
        """A table with a small file in each of two partitions for each commit. Returns its full name."""
        full_name = f"{self.space}.{name}"
        table = self.catalog.create_table(full_name, SCHEMA, **options)
        with table.update_spec() as spec:
            spec.add_identity("part")
        for commit in range(commits):
            self.append(full_name, range(commit * 10, commit * 10 + 10))
        return full_name

    def append(self, name, ids):
        rows = [{"id": n, "part": ("a b+c", "d/é%2F")[n % 2], "note": f"row {n}"} for n in ids]
        self.catalog.load_table(name).append(pa.Table.from_pylist(rows, SCHEMA))

    def rows(self, name):
        """As PyIceberg reads them."""
        return sorted(self.catalog.load_table(name).scan().to_arrow().to_pylist(), key=lambda row: row["id"])


def path_based_table(lake):
    table = lake.catalog.load_table(lake.trickle(commits=1))
    with table.io.new_input(table.metadata_location).open() as file:
        metadata = file.read()
    with table.io.new_output(f"{table.location()}/metadata/v1.metadata.json").create() as file:
        file.write(metadata)
    for location in (
        table.metadata_location,
        *(entry.metadata_file for entry in table.metadata.metadata_log),
    ):
        table.io.delete(location)
    return table.location()
