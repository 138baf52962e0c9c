"""Compiles Upserter.java on first use, and loads it into Spark's JVM."""

import contextlib
import hashlib
import subprocess
import tempfile
from pathlib import Path

from support.spark import JARS, fetch_jar, jar_folder

SOURCE = Path(__file__).with_name("Upserter.java")


def compiled():
    digest = hashlib.sha256((JARS[0] + SOURCE.read_text()).encode()).hexdigest()[:12]
    folder = jar_folder() / f"upserter-{digest}"
    if not folder.exists():
        iceberg = fetch_jar(JARS[0])
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            made = Path(scratch, "made")
            subprocess.run(["javac", "-proc:none", "-cp", iceberg, "-d", made, SOURCE], check=True)
            # Another process may have been quicker.
            with contextlib.suppress(OSError):
                made.rename(folder)
    return folder


def load_upserter(spark):
    jvm = spark.session._jvm
    urls = spark.session.sparkContext._gateway.new_array(jvm.java.net.URL, 1)
    urls[0] = jvm.java.io.File(str(compiled())).toURI().toURL()
    return jvm.java.net.URLClassLoader(urls).loadClass("Upserter").newInstance()
