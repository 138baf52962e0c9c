"""Takes a picture of a report: ./dev run python scripts/screenshot.py report.html"""

import argparse
import sys
from pathlib import Path
from urllib.parse import quote

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.browser import Browser, Page, find_chromium  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "report.png")
    parser.add_argument("--table", help="show this table, not the list of tables")
    parser.add_argument("--section", help="scroll to this section of the table, such as Partitions")
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--height", type=int, default=860)
    parser.add_argument("--scale", type=float, default=1.5)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--whole", action="store_true", help="the whole page, not one window of it")
    flags = parser.parse_args()
    if not flags.report.is_file():
        parser.error(f"no such file: {flags.report}")
    chromium = find_chromium() or sys.exit("Install Chromium, or set ICEKEEL_CHROMIUM to its path.")

    with Browser(chromium) as browser:
        fragment = f"#table={quote(flags.table, safe='!()*')}" if flags.table else ""
        window = {"width": flags.width, "height": flags.height, "scale": flags.scale, "dark": flags.dark}
        page = Page(browser, flags.report, fragment, **window)
        if complaints := page.complaints():
            sys.exit(f"The page is at fault: {complaints}")
        if flags.section:
            page.each(f"section[aria-label='{flags.section}']", "e.scrollIntoView()")
        flags.out.write_bytes(page.screenshot(flags.whole))


if __name__ == "__main__":
    main()
