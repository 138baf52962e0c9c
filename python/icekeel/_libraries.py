"""The optional libraries, which are imported only when their data is met."""

import importlib
from typing import Any


def require(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise ModuleNotFoundError(f"{purpose} needs {module}: pip install {module}", name=module) from None


def is_from(library: str, value: object) -> bool:
    """Whether the value's class, or one that it derives from, is the library's. It imports nothing."""
    return any(base.__module__.partition(".")[0] == library for base in type(value).__mro__)


def is_missing(value: object) -> bool:
    """None, or one of the markers that pandas has for it."""
    return value is None or (is_from("pandas", value) and type(value).__name__ in ("NaTType", "NAType"))
