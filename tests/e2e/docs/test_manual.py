"""Every command block of the README and docs/ runs, or says what it needs; and every link resolves."""

import functools
import re
import subprocess
import sys

import pytest

from support.manual import Page, pages, run_script
from support.program import PYTHON_API, ROOT

PAGES = pages()
INDEX = Page(ROOT / "docs" / "README.md")


def each(chosen):
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@each([page for page in PAGES if page.script])
def test_the_commands_of_a_page_run_in_order(icekeel, page):
    # The README and the guides stand alone. Reference pages start from the sample catalog of the index.
    stands_alone = page.path.name == "README.md" or page.path.parent.name == "guides"
    status, shown = run_script(icekeel, ("" if stands_alone else INDEX.script) + page.script)
    assert status == 0, shown[-3000:]


@pytest.mark.parametrize(
    "script",
    [
        "icekeel doctor ./absent\ntrue",
        "icekeel doctor ./absent | cat",
        "icekeel --version  # exits with 3",
        "echo 4  # prints 5",
        "icekeel serve -c ./absent",
    ],
)
def test_a_wrong_example_fails(icekeel, script):
    status, shown = run_script(icekeel, script)
    assert status != 0
    assert "FAILED" in shown


@each([page for page in PAGES if page.python])
def test_the_python_of_a_page_runs_in_order(icekeel, page):
    env = icekeel.environment | PYTHON_API
    subprocess.run([sys.executable, "-c", page.python], env=env, cwd=icekeel.home, check=True)


def test_every_command_block_is_run_or_marked():
    command = re.compile(r"^ *(\$ )?(icekeel|\./dev) ", re.M)
    for page in PAGES:
        assert "```" not in page.prose, f"{page.name} has a fence that the test cannot read"
        indented = "".join(re.findall(r"^ {4,}.*\n", page.prose, re.M))
        assert not command.search(indented), f"{page.name} has a command in an indented block"
        for block in page.blocks:
            assert block.language in ("sh", "python", "text", "json", "yaml", "sql"), (
                f"{page.name}:\n{block.text}"
            )
            assert block.language == "sh" or not command.search(block.text), f"{page.name}:\n{block.text}"


def test_commands_that_are_not_run_name_real_flags(icekeel):
    """Those of marked blocks, and those that the prose quotes."""

    @functools.cache
    def flags_of(command):
        return set(re.findall(r"--[a-z-]+", icekeel.run(command, "--help").out))

    commands = set(re.findall(r"^  ([a-z-]+)  ", icekeel.run("--help").out, re.M))
    unknown = []
    for page in PAGES:
        marked = "".join(block.text for block in page.blocks if block.language == "sh" and not block.is_run)
        lines = marked.replace("\\\n", " ").splitlines() + re.findall(r"`([^`\n]+)`", page.prose)
        for found in filter(None, (re.match(r"icekeel ([a-z-]+)([^#]*)", line) for line in lines)):
            used = set(re.findall(r"--[a-z-]+", found[2]))
            if not found[1].startswith("-") and (found[1] not in commands or used - flags_of(found[1])):
                unknown.append(f"{page.name}: {found[0]}")
    assert unknown == []


def test_every_relative_link_and_anchor_resolves():
    broken = []
    for page in [*PAGES, Page(ROOT / "CHANGELOG.md")]:
        for link in page.links:
            name, _, anchor = link.partition("#")
            target = page.path.parent / name if name else page.path
            if not target.exists() or (anchor and anchor not in Page(target).anchors):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_index_lists_every_page():
    listed = {(INDEX.path.parent / link.partition("#")[0]).resolve() for link in INDEX.links}
    assert [page.name for page in PAGES if page.path.name != "README.md" and page.path not in listed] == []


def test_the_command_list_has_every_command(icekeel):
    listed = Page(ROOT / "docs/reference/command-line.md").prose
    commands = re.findall(r"^  ([a-z-]+)  ", icekeel.run("--help").out, re.M)
    assert len(commands) > 40
    assert [command for command in commands if f"`{command}`" not in listed] == []
