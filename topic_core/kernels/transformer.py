"""The forward pass of a BERT- or RoBERTa-type sentence encoder, on rows that pack several texts."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh

from topic_core.kernels.mesh import SPLIT, WHOLE, sharded

POOLINGS = ("cls", "max", "mean", "mean_sqrt_len_tokens")
ACTIVATIONS = {
    "gelu": lambda x: x * 0.5 * (1 + jax.lax.erf(x * 0.5**0.5)),
    "gelu_new": jax.nn.gelu,
    "relu": jax.nn.relu,
}
_product = partial(jnp.einsum, precision="highest")


class Affine(NamedTuple):
    weight: Array  # (in, out) for a dense layer, (width,) for a layer norm
    bias: Array


class Layer(NamedTuple):
    query: Affine
    key: Affine
    value: Affine
    attended: Affine
    attended_norm: Affine
    widen: Affine
    narrow: Affine
    output_norm: Affine


class Weights(NamedTuple):
    words: Array  # (vocabulary, width)
    positions: Array  # (length, width), from the first real position, with the token type added
    norm: Affine
    layers: tuple[Layer, ...]


class Architecture(NamedTuple):
    heads: int
    epsilon: float
    activation: str
    pooling: tuple[str, ...]
    normalize: bool


class Packed(NamedTuple):
    """Each is (rows, length). A text attends only to the tokens of its own segment."""

    tokens: Array
    positions: Array
    segments: Array  # the text's number within its row; −1 for padding


def _dense(x: Array, layer: Affine) -> Array:
    return _product("ti,io->to", x, layer.weight) + layer.bias


def _norm(x: Array, layer: Affine, epsilon: float) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + epsilon) * layer.weight + layer.bias


def _attend(x: Array, layer: Layer, segments: Array, heads: int) -> Array:
    query, key, value = (
        _dense(x, part).reshape(*segments.shape, heads, -1).swapaxes(1, 2)
        for part in (layer.query, layer.key, layer.value)
    )
    apart = jnp.where(segments[:, None, :, None] == segments[:, None, None, :], 0.0, -1e9)
    scores = _product("rhqd,rhkd->rhqk", query * query.shape[-1] ** -0.5, key) + apart
    return _product("rhqk,rhkd->rhqd", jax.nn.softmax(scores), value).swapaxes(1, 2).reshape(x.shape)


@partial(jax.jit, static_argnames=("architecture", "mesh"))
def _layer(layer: Layer, x: Array, segments: Array, architecture: Architecture, mesh: Mesh | None) -> Array:
    def run(layer: Layer, x: Array, segments: Array) -> Array:
        attended = _dense(_attend(x, layer, segments, architecture.heads), layer.attended)
        x = _norm(x + attended, layer.attended_norm, architecture.epsilon)
        wide = ACTIVATIONS[architecture.activation](_dense(x, layer.widen))
        return _norm(x + _dense(wide, layer.narrow), layer.output_norm, architecture.epsilon)

    return sharded(run, mesh, (WHOLE, SPLIT, SPLIT), SPLIT)(layer, x, segments)


@partial(jax.jit, static_argnames="epsilon")
def _look_up(weights: Weights, batch: Packed, epsilon: float) -> Array:
    x = weights.words[batch.tokens.ravel()] + weights.positions[batch.positions.ravel()]
    return _norm(x, weights.norm, epsilon)


@partial(jax.jit, static_argnames=("architecture", "n_segments"))
def _pool(x: Array, batch: Packed, architecture: Architecture, n_segments: int) -> Array:
    x = x.reshape(*batch.segments.shape, -1)
    member = batch.segments[:, None, :] == jnp.arange(n_segments)[:, None]
    length = jnp.maximum(member.sum(-1, keepdims=True), 1)

    def pooled(mode: str) -> Array:
        if mode == "max":
            return jnp.where(member[..., None], x[:, None], -1e9).max(2)
        share = {
            "cls": member & (batch.positions[:, None, :] == 0),
            "mean": member / length,
            "mean_sqrt_len_tokens": member / jnp.sqrt(length),
        }[mode]
        return _product("rsl,rld->rsd", share.astype(x.dtype), x)

    vectors = jnp.concatenate([pooled(mode) for mode in architecture.pooling], -1)
    if architecture.normalize:
        vectors /= jnp.maximum(jnp.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return vectors


def forward(
    weights: Weights, batch: Packed, architecture: Architecture, n_segments: int, mesh: Mesh | None = None
) -> Array:
    """One vector per segment: (rows, n_segments, width). One compiled layer serves the whole depth."""
    x = _look_up(weights._replace(layers=()), batch, architecture.epsilon)
    for layer in weights.layers:
        x = _layer(layer, x, batch.segments, architecture, mesh)
    return _pool(x, batch, architecture, n_segments)
