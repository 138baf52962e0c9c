"""Writes the methods of `Catalog` and `Table` from the program's own definition of its commands and flags.

`./dev generate` runs it. A test fails when its output is out of date, or the tables here lack a command.
"""

import json
import keyword
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent / "icekeel"
WIDTH = 110

#: The commands that only read, and those that may change something, each with the class of its result.
READS = {
    "ls": "Listing",
    "doctor": "Diagnoses",
    "inspect": "View",
    "diff": "Result",
    "lint": "Result",
    "plan": "Plan",
    "receipts": "Receipts",
    "explain": "Result",
    "iam": "Result",
    "worker": "Result",
}
CHANGES = {
    **dict.fromkeys(
        ("apply", "fix", "compact", "compact-deletes", "compact-manifests", "expire", "orphans"), "Receipt"
    ),
    **dict.fromkeys(
        ("create", "register", "rename", "drop", "claim", "adopt", "alter", "ref", "rollback"), "Change"
    ),
    **dict.fromkeys(("analyze", "expire-rows"), "Receipt"),
    **dict.fromkeys(("revert", "cursor"), "Change"),
    **dict.fromkeys(("load", "merge", "delete", "update", "bookmark", "quarantine", "replicate"), "Change"),
    **dict.fromkeys(("demo", "lab", "upgrade", "advise", "approve", "metrics"), "Result"),
    "check": "Checks",
    "layout": "Layouts",
}
HANDWRITTEN = {"scan", "sql", "changes"}
#: These talk to a person or another program until they are stopped, or print help.
NOT_FOR_SCRIPTS = {"console", "serve", "mcp", "completions", "manual"}
#: These make a table, so a catalog has them too.
MAKE_A_TABLE = {"create", "register", "adopt", "load"}
#: The flag that a caller most often gives, which may then be positional.
FIRST_FLAGS = {"delete": "--where", "update": "--set", "rollback": "--to", "create": "--schema"}
#: By the name that `--help` gives a flag's value.
TYPES = {
    "N": "int",
    "X": "float",
    "SHARE": "float",
    "AGE": "Age",
    "SIZE": "Size",
    "REF": "Ref",
    "FROM": "Ref",
    "TO": "Ref",
    "SNAPSHOT": "Ref",
    "ID": "str | int",
    "SOURCE": "Path | Sequence[Path]",
    "SNAPSHOTS": "Ref | Sequence[Ref]",
    **dict.fromkeys(("FILE", "FOLDER", "DIR", "SPEC", "METADATA"), "Path"),
}


@dataclass
class Parameter:
    name: str
    annotation: str
    help: str
    default: str | None = "None"
    is_variadic: bool = False

    def declaration(self) -> str:
        if self.is_variadic or self.default is None:
            return f"{'*' * self.is_variadic}{self.name}: {self.annotation}"
        return f"{self.name}: {self.annotation}{' | None' * (self.default == 'None')} = {self.default}"


def python_name(name: str) -> str:
    word = name.lstrip("-").lower().replace("-", "_")
    return word + "_" * keyword.iskeyword(word)


def is_comma_list(flag: dict[str, Any]) -> bool:
    value: str = flag["value"]
    return (
        value == "A,B"
        or (value.endswith("S") and "=" not in value)
        or flag["name"] in ("--sort-order", "--order-by")
    )


def keyword_for(flag: dict[str, Any]) -> Parameter:
    name, value = python_name(flag["name"]), flag["value"]
    if not value:
        return Parameter(name, "bool", flag["help"], "False")
    is_list = is_comma_list(flag) or "repeatable" in flag["help"] or name in ("unset_property", "exclude")
    return Parameter(
        name, "Assignments" if "=" in value else TYPES.get(value, "Texts" if is_list else "str"), flag["help"]
    )


def parameter_for(command: str, argument: dict[str, Any]) -> Parameter:
    name, text = argument["name"], argument["help"].replace("\n", "; ")
    if not argument["repeatable"]:
        return Parameter(
            python_name(name), TYPES.get(name, "str"), text, None if argument["required"] else "None"
        )
    if command in ("load", "merge"):
        return Parameter(
            "data",
            "Data",
            "Paths, URIs, folders or globs; or a data frame, an Arrow stream or dictionaries",
            is_variadic=True,
        )
    return Parameter(python_name(name) + "s", "Path", text, is_variadic=True)


def docstring(summary: str, parameters: list[Parameter]) -> list[str]:
    lines = [f'"""{summary}.', "", "Args:"]
    for parameter in parameters:
        text = (
            parameter.help.removesuffix("; repeatable")
            .replace("\\", "\\\\")
            .replace("Exit with 3", "Raise ProblemFoundError")
        )
        lines += textwrap.wrap(
            f"{parameter.name}: {text}.",
            WIDTH - 8,
            initial_indent=" " * 4,
            subsequent_indent=" " * 8,
            break_on_hyphens=False,
        )
    return [*lines, '"""'] if parameters else [f'"""{summary}."""']


def method(command: dict[str, Any], owner: str) -> str:
    name = command["name"]
    arguments = [parameter_for(name, flag) for flag in command["flags"] if not flag["name"].startswith("-")]
    flags = [flag for flag in command["flags"] if flag["name"].startswith("-")]
    if owner == "Table" and any(argument.name == "tables" for argument in arguments):
        flags = [flag for flag in flags if flag["name"] not in ("--all", "--exclude")]
    positional = [
        argument for argument in arguments if owner == "Catalog" or argument.name not in ("table", "tables")
    ]
    positional += [keyword_for(flag) for flag in flags if flag["name"] == FIRST_FLAGS.get(name)]
    keywords = [keyword_for(flag) for flag in flags if flag["name"] != FIRST_FLAGS.get(name)]
    if name in CHANGES:
        keywords.append(Parameter("dry_run", "bool", "Show what would change, and change nothing", "False"))
    star = ["*"] if keywords and not any(parameter.is_variadic for parameter in positional) else []
    declared = ["self", *(p.declaration() for p in positional), *star, *(p.declaration() for p in keywords)]

    lists = tuple(python_name(flag["name"]) for flag in flags if is_comma_list(flag))
    names = tuple(argument.name for argument in arguments)
    described = f"Command({name!r}, {names}, {lists}{', changes=True' * (name in CHANGES)})"
    result = (READS | CHANGES)[name]
    call = f"_call({described}, {result}"
    if name in ("doctor", "plan") or (name, owner) == ("check", "Table"):
        call = f"_{name}({described}"
        result = (
            {"doctor": "Diagnosis", "check": "TableCheck"}.get(name, result) if owner == "Table" else result
        )
    body = [*docstring(command["summary"], positional + keywords), f"return self.{call}, locals())"]
    return f"def {python_name(name)}({', '.join(declared)}) -> {result}:\n" + textwrap.indent(
        "\n".join(body), " " * 4
    )


def owners_of(command: dict[str, Any]) -> set[str]:
    table = next((flag for flag in command["flags"] if flag["name"] == "TABLE"), None)
    if table is None:
        return {"Catalog"}
    return {"Table", "Catalog"} if table["repeatable"] or command["name"] in MAKE_A_TABLE else {"Table"}


HEAD = '''"""The commands of `{owner}`. `./dev generate` writes this file from the flags: do not edit it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from icekeel._arguments import Age, Assignments, Command, Path, Ref, Size, Texts
from icekeel._checks import checked_methods
from icekeel._inputs import Data
from icekeel._runner import R, Values
from icekeel.results import (
    Change, Checks, Diagnoses, Diagnosis, Layouts, Listing, Plan, Receipt, Receipts, Result, TableCheck,
    View
)


@checked_methods
class {owner}Commands(ABC):
    @abstractmethod
    def _call(self, command: Command, kind: type[R], values: Values) -> R: ...
'''
SPECIAL_CALLS = {
    "Catalog": {"doctor": "Diagnoses", "plan": "Plan"},
    "Table": {"doctor": "Diagnosis", "check": "TableCheck", "plan": "Plan"},
}


def tidied(source: str, path: Path) -> str:
    for tool in (["check", "--fix-only"], ["format"]):
        command = ["ruff", *tool, "--quiet", "--no-cache", "--stdin-filename", str(path)]
        source = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout
    return source


def generate(program: Path) -> dict[Path, str]:
    """The text that each generated file should have."""
    manual = json.loads(subprocess.run([program, "manual", "--json"], capture_output=True, check=True).stdout)
    commands = [
        command for command in manual["commands"] if command["name"] not in HANDWRITTEN | NOT_FOR_SCRIPTS
    ]
    if unknown := [command["name"] for command in commands if command["name"] not in READS | CHANGES]:
        raise SystemExit(
            f"{', '.join(unknown)}: add it to READS, CHANGES or NOT_FOR_SCRIPTS in python/generate.py"
        )
    files = {}
    for owner, calls in SPECIAL_CALLS.items():
        members = [
            f"@abstractmethod\ndef _{name}(self, command: Command, values: Values) -> {result}: ..."
            for name, result in calls.items()
        ]
        members += [method(command, owner) for command in commands if owner in owners_of(command)]
        path = PACKAGE / f"_{owner.lower()}_commands.py"
        files[path] = tidied(
            HEAD.format(owner=owner) + "\n" + textwrap.indent("\n\n".join(members), " " * 4) + "\n", path
        )
    return files


if __name__ == "__main__":
    for generated, text in generate(Path(sys.argv[1])).items():
        generated.write_text(text)
