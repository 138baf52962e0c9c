"""Completions and the man page, which are made from the definitions of the flags."""

import re
import subprocess

import pytest


def complete(icekeel, *words):
    script = icekeel.run("completions", "bash").out
    call = 'COMP_WORDS=(icekeel "$@"); COMP_CWORD=$#; _icekeel; echo "${COMPREPLY[@]}"'
    done = subprocess.run(
        ["bash", "-c", script + call, "-", *words], capture_output=True, text=True, check=True
    )
    return done.stdout.split()


def test_bash_completes_commands_and_the_flags_of_the_chosen_one(icekeel):
    assert complete(icekeel, "compact-") == ["compact-deletes", "compact-manifests"]
    assert complete(icekeel, "-c", "fix", "doc") == ["doctor"]
    assert complete(icekeel, "--json", "compact", "--no-c") == ["--no-cache", "--no-copy"]
    assert complete(icekeel, "doctor", "--no-c") == ["--no-cache"]
    assert complete(icekeel, "--policy", "d") == []


@pytest.mark.parametrize("printer", [("manual",), ("completions", "zsh"), ("completions", "fish")])
def test_every_flag_in_the_help_is_there(icekeel, printer):
    text = icekeel.run(*printer).out.replace("\\-", "-").replace(" -l ", " --")
    for command in ("compact", "expire", "scan"):
        flags = re.findall(r"^ +(?:-\w, +)?(--[a-z-]+)", icekeel.run(command, "--help").out, re.MULTILINE)
        assert len(flags) > 10
        assert [flag for flag in flags if flag not in text] == []


def test_an_unknown_shell_is_wrong_usage(icekeel):
    assert "bash, zsh, fish" in icekeel.run("completions", "tcsh", status=2).err
