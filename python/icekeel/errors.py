"""The exceptions, one for each exit status that a caller acts on."""

from typing import Any


class Error(Exception):
    """A command failed, wholly or for some tables.

    Attributes:
        result: All that the command reported, such as the receipt of the tables that were repaired. Its
            `errors` have each failure's `table`, `message`, `file` and `next_step`. None if it
            reported nothing.
    """

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class UsageError(Error):
    """An argument or the configuration is wrong, and nothing changed."""


class ProblemFoundError(Error):
    """`check` found damage, `doctor` or `lint` reached `fail_on`, or an access check failed."""


class ConflictError(Error):
    """Another writer got there first. It is safe to call again."""


class OutcomeUnknownError(Error):
    """A commit may or may not have been made. Look at the table's snapshots before calling again."""


class CancelledError(Error):
    """`Catalog.cancel` or a signal stopped the command. What it had committed stays, and is in `result`."""
