"""Attribute access to the program's JSON, typed by the annotations of the classes in `results`."""

from __future__ import annotations

import functools
import typing
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, TypeVar

from icekeel._libraries import require

T = TypeVar("T")


class Record:
    """An object of the program's JSON. Each key is an attribute, and an item.

    A key that the class declares reads as None where the JSON leaves it out.
    """

    def __init__(self, json: dict[str, Any]) -> None:
        self._json = json

    def __getitem__(self, key: str) -> Any:
        return _converted(self._json[key], _declared(type(self)).get(key))

    def __contains__(self, key: str) -> bool:
        return key in self._json

    def __iter__(self) -> Iterator[str]:
        return iter(self._json)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or (name not in self._json and name not in _declared(type(self))):
            raise AttributeError(f"{type(self).__name__} has no '{name}'")
        value = self.__dict__[name] = self[name] if name in self._json else None
        return value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._json]

    def __eq__(self, other: object) -> bool:
        return self._json == (other._json if isinstance(other, Record) else other)

    def __repr__(self) -> str:
        def shown(value: Any) -> str:
            if isinstance(value, list):
                return f"[{len(value)} items]" if len(value) > 3 or dict in map(type, value) else repr(value)
            return "{...}" if isinstance(value, dict) else repr(value)

        members = (f"{key}={shown(value)}" for key, value in self._json.items() if key != "schema_version")
        return f"{type(self).__name__}({', '.join(members)})"

    def to_dict(self) -> dict[str, Any]:
        """The JSON itself, as plain dictionaries and lists."""
        return self._json

    def to_pandas(self) -> Any:
        """A pandas DataFrame of one row."""
        return Records([self]).to_pandas()

    def to_polars(self) -> Any:
        """A Polars DataFrame of one row."""
        return Records([self]).to_polars()

    def to_arrow(self) -> Any:
        """A PyArrow Table of one row."""
        return Records([self]).to_arrow()


class Records(list[T]):
    """A list of records that converts to a data frame. Nested keys give columns like `actual.bytes_read`."""

    def to_pandas(self) -> Any:
        """A pandas DataFrame."""
        return require("pandas", "to_pandas").DataFrame(self._columns())

    def to_polars(self) -> Any:
        """A Polars DataFrame."""
        return require("polars", "to_polars").DataFrame(self._columns(), strict=False)

    def to_arrow(self) -> Any:
        """A PyArrow Table."""
        return require("pyarrow", "to_arrow").table(self._columns())

    def _columns(self) -> dict[str, list[Any]]:
        rows = [
            dict(_flattened(item.to_dict())) if isinstance(item, Record) else {"value": item} for item in self
        ]
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}


def _flattened(json: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in json.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


_declared: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


def _converted(value: Any, annotation: Any) -> Any:
    """`annotation` is a class, `Records[CLASS]`, either with `| None`, or None for an undeclared key."""
    if type(None) in typing.get_args(annotation):
        annotation = typing.get_args(annotation)[0]
    if isinstance(value, list):
        return Records(_converted(item, next(iter(typing.get_args(annotation)), None)) for item in value)
    if isinstance(value, dict):
        return (annotation or Record)(value)
    if annotation is datetime and value is not None:
        return datetime.fromisoformat(value.replace("Z", "+00:00"))
    return value
