"""serve and worker, on every catalog, with their files in S3."""

import signal
import threading

import pytest

from support.lakes.lake import CATALOGS
from support.lakes.proxy import Proxy
from support.served import eventually, serving


def policy_for(name):
    return {"tables": [{"match": name, "actions": ["compact"], "repair-every": "0s"}]}


def data_files(lake, name):
    return len(lake.catalog.load_table(name).scan().plan_files())


@pytest.mark.parametrize("kind", CATALOGS)
def test_it_repairs_a_table_and_then_sees_another_engine_s_commit(open_lake, kind):
    lake = open_lake(kind)
    name = lake.trickle()
    rows = lake.rows(name)
    with serving(lake, name, policy=policy_for(name)) as served:
        eventually(lambda: served.total("table_data_files") == 2)
        assert (lake.rows(name), data_files(lake, name)) == (rows, 2)
        lake.append(name, [100])
        eventually(lambda: served.total("table_records") == 61)
        assert served.total("table_errors_total") == 0


@pytest.mark.asan
@pytest.mark.tsan
def test_sigterm_during_a_repair_leaves_no_file_and_frees_the_table(open_lake, minio):
    lake = open_lake("sqlite")
    name = lake.trickle()
    rows, data = lake.rows(name), lake.catalog.load_table(name).location() + "/data"
    before = minio.objects(data)
    is_writing, is_signalled = threading.Event(), threading.Event()

    def hold_the_write(request, forward):
        if request.method == "PUT" and ".parquet" in request.target:
            is_writing.set()
            is_signalled.wait(60)
        return forward()

    with Proxy(minio.url, hold_the_write) as proxy:
        lake.configure({"s3.endpoint": proxy.url})
        with serving(lake, policy=policy_for(name)) as served:
            assert is_writing.wait(60)
            served.process.send_signal(signal.SIGTERM)
            eventually(lambda: "Stopping." in served.log.read_text())
            is_signalled.set()
            assert served.process.wait(60) == -signal.SIGTERM
        assert minio.objects(data) == before
        with serving(lake, policy=policy_for(name)) as served:
            eventually(lambda: served.total("table_data_files") == 2)
    assert lake.rows(name) == rows


@pytest.mark.parametrize("kind", CATALOGS)
def test_a_worker_reaches_the_store_by_the_catalog_s_settings(icekeel, open_lake, kind):
    lake = open_lake(kind)
    name = lake.trickle()
    rows = lake.rows(name)
    icekeel.run("plan", name, "--only", "compact", "--out", "plan.json")
    (icekeel.home / "task.json").write_text(icekeel.run("worker", "--split", "plan.json").out)
    (icekeel.home / "results").write_text(icekeel.run("worker", "task.json", "-c", lake.name).out)
    (step,) = icekeel.json("apply", "plan.json", "--results", "results", "--yes")["steps"]
    assert (step["groups_from_workers"], lake.rows(name), data_files(lake, name)) == (2, rows, 2)
