"""Times icekeel on MinIO, with 30 ms added to each request, beside fetching the same files one by one."""

import argparse
import asyncio
import collections
import http.client
import json
import os
import re
import sqlite3
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from harness import MIB, PROGRAM, ROOT, TABLES, measure, pin_cores, print_target, workload

sys.path.insert(0, str(ROOT / "tests"))
running_minio = import_module("support.lakes.minio").running_minio

HOST = "127.0.0.1"
DELAY_SECONDS = 0.03
REQUEST_LINE = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) /")


class Pipe(asyncio.Protocol):
    """The server's side of one connection."""

    def __init__(self, client: asyncio.Transport) -> None:
        self.client = client

    def data_received(self, data: bytes) -> None:
        self.client.write(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.client.close()


class Delay(asyncio.Protocol):
    """The client's side: everything that it sends arrives late, in order."""

    def __init__(self, port: int, requests: collections.Counter[str]) -> None:
        self.port = port
        self.requests = requests
        self.waiting: collections.deque[bytes] = collections.deque()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.loop = asyncio.get_running_loop()
        pipe = Pipe(cast(asyncio.Transport, transport))
        self.server = self.loop.create_task(self.loop.create_connection(lambda: pipe, HOST, self.port))

    def data_received(self, data: bytes) -> None:
        if line := REQUEST_LINE.match(data):
            self.requests[line[1].decode()] += 1
        self.waiting.append(data)
        self.loop.call_later(DELAY_SECONDS, self.server.add_done_callback, self.pass_on)

    def pass_on(self, _connected: object) -> None:
        self.server.result()[0].write(self.waiting.popleft())

    def connection_lost(self, exc: Exception | None) -> None:
        self.loop.call_later(1, lambda: self.server.result()[0].close())


def start_delay(port: int, requests: collections.Counter[str]) -> int:
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(lambda: Delay(port, requests), HOST, 0, backlog=1024))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return int(server.sockets[0].getsockname()[1])


class Remote:
    """A workload in a bucket. Its files name their old folder, so icekeel is given a --remap."""

    def __init__(self, minio: Any, source: Path, name: str, scratch: Path) -> None:
        self.minio = minio
        self.bucket = minio.new_bucket()
        self.folder = source / "bench" / name
        self.table = f"bench.{name}"
        self.requests: collections.Counter[str] = collections.Counter()
        self.port = start_delay(minio.port, self.requests)
        properties = minio.properties | {"s3.endpoint": f"http://{HOST}:{self.port}"}
        self.flags = [f"--prop={key}={value}" for key, value in properties.items()]
        self.flags += [f"--remap={self.folder}=s3://{self.bucket}", f"--catalog={scratch / name}"]
        self.flags += [f"--state={scratch}", "--json", "--yes", "--no-cache"]
        with closing(sqlite3.connect(source / "catalog.db")) as database:
            (location,) = database.execute("SELECT metadata_location FROM iceberg_tables").fetchone()
        files = list(self.folder.rglob("*.*"))
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self.upload, files))
        measure([PROGRAM, "register", self.table, location, *self.flags])

    def key(self, path: Path) -> str:
        return str(path.relative_to(self.folder))

    def upload(self, path: Path) -> None:
        self.minio.s3.put_object(Bucket=self.bucket, Key=self.key(path), Body=path.read_bytes())

    def seconds_one_by_one(self, files: Sequence[Path], sample: int) -> float:
        """On one kept connection. The requests are signed beforehand, so only the waiting is timed."""
        chosen = files[:: max(1, len(files) // sample)]
        urls = [
            urlsplit(self.minio.s3.generate_presigned_url("get_object", {"Bucket": self.bucket, "Key": key}))
            for key in map(self.key, chosen)
        ]
        with closing(http.client.HTTPConnection(HOST, self.port)) as connection:
            start = time.perf_counter()
            for url, path in zip(urls, chosen, strict=True):
                connection.request("GET", f"{url.path}?{url.query}", headers={"Host": url.netloc})
                if len(connection.getresponse().read()) != path.stat().st_size:
                    sys.exit(f"MinIO did not return {path}")
            return (time.perf_counter() - start) * len(files) / len(chosen)

    def compare(self, command: str, pattern: str, sample: int) -> tuple[Any, bool]:
        files = sorted(self.folder.rglob(pattern))
        serial_seconds = self.seconds_one_by_one(files, sample)
        self.requests.clear()
        os.sync()
        run = measure([PROGRAM, command, self.table, *self.flags])
        requests = ", ".join(f"{count:,} {method}" for method, count in self.requests.most_common())
        print(f"\n{command} {self.table}: {run.seconds:.2f} s, {run.peak_bytes / MIB:.0f} MiB; {requests}")
        print(f"  fetching its {len(files):,} files one by one: {serial_seconds:.1f} s")
        return json.loads(run.output), print_target("times faster", serial_seconds / run.seconds, ">=", 20)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=250, help="how many files to time one by one")
    sample = parser.parse_args().sample
    pin_cores()
    sources = {name: workload(name, 1) for name in ("small_manifests", "trickle")}
    with tempfile.TemporaryDirectory(dir=TABLES) as root, running_minio(Path(root) / "minio") as minio:
        tables = {name: Remote(minio, source, name, Path(root)) for name, source in sources.items()}
        diagnosis, is_doctor_fast = tables["small_manifests"].compare("doctor", "*-m*.avro", sample)
        receipt, is_compact_fast = tables["trickle"].compare("compact", "*.parquet", sample)
    if diagnosis["tables"][0]["inventory"]["manifests"] != 1000:
        sys.exit("the doctor did not see 1,000 manifests")
    if receipt["steps"][0]["actual"]["data_files_removed"] != 5000:
        sys.exit("the compaction did not take 5,000 files")
    return 0 if is_doctor_fast and is_compact_fast else 1


if __name__ == "__main__":
    sys.exit(main())
