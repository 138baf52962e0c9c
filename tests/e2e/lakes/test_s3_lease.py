"""On an object store the lease is a file that lapses."""

import json
import time

import pytest

from support.lakes.proxy import Proxy
from support.lakes.s3_faults import s3_error

EXPIRE = ("expire", "--older-than", "0s", "--yes")


@pytest.fixture
def lake(open_lake):
    return open_lake("sqlite")


def leave_lease(minio, folder, seconds):
    bucket, key = folder.removeprefix("s3://").split("/", 1)
    lease = {
        "format": "icekeel-lease",
        "format_version": 1,
        "expires_ms": int((time.time() + seconds) * 1000),
    }
    minio.s3.put_object(Bucket=bucket, Key=f"{key}/_icekeel/leases/7", Body=json.dumps(lease))


def test_a_live_lease_blocks_a_run_and_that_of_a_killed_holder_expires(lake, icekeel, minio):
    name = lake.trickle(commits=2)
    folder = lake.catalog.load_table(name).location()
    leave_lease(minio, folder, 3600)
    icekeel.run(*EXPIRE, name, status=5, env={"ICEKEEL_LEASE_MS": "200"})
    leave_lease(minio, folder, 1)
    icekeel.run(*EXPIRE, name)
    assert len(lake.catalog.load_table(name).snapshots()) == 1
    assert minio.objects(f"{folder}/_icekeel") == {}


@pytest.mark.asan
@pytest.mark.tsan
def test_a_holder_whose_lease_is_gone_deletes_nothing(lake, icekeel, minio):
    name = lake.trickle(commits=2)
    folder = lake.catalog.load_table(name).location()
    before = minio.objects(folder)

    def interceptor(request, forward):
        is_confirmation = request.method == "HEAD" and "/leases/" in request.target
        return s3_error(404, "NoSuchKey") if is_confirmation else forward()

    with Proxy(minio.url, interceptor) as proxy:
        lake.configure({"s3.endpoint": proxy.url})
        assert "lapsed" in icekeel.run(*EXPIRE, name, "--no-quarantine", status=1).err
    assert before.keys() < minio.objects(folder).keys()


@pytest.mark.asan
@pytest.mark.tsan
def test_an_expiry_and_its_purge_copy_nothing(lake, icekeel, minio):
    name = lake.trickle(commits=2)
    with Proxy(minio.url) as proxy:
        lake.configure({"s3.endpoint": proxy.url})
        (step,) = icekeel.json(*EXPIRE, name)["steps"]
        purged = icekeel.json("quarantine", "purge", name, "--yes")
    assert purged["objects_deleted"] == step["actual"]["objects_quarantined"] > 0
    assert not any("x-amz-copy-source" in request.headers for request in proxy.requests)
