"""Faults at each request of a repair. The table is path-based, so its commits go through the proxy too."""

import itertools
import threading

import pytest
from pyiceberg.table import StaticTable

from support.lakes.proxy import Proxy, Reply
from support.lakes.s3_faults import FAULTS, refuse_keys

REPAIRS = [
    ("compact", "--min-input-files", "2"),
    ("compact-manifests", "--rewrite-all"),
    ("expire", "--older-than", "0s"),
    ("quarantine", "purge"),
]


class Rig:
    """A table written once, and put back as it was before each trial."""

    def __init__(self, minio, icekeel, proxy, lake):
        self.minio, self.icekeel, self.proxy = minio, icekeel, proxy
        table = lake.catalog.load_table(lake.trickle(commits=2))
        self.folder = table.location()
        self.rows = lake.rows(".".join(table.name()))
        self.bucket = self.folder.split("/")[2]
        self.files = {
            location: self.get(location)
            for location in minio.objects(self.folder)
            if not location.endswith(".metadata.json")
        }
        self.files[f"{self.folder}/metadata/v1.metadata.json"] = self.get(table.metadata_location)
        lake.configure({"s3.endpoint": proxy.url})
        self.reset()

    def key(self, location):
        return {"Bucket": self.bucket, "Key": location.split("/", 3)[3]}

    def get(self, location):
        return self.minio.s3.get_object(**self.key(location))["Body"].read()

    def reset(self):
        stored = self.minio.objects(self.folder)
        for location in stored.keys() - self.files.keys():
            self.minio.s3.delete_object(**self.key(location))
        for location in self.files.keys() - stored.keys():
            self.minio.s3.put_object(**self.key(location), Body=self.files[location])

    def keep_as_start(self):
        self.files = {location: self.get(location) for location in self.minio.objects(self.folder)}

    def run(self, repair, interceptor=None, **options):
        self.proxy.interceptor, self.proxy.requests = interceptor, []
        return self.icekeel.run(*repair, self.folder, "--yes", "--no-cache", **options)

    def versions(self):
        names = [name for name in self.minio.objects(self.folder + "/metadata") if name.endswith(".json")]
        return sorted(names, key=lambda name: int(name.rsplit("/v")[-1].split(".")[0]))

    def assert_whole(self):
        table = StaticTable.from_metadata(self.versions()[-1], self.minio.properties)
        assert sorted(table.scan().to_arrow().to_pylist(), key=lambda row: row["id"]) == self.rows


@pytest.fixture
def rig(minio, icekeel, open_lake):
    with Proxy(minio.url) as proxy:
        yield Rig(minio, icekeel, proxy, open_lake("sqlite"))


def once_for_each_request(fault):
    """Breaks every request the first time that it is sent, and the third, and so on."""
    seen, lock = set(), threading.Lock()

    def interceptor(request, forward):
        with lock:
            identity = (request.method, request.target, request.headers.get("range"))
            seen.symmetric_difference_update({identity})
            is_broken = identity in seen
        return fault(request, forward) if is_broken else forward()

    return interceptor


def from_request(number, fault):
    counter = itertools.count()
    return lambda request, forward: fault(request, forward) if next(counter) >= number else forward()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_passes_costs_only_time_and_no_commit_lands_twice(rig, fault):
    for repair in REPAIRS:
        rig.run(repair)
    expected = (rig.versions(), len(rig.minio.objects(rig.folder)))
    rig.reset()
    for repair in REPAIRS:
        rig.run(repair, once_for_each_request(FAULTS[fault]))
    rig.assert_whole()
    assert (rig.versions(), len(rig.minio.objects(rig.folder))) == expected


@pytest.mark.parametrize("step", [0, 2])
def test_an_outage_from_any_request_on_leaves_a_whole_table_and_a_true_status(rig, step):
    repair = (*REPAIRS[step], "--prop", "s3.max-retries=0")
    for earlier in REPAIRS[:step]:
        rig.run(earlier)
    rig.keep_as_start()
    before = rig.versions()
    rig.run(repair)
    requests, statuses = len(rig.proxy.requests), set()
    for number in range(requests):
        rig.reset()
        # Each is carried out, and the program never hears so.
        status = rig.run(repair, from_request(number, FAULTS["lost reply"]), status=None).status
        statuses.add(status)
        commits = len(rig.versions()) - len(before)
        assert commits in {0: [1], 1: [0, 1] if step else [0], 4: [0, 1]}[status], (number, status)
        rig.assert_whole()
    assert {1, 4} <= statuses


@pytest.mark.asan
def test_a_partly_failed_batch_delete_is_reported_and_finished_by_the_next_run(rig):
    rig.run(REPAIRS[0])
    rig.run(REPAIRS[2])
    interceptor = refuse_keys("AccessDenied", lambda key: key.endswith(b".avro"))
    failed = rig.run(REPAIRS[3], interceptor, status=1)
    assert "s3:DeleteObject" in failed.err
    held = set(rig.minio.objects(rig.folder))
    assert rig.minio.objects(rig.folder + "/_quarantine")
    rig.run(REPAIRS[3])
    endings = {name.rsplit(".")[-1] for name in held - set(rig.minio.objects(rig.folder))}
    assert "avro" in endings
    assert "parquet" not in endings
    assert not rig.minio.objects(rig.folder + "/_quarantine")
    rig.assert_whole()


def test_a_store_that_ignores_conditional_writes_gets_no_commit(rig):
    def ignoring(request, forward):
        reply = forward()
        return Reply(200) if reply.status == 412 else reply

    before = rig.versions()
    assert "ignores conditional writes" in rig.run(REPAIRS[0], ignoring, status=1).err
    assert rig.versions() == before


def test_writers_that_race_on_a_path_all_land(rig):
    def set_property(n):
        rig.icekeel.run("alter", rig.folder, "--property", f"writer.{n}=done")

    writers = [threading.Thread(target=set_property, args=(n,)) for n in range(4)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    properties = StaticTable.from_metadata(rig.versions()[-1], rig.minio.properties).properties
    assert {f"writer.{n}" for n in range(4)} <= properties.keys()
