"""Python values as the words of a command line."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple
from uuid import UUID

from icekeel._libraries import is_missing
from icekeel.errors import UsageError

#: Text as the command line takes it, such as "36h"; or for `older_than`, an instant too.
Age = str | timedelta | datetime
#: A number of bytes, or text such as "128MiB".
Size = int | str
#: A branch, a tag, a snapshot id, an instant or an age.
Ref = str | int | datetime | timedelta
Path = str | os.PathLike[str]
Texts = str | Sequence[str]
#: Values by name, or "NAME=VALUE".
Assignments = Mapping[str, Any] | str | Sequence[str]


class Command(NamedTuple):
    """How a method's parameters become a command's arguments and flags."""

    name: str
    #: The parameters that are positional arguments, in order.
    arguments: tuple[str, ...] = ()
    #: The parameters whose flag takes a list with commas. Any other list repeats its flag.
    lists: tuple[str, ...] = ()
    changes: bool = False


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        return f"{value // timedelta(milliseconds=1)}ms"
    if isinstance(value, datetime):
        # As elsewhere in Python, one without a zone is local. A pandas Timestamp has no such method.
        return datetime.combine(value.date(), value.timetz()).astimezone().isoformat()
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    # Any other object's text would be read as SQL, as a PyArrow expression's is with another meaning.
    if not isinstance(value, Real | Decimal | date | UUID) or isinstance(value, Fraction):
        raise TypeError(f"expected text, a number, a path or a time, not {type(value).__name__}")
    return value.isoformat() if isinstance(value, date) else str(value)


def _as_sql(value: object) -> str:
    """Text is SQL already. Any other value stands for itself, where 2020-01-02 would be a subtraction."""
    if is_missing(value):
        return "NULL"
    if isinstance(value, date | time):
        return f"'{value.isoformat()}'"
    if isinstance(value, timedelta | os.PathLike):
        raise TypeError(f"a column cannot hold a {type(value).__name__}")
    is_quoted = isinstance(value, UUID) or (isinstance(value, Real | Decimal) and not math.isfinite(value))
    return f"'{value}'" if is_quoted else as_text(value)


def _each(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={as_text(item)}" for key, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [as_text(item) for item in value]
    return [as_text(value)]


def flags_of(values: Mapping[str, Any], lists: Sequence[str] = ()) -> list[str]:
    words: list[str] = []
    for name, value in values.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            words.append(flag)
            continue
        is_sql = name == "set" and isinstance(value, Mapping)
        texts = [f"{key}={_as_sql(item)}" for key, item in value.items()] if is_sql else _each(value)
        # The program reads an empty value as an absent flag, so `only=[]` would mean every action.
        if (name in lists and not texts) or (texts == [""] and name != "null"):
            raise UsageError(f"{name} is empty. To leave it out, pass None.")
        for text in [",".join(texts)] if name in lists else texts:
            words += [flag, text]
    return words


def words_of(command: Command, values: Mapping[str, Any]) -> list[str]:
    """Everything after the command's name. An argument that looks like a flag follows `--`."""
    flags = {name: value for name, value in values.items() if name not in command.arguments}
    arguments = [
        text for name in command.arguments if values.get(name) is not None for text in _each(values[name])
    ]
    return [
        *flags_of(flags, command.lists),
        *["--"] * any(text.startswith("-") and text != "-" for text in arguments),
        *arguments,
    ]
