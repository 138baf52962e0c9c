"""The story that `doctor --baseline` tells, and the report's unreadable tables and `fix` command."""

import shlex
import shutil

import pytest

from support.advised import make_unhealthy
from support.browser import Page

pytestmark = pytest.mark.xdist_group("browser")

GROUPS = {
    "worse": "db.ailing",
    "unreadable": "db.lost",
    "gone": "db.dropped",
    "new": "db.born",
    "better": "db.cured",
}


@pytest.fixture
def changed(house):
    make_unhealthy(house, "db.cured")
    for name in ("ailing", "lost", "dropped", "still"):
        house.fill("note,part\na,b\n", "--partition-by", "part", name=f"db.{name}")
    house.file("before.json", house.run("doctor", "--json").out)
    house.run("fix", "db.cured", "--yes")
    make_unhealthy(house, "db.ailing").run("drop", "db.dropped", "--yes")
    house.fill("id\n1\n", name="db.born")
    shutil.rmtree(house.folder / "db/lost")
    return house


def test_it_says_which_tables_are_better_worse_new_gone_or_unreadable(changed):
    story = changed.json("doctor", "--baseline", "before.json", status=1)["baseline"]
    assert story.pop("summary").startswith("Data files rose from 16 to 17.")
    assert story == {group: [name] for group, name in GROUPS.items()} | {"same": ["db.still"]}
    shown = " ".join(changed.run("doctor", "--baseline", "before.json", status=1).out.split())
    assert " ".join(f"{group.title()} {name}" for group, name in GROUPS.items()) in shown
    assert changed.json("doctor", "db.still", "--baseline", "before.json")["baseline"]["gone"] == []


def test_the_report_tells_it_too_and_finds_an_unreadable_table(changed, icekeel, browser):
    report = icekeel.home / "report.html"
    flags = ["--baseline", icekeel.home / "before.json", "--html", report]
    icekeel.run("doctor", "-c", f"./{changed.folder.name}", *flags, cwd=changed.folder.parent, status=1)
    page = Page(browser, report, width=390)
    assert page.texts("[aria-label='Since the baseline'] li > :nth-child(2)") == list(GROUPS.values())
    page.evaluate("document.querySelector('.tables .scroller').scrollLeft = 9999")
    assert all(0 <= left < 100 for left in page.each(".tables tbody a", "e.getBoundingClientRect().left"))
    page.click(".search")
    page.type("lost")
    assert page.texts(".tables tbody a") == ["db.lost"]
    page.click(".tables tbody a")
    assert page.texts("h1") + page.texts(".failure h3") == ["db.lost"] * 2

    page.evaluate("location.hash = '#table=db.born'")
    page.wait_for("document.body.innerText.includes('This table is new since the baseline.')")
    page.evaluate("location.hash = '#table=db.ailing'")
    page.wait_for("document.querySelector('.fix pre')")
    icekeel.run(*shlex.split(page.texts(".fix pre")[0])[1:], "--yes", cwd="/")
    assert len(changed.load("db.ailing").scan().plan_files()) == 3
    assert page.complaints() == []
    page.close()
