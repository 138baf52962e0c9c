"""Collects the reports of ASan, UBSan and TSan in a folder. An uninstrumented program ignores all this.

The exit status alone would miss a report from a server that the test kills, or from a command that is
expected to fail.
"""

import os
from pathlib import Path

#: UBSan aborts, so that ASan logs the stack of the abort. A failed assertion is logged the same way.
OPTIONS = {
    "ASAN_OPTIONS": "handle_abort=1",
    "UBSAN_OPTIONS": "abort_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": f"handle_abort=1:suppressions={Path(__file__).with_name('tsan_suppressions.txt')}",
}
VARIABLES = (*OPTIONS, "LSAN_OPTIONS", "ARROW_DEFAULT_MEMORY_POOL")


def logging_to(folder):
    """The variables that send reports to `folder`. Options that the caller has set are kept."""
    return {
        name: ":".join(filter(None, [options, os.environ.get(name), f"log_path={folder}/report"]))
        for name, options in OPTIONS.items()
    }


def inherited():
    """The variables that must survive in the program's otherwise clean environment."""
    return {name: os.environ[name] for name in VARIABLES if name in os.environ}


def take_reports(folder):
    """The text of each report in `folder`. The files are removed, so a report fails only one test."""
    reports = []
    for path in sorted(folder.iterdir()):
        reports.append(path.read_text(errors="replace"))
        path.unlink()
    return reports
