"""Make a CPU run the code that a GPU or TPU gets. That shows its results, but not its speed there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import jax


def _default_branch(*arguments: Any, default: Callable[..., Any], **others: Any) -> Any:
    return default(*arguments)


@contextmanager
def accelerator_paths() -> Iterator[None]:
    """JAX forgets what it has traced, on the way in and on the way out."""
    jax.clear_caches()
    try:
        with (
            patch("jax.lax.platform_dependent", _default_branch),
            patch("jax.default_backend", lambda: "gpu"),
        ):
            yield
    finally:
        jax.clear_caches()
