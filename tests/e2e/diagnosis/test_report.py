"""The page that `doctor --html` writes, in a real browser."""

import json
import re

import pytest

from support.browser import Page
from support.faulty_tables import FAULTS, stream
from support.forge import DAY, HOUR, MIB

pytestmark = pytest.mark.xdist_group("browser")

HOSTILE = "</script><script>window.hacked=1</script><!--<img src=x onerror='window.hacked=1'>\"{{data}}&amp;"
NAMES = ".tables tbody a"


def section(title):
    return f"section[aria-label='{title}']"


def rows(label):
    return f"table[aria-label='{label}'] tbody tr"


@pytest.fixture
def report(icekeel, browser, warehouse, tmp_path):
    """Opens the warehouse's report. Every test fails if its page logs anything or makes a request."""
    pages = []

    def open_report(*arguments, status=0, fragment="", **window):
        path = tmp_path / f"report-{len(pages)}.html"
        icekeel.run("doctor", "-c", warehouse, "--html", path, *arguments, status=status)
        pages.append(Page(browser, path, fragment, **window))
        return pages[-1]

    yield open_report
    complaints = [complaint for page in pages for complaint in page.complaints()]
    for page in pages:
        page.close()
    assert complaints == []


def neglect(table, regions=("eu", "us", "asia"), job="ingest"):
    """Gives a table of one identity partition something to show in every section."""
    files = [table.data(MIB * (i + 1), region) for i, region in enumerate(regions) for _ in range(40)]
    first = table.commit(files, ago=20 * DAY)
    table.commit([table.data(MIB, regions[0])], remove=files[:3], ago=10 * DAY)
    table.commit([table.position_deletes(files[-1]) for _ in range(6)], ago=9 * DAY)
    stream(table, {"flink.job-id": job}, until=HOUR // 2, partition=regions[:1])
    table.ref(job, first)


@pytest.fixture
def neglected(forge):
    table = forge("db/neglected", spec=[("region", "identity")])
    neglect(table)
    return table


@pytest.fixture
def several(forge, neglected):
    FAULTS["oversized-files"](forge("db/big"))
    forge("db/empty")


def visit(page, fragment):
    page.evaluate(f"location.hash = {json.dumps(fragment)}")
    page.settle()


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def script(statements):
    return "\n".join(f"{statement};" for statement in statements)


def test_tables_come_worst_first_and_each_opens(report, several):
    page = report()
    assert page.texts("h1") == ["2 of 3 tables need attention"]
    assert page.texts(NAMES) == ["db.neglected", "db.big", "db.empty"]
    assert page.texts(".tables .badge") == ["High", "Low", "Healthy"]
    page.click(NAMES)
    assert page.texts("h1") == ["db.neglected"]
    titles = [
        "Findings",
        "File sizes",
        "Partitions",
        "Commits",
        "Deletes",
        "Manifests",
        "Storage",
        "Playbook",
    ]
    assert page.texts("h2") == titles
    assert page.texts(".empty") == []


def test_the_figures_are_the_diagnosis(icekeel, report, neglected):
    diagnosis, page = icekeel.doctor("-c", neglected.folder.parents[1]), report()
    assert page.texts(".finding strong") == [finding["summary"] for finding in diagnosis["findings"]]
    assert page.texts(".finding pre") == [finding["command"] for finding in diagnosis["findings"]]
    assert page.texts(".histogram .column") == [
        str(bucket["files"] or "") for bucket in diagnosis["file_sizes"]
    ]
    sizes = sorted((row["bytes"] for row in diagnosis["partitions"]["all"]), reverse=True)
    areas = page.each(".treemap > div", "parseFloat(e.style.width) * parseFloat(e.style.height) / 1e4")
    assert areas == pytest.approx([size / sum(sizes) for size in sizes], abs=1e-3)
    assert page.texts(".lane p") == ["unknown", "flink · ingest"]
    assert len(page.texts(rows("Bytes held by age"))) == len(diagnosis["storage"]["expiry"])


def test_every_kind_of_finding_can_be_shown(report, forge):
    for name, plant in FAULTS.items():
        plant(forge(f"db/{name}"))
    page = report()
    for name in FAULTS:
        visit(page, f"#table=db.{name}")
        assert name in page.texts(".finding summary code")
        (text,) = page.texts("main")
        assert not any(word in text for word in ["undefined", "NaN", "[object", "Infinity"]), name


def test_hostile_names_stay_text(report, forge):
    name = "<script>window.hacked++<!--'\"&amp;"
    table = forge(f"db/{name}", columns={"id": "long", HOSTILE: "string"}, spec=[(HOSTILE, "identity")])
    neglect(table, regions=(HOSTILE, "a\u202eb"), job=HOSTILE)
    (forge(f"db/{name}<img>").metadata_path).write_text(HOSTILE)
    page = report(status=1)
    assert page.texts(NAMES) == [f"db.{name}"]
    assert page.texts(".failure h3") == [f"db.{name}<img>"]
    page.click(NAMES)
    assert page.texts("h1") == [f"db.{name}"]
    labels = page.texts(rows("Partitions") + " td:first-child")
    assert sorted(labels) == [f"{HOSTILE}={HOSTILE}", f"{HOSTILE}=a\\u202eb"]
    assert f"flink · {HOSTILE}" in page.texts(".lane p")
    assert page.texts(rows("Tags and branches") + " td:first-child") == [f"tag {HOSTILE}"]
    page.hover(".treemap > div:last-child")
    assert page.texts("#tooltip p")[0] == f"{HOSTILE}={HOSTILE}"
    assert page.evaluate("window.hacked") is None
    assert page.texts("img, main script") == []


def test_the_policy_forbids_requests_and_markup(report, browser, neglected):
    page = report()
    assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    assert page.evaluate("try { document.body.innerHTML = '<b>' } catch { 'refused' }") == "refused"
    assert page.complaints()
    browser.events.clear()


def test_columns_sort_by_value_with_unknowns_last(report, several):
    page = report()
    orders = []
    for column in [1, 1, 3, 3, 6, 6]:
        page.click(f".tables th:nth-child({column}) button")
        orders.append((*page.each("th[aria-sort]", "e.ariaSort"), "".join(n[3] for n in page.texts(NAMES))))
    assert orders == [
        ("ascending", "ben"),
        ("descending", "neb"),
        ("descending", "bne"),
        ("ascending", "enb"),
        ("descending", "bne"),
        ("ascending", "nbe"),
    ]


def test_filters_narrow_the_list_and_outlast_a_visit(report, several):
    page = report()
    page.click(".search")
    page.type("OVERSIZED")
    assert page.texts(NAMES) == ["db.big"]
    page.click(NAMES)
    page.click("nav a")
    assert page.texts(NAMES) == ["db.big"]
    page.click("button:has(.tag.high)")
    assert page.texts(".tables .note") == ["Nothing matches."]


@pytest.mark.parametrize("shares_folder", [False, True])
def test_the_playbook_is_the_plan_for_each_engine(
    icekeel, report, forge, warehouse, neglected, shares_folder
):
    if shares_folder:
        forge("db/inner", location=f"{neglected.location}/inner")
    page, playbook = report("db.neglected"), section("Playbook")
    for engine in ["athena", "trino", "spark"]:
        plan = icekeel.json("plan", "db.neglected", "-c", warehouse, "--for", engine)
        steps = plan["steps"]
        assert ("orphans" in [step["action"] for step in steps]) != shares_folder
        page.click(f"input[value={engine}]")
        assert page.texts(".step h3") == [step["action"] for step in steps]
        # The report searches neither folders nor old snapshots, so it withholds the statements that delete.
        for step in steps:
            deletes = step["action"] == "expire" or (step["action"], engine) == ("orphans", "trino")
            if deletes and step["statements"]:
                step.update(statements=[], caveats=["withheld"])
            elif step["caveats"] == ["The VACUUM above does this."]:
                step["caveats"] = [
                    "Athena removes orphans only with VACUUM, which would also expire snapshots "
                    "that this plan keeps."
                ]
        caveats = [caveat for step in steps for caveat in step["caveats"]]
        assert [
            "withheld" if text.endswith("and then prints it.") else text
            for text in page.texts(f"{playbook} .caveat")
        ] == caveats + [note["message"] for note in plan["notes"]]
        expected = [without_clock(script(step["statements"])) for step in steps if step["statements"]]
        shown = page.texts(".step pre")
        assert list(map(without_clock, shown)) == expected
        page.click(f"{playbook} button.end")
        assert clipboard(page) == "\n".join(shown)


def without_clock(sql):
    """Two runs start at different instants."""
    return re.sub(r"TIMESTAMP '[^']*'", "TIMESTAMP", sql)


def test_an_earlier_snapshot_gets_no_playbook(report, neglected):
    page = report("--at", "ingest")
    assert page.texts(".step") == []
    assert "not the head of main" in page.texts(section("Playbook"))[0]


@pytest.mark.parametrize("setup", ["", "delete Navigator.prototype.clipboard"], ids=["secure", "plain-http"])
def test_a_command_is_copied(report, neglected, setup):
    page = report()
    page.evaluate(f"window.board = navigator.clipboard; board.writeText('').then(() => {{ {setup} }})")
    page.click(".finding button")
    page.wait_for("document.querySelector('#announcer').textContent === 'Copied'")
    assert page.evaluate("board.readText()") == page.texts(".finding pre")[0]


def tab_to(page, selector):
    for _ in range(100):
        page.press("Tab")
        if page.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
            return
    pytest.fail(f"the keyboard never reaches {selector}")


def test_the_keyboard_does_everything(report, several):
    page = report()
    tab_to(page, "th button")
    page.press("Enter")
    page.press("Enter")
    tab_to(page, NAMES)
    page.press("Enter")
    assert page.texts("h1:focus") == ["db.neglected"]
    for title, first_line in [
        ("File sizes", "≥\xa0512 MiB"),
        ("Partitions", "region=eu"),
        ("Commits", "Append"),
    ]:
        tab_to(page, f"{section(title)} .chart")
        page.press("End")
        assert page.texts("#tooltip:not([hidden]) p")[0].startswith(first_line)
        assert page.texts("#announcer")[0].startswith(first_line)
    page.press("Escape")
    assert page.each("#tooltip", "e.hidden") == [True]
    tab_to(page, "input[value=spark]")
    page.press("ArrowRight")
    assert page.texts(".step pre")[0].startswith("OPTIMIZE")
    visit(page, "")
    assert page.texts("a:focus") == ["db.neglected"]


def test_pointing_at_a_commit_describes_it(report, neglected):
    page = report()
    page.hover(".lane svg")
    assert "Removed 3 data files, 0 delete files" in page.texts("#tooltip:not([hidden]) p")


@pytest.mark.parametrize("width", [320, 390, 768])
def test_a_narrow_screen_never_scrolls_sideways(report, forge, width):
    neglect(forge("db/" + "n" * 150, spec=[("region", "identity")]), regions=("r" * 200, "eu"), job="j" * 200)
    forge("db/broken").metadata_path.write_text("{")
    page = report(status=1, width=width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    visit(page, page.each(NAMES, "e.hash")[0])
    page.each("details", "e.open = true")
    page.hover(".treemap > div")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.each("#tooltip", f"e.offsetLeft >= 0 && e.offsetLeft + e.offsetWidth <= {width}") == [True]


@pytest.mark.parametrize("dark", [False, True])
def test_the_theme_follows_the_system_until_it_is_switched(report, neglected, dark):
    page = report(dark=dark)
    is_dark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).every(level => level < 64)"
    assert page.evaluate(is_dark) == dark
    page.click("#theme")
    assert page.evaluate(is_dark) != dark


def test_every_list_that_is_cut_says_so(report, neglected):
    assert report().texts(".cut") == []
    notices = report("--top", 2).texts(".cut")
    assert [notice.split(".")[0] for notice in notices] == [
        "Only the 2 partitions with most rows are in this report, of 3",
        "Only the 2 partitions that gain most are in this report, of 3",
        "Only the 2 newest commits are in this report, of 15",
    ]
    assert len(report("--top", 0).texts(".cut")) == 5


def test_many_partitions_are_cut_but_their_statements_are_not(icekeel, report, forge, warehouse):
    table = forge(spec=[("region", "identity")], properties={"icekeel.min-input-files": "2"})
    table.commit([table.data(MIB, f"r{i}") for i in range(2500) for _ in range(2)])
    page = report()
    assert len(page.texts(".treemap > div")) == 2000
    assert "Only the 2,000 partitions with most rows are in this report, of 2,500." in page.texts(".cut")[0]
    assert page.texts(".step .cut") == ["Showing the first 10 of 25 statements. Copy includes them all."]
    page.click(".step button")
    assert clipboard(page) == script(
        icekeel.steps("-c", warehouse, "--for", "spark")["compact"]["statements"]
    )


def test_many_tables_are_drawn_a_page_at_a_time(report, forge):
    for number in range(500):
        forge(f"db/t{number}")
    page = report()
    assert page.texts("h1") == ["All 500 tables are healthy"]
    assert page.texts(".tables > .row .note") == ["Showing 50 of 500"]
    page.click(".tables th button")
    page.click(".tables th button")
    assert page.texts(NAMES)[:2] == ["db.t499", "db.t498"]
    for _ in range(2):
        page.click(".tables > .row button")
    assert len(page.texts(NAMES)) == 500


def test_an_empty_table_says_so_in_each_section(report, forge):
    forge()
    page = report()
    assert page.texts(".empty.healthy") == [
        "No findings: this table is healthy.",
        "No delete files: readers have nothing to merge.",
        "Nothing to do.",
    ]
    assert page.texts(".chart") == []


def test_a_table_that_fails_is_shown_with_its_error(icekeel, report, forge, warehouse):
    table = forge()
    table.commit([table.data()]).list_path.unlink()
    (error,) = icekeel.json("doctor", "-c", warehouse, status=1)["errors"]
    page = report(status=1)
    assert page.texts("h1") == ["No table could be read"]
    assert page.texts(".failure :is(h3, p)") == [error["table"], error["message"], error["next_step"]]


def test_a_report_of_no_tables(report, forge):
    forge()
    assert report("--exclude", "*").texts("h1") == ["No tables"]


def test_a_baseline_marks_what_is_new(icekeel, report, forge, warehouse, tmp_path):
    table = forge()
    FAULTS["oversized-files"](table)
    (tmp_path / "before.json").write_text(icekeel.run("doctor", "-c", warehouse, "--json").out)
    FAULTS["small-files"](table)
    page = report("--baseline", tmp_path / "before.json", "--fail-on", "high", status=3)
    assert page.texts(".finding:has(.pill) summary code") == ["small-files"]
    assert "Data files1 → 121" in page.texts(f"{section('Since the baseline')} dl > div")
