"""deploy/spark/maintain.py, on a Spark cluster of two executor processes."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pyspark
import pytest

from support.program import PROGRAM, ROOT

# The first task that finishes its rewrite kills its own executor, before it can hand its result back.
WRAPPER = """#!/bin/sh
"{program}" "$@" || exit
[ "$2" = - ] || exit 0
pid=$$
while [ "$pid" -gt 1 ] && ! grep -qs CoarseGrainedExecutorBackend "/proc/$pid/cmdline"; do
  pid=$(sed -n 's/^PPid:\\s*//p' "/proc/$pid/status")
done
echo "$pid" >>"{folder}/executors"
if [ "$pid" -gt 1 ] && mkdir "{folder}/killed" 2>/dev/null; then kill -9 "$pid"; fi
"""


@pytest.mark.spark
def test_a_cluster_that_loses_an_executor_gives_the_rows_of_one_machine(house, icekeel, tmp_path):
    for name in ("db.t", "db.alone"):
        for start in range(0, 600, 100):
            rows = [{"id": n, "part": n % 6} for n in range(start, start + 100)]
            house.fill(rows, "--partition-by", "part", name=name)
    house.run("compact", "db.alone", "--yes")
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(WRAPPER.format(program=PROGRAM, folder=tmp_path))
    wrapper.chmod(0o755)
    wheel = tmp_path / "icekeel-0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(wrapper, "icekeel-0.data/data/bin/icekeel")
        archive.writestr("icekeel-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: icekeel\nVersion: 0\n")
        archive.writestr("icekeel-0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n")
        archive.writestr("icekeel-0.dist-info/RECORD", "")
    home = Path(pyspark.__file__).parent
    settings = ["ui.enabled=false", "driver.host=127.0.0.1", "executor.memory=512m", "log.level=WARN"]
    command = [home / "bin/spark-submit", "--master", "local-cluster[2,1,512]"]
    command += [word for setting in settings for word in ("--conf", f"spark.{setting}")]
    command += [
        ROOT / "deploy/spark/maintain.py",
        "--wheel",
        wheel,
        "--catalog",
        house.folder,
    ]
    env = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13"}
    env |= {"PYSPARK_PYTHON": sys.executable, "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"}
    done = subprocess.run(
        [
            *command,
            "--tables",
            "db.t",
            "--only",
            "compact",
            "--task-size",
            "1",
            "--state",
            tmp_path / "state",
        ],
        env=os.environ | icekeel.environment | env,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-6000:]
    ran_on = (tmp_path / "executors").read_text().split()
    assert ((tmp_path / "killed").exists(), len(ran_on) > 6, len(set(ran_on)) > 1) == (True, True, True)
    (step,) = icekeel.json("receipts", "--state", tmp_path / "state")["receipts"][0]["steps"]
    assert (step["groups_from_workers"], len(step["snapshots_committed"])) == (6, 1)
    assert house.tuples() == house.tuples("db.alone")
    assert len(house.load().scan().plan_files()) == 6
