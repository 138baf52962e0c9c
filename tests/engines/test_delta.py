"""A Delta table whose files an Iceberg table also lists, as after a sync by XTable."""

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

from engines.lake import DAYS_BETWEEN_OTHERS, THREE_WEEKS
from support.days import pass_days

SCHEMA = pa.schema([("id", pa.int64())])
SYNCED = 6


def ids_of(table):
    return sorted(table["id"].to_pylist())


@pytest.mark.parametrize(
    "marks", [{"XTABLE_METADATA": '{"version":0}'}, {}], ids=["marked_by_xtable", "known_by_its_log_alone"]
)
def test_deltalake_reads_every_version_and_writes_on(icekeel, tmp_path, marks):
    folder, warehouse = tmp_path / "orders", tmp_path / "warehouse"
    warehouse.mkdir()
    catalog = SqlCatalog("default", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=f"file://{warehouse}")
    catalog.create_namespace("db")
    versions = 0

    def append():
        """The version N adds the id N."""
        nonlocal versions
        write_deltalake(folder, pa.table({"id": [versions]}, SCHEMA), mode="append")
        versions += 1

    for _ in range(SYNCED):
        append()
    properties = {"write.data.path": f"file://{folder}", **marks}
    table = catalog.create_table("db.t", SCHEMA, location=f"file://{folder}", properties=properties)
    for file in DeltaTable(folder).file_uris():
        table.add_files([f"file://{file.removeprefix('file://')}"])
    # The sync stops here, so this commit and the later ones are in no Iceberg snapshot.
    append()

    for day in range(1, THREE_WEEKS + 1):
        if day % DAYS_BETWEEN_OTHERS == 0:
            append()
        pass_days(folder, 1)
        icekeel.run("fix", "db.t", "-c", warehouse, "--yes")
    append()

    for version in range(versions):
        assert ids_of(DeltaTable(folder, version=version).to_pyarrow_table(engine="datafusion")) == list(
            range(version + 1)
        )
    assert catalog.load_table("db.t").metadata_location == table.metadata_location
    assert ids_of(table.scan().to_arrow()) == list(range(SYNCED))
