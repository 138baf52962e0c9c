"""A real Airflow, with its scheduler and API server, runs the example DAG on the installed wheel."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest

from support.java import made_once
from support.lakes.servers import HOST, free_port, is_listening, running
from support.program import ROOT, Icekeel
from support.warehouse import Warehouse

AIRFLOW = "apache-airflow==3.3.2"
DAG = "icekeel_nightly"


def wait_for(find, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


class Airflow:
    def __init__(self, folder, wheel):
        self.folder, self.port = folder, free_port()
        self.house = Warehouse(Icekeel(folder / "home"), folder / "lake")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--root-user-action", "ignore", "--target"]
        libraries = made_once(
            "airflow", AIRFLOW, lambda scratch: subprocess.run([*pip, scratch / "made", AIRFLOW], check=True)
        )
        subprocess.run([*pip, folder / "wheel", wheel], check=True)
        (folder / "dags").mkdir()
        shutil.copy(ROOT / "deploy/airflow" / f"{DAG}.py", folder / "dags")
        settings = {
            "CORE__LOAD_EXAMPLES": "false",
            "CORE__PARALLELISM": "1",
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
            "CORE__DEFAULT_TASK_RETRY_DELAY": "1",
            "CORE__EXECUTION_API_SERVER_URL": f"http://{HOST}:{self.port}/execution/",
            "SCHEDULER__USE_JOB_SCHEDULE": "false",
            "API_AUTH__JWT_SECRET": "tests" * 13,
        }
        self.env = self.house.icekeel.environment | {
            f"AIRFLOW__{key}": value for key, value in settings.items()
        }
        self.env |= {
            "AIRFLOW_HOME": str(folder),
            "AIRFLOW_CONN_LAKE": json.dumps({"conn_type": "generic", "host": str(self.house.folder)}),
            "PYTHONPATH": f"{folder / 'wheel'}:{libraries}",
            "ICEKEEL_PROGRAM": "",
        }
        self.command = [sys.executable, "-m", "airflow"]

    def run(self, *arguments):
        subprocess.run([*self.command, *arguments], env=os.environ | self.env, check=True)

    def query(self, sql, *parameters):
        with contextlib.closing(sqlite3.connect(self.folder / "airflow.db", timeout=60)) as database:
            return database.execute(sql, parameters).fetchall()

    def start(self, run_id, tables):
        self.run("dags", "trigger", DAG, "--run-id", run_id, "--conf", json.dumps({"tables": tables}))

    def outcome(self, run_id):
        """Each task's state and number of tries."""
        wait_for(
            lambda: self.query(
                "SELECT 1 FROM dag_run WHERE run_id = ? AND state IN ('success', 'failed')", run_id
            )
        )
        rows = self.query("SELECT task_id, state, try_number FROM task_instance WHERE run_id = ?", run_id)
        return {task: (state, tries) for task, state, tries in rows}

    def xcom(self, run_id, key):
        ((value,),) = self.query("SELECT value FROM xcom WHERE run_id = ? AND key = ?", run_id, key)
        return json.loads(value)

    def small_files(self, name, *flags):
        for number in range(6):
            self.house.fill([{"id": number}], *flags, name=name)


@pytest.fixture(scope="module")
def airflow(tmp_path_factory, packages):
    server = Airflow(tmp_path_factory.mktemp("airflow"), *packages.glob("*.whl"))
    server.run("db", "migrate")
    server.run("dags", "reserialize")
    api = [
        *server.command,
        "api-server",
        "--apps",
        "execution",
        "--host",
        HOST,
        "--port",
        server.port,
        "--workers",
        "1",
    ]
    scheduler = [*server.command, "scheduler", "--skip-serve-logs"]
    with (
        running(api, server.folder / "api", lambda: is_listening(server.port), env=server.env),
        running(scheduler, server.folder / "scheduler", lambda: True, env=server.env) as process,
    ):
        server.scheduler = psutil.Process(process.pid)
        yield server


def test_a_night_repairs_the_table_and_leaves_the_receipt(airflow):
    airflow.small_files("sales.orders")
    airflow.start("good", "sales.*")
    assert airflow.outcome("good") == {"fix": ("success", 1), "check": ("success", 1)}
    assert airflow.xcom("good", "receipt")["steps"][0]["actual"]["data_files_removed"] == 6
    assert len(airflow.house.load("sales.orders").scan().plan_files()) == 1


def test_a_failed_repair_is_retried_and_keeps_its_receipt(airflow):
    airflow.small_files("broken.t")
    next((airflow.house.folder / "broken/t/data").glob("*.parquet")).unlink()
    airflow.start("broken", "broken.t")
    assert airflow.outcome("broken") == {"fix": ("failed", 2), "check": ("upstream_failed", 0)}
    assert airflow.xcom("broken", "receipt")["steps"][0]["status"] == "failed"


def test_a_finding_fails_the_check_without_a_retry(airflow):
    airflow.small_files("twice.t")
    table = airflow.house.load("twice.t")
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(table.scan().plan_files()[0].file)
    airflow.start("finding", "twice.t")
    assert airflow.outcome("finding") == {"fix": ("success", 1), "check": ("failed", 1)}
    assert airflow.xcom("finding", "findings")[0]["severity"] == "high"


def test_a_killed_task_stops_the_program_cleanly_and_its_retry_finishes(airflow):
    airflow.small_files("killed.t")
    with contextlib.closing(
        sqlite3.connect(airflow.house.folder / "catalog.db", isolation_level=None)
    ) as lock:
        lock.execute("BEGIN IMMEDIATE")
        airflow.start("killed", "killed.t")
        wait_for(lambda: len(list((airflow.house.folder / "killed/t/data").glob("*.parquet"))) > 6)
        (program,) = (
            child for child in airflow.scheduler.children(recursive=True) if child.name() == "icekeel"
        )
        program.parent().send_signal(signal.SIGTERM)
        time.sleep(1)
    assert airflow.outcome("killed") == {"fix": ("success", 2), "check": ("success", 1)}
    assert not program.is_running()
    assert all(receipt["finished_at"] for receipt in airflow.house.json("receipts", "killed.t")["receipts"])
    assert airflow.house.tuples("killed.t") == [(number,) for number in range(6)]
