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
