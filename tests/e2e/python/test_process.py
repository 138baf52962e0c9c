"""The child process: its command line, its progress, and how it is stopped."""

import os
import pty
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import icekeel as api
from support.program import PYTHON_API


@pytest.fixture
def blocked(table, house):
    """Holds the catalog's write lock, so a repair stalls at its commit. Yields a function to await that."""
    files = len(list(house.folder.rglob("*.avro")))

    def wait():
        deadline = time.monotonic() + 20
        while len(list(house.folder.rglob("*.avro"))) == files:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    database = sqlite3.connect(house.folder / "catalog.db", isolation_level=None)
    database.execute("BEGIN IMMEDIATE")
    wait.release = database.close
    yield wait
    database.close()


def test_no_secret_is_on_the_command_line_or_in_the_environment(table, house):
    secret = "s3-secret-51c0"
    rows = api.connect(house.folder, prop={"s3.secret-access-key": secret}).sql("FROM range(100000000)")
    (child,) = (child for child in psutil.Process().children() if child.name() == "icekeel")
    assert secret not in repr([child.cmdline(), child.environ()])
    rows.close()


def test_ctrl_c_waits_for_a_clean_stop(blocked, house, icekeel):
    script = f"import icekeel; icekeel.connect({str(house.folder)!r}).fix('db.t')"
    with subprocess.Popen(
        [sys.executable, "-c", script], env=icekeel.environment | PYTHON_API, stderr=subprocess.PIPE
    ) as python:
        blocked()
        (child,) = psutil.Process(python.pid).children()
        python.send_signal(signal.SIGINT)
        time.sleep(0.2)
        blocked.release()
        assert b"KeyboardInterrupt" in python.communicate(timeout=60)[1]
    assert not child.is_running()
    assert icekeel.json("receipts")["receipts"][0]["finished_at"]
    assert len(house.records()) == 12


def test_cancel_stops_a_call_of_another_thread(blocked, catalog, house):
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(catalog.fix, "db.t")
        blocked()
        catalog.cancel()
        time.sleep(0.2)
        blocked.release()
    with pytest.raises(api.CancelledError) as stopped:
        call.result()
    assert stopped.value.result.steps[-1].status == "skipped"


def test_a_change_that_is_killed_has_an_unknown_outcome(blocked, catalog):
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(catalog.fix, "db.t")
        blocked()
        next(child for child in psutil.Process().children() if child.name() == "icekeel").kill()
    with pytest.raises(api.OutcomeUnknownError):
        call.result()


def test_progress_shows_on_a_terminal(icekeel, house):
    """The program reports progress only after a moment, so its input is made to arrive late."""
    os.mkfifo(late := icekeel.home / "late.csv")
    script = (
        f"import icekeel; icekeel.connect({str(house.folder)!r}).load('db.t', {str(late)!r}, create=True)"
    )
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", script], env=icekeel.environment | PYTHON_API, stderr=theirs
    ) as python:
        with late.open("w") as pipe:
            time.sleep(0.5)
            pipe.write("id\n1\n")
        assert python.wait(timeout=60) == 0
    assert "1 of 1 opening files" in os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
