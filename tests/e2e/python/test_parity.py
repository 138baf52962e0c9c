"""Every command and flag has a counterpart in Python."""

import inspect
import subprocess
import sys

import generate
import icekeel as api
from support.program import PROGRAM, PYTHON_API

#: The package sets these itself, or has `dry_run` on each method.
OWN_FLAGS = {
    "--help",
    "--version",
    "--json",
    "--yes",
    "--dry-run",
    "--log-format",
    "--log-progress",
    "--arguments-from",
}


def keywords(flags):
    return {
        generate.python_name(flag["name"])
        for flag in flags
        if flag["name"].startswith("-") and flag["name"] not in OWN_FLAGS
    }


def test_each_command_is_a_method_and_each_flag_a_keyword(icekeel):
    manual = icekeel.json("manual")
    assert keywords(manual["program"]["flags"]) == set(inspect.signature(api.connect).parameters)
    commands = [command for command in manual["commands"] if command["name"] not in generate.NOT_FOR_SCRIPTS]
    assert len(commands) > 40
    for command in commands:
        name = generate.python_name(command["name"])
        method = getattr(api.Catalog, name, None) or getattr(api.Table, name)
        assert keywords(command["flags"]) <= set(inspect.signature(method).parameters), name
        assert method.__doc__


def test_the_generated_methods_are_up_to_date():
    for path, text in generate.generate(PROGRAM).items():
        assert path.read_text() == text, "Run ./dev generate"


def test_a_plan_takes_the_options_of_apply():
    theirs = set(inspect.signature(api.Catalog.apply).parameters) - {"file", "results", "top"}
    assert set(inspect.signature(api.Plan.apply).parameters) == theirs


def test_the_package_needs_only_the_standard_library(icekeel):
    script = """if True:
        import icekeel
        table = icekeel.connect("./lake").table("db.t")
        table.load([{"id": 1}], create=True)
        print(table.scan().to_json(), table.scan(count=True), len(table.doctor().findings))
        table.scan().to_arrow()"""
    done = subprocess.run(
        [sys.executable, "-S", "-c", script],
        env=icekeel.environment | PYTHON_API,
        cwd=icekeel.home,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout == "[{'id': 1}] 1 0\n"
    assert "pip install pyarrow" in done.stderr
