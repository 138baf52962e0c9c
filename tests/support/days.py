"""Days pass for a table when every time that it records, and every file's, is moved back."""

import os
import re

DAY_MS = 86_400_000
HOLDS_TIMES = re.compile(r"\.metadata\.json$|/_quarantine/[^/]+\.json$")
RECORDED_TIME = re.compile(
    rb'("(?:timestamp-ms|last-updated-ms|timestamp_ms|created_ms|purge_after_ms)"\s*:\s*)(\d{13})'
)


def earlier(content, days):
    """Of a file whose name matches HOLDS_TIMES. Its size stays the same."""
    return RECORDED_TIME.sub(lambda found: b"%s%d" % (found[1], int(found[2]) - days * DAY_MS), content)


def replace_file(path, content):
    """In one step, since an engine may be reading it."""
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content)
    draft.replace(path)


def pass_days(folder, days):
    for path in [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".crc"]:
        modified_ns = path.stat().st_mtime_ns - days * DAY_MS * 10**6
        checksum = path.with_name(f".{path.name}.crc")
        if HOLDS_TIMES.search(str(path)):
            checksum.unlink(missing_ok=True)  # Hadoop would take the edit for damage.
            replace_file(path, earlier(path.read_bytes(), days))
        for file in (path, checksum):
            if file.exists():
                os.utime(file, ns=(modified_ns, modified_ns))
