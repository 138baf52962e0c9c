"""The wheel, and an install from a git URL, as a user with only Python has them."""

import os
import subprocess

import pytest

from engines.hidden_toolchain import without_toolchain
from support.java import made_once
from support.manual import Page
from support.program import ROOT

OLDEST, NEWEST = "3.10", "3.14"


def python_of(version):
    """From conda-forge. It is made where it stays, since an environment cannot be moved."""

    def make(scratch):
        (scratch / "made").mkdir()
        (scratch / "made" / "environment.yml").write_text(
            f"channels: [conda-forge, nodefaults]\ndependencies:\n  - python={version}\n"
        )

    folder = made_once("python", version, make)
    script = 'source scripts/environments.sh && once "$0" create_environment "$0" "$1"'
    subprocess.run(
        ["bash", "-ec", script, folder / "prefix", folder / "environment.yml"], cwd=ROOT, check=True
    )
    return folder / "prefix" / "bin" / "python"


def install(version, folder, requirement):
    subprocess.run([python_of(version), "-m", "venv", folder], check=True)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", requirement], env=env, check=True)


def try_it(icekeel, venv):
    def run(*command):
        env = icekeel.environment | {"PATH": f"{venv}/bin:/usr/bin:/bin"}
        return subprocess.run(
            without_toolchain(*command),
            env=env,
            cwd=icekeel.home,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout

    count = [
        "icekeel",
        "sql",
        "SELECT count(*) FROM demo.clickstream_micro",
        "-c",
        "sample",
        "--format",
        "csv",
    ]
    run("icekeel", "demo", "sample", "--scale", "0.01")
    before = run(*count)
    assert "Verified" in run("icekeel", "fix", "--all", "-c", "sample", "--yes")
    assert run(*count) == before
    assert "small-files" in run("python", "-c", Page(ROOT / "README.md").python)


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_the_wheel_works_without_the_toolchain(packages, icekeel, tmp_path, version):
    (wheel,) = packages.glob("icekeel-*-py3-none-manylinux_2_28_x86_64.whl")
    assert wheel.stat().st_size < 100_000_000
    install(version, tmp_path / "venv", wheel)
    try_it(icekeel, tmp_path / "venv")


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_pip_builds_the_last_commit_from_a_git_url(icekeel, tmp_path, version):
    install(version, tmp_path / "venv", f"git+file://{ROOT}")
    try_it(icekeel, tmp_path / "venv")
