"""Ctrl-C while a repair waits on S3."""

import signal
import subprocess
import threading

import pytest

from support.lab import Lab, column, create
from support.lakes.proxy import Proxy, Reply
from support.program import PROGRAM


class Compaction:
    """Of two files whose join is large enough to be sent in parts."""

    def __init__(self, minio, lake, proxy):
        self.minio, self.lake, self.proxy = minio, lake, proxy
        icekeel = lake.icekeel
        schema = [column("id", "bigint", "sequence"), column("key", "string", "uuid")]
        table = create(schema, commits=2, rows_per_commit=150_000, compression="uncompressed")
        icekeel.run("lab", Lab(icekeel, icekeel.home).spec(table))
        self.folder = lake.catalog.load_table("lab.t").location()
        self.objects = minio.objects(self.folder)
        lake.configure({"s3.endpoint": proxy.url})

    def run(self, interceptor):
        """`interceptor` takes the process too. Returns its exit status."""
        icekeel = self.lake.icekeel
        self.proxy.interceptor = lambda request, forward: interceptor(request, forward, process)
        words = [PROGRAM, "compact", "lab.t", "--rewrite-all", "--yes"]
        with subprocess.Popen(words, env=icekeel.environment, cwd=icekeel.home) as process:
            try:
                return process.wait(timeout=50)
            finally:
                process.kill()

    def unfinished_uploads(self):
        return self.minio.s3.list_multipart_uploads(Bucket=self.folder.split("/")[2]).get("Uploads", [])


@pytest.fixture
def compaction(minio, open_lake):
    with Proxy(minio.url) as proxy:
        yield Compaction(minio, open_lake("sqlite"), proxy)


def is_first_part(request):
    return request.method == "PUT" and "partNumber=1&" in request.target


@pytest.mark.asan
@pytest.mark.tsan
def test_a_signal_ends_the_wait_to_retry_and_aborts_the_upload(compaction):
    in_flight = []

    def interceptor(request, forward, process):
        if not is_first_part(request):
            return forward()
        in_flight.extend(compaction.unfinished_uploads())
        process.send_signal(signal.SIGINT)
        return Reply(503, headers={"retry-after": "60"})

    assert compaction.run(interceptor) == -signal.SIGINT
    assert len(in_flight) == 1
    assert compaction.unfinished_uploads() == []
    assert compaction.minio.objects(compaction.folder) == compaction.objects


def test_a_second_signal_ends_a_process_that_waits_for_a_silent_server(compaction):
    has_ended = threading.Event()

    def interceptor(request, forward, process):
        if not is_first_part(request):
            return forward()
        process.send_signal(signal.SIGINT)
        # Two that are sent together would count as one.
        while not has_ended.wait(0.1):
            process.send_signal(signal.SIGINT)

    try:
        assert compaction.run(interceptor) == -signal.SIGINT
    finally:
        has_ended.set()
    assert len(compaction.unfinished_uploads()) == 1
