"""Holds a call's arguments against their annotations.

On a command line, a value of the wrong kind does not fail: it means something else. `no_quarantine=0` would
turn the flag on, and `where=[]` would match every row.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any, TypeVar, cast

from icekeel.errors import UsageError

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


def _check(name: str, value: object, annotation: str) -> None:
    if value is None or "Data" in annotation or annotation == "Any":
        return
    takes_mapping = "Assignments" in annotation or "dict" in annotation
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    if (
        isinstance(value, bool) != (annotation == "bool")
        or (isinstance(value, Mapping) and not takes_mapping)
        or (is_several and not takes_mapping and "Texts" not in annotation and "Sequence" not in annotation)
    ):
        kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
        raise TypeError(f"{name} takes {annotation.removesuffix(' | None')}, not {kind}")
    # Without the flag, these would choose everything.
    if name in ("partition", "only", "on") and isinstance(value, Sized) and not len(value):
        raise UsageError(f"{name} is empty. To leave it out, pass None.")


def checked(function: Function) -> Function:
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        for name, value in signature.bind(*arguments, **keywords).arguments.items():
            parameter = signature.parameters[name]
            if isinstance(parameter.annotation, str) and parameter.kind != parameter.VAR_KEYWORD:
                for item in value if parameter.kind == parameter.VAR_POSITIONAL else [value]:
                    _check(name, item, parameter.annotation)
        return function(*arguments, **keywords)

    return cast(Function, call)


def checked_methods(owner: Class) -> Class:
    for name, member in list(vars(owner).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(owner, name, checked(member))
    return owner
