"""Runs the real program in a tmux server of its own, presses keys and reads the screen."""

import os
import re
import shlex
import subprocess
import tempfile
import time
import unicodedata
from pathlib import Path

from support.program import PROGRAM


def cells(text):
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 0 if unicodedata.combining(c) else 1 for c in text
    )


class Terminal:
    """A context manager. `kept` names variables of tmux's own that the program is to see."""

    def __init__(self, icekeel, *arguments, size=(120, 32), env=None, kept=()):
        self.scratch = tempfile.TemporaryDirectory(prefix="tmux")  # A socket's path must be short.
        self.folder = Path(self.scratch.name)
        self.temporary = icekeel.home / "tmp"
        self.temporary.mkdir(exist_ok=True)
        variables = icekeel.environment | {"TERM": "tmux-256color", "TMPDIR": self.temporary} | (env or {})
        words = [
            *(f"{key}={value}" for key, value in variables.items()),
            str(PROGRAM),
            "console",
            *map(str, arguments),
        ]
        command = " ".join(["env -i", *(f'{name}="${name}"' for name in kept), shlex.join(words)])
        script = f"""
            cd {self.folder}; ulimit -c 0; stty -g >before
            sh -c {shlex.quote(f"echo $$ >pid; cd {shlex.quote(str(icekeel.home))}; exec {command}")}
            status=$?; stty -g >after; echo "ended with $status"; sleep 600"""
        (self.folder / "conf").write_text("set -g status off\nset -s set-clipboard on\n")
        self.tmux(
            "-f", self.folder / "conf", "new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self.scratch.cleanup()

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", self.folder / "socket", *arguments]
        env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
        return subprocess.run(
            list(map(str, command)), capture_output=True, encoding="utf-8", env=env, check=True
        ).stdout

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def state(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            if key == "Escape":
                time.sleep(0.1)  # Or it would be taken for the start of the next key.
        return self

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)
        return self

    def command(self, text):
        return self.type(f":{text}").press("Enter")

    def until(self, is_met, what):
        deadline = time.monotonic() + 60
        while not is_met(screen := self.screen()):
            assert time.monotonic() < deadline, f"never {what}:\n{screen}"
            time.sleep(0.02)
        return screen

    def shows(self, *wanted):
        """Waits for all of these, each a text or a compiled pattern. Returns the screen."""

        def has(screen, one):
            return one.search(screen) if isinstance(one, re.Pattern) else one in screen

        return self.until(lambda screen: all(has(screen, one) for one in wanted), f"showed {wanted}")

    def lacks(self, text):
        return self.until(lambda screen: text not in screen, f"lost {text!r}")

    def click(self, text, button=0):
        """Where the screen first shows it. Button 65 is the wheel, downward."""
        y, line = next((y, line) for y, line in enumerate(self.shows(text).splitlines()) if text in line)
        place = f"{button};{cells(line[: line.index(text)]) + 1};{y + 1}"
        return self.type(f"\x1b[<{place}M\x1b[<{place}m")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def signal(self, number):
        os.kill(int((self.folder / "pid").read_text()), number)

    def ended(self):
        """The exit status, once it is shown on a terminal that is as it was."""
        status = re.search(r"ended with (\d+)", self.shows("ended with"))[1]
        assert (self.folder / "before").read_text() == (self.folder / "after").read_text()
        assert [
            self.state(mode) for mode in ("alternate_on", "mouse_any_flag", "cursor_flag", "wrap_flag")
        ] == list("0011")
        return int(status)
