"""A sick table for the advisor, and the log that it keeps."""

import json


def make_sick(house, name="db.t"):
    """Six commits of small files. Every value of a row, and so every bound, is found nowhere else."""
    for n in range(6):
        rows = "note,part\n" + "".join(
            f"row-secret-{n},{part}\n" for part in ("part secret a", "part-secret-b")
        )
        house.fill(rows, "--partition-by", "part", name=name)
    return house


def audit_log(icekeel):
    return [
        json.loads(path.read_text())
        for path in sorted((icekeel.home / ".local/state/icekeel/audit").glob("*.json"))
    ]


def events(icekeel):
    return [record["event"] for record in audit_log(icekeel)]
