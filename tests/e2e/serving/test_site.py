"""The pages of `serve`, as an operator sees them in a real browser."""

import contextlib
import json
import socket
import time
from datetime import UTC, datetime

import pytest

from support.advised import make_unhealthy
from support.browser import Page
from support.served import eventually, fetch, serving
from support.warehouse import Warehouse

pytestmark = pytest.mark.xdist_group("browser")

COMPACT = {"match": "db.*", "actions": ["compact"]}


def card(title):
    return f"section[aria-label='{title}']"


def shows(page, selector, text):
    eventually(lambda: any(text in found for found in page.texts(selector)), f"{selector} lacks {text}")


def table_page(served, name):
    return json.loads(fetch(f"{served.url}/table.json?name={name}")[1])


def test_the_pages_tell_the_truth_through_a_repair_a_failure_a_restart_and_an_outage(house, browser):
    make_unhealthy(house)
    with serving(house) as served:
        port = served.url.rpartition(":")[2]
        page = Page(browser, served.url + "/")
        shows(page, ".banner", "The server is well")
        shows(page, ".banner", "repairs nothing")
        shows(page, card("Due next"), "no rule of the policy lists")
        page.click(".search")
        page.type("db.")
        page.click(".tables th:nth-child(4) button")
        page.click("#theme")
    shows(page, ".banner", "The server does not answer")

    make_unhealthy(house, "db.broken")
    for path in (house.folder / "db/broken").rglob("*.parquet"):
        path.write_bytes(b"x" * path.stat().st_size)
    with serving(house, policy={"tables": [COMPACT]}, port=port):
        shows(page, ".banner", "could not repair 1 table")
        shows(page, card("Repaired"), "data files 12 → 2")
        shows(page, card("Failed repairs"), "db.broken")
        shows(page, card("Due next"), "backing off, after 1 failed repair")
        shows(page, card("Savings"), "Files removed by compaction10")
        assert "Nothing was changed" not in page.texts("footer")[0]

    with serving(house, port=port):
        page.call("Page.reload")
        shows(page, ".banner", "Refreshed")
        shows(page, card("Failed repairs"), "db.broken")
        assert page.texts(".tables tbody a") == ["db.broken", "db.t"]
        assert page.each(".search", "e.value") + page.texts("th[aria-sort]") == ["db.", "Files"]
        assert page.evaluate("document.documentElement.dataset.theme") == "dark"
        assert len(page.texts(".history div")) >= 2, "the history outlives the server"
        page.click("#pages a:last-child")
        shows(page, card("Newest first"), "serve, by ")

        (house.folder / "catalog.db").unlink()
        shows(page, ".banner", "The catalog cannot be read")
        shows(page, ".banner", "The tables are shown as they were")
        page.evaluate("location.hash = '#table=db.t'")
        shows(page, card("Receipts"), "data files 12 → 2")
        shows(page, card("Standing"), "It needs no repair")
        shows(page, card("Findings"), "healthy")
    assert not [event for event in page.complaints() if "exceptionDetails" in event]
    page.close()


@pytest.mark.asan
@pytest.mark.tsan
@pytest.mark.parametrize("cause", ["policy", "window", "budget", "lease"])
def test_a_table_says_why_it_is_left_alone(house, cause):
    make_unhealthy(house)
    hour = (datetime.now(UTC).hour + 12) % 24
    rule = {"policy": {"actions": ["orphans"]}, "window": {"windows": f"{hour:02}:00-{hour:02}:30"}}
    policy = {"tables": [COMPACT | rule.get(cause, {})]} | (
        {"budget": {"bytes": 10}} if cause == "budget" else {}
    )
    if cause == "lease":
        lease = {"format": "icekeel-lease", "format_version": 1, "expires_ms": int(time.time() + 900) * 1000}
        house.file(house.folder / "db/t/_icekeel/leases/7", json.dumps(lease))
    with serving(house, policy=policy) as served:
        eventually(lambda: cause in table_page(served, "db.t")["standing"]["reason"])
        if cause == "window":
            assert f"T{hour:02}:00:00" in table_page(served, "db.t")["standing"]["until"]
        assert fetch(f"{served.url}/table.json?name=db.other")[0] == 404


def test_a_refused_repair_shows_and_another_catalogs_repairs_do_not(house, icekeel, tmp_path):
    make_unhealthy(Warehouse(icekeel, tmp_path / "other"), "db.theirs").run("fix", "--all", "--yes")
    make_unhealthy(house)
    (house.folder / "db/t/.icekeel.lock").mkdir()  # Even root cannot open it.
    with serving(house, policy={"tables": [COMPACT]}) as served:
        (failure,) = eventually(lambda: json.loads(fetch(f"{served.url}/status.json")[1])["failing"])
        assert (failure["table"], "lease" in failure["outcome"]) == ("db.t", True)
        assert "db.theirs" not in fetch(f"{served.url}/receipts")[1] + fetch(f"{served.url}/receipts.json")[1]
        assert served.total("receipts_files_removed") == 0


def test_many_loads_do_not_hide_the_last_repair(house):
    make_unhealthy(house).run("compact", "db.t", "--yes")
    load = min(house.icekeel.home.rglob("receipts/*.json"))
    for n in range(120):
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%S}999Z-{n:08x}"
        load.with_stem(name).write_text(load.read_text().replace(load.stem, name))
    with serving(house) as served:
        for page in (json.loads(fetch(f"{served.url}/status.json")[1]), table_page(served, "db.t")):
            assert [entry["action"] for entry in page["recent"] if entry["is_repair"]] == ["compact"]


def test_an_unwritable_state_stops_the_start(house):
    house.fill("id\n1\n")
    message = house.run(
        "serve", "--listen", "127.0.0.1:0", "--state", house.file("taken", "") + "/state", status=1
    ).err
    assert "--state" in message


@pytest.mark.tsan
def test_slow_clients_hold_up_no_other(house):
    house.fill("id\n1\n")
    with serving(house) as served, contextlib.ExitStack() as stack:
        address = ("127.0.0.1", int(served.url.rpartition(":")[2]))
        slow = [stack.enter_context(socket.create_connection(address)) for _ in range(200)]
        for client in slow:
            client.sendall(b"GET /healthz HTTP/1.1\r\n")
        assert [fetch(served.url + path)[0] for path in ("/healthz", "/metrics", "/")] == [200] * 3
        # Had the others waited for threads, the first of these would have timed out.
        slow[0].sendall(b"\r\n")
        assert slow[0].recv(100).startswith(b"HTTP/1.1 200")
