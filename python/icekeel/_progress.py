"""Progress bars for a terminal and for a notebook."""

from __future__ import annotations

import html
import sys
from typing import Any

WIDTH = 20


def is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def can_show_progress() -> bool:
    return is_in_notebook() or (sys.stderr is not None and sys.stderr.isatty())


class ProgressBar:
    """One bar, which appears at the first `show`."""

    def __init__(self) -> None:
        self._is_on_terminal = False
        self._display: Any = None

    def show(self, task: str, done: int, total: int) -> None:
        label = f"{done:,} of {total:,} {task}"
        if is_in_notebook():
            self._draw(f'<progress value="{done}" max="{total}"></progress> {html.escape(label)}')
            return
        filled = min(WIDTH * done // max(total, 1), WIDTH)
        print(f"\r\x1b[K{'█' * filled:<{WIDTH}}▏{label}", end="", file=sys.stderr, flush=True)
        self._is_on_terminal = True

    def clear(self) -> None:
        if self._display is not None:
            self._draw("")
        if self._is_on_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_on_terminal = False

    def _draw(self, markup: str) -> None:
        display = sys.modules["IPython"].display
        if self._display is None:
            self._display = display.display(display.HTML(markup), display_id=True)
        else:
            self._display.update(display.HTML(markup))
