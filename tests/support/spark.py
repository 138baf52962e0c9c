"""A local Spark with Iceberg's Java library: the reference that icekeel is judged by."""

import gzip
import json
import os
import sys
from pathlib import Path

from support.java import fetch_jar

JARS = (
    "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0",
    "org.xerial:sqlite-jdbc:3.50.3.0",
)
APPLICATION = "icekeel-tests"


def quote(name):
    return "`" + name.replace("`", "``") + "`"


def local_path(location):
    return Path(location.removeprefix("file://").removeprefix("file:"))


class Spark:
    """One session that keeps everything under `root`. A process can hold only one.

    Its catalog `default` is JDBC on `catalog.db`, which icekeel and PyIceberg can open too.
    Its catalog `hadoop` is a path-based warehouse. `settings` add to, or replace, Spark's configuration.
    """

    def __init__(self, root, settings=None):
        from pyspark.sql import SparkSession

        self.root = Path(root)
        self.warehouses = {name: self.root / name for name in ("default", "hadoop")}
        self.catalog_uri = f"sqlite:///{self.warehouses['default'] / 'catalog.db'}"
        for folder in (*self.warehouses.values(), self.root / "scratch"):
            folder.mkdir(parents=True, exist_ok=True)
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        self.session = SparkSession.builder.config(map=self._settings() | (settings or {})).getOrCreate()

    def _settings(self):
        scratch = self.root / "scratch"
        settings = {
            "spark.master": "local[2]",
            "spark.app.name": APPLICATION,
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": "2g",
            "spark.driver.extraClassPath": os.pathsep.join(str(fetch_jar(jar)) for jar in JARS),
            # Short queries never earn back the optimising compiler or generated code.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC"
            f" -Djava.io.tmpdir={scratch} -Dderby.system.home={scratch}",
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.sql.adaptive.enabled": "false",
            "spark.sql.artifact.isolation.enabled": "false",
            "spark.sql.shuffle.partitions": "1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.local.dir": str(scratch),
            "spark.sql.warehouse.dir": str(scratch / "warehouse"),
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
            "spark.sql.catalog.default.type": "jdbc",
            "spark.sql.catalog.default.uri": f"jdbc:sqlite:{self.warehouses['default'] / 'catalog.db'}",
            "spark.sql.catalog.default.jdbc.schema-version": "V1",
            "spark.sql.catalog.hadoop.type": "hadoop",
        }
        for name, warehouse in self.warehouses.items():
            settings[f"spark.sql.catalog.{name}"] = "org.apache.iceberg.spark.SparkCatalog"
            settings[f"spark.sql.catalog.{name}.warehouse"] = f"file://{warehouse}"
            # Other programs commit to these tables too.
            settings[f"spark.sql.catalog.{name}.cache-enabled"] = "false"
        return settings

    def stop(self):
        self.session.stop()

    def sql(self, statement):
        """Runs it, and returns its rows as dictionaries."""
        return [row.asDict(recursive=True) for row in self.session.sql(statement).collect()]

    def create(self, name, columns, *, partitioned_by=None, properties=None, catalog="default", space="db"):
        table = SparkTable(self, catalog, space, name)
        self.sql(f"CREATE NAMESPACE IF NOT EXISTS {quote(catalog)}.{quote(space)}")
        statement = f"CREATE TABLE {table} ({columns}) USING iceberg"
        if partitioned_by:
            statement += f" PARTITIONED BY ({partitioned_by})"
        if properties:
            pairs = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
            statement += f" TBLPROPERTIES ({pairs})"
        self.sql(statement)
        return table


class SparkTable:
    """Formats as its quoted name in Spark. `arguments` name it to icekeel."""

    def __init__(self, spark, catalog, space, name):
        self.spark = spark
        self.catalog = catalog
        self.identifier = ".".join(map(quote, (catalog, space, name)))
        self.folder = spark.warehouses[catalog] / space / name
        self.arguments = (f"{space}.{name}", "-c", spark.warehouses[catalog])

    def __str__(self):
        return self.identifier

    def sql(self, *statements):
        """Runs each with the table's name for `{t}`, and returns the rows of the last."""
        return [self.spark.sql(statement.replace("{t}", self.identifier)) for statement in statements][-1]

    def rows(self):
        """Every row, in an order that does not depend on the files."""
        return sorted(self.sql("SELECT * FROM {t}"), key=repr)

    def java(self):
        """Iceberg's `Table`, freshly loaded."""
        session = self.spark.session
        util = session._jvm.org.apache.iceberg.spark.Spark3Util
        return util.loadIcebergTable(session._jsparkSession, self.identifier)

    def metadata_location(self):
        return self.java().operations().current().metadataFileLocation()

    def metadata(self):
        path = local_path(self.metadata_location())
        content = path.read_bytes()
        return json.loads(gzip.decompress(content) if ".gz." in path.name else content)

    def stored(self):
        """The size of each file on disk, leaving out Hadoop's checksums."""
        files = (path for path in self.folder.rglob("*") if path.is_file() and path.suffix != ".crc")
        return {path: path.stat().st_size for path in files}
