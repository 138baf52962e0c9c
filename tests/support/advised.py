"""An unhealthy table for the advisor, and the log that it keeps."""

import json
import os
import select
import subprocess

from support.program import PROGRAM


def make_unhealthy(house, name="db.t"):
    """Six commits of small files. Every value of a row, and so every bound, is found nowhere else."""
    for n in range(6):
        rows = "note,part\n" + "".join(
            f"row-secret-{n},{part}\n" for part in ("part secret a", "part-secret-b")
        )
        house.fill(rows, "--partition-by", "part", name=name)
    return house


def answer_prompt(icekeel, terminal, word, *arguments, meanwhile=lambda: None):
    """Runs a command on a pty's two ends, answers its one question, and gives its exit status."""
    ours, theirs = terminal
    streams = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.DEVNULL}
    process = subprocess.Popen([PROGRAM, *arguments], env=icekeel.environment, **streams)
    try:
        shown = b""
        while b"Go ahead?" not in shown:
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 1 << 16)
        meanwhile()
        os.write(ours, f"{word}\n".encode())
        return process.wait(60)
    finally:
        process.kill()


def audit_log(icekeel):
    return [
        json.loads(path.read_text())
        for path in sorted((icekeel.home / ".local/state/icekeel/audit").glob("*.json"))
    ]


def events(icekeel):
    return [record["event"] for record in audit_log(icekeel)]
