import re

import pyarrow as pa
import pytest

from support.faulty_tables import stream
from support.forge import MIB, by_column
from support.views import VIEWS

COMMANDS = ["ls", "doctor", "inspect", "plan"]


@pytest.fixture
def table(forge, icekeel, warehouse):
    table = forge("db/events")
    table.commit([table.data(MIB) for _ in range(6)])
    icekeel.environment["ICEKEEL_CATALOG"] = str(warehouse)
    return table


def every_output(icekeel, name, *options):
    commands = [["ls"], ["doctor"], ["doctor", name], ["plan"], *(["inspect", name, view] for view in VIEWS)]
    commands += [["plan", "--for", engine] for engine in ["spark", "athena", "trino"]]
    for command in commands:
        for form in ["--verbose", "--json"]:
            result = icekeel.run(*command, form, *options)
            yield [*command, form], result.out + result.err


def test_options_may_come_before_or_after_the_command(icekeel, forge, warehouse):
    forge()
    options = ["-c", warehouse, "--json", "--threads", 1, "--no-cache"]
    before = icekeel.run(*options, "doctor", "db.t").json
    assert before["schema_version"] == 1
    assert icekeel.run("doctor", "db.t", *options).json == before
    assert icekeel.run(*options[:2], "doctor", *options[2:], "db.t").json == before


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_ends_with_examples(icekeel, command):
    examples = icekeel.run(*command.split(), "--help").out.split("Examples:\n")[1].strip().splitlines()
    assert len(examples) > 1
    assert all(line.strip().startswith(f"icekeel {command}") for line in examples)


def test_the_version_is_printed(icekeel):
    assert re.fullmatch(r"icekeel \d+\.\d+\.\d+\n", icekeel.run("--version").out)


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("doctr", "doctor"),
        ("doctor --frobnicate", "--frobnicate"),
        ("doctor --fail-on fatal", "high"),
        ("doctor --top many", "--top"),
        ("doctor --threads 0", "--threads"),
        ("doctor --remap nonsense", "OLD=NEW"),
        ("doctor --threshold target-file-sise=1g", "target-file-size"),
        ("doctor --threshold skew=lots", "skew"),
        ("inspect db.events", "VIEW"),
        ("inspect db.events snapshts", "snapshots"),
        ("plan --for sparc", "spark"),
        ("plan --only compcat", "compact"),
        ("plan --budget plenty", "--budget"),
        ("plan --settled-for soon", "--settled-for"),
    ],
)
def test_wrong_usage_exits_2_and_says_what_would_do(icekeel, table, line, mention):
    result = icekeel.run(*line.split(), status=2)
    assert mention in result.err
    assert result.out == ""


@pytest.mark.parametrize(
    "line", ["doctor db.evnts", "plan db.evnts", "inspect db.evnts files", "ls db.evnts"]
)
def test_a_mistyped_table_fails_with_a_suggestion(icekeel, table, line):
    assert "db.events" in icekeel.run(*line.split(), status=1).err
    assert len(icekeel.json(*line.split(), status=1)["errors"]) == 1


@pytest.mark.parametrize("size", ["134217728", "128MiB", "128MB", "128m"])
def test_sizes_are_binary_however_they_are_written(icekeel, table, size):
    thresholds = icekeel.doctor("--threshold", f"target-file-size={size}")["thresholds"]
    assert thresholds["target_file_size"] == 128 * MIB


def test_diagnosis_changes_nothing_in_the_warehouse(icekeel, table, warehouse):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in warehouse.rglob("*")}

    before = contents()
    assert all(output for _, output in every_output(icekeel, "db.events"))
    assert contents() == before


def test_control_characters_never_reach_the_terminal(icekeel, forge, warehouse):
    evil = "x\x1b[2J\x07\x08\x7f\x9b31m"
    columns = {"id": "long", evil: "string"}
    table = forge(f"{evil}/{evil}", columns=columns, spec=[(evil, "identity")], properties={evil: evil})
    stream(table, {"flink.job-id": evil, evil: evil}, partition=[evil])
    table.ref(evil, table.commit([table.data(MIB, evil, lower_bounds=by_column({2: evil.encode()}))]))
    outputs = list(every_output(icekeel, f"{evil}.{evil}", "-c", warehouse))
    table.metadata_path.write_text(evil)
    outputs.append(("an error", icekeel.run("doctor", "-c", warehouse, status=1).err))
    assert [
        command for command, output in outputs if re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", output)
    ] == []


def test_no_secret_is_printed_or_cached(icekeel, forge, warehouse):
    secret = "hunter2"
    table = forge(properties={"s3.secret-access-key": secret, "rest.token": secret, "jdbc.password": secret})
    table.commit(
        [table.data(MIB, key_metadata=secret.encode()) for _ in range(6)], summary={"api-token": secret}
    )
    (icekeel.home / ".pyiceberg.yaml").write_text(
        f"catalog:\n  default:\n    type: hadoop\n    warehouse: {warehouse}\n    credential: id:{secret}\n"
    )
    icekeel.environment["AWS_SECRET_ACCESS_KEY"] = secret
    outputs = every_output(icekeel, "db.t", "--prop", f"s3.session-token={secret}")
    assert [command for command, text in outputs if secret in text or secret.encode().hex() in text] == []
    assert not any(
        secret.encode() in path.read_bytes() for path in icekeel.cache.rglob("*") if path.is_file()
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["-c", "postgresql://user:hunter2@127.0.0.1:9/db"],
        ["-c", "http://user:hunter2@127.0.0.1:9"],
        ["-c", "sqlite:///missing.db?password=hunter2"],
        ["--prop", "token:hunter2"],
    ],
)
def test_errors_repeat_no_password(icekeel, arguments):
    result = icekeel.run("ls", "--json", "--verbose", *arguments, status=None)
    assert result.status in (1, 2)
    assert "hunter2" not in result.out + result.err


@pytest.mark.parametrize(
    ("word", "ours"),
    [
        ("vacuum", "expire"),
        ("OPTIMIZE", "compact"),
        ("history", "inspect"),
        ("undo", "rollback"),
        ("remove-orphan-files", "orphans"),
    ],
)
def test_a_word_from_another_tool_points_to_our_command(icekeel, word, ours):
    assert f"`icekeel {ours} TABLE" in " ".join(icekeel.run(word, "db.t", status=2).err.split())


def test_a_hive_folder_points_to_a_load_that_keeps_its_partition_values(icekeel, house):
    for day in (1, 2):
        house.file(f"sales/day={day}/part-0.parquet", pa.table({"id": [day * 10]}))
    advice = " ".join(icekeel.run("doctor", "./sales", status=1).err.split())
    command = re.search(r"Hive table.*icekeel (load .*) -c CATALOG", advice)[1]
    house.run(*command.split())
    assert house.tuples("db.table") == [(10, 1), (20, 2)]
