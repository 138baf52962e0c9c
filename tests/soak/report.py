"""The outcomes as Markdown tables."""

from soak.log import BY_MAINTENANCE, MADE, OTHERWISE

MAINTENANCE = [
    "Passes committed",
    "Failed",
    "Groups committed",
    "Gained deletes",
    "Carried",
    "Redone",
    "Checks",
]
WRITERS = ["Writer", "Commits made", "Failed by maintenance", "Failed otherwise", "Tried each second"]


def table(header, rows):
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def maintenance_cells(outcome):
    runs, groups = outcome.maintainer.runs, outcome.maintainer.groups
    gained, carried, redone = (groups.get(key, "") for key in ("gained_deletes", "carried", "redone"))
    share = f"{carried} ({carried / gained:.1%})" if gained else carried
    checks = "FAILED" if outcome.problems else "passed"
    return [runs["committed"], runs["failed"], groups["committed"], gained, share, redone, checks]


def writer_cells(outcome, writer):
    counts = outcome.commits[writer]
    rate = f"{counts.total() / outcome.seconds:.2f}"
    return [writer, counts[MADE], counts[BY_MAINTENANCE], counts[OTHERWISE], rate]


def report(outcomes):
    def names(outcome):
        return [outcome.version, outcome.layout, outcome.maintainer.title]

    first = ["Version", "Table", "Maintainer"]
    maintenance = [names(outcome) + maintenance_cells(outcome) for outcome in outcomes]
    writers = [names(each) + writer_cells(each, writer) for each in outcomes for writer in each.commits]
    return f"{table(first + MAINTENANCE, maintenance)}\n\n{table(first + WRITERS, writers)}"
