"""Spark as a peer: one session, which makes each call on a small table before it is timed."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from field.install import Unable, last_line
from field.tables import Copy
from harness import CORES, FAST_SPARK, ROOT, TABLES, Run

LATER = "TIMESTAMP '2100-01-01 00:00:00'"
#: By action. repark takes the same, with `more` arguments.
PROCEDURES = {
    "diagnose": "SELECT sum(file_count) FROM default.{table}.partitions",
    "compact": "CALL default.system.rewrite_data_files(table => '{table}'{more})",
    "manifests": "CALL default.system.rewrite_manifests(table => '{table}')",
    "expire": "CALL default.system.expire_snapshots(table => '{table}', older_than => " + LATER + ")",
    "orphans": "CALL default.system.remove_orphan_files(table => '{table}'{more})",
}


def cpu_seconds(process: Path) -> float:
    user, system = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_bytes(process: Path) -> int:
    return int(re.findall(r"VmHWM:\s*(\d+) kB", (process / "status").read_text())[0]) * 1024


@contextmanager
def warm_spark() -> Iterator[Callable[[str, Copy, float], Run]]:
    """The times are of the statement alone. The memory is the JVM's peak since it started."""
    sys.path.insert(0, str(ROOT / "tests"))
    with tempfile.TemporaryDirectory(dir=TABLES) as root:
        settings = FAST_SPARK | {"spark.sql.shuffle.partitions": str(CORES), "spark.log.level": "OFF"}
        try:
            spark = import_module("support.spark").Spark(root, settings)
        except RuntimeError as error:
            raise Unable(f"does not install: {last_line(str(error))}") from error
        spark.sql("CREATE NAMESPACE default.bench")
        jvm = Path("/proc", str(spark.session._jvm.ProcessHandle.current().pid()))

        def cancel_after(limit: float, ended: threading.Event) -> None:
            """Cancels repeatedly, since a call may be between two jobs."""
            while not ended.wait(limit):
                spark.session.sparkContext.cancelAllJobs()
                limit = 0.1

        def run(action: str, copy: Copy, limit: float) -> Run:
            metadata = copy.newest_metadata().as_uri()
            spark.sql(f"CALL default.system.register_table('{copy.name}', '{metadata}')")
            ended = threading.Event()
            threading.Thread(target=cancel_after, args=(limit, ended)).start()
            start, cpu_start = time.perf_counter(), cpu_seconds(jvm)
            try:
                answer = spark.session.sql(PROCEDURES[action].format(table=copy.name, more="")).collect()
                seconds, used = time.perf_counter() - start, cpu_seconds(jvm) - cpu_start
            except Exception as error:  # Py4J and PySpark share no narrower class.
                if time.perf_counter() - start >= limit:
                    raise subprocess.TimeoutExpired("spark", limit) from error
                raise Unable(f"fails: {' '.join(str(error).split())[:200]}") from error
            finally:
                ended.set()
                spark.sql(f"DROP TABLE default.{copy.name}")
            return Run(seconds, peak_bytes(jvm), str(answer[:1]).encode(), used)

        try:
            yield run
        finally:
            spark.stop()
