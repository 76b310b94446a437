"""Time the kernels on this machine's default device, and check them against the CPU.

It makes its own data and needs only jax, chex, optax and numpy.
"""

import argparse
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from destm_jax import Design, Priors, prepare, sample
from experiments.timing import seconds
from prosit_jax import Capacity, Tile, climb, nearest, tile_for

WIDTH, TOPICS, LENGTH, SWEEPS = 384, 20, 12, 20


def make_data(n: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    labels = rng.integers(TOPICS, size=n)
    vectors = rng.normal(size=(TOPICS, WIDTH))[labels] + 2 * rng.normal(size=(n, WIDTH))
    words = 100 * labels[:, None] + rng.integers(200, size=(n, LENGTH))
    return np.float32(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)), words


def kernels(n: int, tile: Tile, block_size: int | None = None) -> dict[str, Callable[[], Any]]:
    vectors, words = make_data(n)
    points, data = jnp.asarray(vectors), prepare(words, vectors, block_size=block_size)
    return {
        "neighbours": lambda: nearest(points, points, 15, tile=tile).ids,
        "ProSiT": lambda: climb(points, capacity=Capacity(tile=tile)).sizes,
        "DESTM": lambda: sample(jax.random.key(0), data, Priors(), Design(TOPICS), SWEEPS)[1].log_likelihood,
    }


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, float]:
    """The seconds of the first call, which compiles, and of the best later one."""
    first, *later = (seconds(lambda: jax.block_until_ready(work())) for _ in range(1 + repeats))
    return first, min(later)


def main() -> None:
    device = jax.devices()[0]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=8192 if device.platform == "cpu" else 200_000)
    n = parser.parse_args().texts
    side = jnp.asarray(make_data(min(n, 8192))[0])
    product = jax.jit(lambda a, b: jnp.einsum("qd,kd->qk", a, b, precision="highest"))
    peak = 2 * len(side) ** 2 * WIDTH / timed(lambda: product(side, side), 5)[1]
    print(f"{device.device_kind} ({device.platform}), jax {jax.__version__}, {n:,} texts")
    print(f"Matrix product at the highest precision: {peak / 1e9:,.0f} GFLOP/s")
    for name, work in kernels(n, tile_for(None)).items():
        first, warm = timed(work, 2)
        if name == "DESTM":
            speed = f"{n * LENGTH * SWEEPS / warm:,.0f} tokens/s"
        else:
            pairs = n**2 + (name == "ProSiT") * (np.asarray(work(), float) ** 2).sum()
            speed = f"{n / warm:,.0f} texts/s, {2 * pairs * WIDTH / warm / peak:.0%} of the product's speed"
        print(f"{name}: {warm:.3f} s ({first:.1f} s with compiling), {speed}")
    if used := (device.memory_stats() or {}).get("peak_bytes_in_use"):
        print(f"Peak device memory: {used / 2**20:,.0f} MB")

    small = min(n, 8192)
    here = {name: np.asarray(work()) for name, work in kernels(small, tile_for(None), 256).items()}
    with jax.default_device(jax.devices("cpu")[0]):
        there = {name: np.asarray(work()) for name, work in kernels(small, Tile(), 256).items()}
    print(
        f"Against the CPU, on {small:,} texts{' (which is this device)' * (device.platform == 'cpu')}: "
        f"{(np.sort(here['neighbours']) == np.sort(there['neighbours'])).mean():.3%} of neighbours equal; "
        f"ladder {'equal' if (here['ProSiT'] == there['ProSiT']).all() else 'DIFFERENT'}; "
        f"DESTM log-likelihood {here['DESTM'][-1]:.4f} and {there['DESTM'][-1]:.4f}"
    )


if __name__ == "__main__":
    main()
