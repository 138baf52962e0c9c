"""The file that `doctor --html` writes, and how the flag combines with others. These need no browser."""

import os
import resource
import signal
import subprocess

import pytest

from support.faulty_tables import FAULTS
from support.program import PROGRAM


@pytest.fixture
def table(forge):
    table = forge()
    FAULTS["small-files"](table)
    return table


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def test_the_json_and_the_exit_status_are_as_without_it(icekeel, table, out):
    arguments = ("doctor", table, "--json", "--top", 1, "--fail-on", "high")
    assert icekeel.run(*arguments, "--html", out / "r.html", status=3) == icekeel.run(*arguments, status=3)
    assert [path.name for path in out.iterdir()] == ["r.html"]


def test_a_relative_path_is_written_and_named(icekeel, table, out):
    assert icekeel.run("doctor", table, "--html", "r.html", cwd=out).out.endswith("The report is in r.html\n")
    assert (out / "r.html").read_text().startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing/r.html", "no such folder"), (".", "it is a folder"), ("pipe", "it is not a regular file")],
)
def test_a_path_that_cannot_be_written_is_refused_before_any_table_is_read(icekeel, table, out, name, cause):
    os.mkfifo(out / "pipe")
    table.metadata_path.write_text("{")
    (error,) = icekeel.json("doctor", table, "--html", name, cwd=out, status=1)["errors"]
    assert error["message"] == f"cannot write the report to {name}: {cause}"
    assert [path.name for path in out.iterdir()] == ["pipe"]


def test_a_write_that_fails_leaves_the_old_report(icekeel, table, out):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    (out / "r.html").write_text("old")
    command = [PROGRAM, "doctor", table.folder, "--no-cache", "--html", out / "r.html"]
    done = subprocess.run(
        command, env=icekeel.environment, preexec_fn=fill_disk, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "cannot write the report" in done.stderr
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [("r.html", "old")]


def test_a_link_is_followed_and_a_private_report_stays_private(icekeel, table, out):
    (out / "r.html").touch(0o600)
    (out / "latest.html").symlink_to("r.html")
    icekeel.run("doctor", table, "--html", out / "latest.html")
    assert (out / "latest.html").is_symlink()
    assert (out / "r.html").stat().st_size > 0
    assert (out / "r.html").stat().st_mode & 0o777 == 0o600


def test_no_secret_is_written(icekeel, table, warehouse, out):
    table.metadata["properties"]["s3.secret-access-key"] = "hunter2"
    table.commit([table.data()], summary={"token": "hunter2"})
    icekeel.run("doctor", "-c", warehouse, "--prop", "token=hunter2", "--html", out / "r.html")
    assert "hunter2" not in (out / "r.html").read_text()
