"""`jax.jit` for programs that, on a CPU, often take longer to compile than to run."""

from collections.abc import Callable
from functools import cache, wraps
from importlib.metadata import version
from typing import Any

import jax
from jax.sharding import Mesh

from topic_core.ops.mesh import on_cpu

_TINY, _SMALL = 140_000, 1_100_000  # entries of the arguments; not round, so that padding crosses neither


@cache
def _jit(function: Callable[..., Any], static: tuple[str, ...], level: int | None, is_small: bool) -> Any:
    options: dict[str, Any] = {} if level is None else {"xla_backend_optimization_level": level}
    if is_small and version("jaxlib").startswith("0.10."):  # later releases lack this quicker generator
        options["xla_cpu_use_fusion_emitters"] = False
    return jax.jit(function, static_argnames=static, compiler_options=options)


def quick_jit(
    function: Callable[..., Any], static: tuple[str, ...], mesh: Mesh | None, n_entries: int
) -> Any:
    """On a CPU, optimise the machine code lightly, and for tiny data not at all. An outer `jit` overrules it.

    Level 1 runs these programs as fast as the default level does, and compiles them a fifth sooner.
    """
    if not on_cpu(mesh) or isinstance(jax.device_put(0), jax.core.Tracer):
        return _jit(function, static, None, False)
    return _jit(function, static, int(n_entries > _TINY), n_entries <= _SMALL)


def compiled(*static: str, is_brief: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator like `jax.jit`, with these static arguments: `quick_jit`, by the size of its arguments.

    A program that `is_brief` whatever their size is never optimised.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            leaves = jax.tree.leaves((arguments, keywords))
            if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):  # `grad` refuses compiler options
                return _jit(function, static, None, False)(*arguments, **keywords)
            n_entries = 0 if is_brief else sum(getattr(leaf, "size", 0) for leaf in leaves)
            return quick_jit(function, static, None, n_entries)(*arguments, **keywords)

        return call

    return decorate
