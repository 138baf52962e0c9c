"""The catalog suite and `adopt`, against Hive 4's standalone metastore."""

import os

import pytest
from hive_metastore.ThriftHiveMetastore import Client
from hive_metastore.ttypes import GetTableRequest, GetTablesRequest

from e2e.lakes.test_catalog_suite import *  # noqa: F403
from support.hive_tables import HiveTable, ThriftMetastore, expected_rows
from support.java import QUICK_START, class_path, unpacked
from support.lakes.hive import FOLDERS, Hive
from support.lakes.lake import Lake
from support.lakes.postgres import PASSWORD, USER, postgres  # noqa: F401
from support.lakes.servers import HOST, free_port, is_listening, running

ARCHIVE = "org.apache.hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin"
LIBRARIES = (
    "org.apache.hadoop:hadoop-common:3.3.6",
    "org.apache.hadoop:hadoop-hdfs:3.3.6",
    "org.apache.hadoop:hadoop-hdfs-client:3.3.6",
    "org.apache.hadoop:hadoop-mapreduce-client-core:3.3.6",
)


@pytest.fixture(scope="module")
def hive(tmp_path_factory, minio, postgres):  # noqa: F811
    """On PostgreSQL: on Derby, Hive 4's conditional update fails, and racing locks deadlock the server."""
    folder, home, server = tmp_path_factory.mktemp("hive"), unpacked(ARCHIVE), Hive(free_port())
    database = postgres.new_database()
    schema = home / "scripts/metastore/upgrade/postgres/hive-schema-4.0.0.postgres.sql"
    postgres.run(schema.read_text(), database)
    settings = {
        "javax.jdo.option.ConnectionURL": f"jdbc:postgresql://{HOST}:{postgres.port}/{database}",
        "javax.jdo.option.ConnectionDriverName": "org.postgresql.Driver",
        "javax.jdo.option.ConnectionUserName": USER,
        "javax.jdo.option.ConnectionPassword": PASSWORD,
        "metastore.thrift.bind.host": HOST,
        "metastore.thrift.port": server.port,
        "metastore.warehouse.dir": f"s3://{minio.new_bucket()}/warehouse",
        "metastore.expression.proxy": "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy",
        "metastore.task.threads.always": "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
        "fs.s3.impl": "Folders",
    }
    entries = "".join(f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
    (folder / "metastore-site.xml").write_text(f"<configuration>{entries}</configuration>")
    classes = os.pathsep.join([str(folder), f"{home}/lib/*", class_path("hive", LIBRARIES, FOLDERS)])
    java = ["java", *QUICK_START, "-Xmx1g", f"-Djava.io.tmpdir={folder}", "-cp", classes]
    with running(
        [*java, "org.apache.hadoop.hive.metastore.HiveMetaStore"], folder, lambda: is_listening(server.port)
    ):
        yield server


@pytest.fixture
def lake(hive, minio, icekeel, monkeypatch):
    """PyIceberg still makes two calls that Hive 4.0.1 has removed, so it is given their successors."""

    def get_table(client, dbname, tbl_name):
        return client.get_table_req(GetTableRequest(dbName=dbname, tblName=tbl_name)).table

    def get_tables(client, dbname, tbl_names):
        return client.get_table_objects_by_name_req(
            GetTablesRequest(dbName=dbname, tblNames=tbl_names)
        ).tables

    monkeypatch.setattr(Client, "get_table", get_table, raising=False)
    monkeypatch.setattr(Client, "get_table_objects_by_name", get_tables, raising=False)
    patience = {
        "lock-check-min-wait-time": "0.05",
        "lock-check-max-wait-time": "0.1",
        "lock-check-retries": "300",
    }
    return Lake(icekeel, {"uri": f"thrift://{HOST}:{hive.port}", **patience, **minio.properties})


def test_a_hive_table_is_adopted(lake, icekeel, hive, minio):
    source = HiveTable(ThriftMetastore(hive), minio, "PARQUET")
    source.add_partitions()
    icekeel.run("adopt", source.name, f"{lake.space}.t")
    assert lake.rows(f"{lake.space}.t") == expected_rows()
