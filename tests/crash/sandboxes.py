"""Where a pair of commands runs: local disk or MinIO. Each can be put back as it was, and can pause a run."""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pyiceberg.table import StaticTable

from crash.faults import READS, Fault, read_calls, shim_environment
from support.days import DAY_MS, HOLDS_TIMES, earlier
from support.lakes.proxy import Proxy
from support.program import PROGRAM, Icekeel, Result

TABLE = "db.t"
LEASE_MS = 1500
#: For the two commands of a pair alone. On a busy machine it could lapse under one that must succeed.
SHORT_LEASE = {"ICEKEEL_LEASE_MS": str(LEASE_MS)}
PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class File:
    content: bytes
    modified_ms: int


@dataclass(frozen=True)
class Pause:
    at: int
    among: str  # "calls" or "changes"; on MinIO these are requests.

    def __str__(self):
        return f"number {self.at} of the {self.among}"


class Run:
    """The program, started and not waited for."""

    def __init__(self, sandbox, arguments, env=None):
        self.output = [tempfile.TemporaryFile("w+") for _ in range(2)]  # noqa: SIM115
        self.process = subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=self.output[0],
            stderr=self.output[1],
            env=sandbox.icekeel.environment | SHORT_LEASE | (env or {}),
            cwd=sandbox.icekeel.home,
        )

    def wait_until_stopped(self):
        """False if it ended instead."""
        event = os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        return event.si_code == os.CLD_STOPPED

    def result(self):
        try:
            status = self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
        texts = []
        for file in self.output:
            with file:
                file.seek(0)
                texts.append(file.read())
        return Result(status, *texts)


class Sandbox:
    """A warehouse with one table. Its state is a File for each location, the catalog's database included."""

    def __init__(self, folder, variant, warehouse, properties):
        self.variant, self.warehouse, self.properties = variant, warehouse, properties
        self.folder = folder
        self.folder.mkdir(parents=True)
        self.icekeel = Icekeel(folder.with_name("home"))
        self.table_folder = f"{warehouse}/db/t"

    def arguments(self, words, properties=None):
        settings = {"warehouse": self.warehouse, **self.properties, **(properties or {})}
        if self.variant.catalog == "path":
            catalog, settings["type"] = self.warehouse, "hadoop"
        else:
            catalog = f"sqlite:///{self.folder}/catalog.db"
        pairs = [word for key, value in settings.items() for word in ("--prop", f"{key}={value}")]
        return [*words, "-c", catalog, *pairs, "--yes", "--json"]

    def run(self, *words, **options):
        return self.icekeel.run(*self.arguments(words), **options)

    def table(self):
        """By PyIceberg, and found without icekeel's help."""
        if self.variant.catalog == "sqlite":
            with contextlib.closing(sqlite3.connect(self.folder / "catalog.db")) as database:
                (location,) = database.execute("SELECT metadata_location FROM iceberg_tables").fetchone()
        else:
            start, end = f"{self.table_folder}/metadata/v", ".metadata.json"
            names = [name for name in self.times() if name.startswith(start) and name.endswith(end)]
            location = max(names, key=lambda name: int(name[len(start) : -len(end)]))
        return StaticTable.from_metadata(location, self.properties)

    def times(self):
        """When each file was modified."""
        files = filter(Path.is_file, self.folder.rglob("*"))
        return {f"file://{path}": path.stat().st_mtime_ns // 10**6 for path in files}

    def read(self, location):
        return Path(location.removeprefix("file://")).read_bytes()

    def write(self, location, file):
        path = Path(location.removeprefix("file://"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        os.utime(path, ns=(file.modified_ms * 10**6,) * 2)

    def remove(self, location):
        Path(location.removeprefix("file://")).unlink()

    def save(self):
        return {location: File(self.read(location), modified) for location, modified in self.times().items()}

    def restore(self, state):
        # A warm cache would save calls, and so move the places to pause at.
        shutil.rmtree(self.icekeel.home / ".cache", ignore_errors=True)
        times = self.times()
        for location in times.keys() - state.keys():
            self.remove(location)
        for location, file in state.items():
            if times.get(location) != file.modified_ms:
                self.write(location, file)

    def pass_days(self, days):
        for location, file in self.save().items():
            content = earlier(file.content, days) if HOLDS_TIMES.search(location) else file.content
            self.write(location, File(content, file.modified_ms - days * DAY_MS))

    def plant_orphan(self, name):
        self.write(f"{self.table_folder}/data/{name}.parquet", File(b"stray", int(time.time() * 1000)))


class DiskSandbox(Sandbox):
    """A run stops itself at a call on a file, under fault_shim.cpp."""

    def __init__(self, folder, variant):
        super().__init__(folder, variant, f"file://{folder}/warehouse", {})
        (folder / "warehouse" / "db").mkdir(parents=True)

    @contextlib.contextmanager
    def _new_log(self):
        with tempfile.NamedTemporaryFile(dir=self.folder.parent) as file:
            yield Path(file.name)

    def count_points(self, words):
        """Runs the command, and says how many places there were to pause it at."""
        with self._new_log() as log:
            self.icekeel.run(*self.arguments(words), env=shim_environment(self.folder, log))
            calls = read_calls(log)
        return {"calls": len(calls), "changes": sum(call.name not in READS for call in calls)}

    @contextlib.contextmanager
    def paused(self, words, pause):
        """Gives the Run, and the place where it stands until the block ends: None if it never came there."""
        with self._new_log() as log:
            fault = Fault("pause", pause.at, pause.among)
            run = Run(self, self.arguments(words), shim_environment(self.folder, log, fault))
            try:
                hit = run.wait_until_stopped() and next(call for call in read_calls(log) if call.is_hit)
                yield run, f"{hit.name} {hit.path}" if hit else None
            finally:
                run.process.send_signal(signal.SIGCONT)


class MinioSandbox(Sandbox):
    """A run is stopped as it sends a request, which reaches the server only when the run goes on."""

    def __init__(self, folder, variant, minio):
        self.minio, self.bucket = minio, minio.new_bucket()
        super().__init__(folder, variant, f"s3://{self.bucket}/warehouse", minio.properties)
        self.s3 = minio.client("s3")
        self.s3.meta.events.register("before-sign.s3.PutObject", self._add_time)

    def _add_time(self, request, **_):
        """MinIO takes an object's time from this header, as when it mirrors another server."""
        time_ = datetime.fromtimestamp(self.modified_ms // 1000, UTC)
        request.headers["X-Minio-Source-Mtime"] = f"{time_:%Y-%m-%dT%H:%M:%S}.{self.modified_ms % 1000:03}Z"

    def _object(self, location):
        return {"Bucket": self.bucket, "Key": location.removeprefix(f"s3://{self.bucket}/")}

    def times(self):
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=self.bucket)
        return super().times() | {
            f"s3://{self.bucket}/{entry['Key']}": round(entry["LastModified"].timestamp() * 1000)
            for page in pages
            for entry in page.get("Contents", [])
        }

    def read(self, location):
        if location.startswith("file:"):
            return super().read(location)
        return self.s3.get_object(**self._object(location))["Body"].read()

    def write(self, location, file):
        if location.startswith("file:"):
            return super().write(location, file)
        self.modified_ms = file.modified_ms
        self.s3.put_object(**self._object(location), Body=file.content)

    def remove(self, location):
        if location.startswith("file:"):
            return super().remove(location)
        self.s3.delete_object(**self._object(location))

    def count_points(self, words):
        with Proxy(self.minio.url) as proxy:
            self.icekeel.run(*self.arguments(words, {"s3.endpoint": proxy.url}))
        return {"calls": len(proxy.requests), "changes": sum(map(is_change, proxy.requests))}

    @contextlib.contextmanager
    def paused(self, words, pause):
        at, among = pause.at, pause.among
        counted, lock = [], threading.Lock()
        started, resumed = threading.Event(), threading.Event()

        def interceptor(request, forward):
            with lock:
                if len(counted) < at and (among == "calls" or is_change(request)):
                    counted.append(request)
                    if len(counted) == at:
                        started.wait()
                        os.kill(run.process.pid, signal.SIGSTOP)
                is_held = len(counted) == at
            if is_held:
                resumed.wait()
            return forward()

        with Proxy(self.minio.url, interceptor) as proxy:
            run = Run(self, self.arguments(words, {"s3.endpoint": proxy.url}))
            started.set()
            try:
                yield run, f"{counted[-1].method} {counted[-1].target}" if run.wait_until_stopped() else None
            finally:
                resumed.set()
                run.process.send_signal(signal.SIGCONT)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    run.process.wait(PATIENCE_SECONDS)


def is_change(request):
    return request.method not in ("GET", "HEAD")
