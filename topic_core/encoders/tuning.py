"""Training a transformer's top layers on a sample of texts, whose lower activations are computed once."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from topic_core import training
from topic_core.encoders.packing import SEGMENTS, SHORTEST_ROW, Rows, fill_rows, lay_out, pack
from topic_core.encoders.pretrained import Advance, BuiltIn, Sequences
from topic_core.encoders.transformer import Architecture, Layer, Packed, Weights, embedded, pooled, through
from topic_core.encoders.weights import layers_as_arrays
from topic_core.ops.blocks import padded, power_of_two
from topic_core.ops.mesh import fetch
from topic_core.storage import Arrays

_TOKENS = 1024  # that are encoded at once


class Recipe(NamedTuple):
    layers: int = 2  # that are trained
    learning_rate: float = 2e-4
    dropped: float = 0.45  # the share of a text's tokens that a step does not see
    rows_per_step: int = 8  # of 64 tokens
    warm_up: int = 8  # steps
    kept: float = 0.7  # of the way that training moves the weights


class Inputs(NamedTuple):
    """What the top layers read."""

    states: Array  # (rows × length, width), from the layer below
    packed: Packed
    relative: Array | None


def _optimizer(learning_rate: Any) -> optax.GradientTransformation:
    return optax.chain(optax.clip_by_global_norm(1.0), optax.adam(learning_rate, b2=0.98))


OPTIMIZER = optax.inject_hyperparams(_optimizer)(learning_rate=0.0)


def top_vectors(layers: tuple[Layer, ...], inputs: Inputs, architecture: Architecture) -> Array:
    states = through(layers, inputs.states, inputs.packed, inputs.relative, architecture)
    return pooled(states, inputs.packed, architecture, SEGMENTS)


@partial(jax.jit, static_argnames=("architecture", "finish"), donate_argnames="state")
def step(
    state: training.State,
    inputs: Inputs,
    targets: training.Targets,
    learning_rate: Array,
    architecture: Architecture,
    finish: Any,
) -> training.State:
    """The public step, on the top layers. The noise is already in the inputs, so it needs no key."""

    def apply(layers: tuple[Layer, ...], inputs: Inputs, key: Array | None) -> Array:
        return finish(top_vectors(layers, inputs, architecture))

    state = state._replace(opt_state=optax.tree_utils.tree_set(state.opt_state, learning_rate=learning_rate))
    return training.step(None, state, inputs, targets, apply=apply, optimizer=OPTIMIZER)[0]


def _places(sequences: Sequences) -> list[Any]:
    """Where each text's tokens are, with all the texts one after another."""
    ends = np.cumsum(list(map(len, sequences)))
    return np.split(np.arange(ends[-1]), ends[:-1])


def lower_states(
    lower: Weights, architecture: Architecture, sequences: Sequences, advance: Advance
) -> np.ndarray:
    """(tokens, width): every token's vector after these layers."""
    ids, lower = np.concatenate(sequences).astype(np.int32), jax.device_put(lower)
    states = np.zeros((len(ids), lower.words.shape[1]), np.float32)
    for rows in pack(_places(sequences), _TOKENS, 1):
        places, positions, segments = rows.cells
        packed, is_token = Packed._make([ids[places], positions, segments]), segments.ravel() >= 0
        found = embedded(lower, packed, architecture)
        found = through(lower.layers, found, packed, lower.relative, architecture)
        states[places.ravel()[is_token]] = np.asarray(found)[is_token]
        advance(int((rows.texts >= 0).sum()))
    return states


class Tuner:
    """A copy of a model's top layers, and their inputs for some texts. It works on one device."""

    def __init__(self, model: BuiltIn, sequences: Sequences, advance: Advance, recipe: Recipe) -> None:
        weights = fetch(model.transformer.weights)
        self.recipe, self.finish, self.architecture = recipe, model.finish, model.transformer.architecture
        self.first, self.relative = max(len(weights.layers) - recipe.layers, 0), weights.relative
        self.start = jax.tree.map(lambda leaf: np.array(leaf, np.float32), weights.layers[self.first :])
        self.state = training.init(jax.tree.map(jnp.array, self.start), OPTIMIZER)
        self.rng, self.n_steps, self.width = np.random.default_rng(0), 0, model.width

        lower = weights._replace(layers=weights.layers[: self.first])
        self.states = lower_states(lower, self.architecture, sequences, advance)
        self.places = _places(sequences)

    def _inputs(self, rows: Rows) -> Inputs:
        packed = Packed(*rows.cells)
        return Inputs(self.states[packed.tokens.ravel()], packed, self.relative)

    def _thinned(self, places: np.ndarray) -> np.ndarray:
        """A random part of a text that fits in a row. The tokens that open and close it stay."""
        n_opening = max(self.architecture.n_unpooled, 1)
        opening, inner, closing = places[:n_opening], places[n_opening:-1], places[n_opening:][-1:]
        n_kept = max(self.rng.binomial(len(inner), 1 - self.recipe.dropped), 1)
        kept = np.sort(self.rng.permutation(inner)[: min(n_kept, max(SHORTEST_ROW - n_opening - 1, 1))])
        return np.concatenate([opening, kept, closing])

    def train(
        self, texts: np.ndarray, targets: training.Targets, rates: tuple[float, float], advance: Advance
    ) -> None:
        """One pass over these texts. The learning rate goes from one share of the recipe's to the other."""
        texts = self.rng.permutation(texts)
        sequences = [self._thinned(self.places[text]) for text in texts]
        # Topics that pad the number have a centre of zeros, so that like fits share a program.
        n_topics = power_of_two(len(targets.centres))
        shares = np.pad(targets.shares, ((0, 0), (0, n_topics - len(targets.centres))))
        targets = targets._replace(centres=padded(targets.centres, n_topics))
        length = power_of_two(max(map(len, sequences)), SHORTEST_ROW)
        filled, height = fill_rows(sequences, length)[length], self.recipe.rows_per_step
        order = self.rng.permutation(len(filled))  # since a row holds texts of like length
        for start in range(0, len(order), height):
            rows = lay_out(sequences, [filled[row] for row in order[start : start + height]], height, length)
            slots = rows.texts.ravel()
            of_slots = targets._replace(shares=shares[texts[slots]] * (slots >= 0)[:, None])
            self.n_steps += 1
            share = np.interp(start, (0, len(order)), rates) * min(self.n_steps / self.recipe.warm_up, 1)
            rate = np.float32(share * self.recipe.learning_rate)
            self.state = step(self.state, self._inputs(rows), of_slots, rate, self.architecture, self.finish)
            jax.block_until_ready(self.state)
            advance(int((slots >= 0).sum()))

    def step_back(self) -> None:
        """Move the layers part of the way back, which undoes more of training's harm than of its good."""
        blended = jax.tree.map(
            lambda start, now: start + self.recipe.kept * (now - start), self.start, fetch(self.state.params)
        )
        self.state = self.state._replace(params=jax.device_put(blended))

    def vectors(self) -> np.ndarray:
        """Of all the texts, from the layers as they now are."""
        vectors = np.zeros((len(self.places), self.width), np.float32)
        for rows in pack(self.places, _TOKENS, 1):
            found = self.finish(top_vectors(self.state.params, self._inputs(rows), self.architecture))
            slots = rows.texts.ravel()
            vectors[slots[slots >= 0]] = np.asarray(found)[slots >= 0]
        return vectors

    def arrays(self) -> Arrays:
        return layers_as_arrays(self.state.params, self.first)
