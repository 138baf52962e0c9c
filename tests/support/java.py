"""Class paths from Maven, with our few Java sources compiled against them. Each is made on first use."""

import contextlib
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"
SYSTEM_TRUST_STORES = (Path("/etc/ssl/certs/java/cacerts"), Path("/etc/pki/java/cacerts"))
#: Short runs never earn back the optimising compiler.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
#: What an engine needs, besides Iceberg, to open a catalog in SQLite with its tables on local disk.
CATALOG_LIBRARIES = (
    "org.apache.hadoop:hadoop-client-api:3.4.2",
    "org.apache.hadoop:hadoop-client-runtime:3.4.2",
    "org.xerial:sqlite-jdbc:3.50.3.0",
)
LOGGER = ("org.slf4j:slf4j-api:2.0.17", "org.slf4j:slf4j-simple:2.0.17")
#: The DataStream API does without Flink's bridge to SQL, which not every mirror has.
LEFT_OUT = "<exclusion><groupId>*</groupId><artifactId>flink-table-api-java-bridge</artifactId></exclusion>"
DEPENDENCY = (
    "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
    f"<classifier>{{}}</classifier><exclusions>{LEFT_OUT}</exclusions></dependency>"
)


def jar_folder():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ICEKEEL_DEV_HOME") or cache / "icekeel-dev") / "jars"


def made_once(name, inputs, make):
    """The folder `made` that `make(scratch)` leaves in a scratch folder, kept under a digest of `inputs`."""
    folder = jar_folder() / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            make(Path(scratch))
            # Another process may have been quicker.
            with contextlib.suppress(OSError):
                Path(scratch, "made").rename(folder)
    return folder


def run_tool(command, folder):
    # Conda's JDK has its own CA bundle, which lacks any certificate that this system adds for a mirror.
    trust = [f"-Djavax.net.ssl.trustStore={store}" for store in SYSTEM_TRUST_STORES if store.exists()]
    env = os.environ | {"MAVEN_OPTS": " ".join([*trust[:1], *QUICK_START, os.environ.get("MAVEN_OPTS", "")])}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


def fetch_jar(coordinates):
    """The jar of `group:artifact:version` without its dependencies, which Maven fetches on first use."""
    _, artifact, version = coordinates.split(":")
    jar = jar_folder() / f"{artifact}-{version}.jar"
    if not jar.exists():
        jar.parent.mkdir(parents=True, exist_ok=True)
        # By way of a scratch folder, so that an interrupted download leaves no half of a jar.
        with tempfile.TemporaryDirectory(dir=jar.parent) as scratch:
            arguments = [f"-Dartifact={coordinates}", f"-DoutputDirectory={scratch}"]
            run_tool(["mvn", "-B", "-q", COPY_GOAL, *arguments], scratch)
            Path(scratch, jar.name).rename(jar)
    return jar


def unpacked(coordinates):
    """The one folder in the archive `group:artifact:version:type[:classifier]`."""

    def fetch(scratch):
        run_tool(
            ["mvn", "-B", "-q", COPY_GOAL, f"-Dartifact={coordinates}", f"-DoutputDirectory={scratch}"],
            scratch,
        )
        (archive,) = scratch.iterdir()
        shutil.unpack_archive(archive, scratch / "made")

    (folder,) = made_once(coordinates.split(":")[1], coordinates, fetch).iterdir()
    return folder


def class_path(name, libraries, *sources):
    """`libraries` are group:artifact:version[:classifier]; Maven adds their dependencies."""

    def fetch(scratch):
        needs = "".join(DEPENDENCY.format(*library.split(":"), "") for library in libraries)
        (scratch / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>tests</groupId><artifactId>engine</artifactId>"
            f"<version>1</version><dependencies>{needs}</dependencies></project>"
        )
        run_tool(["mvn", "-B", "-q", f"{COPY_GOAL}-dependencies", "-DoutputDirectory=made"], scratch)

    jars = f"{made_once(name, libraries, fetch)}/*"
    if not sources:
        return jars
    javac = ["javac", *(f"-J{option}" for option in QUICK_START), "-proc:none", "-cp", jars, "-d", "made"]
    inputs = [jars, *(path.read_text() for path in sources)]
    classes = made_once(f"{name}-classes", inputs, lambda scratch: run_tool([*javac, *sources], scratch))
    return f"{classes}{os.pathsep}{jars}"


def java(classes, folder, *arguments):
    """The command for a JVM that keeps its temporary files in `folder`, and logs only warnings."""
    settings = {
        "java.io.tmpdir": folder,
        "java.net.preferIPv4Stack": "true",
        "org.slf4j.simpleLogger.defaultLogLevel": "warn",
    }
    options = [f"-D{key}={value}" for key, value in settings.items()]
    return ["java", *QUICK_START, "-Xmx1g", *options, "-cp", classes, *map(str, arguments)]
