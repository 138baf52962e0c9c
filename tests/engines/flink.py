"""Drives FlinkJob.java."""

from engines import SOURCES
from engines.process import Engine
from support.days import replace_file
from support.java import CATALOG_LIBRARIES, LOGGER, class_path, java

LIBRARIES = (
    "org.apache.iceberg:iceberg-flink-runtime-2.1:1.12.0",
    "org.apache.flink:flink-clients:2.1.3",
    "org.apache.flink:flink-streaming-java:2.1.3",
    "org.apache.flink:flink-table-runtime:2.1.3",
    *CATALOG_LIBRARIES,
    *LOGGER,
)
#: Flink's own scripts open these for its serializer.
OPENED = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("lang", "nio", "util")]
SINKS = 2


class Flink(Engine):
    def __init__(self, folder, lake):
        super().__init__(folder)
        self.lake = lake
        for feed in ("appends", "upserts"):
            (folder / feed).touch()

    def running(self):
        """A new job, which resumes from the last checkpoint or savepoint."""
        classes = class_path("flink", LIBRARIES, SOURCES / "FlinkJob.java", SOURCES / "Tripwire.java")
        properties = [f"{key}={value}" for key, value in self.lake.catalog_properties.items()]
        ready = self.folder / "ready"
        ready.unlink(missing_ok=True)
        command = java(classes, self.folder, *OPENED, "FlinkJob", self.lake.name, *properties)
        return self.running_as(command, ready.exists)

    def checkpoint(self, appends, upserts):
        """Returns once the checkpoint is complete. The sinks commit after that."""
        for feed, rows in (("appends", appends), ("upserts", upserts)):
            lines = "".join(",".join(map(str, row)) + "\n" for row in rows)
            replace_file(self.folder / feed, (self.folder / feed).read_bytes() + lines.encode())
        self._ask("checkpoint")

    def commit(self, appends, upserts):
        """Returns once both sinks have committed, and have removed their pending manifests."""
        self.checkpoint(appends, upserts)
        number = (self.folder / "state").read_text().rpartition("chk-")[2]

        def have_committed():
            marks = [s["summary"]["flink.max-committed-checkpoint-id"] for s in self.lake.snapshots("flink.")]
            pending = self.lake.table.folder.glob(f"metadata/{'?' * 32}-{'?' * 32}-*-{number}-*.avro")
            return marks.count(number) == SINKS and not any(pending)

        self.wait_for(f"the commits of checkpoint {number}", have_committed)

    def stop_with_savepoint(self):
        self._ask("savepoint")

    def _ask(self, request):
        (self.folder / request).touch()
        self.wait_for(f"a {request}", lambda: not (self.folder / request).exists())
