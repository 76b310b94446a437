"""Time the kernels and the default fits on this machine's default device, and check against the CPU.

It makes its own data. The kernels need only jax, chex, optax and numpy.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import destm_jax
import prosit_jax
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
    points, key, design = jnp.asarray(vectors), jax.random.key(0), Design(TOPICS)
    links = np.asarray(nearest(points, points, 13, tile=tile).ids)[:, 1:], np.ones((n, 12))
    paper = prepare(words, vectors, block_size=block_size)
    guided = prepare(words, neighbours=links, block_size=block_size)
    return {
        "neighbours": lambda: nearest(points, points, 15, tile=tile).ids,
        "ladder": lambda: climb(points, capacity=Capacity(tile=tile)).sizes,
        "paper sweeps": lambda: sample(key, paper, Priors(), design, SWEEPS)[1].log_likelihood,
        "guided sweeps": lambda: sample(key, guided, Priors(), design, SWEEPS)[1].log_likelihood,
    }


def default_fits(n: int) -> dict[str, Callable[[], Any]]:
    """As users call them: with no number of topics, and with words and names."""
    vectors, words = make_data(n)
    texts = [[f"word{word}" for word in text] for text in words.tolist()]

    def fit(model: Any) -> list[str]:
        return model().fit(texts, embeddings=vectors).topic_names_

    return {"ProSiT().fit": partial(fit, prosit_jax.ProSiT), "DESTM().fit": partial(fit, destm_jax.DESTM)}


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
        if name.endswith("sweeps"):
            speed = f"{n * LENGTH * SWEEPS / warm:,.0f} tokens/s"
        else:
            pairs = n**2 + (name == "ladder") * (np.asarray(work(), float) ** 2).sum()
            speed = f"{n / warm:,.0f} texts/s, {2 * pairs * WIDTH / warm / peak:.0%} of the product's speed"
        print(f"{name}: {warm:.3f} s ({first:.1f} s with compiling), {speed}")
    try:
        fits = default_fits(n)
    except ImportError as error:
        fits = {}
        print(f"The default fits are left out, since they need the whole package: {error}")
    for name, work in fits.items():
        first, warm = timed(work, 1)
        print(f"{name}: {warm:.3f} s ({first:.1f} s with compiling), {n / warm:,.0f} texts/s")
    if used := (device.memory_stats() or {}).get("peak_bytes_in_use"):
        print(f"Peak device memory: {used / 2**20:,.0f} MB")

    small = min(n, 8192)
    here = {name: np.asarray(work()) for name, work in kernels(small, tile_for(None), 256).items()}
    with jax.default_device(jax.devices("cpu")[0]):
        there = {name: np.asarray(work()) for name, work in kernels(small, Tile(), 256).items()}
    print(
        f"Against the CPU, on {small:,} texts{' (which is this device)' * (device.platform == 'cpu')}: "
        f"{(np.sort(here['neighbours']) == np.sort(there['neighbours'])).mean():.3%} of neighbours equal; "
        f"ladder {'equal' if (here['ladder'] == there['ladder']).all() else 'DIFFERENT'}"
    )
    for name in ("paper sweeps", "guided sweeps"):
        print(f"Log-likelihood after the {name}: {here[name][-1]:.4f} here, {there[name][-1]:.4f} on the CPU")


if __name__ == "__main__":
    main()
