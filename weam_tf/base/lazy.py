"""Public names that load on first use, so that a program waits for TensorFlow only if it must."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any


def on_first_use(package: str, module_of: Mapping[str, str | None]) -> Callable[[str], Any]:
    """A package's `__getattr__`. Its modules are named from within it, and None is a subpackage."""

    def find(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f"{package}.{module_of[name] or name}")
        return getattr(module, name) if module_of[name] else module

    return find
