"""The layers of a Transformer encoder or decoder, on weights that are passed in as tensors.

Activations are `(..., batch, width)`. The leading axis is time, or the hypotheses of a search.

In the weights' names, `own` is self-attention, `cross` is attention to the source, `memory` is the
projection to its keys and values, and `feed` is the feed-forward sublayer. `outer` is the
normalisation before or after the whole stack.
"""

from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

from weam_tf.networks.pretrained.shape import Shape
from weam_tf.ops import random_bits
from weam_tf.ops.numerics import IMPOSSIBLE, at_least_float32
from weam_tf.ops.products import product

# Keys and values, each `(..., batch, heads, time, head width)`.
Memory = tuple[tf.Tensor, tf.Tensor]
# Maps a layer's index, and the keys and values of its new inputs, to all the keys and values that
# those inputs may attend to.
Remember = Callable[[int, tf.Tensor, tf.Tensor], Memory]

ACTIVATIONS = {
    "relu": tf.nn.relu,
    "gelu": tf.nn.gelu,
    "gelu_new": lambda x: tf.nn.gelu(x, approximate=True),
}


class Blocks:
    """One forward pass through an encoder or a decoder.

    The residual stream keeps 32 bits, whatever the precision of the matrix products.

    Args:
        shape: The architecture's sizes and variant.
        weights: The weights of one side, by name.
        dropout: The dropout rate.
        key: The random key for dropout, or None for no dropout.
    """

    def __init__(
        self, shape: Shape, weights: Mapping[str, tf.Tensor], dropout: float, key: tf.Tensor | None
    ) -> None:
        self.shape, self.weights = shape, weights
        self._dropout, self._key, self._draws = dropout, key, 0

    def run_layers(
        self,
        x: tf.Tensor,
        layers: int,
        remember: Remember,
        bias: tf.Tensor,
        memories: list[Memory] | None = None,
        source_bias: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor | None]:
        """Run the inputs through all the layers.

        Args:
            x: The inputs, `(..., batch, width)`.
            layers: Number of layers.
            remember: Supplies the keys and values of self-attention; see `Remember`.
            bias: Added to the self-attention logits.
            memories: In a decoder, the source's keys and values for each layer.
            source_bias: In a decoder, added to the logits of attention to the source.

        Returns:
            The outputs, and the last layer's attention to the source, `(..., heads, time)`. An
                encoder gives None for the attention.
        """
        first, attention = self.shape.normalises_first, None
        x = self._dropped(x if first else self._normalised(x, "outer"))
        for layer in range(layers):
            name = f"{layer}_own"
            queries, *new = self._heads(self._sublayer_input(x, name), f"{name}_in", 3)
            y, _ = self._attended(queries, remember(layer, *new), bias)
            x = self._sublayer_output(x, y, name)
            if memories:
                name = f"{layer}_cross"
                (queries,) = self._heads(self._sublayer_input(x, name), f"{name}_in", 1)
                y, attention = self._attended(queries, memories[layer], source_bias)
                x = self._sublayer_output(x, y, name)
            name = f"{layer}_feed"
            x = self._sublayer_output(
                x, self._hidden(self._sublayer_input(x, name), f"{name}_in"), name
            )
        return self._normalised(x, "outer") if first else x, attention

    def memory(self, encoded: tf.Tensor, layer: int) -> Memory:
        """Return a decoder layer's keys and values for the time-major output of the encoder."""
        return whole(layer, *self._heads(encoded, f"{layer}_memory", 2))

    def with_positions(self, x: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
        """Add the position embeddings of `places` to `x`, if the architecture has any.

        `places` broadcasts against the leading axes of `x`. A position beyond the end of the table
        uses the last embedding.
        """
        if not self.shape.positions:
            return at_least_float32(x)
        places = tf.minimum(places, self.shape.positions - 1)
        return at_least_float32(x) + tf.gather(self.weights["positions"], places)

    def bias(self, distances: tf.Tensor, both_ways: bool) -> tf.Tensor:
        """Return the bias of the self-attention logits, `(..., 1, heads or 1, keys)`.

        Args:
            distances: Each key's position minus its query's position, `(..., keys)`.
            both_ways: Whether a query may attend to later keys. If not, they are masked.
        """
        bias = tf.zeros_like(distances, self.weights["outer_scale"].dtype)[..., None]
        if farthest := self.shape.farthest:
            ranges = distance_ranges(self.shape.ranges, farthest, both_ways)
            places = tf.gather(ranges, tf.clip_by_value(distances, -farthest, farthest) + farthest)
            bias = tf.gather(self.weights["distances"], places)
        if not both_ways:
            bias = tf.where(distances[..., None] > 0, tf.cast(IMPOSSIBLE, bias.dtype), bias)
        return tf.linalg.matrix_transpose(bias)[..., None, :, :]

    def _sublayer_input(self, x: tf.Tensor, name: str) -> tf.Tensor:
        """Return a sublayer's input, which a pre-norm architecture normalises."""
        return self._normalised(x, name) if self.shape.normalises_first else x

    def _sublayer_output(self, x: tf.Tensor, y: tf.Tensor, name: str) -> tf.Tensor:
        """Project a sublayer's result `y` and add it to `x`. Post-norm then normalises the sum."""
        x += self._dropped(at_least_float32(self._dense(y, f"{name}_out")))
        return x if self.shape.normalises_first else self._normalised(x, name)

    def _normalised(self, x: tf.Tensor, name: str) -> tf.Tensor:
        """Apply layer normalisation, or RMS normalisation if there is no offset weight."""
        offset = self.weights.get(f"{name}_offset")
        if offset is not None:
            x -= tf.reduce_mean(x, -1, keepdims=True)
        x *= tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True) + self.shape.epsilon)
        x *= self.weights[f"{name}_scale"]
        return x if offset is None else x + offset

    def _dense(self, x: tf.Tensor, name: str) -> tf.Tensor:
        matrix, bias = self.weights[name], self.weights.get(f"{name}_bias")
        y = product("...i,io->...o", tf.cast(x, matrix.dtype), matrix)
        return y if bias is None else y + tf.cast(bias, y.dtype)

    def _hidden(self, x: tf.Tensor, name: str) -> tf.Tensor:
        """Return the hidden activations of a feed-forward sublayer."""
        y, activation = self._dense(x, name), ACTIVATIONS[self.shape.activation]
        if not self.shape.gated:
            return activation(y)
        gate, y = tf.split(y, 2, axis=-1)
        return activation(gate) * y

    def _heads(self, x: tf.Tensor, name: str, count: int) -> list[tf.Tensor]:
        """Project `x` to `count` tensors, each `(..., heads, head width)`."""
        y = self._dense(x, name)
        parts = tf.split(y, count, axis=-1) if count > 1 else [y]
        return [_reshaped(part, 1, self.shape.heads, self.shape.head_width) for part in parts]

    def _attended(
        self, queries: tf.Tensor, memory: Memory, bias: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the attention's result, with its heads concatenated, and its weights."""
        keys, values = memory
        each = "..." if keys.shape.rank > 4 else ""
        scores = at_least_float32(product(f"...bhd,{each}bhtd->...bht", queries, keys))
        if self.shape.score_scale != 1:
            scores *= self.shape.score_scale
        weights = tf.nn.softmax(scores + bias)
        y = product(f"...bht,{each}bhtd->...bhd", tf.cast(weights, values.dtype), values)
        return _reshaped(y, 2, self.shape.heads * self.shape.head_width), weights

    def _dropped(self, x: tf.Tensor) -> tf.Tensor:
        if self._key is None or not self._dropout:
            return x
        self._draws += 1
        draws = random_bits.uniform(
            random_bits.derive(self._key, self._draws), tf.unstack(tf.shape(x))
        )
        return tf.where(draws < self._dropout, tf.zeros_like(x), x / (1 - self._dropout))


def whole(layer: int, keys: tf.Tensor, values: tf.Tensor) -> Memory:
    """Lay out time-major keys and values as a `Memory`.

    This is the `Remember` function for a pass over all positions at once, which needs no cache.
    """
    return tf.transpose(keys, [1, 2, 0, 3]), tf.transpose(values, [1, 2, 0, 3])


def distance_ranges(count: int, farthest: int, both_ways: bool) -> np.ndarray:
    """Return the relative position bucket of each distance, as in Raffel et al. 2020.

    Half of the buckets hold one distance each, and the rest grow by a fixed ratio.

    Args:
        count: Number of buckets.
        farthest: The result covers the distances from `-farthest` to `farthest`.
        both_ways: Whether positive distances have buckets of their own, as in an encoder.
    """
    signed = np.arange(-farthest, farthest + 1)
    count //= 1 + both_ways
    sizes, exact = np.abs(signed) if both_ways else np.maximum(-signed, 0), count // 2
    # This uses float32, as the checkpoints' training did: some distances lie on a bucket's edge.
    share = np.log(np.maximum(sizes, 1).astype(np.float32) / exact) / np.float32(
        np.log(farthest / exact)
    )
    far = np.minimum(exact + (share * (count - exact)).astype(int), count - 1)
    return (np.where(sizes < exact, sizes, far) + count * both_ways * (signed > 0)).astype(np.int32)


def _reshaped(x: tf.Tensor, axes: int, *sizes: int) -> tf.Tensor:
    """Reshape the last `axes` axes of `x` to `sizes`."""
    y = tf.reshape(x, tf.concat([tf.shape(x)[:-axes], sizes], 0))
    return tf.ensure_shape(y, [*x.shape[:-axes], *sizes])
