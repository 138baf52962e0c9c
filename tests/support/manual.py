"""Reads the README and docs/, and runs their commands as a reader would: in order, in bash, on a terminal.

docs/development.md gives the rules that the pages follow.
"""

import fcntl
import os
import pty
import re
import select
import shlex
import signal
import struct
import subprocess
import termios
import time
from dataclasses import dataclass
from pathlib import Path

from support.program import PROGRAM, ROOT

FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
#: The first line of a block that no test can run.
NEEDS = re.compile(r"# Needs (a cloud|a server|a model|the source tree)\b")
EXPECTATION = re.compile(r"^(\S.*?) +# (exits with|prints) (\S+)$", re.M)
#: What the program prints when it waits for a key, and the reader's answer: a question, and the console.
ANSWERS = {b"[y/N]": b"y\n", b"? help": b"q"}

#: `serve` runs until it is stopped. Here it takes a free port, and is stopped once it listens.
PRELUDE = r"""
set -Eeuo pipefail
trap 'echo "FAILED with status $?: $BASH_COMMAND"' ERR
icekeel() {
  if [[ $1 != serve ]]; then command icekeel "$@"; return; fi
  : >"$HOME/serve.log"
  "$(type -P icekeel)" "$@" --listen 127.0.0.1:0 2>"$HOME/serve.log" &
  until grep -q http:// "$HOME/serve.log"; do
    kill -0 $! || { cat "$HOME/serve.log"; return 1; }
    sleep 0.05
  done
  kill $!
  wait $! || [[ $? == 143 ]]
}
expect() { [[ $1 == "$2" ]] || { echo "FAILED: expected $1, got $2"; exit 1; }; }
"""


@dataclass
class Block:
    language: str
    text: str

    @property
    def is_run(self):
        return self.language == "sh" and not NEEDS.match(self.text)


@dataclass
class Page:
    path: Path

    @property
    def name(self):
        return str(self.path.relative_to(ROOT))

    @property
    def blocks(self):
        return [
            Block(language, re.sub(f"(?m)^{indent}", "", text))
            for indent, language, text in FENCE.findall(self.path.read_text())
        ]

    @property
    def prose(self):
        return FENCE.sub("", self.path.read_text())

    @property
    def script(self):
        return "".join(block.text for block in self.blocks if block.is_run)

    @property
    def python(self):
        return "".join(b.text for b in self.blocks if b.language == "python" and not NEEDS.match(b.text))

    @property
    def links(self):
        text = re.sub(r"`[^`\n]*`", "code", self.prose)
        targets = re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r"^\[[^]]+\]: (\S+)", text, re.M)
        return [target for target in targets if not re.match(r"\w+:", target)]

    @property
    def anchors(self):
        """As GitHub makes them from the headings."""
        found = []
        for heading in re.findall(r"^#+ (.*)", self.prose, re.M):
            slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            repeats = sum(bool(re.fullmatch(rf"{slug}(-\d+)?", earlier)) for earlier in found)
            found.append(f"{slug}-{repeats}" if slug in found else slug)
        return found


def pages():
    return [Page(path) for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]]


def _checked(expectation):
    command, kind, value = expectation.groups()
    if kind == "prints":
        return f'printed=$({command}); expect {shlex.quote(value)} "$printed"'
    return f'status=0; {command} || status=$?; expect {value} "$status"'


def run_script(icekeel, script, timeout_seconds=300):
    """Runs `script` in the program's scratch home. Returns the exit status and the terminal's output."""
    programs = icekeel.home / ".bin"
    programs.mkdir()
    (programs / "icekeel").symlink_to(PROGRAM)
    variables = {"PATH": f"{programs}:{os.environ['PATH']}", "TERM": "xterm", "NO_COLOR": "1"}
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 160, 0, 0))
    shell = subprocess.Popen(
        ["bash", "-c", PRELUDE + EXPECTATION.sub(_checked, script)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=icekeel.home,
        env=icekeel.environment | variables,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(theirs)
    try:
        shown = _answer_until_closed(ours, time.monotonic() + timeout_seconds)
        return shell.wait(timeout=10), shown
    finally:
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
        os.close(ours)


def _answer_until_closed(terminal, deadline):
    shown, answered_up_to = b"", 0
    while True:
        is_ready = select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0]
        assert is_ready, f"the commands did not finish:\n{shown[-3000:].decode(errors='replace')}"
        try:
            chunk = os.read(terminal, 1 << 16)
        except OSError:  # Linux reports a closed terminal as EIO.
            chunk = b""
        if not chunk:
            return shown.decode(errors="replace")
        shown += chunk
        for prompt, answer in ANSWERS.items():
            if prompt in shown[answered_up_to:]:
                os.write(terminal, answer)
                answered_up_to = len(shown)
