"""The store and catalog suites over TLS, against the program as the archive has it."""

import os
import shutil
import subprocess
import sys

from engines.hidden_toolchain import without_toolchain
from support.program import ROOT


def test_the_suites_pass_over_tls_without_the_toolchain(packages, tmp_path):
    (archive,) = packages.glob("*.tar.gz")
    shutil.unpack_archive(archive, tmp_path / "unpacked", filter="tar")
    (program,) = tmp_path.glob("unpacked/*/bin/icekeel")
    suites = ["tests/e2e/lakes/test_store_suite.py", "tests/e2e/lakes/test_catalog_suite.py"]
    pytest = [sys.executable, "-m", "pytest", "-n0", "--basetemp", tmp_path / "suites", "-k", "TLS", *suites]
    env = os.environ | {"ICEKEEL_PROGRAM": str(program), "ICEKEEL_CATALOGS_OVER_TLS": "1"}
    subprocess.run(without_toolchain(*pytest), cwd=ROOT, env=env, check=True)
