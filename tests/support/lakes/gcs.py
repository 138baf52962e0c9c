"""A mock for Google Cloud Storage: the part of its JSON API that Google's C++ library uses."""

import itertools
import json
import re
import sys
import threading
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from support.lakes.proxy import Proxy, Reply
from support.lakes.servers import running

TOKEN = "gcs-secret-71c4d09e"
BUCKET = "lake"
PAGE_SIZE = 5


@dataclass
class Blob:
    content: bytes
    generation: int
    created: str
    kms_key: str | None


def answer(body, status=200):
    return Reply(status, json.dumps(body).encode(), {"content-type": "application/json"})


def refuse(status, message):
    return answer({"error": {"code": status, "message": message}}, status)


class Gcs:
    def __init__(self):
        self.bucket = BUCKET
        self.tokens = {TOKEN, "vended-token-current"}
        self.blobs = {}
        self.uploads = {}
        self.generations = itertools.count(1)
        self.lock = threading.Lock()

    def __call__(self, request, _forward):
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            return refuse(401, "Invalid Credentials")
        url = urlsplit(request.target)
        query = dict(parse_qsl(url.query))
        bucket, *rest = map(unquote, url.path.partition("/v1/b/")[2].split("/"))
        if bucket != self.bucket:
            return refuse(404, "The specified bucket does not exist.")
        with self.lock:
            if url.path.startswith("/upload/"):
                return self.upload(request, query)
            if not rest:
                return answer({"kind": "storage#bucket", "name": bucket})
            return self.list(query) if rest == ["o"] else self.use(request, query, *rest[1:])

    def describe(self, name):
        blob = self.blobs[name]
        facts = {"size": str(len(blob.content)), "generation": str(blob.generation), "metageneration": "1"}
        if blob.kms_key:
            facts["kmsKeyName"] = f"{blob.kms_key}/cryptoKeyVersions/1"
        return facts | {
            "bucket": self.bucket,
            "name": name,
            "timeCreated": blob.created,
            "updated": blob.created,
        }

    def store(self, name, content, kms_key=None):
        self.blobs[name] = Blob(content, next(self.generations), datetime.now(UTC).isoformat(), kms_key)
        return self.describe(name)

    def list(self, query):
        prefix, delimiter = query.get("prefix", ""), query.get("delimiter")
        found = set()
        for name in (name for name in self.blobs if name.startswith(prefix)):
            cut = name.find(delimiter, len(prefix)) + 1 if delimiter else 0
            found.add((name[:cut], "prefix") if cut else (name, "item"))
            if cut == len(name) and query.get("includeTrailingDelimiter") == "true":
                found.add((name, "item"))
        start = int(query.get("pageToken", 0))
        page = sorted(found)[start : start + PAGE_SIZE]
        more = {"nextPageToken": str(start + PAGE_SIZE)} if start + PAGE_SIZE < len(found) else {}
        items = [self.describe(name) for name, kind in page if kind == "item"]
        return answer({"items": items, "prefixes": [name for name, kind in page if kind == "prefix"], **more})

    def use(self, request, query, name, *action):
        blob = self.blobs.get(name)
        if blob is None or int(query.get("generation", blob.generation)) != blob.generation:
            return refuse(404, f"No such object: {self.bucket}/{name}")
        if request.method == "DELETE":
            del self.blobs[name]
            return Reply(204)
        size = len(blob.content)
        if action[:1] == ("rewriteTo",):
            sizes = {"objectSize": str(size), "totalBytesRewritten": str(size)}
            return answer({"done": True, "resource": self.store(action[-1], blob.content), **sizes})
        if query.get("alt") != "media":
            return answer(self.describe(name))
        headers = {"x-goog-generation": str(blob.generation)}
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))
        if not asked:
            return Reply(200, blob.content, headers)
        first, last = int(asked[1]), min(int(asked[2] or size), size - 1)
        if first >= size:
            return refuse(416, "The requested range cannot be satisfied.")
        return Reply(
            206, blob.content[first : last + 1], headers | {"content-range": f"bytes {first}-{last}/{size}"}
        )

    def upload(self, request, query):
        """Only the resumable kind."""
        if "upload_id" not in query:
            session = uuid.uuid4().hex
            name = query.get("name") or json.loads(request.body)["name"]
            self.uploads[session] = (name, bytearray(), query.get("kmsKeyName"))
            url = f"http://{request.headers['host']}/upload/storage/v1/b/{self.bucket}/o?upload_id={session}"
            return Reply(200, b"", {"location": url})
        name, content, kms_key = self.uploads[query["upload_id"]]
        first, total = re.fullmatch(
            r"bytes (?:(\d+)-\d+|\*)/(\d+|\*)", request.headers["content-range"]
        ).groups()
        if first:
            content[int(first) :] = request.body
        if total != "*" and int(total) == len(content):
            return answer(self.store(name, bytes(content), kms_key))
        return Reply(308, b"", {"range": f"bytes=0-{len(content) - 1}"} if content else {})


@pytest.fixture
def gcs_store(tmp_path):
    """PyIceberg's properties, and a warehouse in a new bucket.

    The server is a process of its own, since PyArrow may call it while it holds Python's lock.
    """
    address = tmp_path / "gcs" / "address"
    env = {"PYTHONPATH": str(Path(__file__).parents[2])}
    with running([sys.executable, "-m", __name__], address.parent, address.exists, env=env):
        properties = {
            "gcs.service.host": address.read_text(),
            "gcs.oauth2.token": TOKEN,
            "gcs.oauth2.token-expires-at": str(int(time.time() + 3600) * 1000),
        }
        yield properties, f"gs://{BUCKET}/warehouse"


if __name__ == "__main__":
    with Proxy(interceptor=Gcs()) as server:
        Path("draft").write_text(server.url)
        Path("draft").rename("address")
        threading.Event().wait()
