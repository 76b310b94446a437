"""Package exports that load on first use, so that `--help` does not wait for JAX."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any


def exports(package: str, modules: Mapping[str, Sequence[str]]) -> tuple[Callable[[str], Any], list[str]]:
    """Return a package's `__getattr__` and `__all__`. A module listed with no names is itself exported."""
    homes = {name: module for module, names in modules.items() for name in names or [module]}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f"{package}.{homes[name]}")
        return getattr(module, name) if modules[homes[name]] else module

    return load, sorted(homes)
