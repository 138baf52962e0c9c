"""Spark and icekeel take turns on a table in Iceberg's own REST catalog."""

import pytest

from support.lakes.rest import running_rest_server
from support.rows import in_order

MERGE_ON_READ = ", ".join(f"'write.{command}.mode' = 'merge-on-read'" for command in ("delete", "update"))


@pytest.fixture(scope="module")
def rest_uri(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rest")
    with running_rest_server(folder) as server:
        server.reset(f"file://{folder}/warehouse")
        settings = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "rest", ".uri": server.url}
        for key, value in (settings | {".cache-enabled": "false"}).items():
            spark.session.conf.set(f"spark.sql.catalog.rest{key}", value)
        spark.sql("CREATE NAMESPACE rest.db")
        yield server.url


@pytest.mark.parametrize("version", [2, 3])
def test_spark_reads_the_same_rows_after_fix_and_writes_on(icekeel, spark, rest_uri, version):
    name = f"db.v{version}"
    spark.sql(
        f"CREATE TABLE rest.{name} (id bigint, note string) USING iceberg"
        f" TBLPROPERTIES ('format-version' = '{version}', {MERGE_ON_READ})"
    )
    for first in range(0, 60, 10):
        spark.sql(
            f"INSERT INTO rest.{name} SELECT id, concat('n', id) FROM range({first}, {first + 10}, 1, 1)"
        )
    spark.sql(f"DELETE FROM rest.{name} WHERE id IN (1, 12)")
    spark.sql(f"UPDATE rest.{name} SET note = 'new' WHERE id = 23")
    query = f"SELECT *{', _row_id, _last_updated_sequence_number' if version == 3 else ''} FROM rest.{name}"
    before = in_order(spark.sql(query))

    icekeel.run("fix", name, "-c", rest_uri, "--yes")
    icekeel.run("expire", name, "-c", rest_uri, "--older-than", "0s", "--yes")
    assert len(spark.sql(f"SELECT file_path FROM rest.{name}.files")) == 1
    assert in_order(spark.sql(query)) == before

    spark.sql(f"DELETE FROM rest.{name} WHERE id = 59")
    assert icekeel.run("scan", name, "-c", rest_uri, "--count").out.strip() == "57"
    icekeel.run("check", name, "-c", rest_uri, "--deep")
