"""A Kafka broker, and a Kafka Connect worker that runs Iceberg's sink."""

import contextlib
import subprocess

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from engines import SOURCES
from engines.lake import as_json
from engines.process import PATIENCE_SECONDS, Engine
from support.java import CATALOG_LIBRARIES, LOGGER, class_path, java
from support.lakes.servers import HOST, free_port, is_listening, running

BROKER_LIBRARIES = ("org.apache.kafka:kafka_2.13:4.4.0", *LOGGER)
# The sink is built against this version, and needs a class that 4.4 has moved.
WORKER_LIBRARIES = (
    "org.apache.kafka:connect-runtime:3.9.2",
    "org.apache.kafka:connect-json:3.9.2",
    *LOGGER,
    "org.apache.iceberg:iceberg-kafka-connect:1.12.0",
    "org.apache.iceberg:iceberg-parquet:1.12.0",
    "org.apache.iceberg:iceberg-orc:1.12.0",
    *CATALOG_LIBRARIES,
)
#: A killed worker keeps its partitions for this long.
SESSION = {"session.timeout.ms": 6000, "heartbeat.interval.ms": 1000}


def write_properties(path, properties):
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
    return path


def prefixed(prefix, properties):
    return {f"{prefix}{key}": value for key, value in properties.items()}


@contextlib.contextmanager
def running_broker(folder):
    """Gives its address."""
    port, controller_port = free_port(), free_port()
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "listeners": f"PLAINTEXT://{HOST}:{port},CONTROLLER://{HOST}:{controller_port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@{HOST}:{controller_port}",
        "log.dirs": folder / "logs",
        "log.cleaner.dedupe.buffer.size": 2**21,
        "group.initial.rebalance.delay.ms": 0,
        "offsets.topic.num.partitions": 1,
        "offsets.topic.replication.factor": 1,
        "transaction.state.log.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
    }
    file = write_properties(folder / "broker.properties", settings)
    classes = class_path("kafka", BROKER_LIBRARIES)
    formatting = [
        "kafka.tools.StorageTool",
        "format",
        "--cluster-id",
        "icekeel-engine-testsAA",
        "--config",
        file,
    ]
    subprocess.run(java(classes, folder, *formatting), cwd=folder, check=True)
    with running(java(classes, folder, "kafka.Kafka", file), folder, lambda: is_listening(port)):
        yield f"{HOST}:{port}"


class Connect(Engine):
    """Copies the topic that has the table's name to the table."""

    def __init__(self, folder, lake, broker):
        super().__init__(folder)
        self.lake, self.broker = lake, broker
        self.control_topic = f"control-{lake.name}"
        admin = AdminClient({"bootstrap.servers": broker})
        topics = [NewTopic(name, 1, 1) for name in (lake.name, self.control_topic)]
        for created in admin.create_topics(topics).values():
            created.result()

    def running(self):
        port = free_port()
        worker = {
            "bootstrap.servers": self.broker,
            "listeners": f"http://{HOST}:{port}",
            "plugin.discovery": "service_load",
            "key.converter": "org.apache.kafka.connect.storage.StringConverter",
            "value.converter": "org.apache.kafka.connect.json.JsonConverter",
            "value.converter.schemas.enable": "false",
            "offset.storage.file.filename": self.folder / "offsets",
            # The task looks at the control topic only between polls, which last this long when it is idle.
            "offset.flush.interval.ms": 300,
            **prefixed("consumer.", SESSION),
        }
        connector = {
            "name": self.lake.name,
            "connector.class": "org.apache.iceberg.connect.IcebergSinkConnector",
            "tasks.max": 1,
            "topics": self.lake.name,
            "iceberg.tables": f"db.{self.lake.name}",
            "iceberg.catalog": "default",
            "iceberg.control.topic": self.control_topic,
            "iceberg.control.commit.interval-ms": 500,
            "iceberg.control.commit.timeout-ms": 3000,
            **prefixed("iceberg.catalog.", self.lake.catalog_properties),
            **prefixed("iceberg.kafka.", {"bootstrap.servers": self.broker, **SESSION}),
        }
        files = [
            write_properties(self.folder / "worker.properties", worker),
            write_properties(self.folder / "connector.properties", connector),
        ]
        classes = class_path("connect", WORKER_LIBRARIES, SOURCES / "Tripwire.java")
        command = java(classes, self.folder, "org.apache.kafka.connect.cli.ConnectStandalone", *files)
        return self.running_as(command, lambda: is_listening(port))

    def has_failed(self):
        """The worker outlives its task."""
        return super().has_failed() or "Task is being killed" in self.log()

    def produce(self, rows):
        """They go as one batch, so the sink takes them in one commit."""
        producer = Producer({"bootstrap.servers": self.broker, "linger.ms": 1000})
        producer.list_topics(self.lake.name, PATIENCE_SECONDS)
        for row in rows:
            producer.produce(self.lake.name, as_json(row), partition=0)
        assert producer.flush(PATIENCE_SECONDS) == 0

    def commit(self, rows):
        """Returns once the table's files reach the last of the rows, whose id must be the highest so far."""
        self.produce(rows)
        query = "SELECT max(readable_metrics.id.upper_bound) id FROM {t}.data_files"
        self.wait_for("a commit", lambda: self.lake.table.sql(query) == [{"id": rows[-1][0]}])
