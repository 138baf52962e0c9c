"""Compiles Upserter.java on first use, and loads it into Spark's JVM."""

import functools
from pathlib import Path

from support.java import fetch_jar, made_once, run_tool
from support.spark import JARS

SOURCE = Path(__file__).with_name("Upserter.java")


def compiled():
    javac = ["javac", "-proc:none", "-cp", fetch_jar(JARS[0]), "-d", "made", SOURCE]
    return made_once("upserter", [JARS[0], SOURCE.read_text()], lambda scratch: run_tool(javac, scratch))


@functools.cache
def load_upserter(spark):
    """Loads it once: Py4J remembers methods by the class's name, and would confuse two copies."""
    jvm = spark.session._jvm
    urls = spark.session.sparkContext._gateway.new_array(jvm.java.net.URL, 1)
    urls[0] = jvm.java.io.File(str(compiled())).toURI().toURL()
    return jvm.java.net.URLClassLoader(urls).loadClass("Upserter").newInstance()
