"""Renews the pictures in docs/images from the demo tables: ./dev screenshots. Needs Chromium and tmux."""

import argparse
import html
import re
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.browser import Browser, Page, find_chromium  # noqa: E402
from support.program import Icekeel  # noqa: E402
from support.served import eventually, serving  # noqa: E402
from support.terminal import Terminal  # noqa: E402
from support.warehouse import Warehouse  # noqa: E402

BACKGROUND, FOREGROUND = "#1e2127", "#d7dae0"
#: The eight ANSI colours. The bright ones are drawn the same.
PALETTE = ["#5c6370", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", FOREGROUND]
#: For each SGR code that switches attributes off, the codes that it undoes.
RESETS = {22: {1, 2}, 24: {4}, 27: {7}, 39: {*range(30, 38), *range(90, 98)}}


def css(codes):
    colour = next((PALETTE[code % 10] for code in codes & RESETS[39]), FOREGROUND)
    rules = [f"color:{BACKGROUND};background:{colour}" if 7 in codes else f"color:{colour}"]
    attributes = {1: "font-weight:bold", 2: "opacity:.6", 4: "text-decoration:underline"}
    return ";".join(rules + [rule for code, rule in attributes.items() if code in codes])


def terminal_as_html(screen):
    """`screen` is tmux's capture, with its SGR escape sequences."""
    codes, spans = set(), []
    for index, part in enumerate(re.split(r"\x1b\[([\d;]*)m", screen)):
        if index % 2 == 0:
            spans.append(f'<span style="{css(codes)}">{html.escape(part)}</span>')
            continue
        for code in (int(number or 0) for number in part.split(";")):
            if code == 0 or code in RESETS:
                codes -= RESETS.get(code, codes)
            else:
                codes = (codes - RESETS[39] if code in RESETS[39] else codes) | {code}
    style = "margin:12px;font:15px/18px 'DejaVu Sans Mono',monospace"
    return (
        f'<meta charset="utf-8"><body style="margin:0;background:{BACKGROUND}"><pre style="{style}">'
        + "".join(spans)
    )


def report_picture(icekeel, browser):
    icekeel.run("demo", "--scale", "0.1")
    report = icekeel.home / "icekeel-demo" / "report.html"
    page = Page(browser, report, "#table=demo.clickstream_micro", width=1280, height=1660)
    if complaints := page.complaints():
        sys.exit(f"The report has errors: {complaints}")
    return page.screenshot()


def layout_picture(icekeel, browser):
    """Follows `report_picture`, which makes the demo."""
    return Page(browser, icekeel.home / "icekeel-demo" / "layout.html", width=1280, height=950).screenshot()


def site_picture(icekeel, browser):
    """Follows the two above, since it repairs the demo."""
    house = Warehouse(icekeel, icekeel.home / "icekeel-demo")
    rule = {"match": "demo.*", "actions": ["compact", "compact-deletes"]}
    with serving(house) as served:
        served.refreshes(20)
    with serving(house, policy={"tables": [rule]}) as served:
        eventually(lambda: served.total("receipts_files_removed"))
        served.refreshes(60)
        return Page(browser, served.url, width=1280, height=1300).screenshot()


def console_picture(icekeel, browser):
    with Terminal(icekeel, "--demo", size=(132, 32)) as terminal:
        terminal.shows("small-files", re.compile(r"customers +ok"), re.compile(r"orders +ok"))
        screen = terminal.screen("-e")
    path = icekeel.home / "console.html"
    path.write_text(terminal_as_html(screen.rstrip("\n")))
    return Page(browser, path, width=1216, height=600).screenshot()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "images", help="the folder to write to")
    out = parser.parse_args().out
    chromium = find_chromium() or sys.exit("Install Chromium, or set ICEKEEL_CHROMIUM to its path.")
    with tempfile.TemporaryDirectory() as home, Browser(chromium) as browser:
        pictures = {
            "report.png": report_picture,
            "layout.png": layout_picture,
            "site.png": site_picture,
            "console.png": console_picture,
        }
        for name, picture in pictures.items():
            (out / name).write_bytes(picture(Icekeel(home), browser))
            print(f"Wrote {out / name}")


if __name__ == "__main__":
    main()
