"""What differs between one AWS account and the next: tags, table buckets and slow copies."""

import socketserver
import threading
import time
from urllib.parse import urlsplit

import pytest

from support.lakes.proxy import Proxy
from support.lakes.s3_faults import s3_error
from support.lakes.servers import HOST

TAKE_ORPHANS = ("--older-than", "0s", "--unsafe-recent", "--yes")


@pytest.fixture
def lake(open_lake):
    return open_lake("sqlite")


def tags_of(minio, location):
    bucket, key = location.removeprefix("s3://").split("/", 1)
    return {tag["Key"]: tag["Value"] for tag in minio.s3.get_object_tagging(Bucket=bucket, Key=key)["TagSet"]}


def test_new_files_get_the_configured_tags_and_storage_class(lake, icekeel, minio):
    name = lake.trickle()
    with Proxy(minio.url) as proxy:
        settings = {"s3.write.tags.team": "data eng", "s3.write.storage-class": "reduced_redundancy"}
        lake.configure(settings | {"s3.endpoint": proxy.url})
        icekeel.run("compact", name, "--yes")
    files = [task.file.file_path for task in lake.catalog.load_table(name).scan().plan_files()]
    assert [tags_of(minio, file) for file in files] == [{"team": "data eng"}] * 2
    classes = {r.headers.get("x-amz-storage-class") for r in proxy.requests if r.method == "PUT"}
    assert classes == {"REDUCED_REDUNDANCY"}


@pytest.mark.parametrize(
    ("may_tag", "configured", "tags"),
    [
        (True, None, {"team": "a"}),
        (True, "b", {"team": "a"}),
        (False, "b", {"team": "b"}),
        (False, None, None),
    ],
)
def test_a_moved_file_never_loses_its_tags_unasked(lake, icekeel, minio, may_tag, configured, tags):
    name = lake.trickle(commits=1)
    bucket, folder = lake.catalog.load_table(name).location().removeprefix("s3://").split("/", 1)
    minio.s3.put_object(Bucket=bucket, Key=f"{folder}/data/orphan.parquet", Body=b"1", Tagging="team=a")

    def refuse_tags(request, forward):
        copies_tags = (
            "x-amz-copy-source" in request.headers and "x-amz-tagging-directive" not in request.headers
        )
        return s3_error(403, "AccessDenied") if copies_tags and not may_tag else forward()

    with Proxy(minio.url, refuse_tags) as proxy:
        lake.configure({"s3.endpoint": proxy.url, "s3.write.tags.team": configured})
        message = icekeel.run("orphans", name, *TAKE_ORPHANS, status=0 if tags else 1).err
    keys = [item["Key"] for item in minio.s3.list_objects_v2(Bucket=bucket)["Contents"]]
    (orphan,) = (key for key in keys if key.endswith("orphan.parquet"))
    assert ("_quarantine" in orphan) == bool(tags)
    assert tags_of(minio, f"s3://{bucket}/{orphan}") == (tags or {"team": "a"})
    assert ("s3:PutObjectTagging" in message) != bool(tags)


def as_table_bucket(request, forward):
    """S3 Tables reads and writes objects, and answers 405 to a listing, a copy and a delete."""
    is_for_bucket = "/" not in urlsplit(request.target).path.strip("/")
    if is_for_bucket or request.method == "DELETE" or "x-amz-copy-source" in request.headers:
        return s3_error(405, "MethodNotAllowed")
    return forward()


def test_a_table_bucket_is_compacted_and_loaded_and_its_cleanup_is_left_to_the_service(lake, icekeel, minio):
    name = lake.trickle(properties={"history.expire.max-snapshot-age-ms": "1"})
    (icekeel.home / "more.csv").write_text("id,part,note\n100,new,row\n")
    rows = lake.rows(name)
    with Proxy(minio.url, as_table_bucket) as proxy:
        lake.configure({"s3.endpoint": proxy.url})
        assert icekeel.doctor(name)["inventory"]["data_files"] == 12
        receipt = icekeel.json("fix", name, "--yes")
        assert [(step["action"], step["status"]) for step in receipt["steps"]] == [("compact", "done")]
        assert "left to the service" in receipt["notes"][0]["message"]
        assert "left to the service" in " ".join(icekeel.run("expire", name, "--yes", status=1).err.split())
        icekeel.run("load", name, "more.csv")
        icekeel.run("check", name, "--deep")
    assert lake.rows(name) == [*rows, {"id": 100, "part": "new", "note": "row"}]


class Listener(socketserver.ThreadingTCPServer):
    """Calls `answer(first_line, output)` for each request."""

    daemon_threads = True

    def __init__(self, answer):
        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                line = self.rfile.readline().decode()
                while self.rfile.readline().strip():
                    pass
                answer(line, self.wfile)

        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


@pytest.mark.parametrize(("pause", "said"), [(1.2, "SlowReply"), (4, "nothing came for 2 seconds")])
def test_a_reply_that_trickles_is_no_stall(icekeel, pause, said):
    def trickle(_line, output):
        body = b"<Error><Code>SlowReply</Code></Error>"
        output.write(b"HTTP/1.1 400 Slow\r\nconnection: close\r\n\r\n")
        for _ in range(3):
            time.sleep(pause)
            output.write(b" ")
        output.write(body)

    with Listener(trickle) as server:
        settings = (f"s3.endpoint={server.url}", "s3.request-timeout=2", "s3.max-retries=0")
        flags = [f"--prop={setting}" for setting in settings]
        assert said in " ".join(
            icekeel.run("receipts", "--state", "s3://lake/state", *flags, status=1).err.split()
        )
