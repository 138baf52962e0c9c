"""The settings of a PyIceberg catalog, as icekeel takes them. It never imports PyIceberg."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from icekeel.errors import UsageError

TYPES = {"RestCatalog": "rest", "SqlCatalog": "sql", "GlueCatalog": "glue", "HiveCatalog": "hive"}


def plain_properties(properties: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested settings, such as `auth`, get dotted names, as they do in .pyiceberg.yaml."""
    for key, value in properties.items():
        if isinstance(value, Mapping):
            yield from plain_properties(value, f"{prefix}{key}.")
        elif isinstance(value, str | int | float):
            yield prefix + key, value
        elif value is not None:
            # It may hold credentials, without which the program would quietly use the machine's own.
            raise UsageError(
                f"the PyIceberg setting '{prefix}{key}' is a {type(value).__name__}, which cannot be handed "
                "to another process. Connect by name or URI instead, with `prop` for the settings."
            )


def catalog_settings(catalog: Any) -> tuple[str, dict[str, Any]]:
    """The values of `--catalog` and `--prop` that reach the same catalog."""
    kind = next((TYPES[base.__name__] for base in type(catalog).__mro__ if base.__name__ in TYPES), None)
    properties = dict(plain_properties(catalog.properties))
    if kind is None or ":memory:" in properties.get("uri", ""):
        raise UsageError(
            f"icekeel cannot reach this {type(catalog).__name__}. It takes REST, Glue and Hive catalogs, "
            "and SQL catalogs in PostgreSQL or a SQLite file."
        )
    if kind == "glue" and catalog.glue is not None:
        properties.setdefault("glue.region", catalog.glue.meta.region_name)
    # The catalog's own name could bring in the settings of a namesake in .pyiceberg.yaml.
    return properties.get("uri", "pyiceberg-glue"), properties | {"type": kind, "catalog-name": catalog.name}
