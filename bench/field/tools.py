"""How each tool is installed and called. The table's properties give them all one target size and codec."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from field.install import Unable, from_go, from_pypi, last_line
from field.spark import PROCEDURES, warm_spark
from field.tables import Copy
from field.workloads import TARGET_BYTES
from harness import CORES, INFLATE_FLOOR, PROGRAM, Run, measure

#: Of an action, the table to do it on, and a limit in seconds.
Runner = Callable[[str, Copy, float], Run]

CALLS = Path(__file__).with_name("calls.py")
NO_CLOUD = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}
ICEBERG_GO, ZAMBONI, REPARK, ICEOPS = "0.7.0", "0.7.0", "1.5.5", "0.1.0"


def process(
    command: Sequence[str | Path], copy: Copy, limit: float, stdin: str = "", statuses: Sequence[int] = (0,)
) -> Run:
    """With a home of its own, so that it finds none of the user's configuration."""
    env = NO_CLOUD | {"HOME": str(copy.home), "XDG_STATE_HOME": str(copy.home)}
    try:
        return measure(
            command, env, stdin, limit_seconds=limit, folder=copy.home, is_quiet=True, statuses=statuses
        )
    except subprocess.CalledProcessError as error:
        said = (error.stderr.strip() or error.output).decode(errors="replace")
        raise Unable(f"fails: {last_line(said)}") from error


def call(python: str | Path, arguments: Sequence[str | Path], copy: Copy, limit: float) -> Run:
    """The times are of the call alone, and the memory of the whole process."""
    run = process([python, "-P", CALLS, *arguments], copy, limit)
    seconds, cpu_seconds, answer = json.loads(run.output.splitlines()[-1])
    return Run(seconds, run.peak_bytes, answer.encode(), cpu_seconds)


def icekeel() -> Runner:
    # The peers delete at once, so icekeel does too.
    commands = {
        "diagnose": "doctor",
        "compact": "compact --yes",
        "manifests": "compact-manifests --yes",
        "expire": "expire --older-than 0s --no-quarantine --yes",
        "orphans": "orphans --no-quarantine --yes",
    }
    return lambda action, copy, limit: process(
        [PROGRAM, *commands[action].split(), copy.name, "-c", copy.home, "--json", "--no-cache"], copy, limit
    )


def iceberg_go() -> Runner:
    program = from_go("iceberg-go", f"github.com/apache/iceberg-go/cmd/iceberg@v{ICEBERG_GO}") / "iceberg"
    commands = {
        "diagnose": "compact analyze",
        "compact": f"compact run --target-file-size {TARGET_BYTES}",
        "manifests": "rewrite-manifests",
        "expire": "expire-snapshots --older-than 1ms --retain-last 1 --yes",
        "orphans": "clean-orphan-files --yes",
    }

    def run(action: str, copy: Copy, limit: float) -> Run:
        flags = ["--catalog", "sql", "--sql-driver", "sqliteshim", "--sql-dialect", "sqlite"]
        flags += ["--uri", f"file:{copy.database}", "--warehouse", f"file://{copy.home}", "--output", "json"]
        return process([program, *flags, *commands[action].split(), copy.name], copy, limit)

    return run


def zamboni() -> Runner:
    program = from_pypi("zamboni", f"iceberg-zamboni[sql]=={ZAMBONI}") / "zamboni"
    commands = {
        "diagnose": "describe",
        "compact": f"compact --target-file-size-bytes {TARGET_BYTES} --memory-mode in_memory --yes",
        "manifests": "rewrite-manifests --yes",
        "expire": "expire --max-snapshot-age-days 0 --min-snapshots-to-keep 1 --yes",
        "orphans": "remove-orphans --yes",
    }

    def run(action: str, copy: Copy, limit: float) -> Run:
        copy.rename_catalog("local")
        flags = ["--local-warehouse", str(copy.home), "--threads", str(CORES)]
        return process([program, *commands[action].split(), copy.name, *flags], copy, limit)

    return run


def repark() -> Runner:
    python = from_pypi("repark", f"repark=={REPARK}") / "python"

    def run(action: str, copy: Copy, limit: float) -> Run:
        # It finds no orphans under a location that begins with `file://`, so it is given the bare path.
        extras = {
            "compact": f", options => map('max-concurrent-file-group-rewrites', '{CORES}')",
            "orphans": f", location => '{copy.folder}'",
        }
        statement = PROCEDURES[action].format(table=copy.name, more=extras.get(action, ""))
        metadata = copy.newest_metadata().as_uri()
        return call(python, ["repark", metadata, copy.folder.parents[1], copy.name, statement], copy, limit)

    return run


def iceops() -> Runner:
    program = from_pypi("iceops", f"iceops=={ICEOPS}") / "iceops"
    commands = {
        "diagnose": "doctor --json",
        "manifests": "rewrite-manifests --yes",
        "expire": "expire --retain-last 1 --older-than 0h --yes",
        "orphans": "clean-orphans --batch-size 1000000 --yes",
    }

    def run(action: str, copy: Copy, limit: float) -> Run:
        profile = f'[catalogs.default]\ntype = "sql"\nuri = "sqlite:///{copy.database}"\n'
        (copy.home / ".iceops.toml").write_text(profile)
        command = [str(program), *commands[action].split(), copy.name, "--catalog", "default"]
        # Its doctor exits with 1 when it has findings.
        return process(command, copy, limit, statuses=(0, 1) if action == "diagnose" else (0,))

    return run


def pyiceberg() -> Runner:
    return lambda action, copy, limit: call(
        sys.executable, ["pyiceberg", copy.database, copy.name, action], copy, limit
    )


def inflate() -> Runner:
    def run(_: str, copy: Copy, limit: float) -> Run:
        files = "\n".join(map(str, copy.folder.glob("metadata/*.avro")))
        return process([INFLATE_FLOOR, str(CORES)], copy, limit, files)

    return run


def data_floor(name: str) -> Callable[[], Runner]:
    return lambda: lambda _, copy, limit: call(sys.executable, [name, copy.folder / "data"], copy, limit)


Starter = Callable[[], AbstractContextManager[Runner]]


def stateless(install: Callable[[], Runner]) -> Starter:
    """For a tool that leaves nothing running between calls."""

    @contextmanager
    def start() -> Iterator[Runner]:
        yield install()

    return start


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    #: Installs it if need be, or raises `Unable`.
    start: Starter
    #: By action, why it is not asked.
    lacks: Mapping[str, str] = field(default_factory=dict)
    #: A floor does only the unavoidable part of this action, and is no peer.
    floor_of: str | None = None
    needs_warming: bool = False


OURS = Tool("icekeel", "icekeel", stateless(icekeel))
NO_SUCH = "has no such call"
TOOLS = [
    OURS,
    Tool("inflate", "Inflate the manifests", stateless(inflate), floor_of="diagnose"),
    Tool("copy", "Copy the bytes", stateless(data_floor("copy_bytes")), floor_of="compact"),
    Tool("recode", "Decode and encode in Arrow", stateless(data_floor("recode")), floor_of="compact"),
    Tool("repark", f"repark {REPARK}", stateless(repark)),
    Tool("iceberg-go", f"iceberg-go {ICEBERG_GO}", stateless(iceberg_go)),
    Tool("zamboni", f"Zamboni {ZAMBONI}", stateless(zamboni)),
    Tool("iceops", f"iceops {ICEOPS}", stateless(iceops), {"compact": "hands compaction to Spark or Trino"}),
    Tool(
        "pyiceberg",
        f"PyIceberg {version('pyiceberg')}",
        stateless(pyiceberg),
        dict.fromkeys(("compact", "manifests", "orphans"), NO_SUCH),
    ),
    Tool("spark", f"Spark {version('pyspark')}, warm", warm_spark, needs_warming=True),
]
NOT_TIMED = {
    "icefloor 0.2.0": "it is a console, whose only call that exits by itself lists the names of its sections",
    "Apache Amoro": "it is a service, with no call that does one job and returns",
}
