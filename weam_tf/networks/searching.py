"""Adapts a network to the step function that `decoding.loop` searches with."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from weam_tf.base.ids import END
from weam_tf.decoding.loop import search
from weam_tf.decoding.records import Request, Step
from weam_tf.networks.network import Nest, Network
from weam_tf.ops import arrays
from weam_tf.ops.plain_products import ShrinkingProducts
from weam_tf.ops.products import Products, handled_by
from weam_tf.ops.slots import as_rows, as_slots, in_each_slot
from weam_tf.settings.search import SearchOptions

# A sample may be this many tokens longer than its target, so that the network learns to end after
# an insertion.
SLACK = 2
# Maps (sentence indices, time step) to a vector for each sentence, which is added to its input.
Noise = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


def advance(
    network: Network, inputs: tf.Tensor, state: Nest, context: Nest, temperature: Any
) -> tuple[tf.Tensor, Nest, Any]:
    """Run one decoder step, with its logits divided by `temperature`.

    Returns:
        The next token's log-probabilities, the next state, and the attention weights. A network
            without attention gives an empty tuple for the last.
    """
    outputs, following, attention = network.step(inputs, state, context)
    logits = tf.cast(network.logits(outputs, context), tf.float32) / temperature
    return (
        tf.nn.log_softmax(logits),
        tf.nest.pack_sequence_as(state, tf.nest.flatten(following)),
        tf.cast(attention, tf.float32) if network.attends else (),
    )


def search_step(
    network: Network,
    context: Nest,
    slots: int,
    length: tf.Tensor,
    shrink: bool,
    temperature: Any = 1.0,
    noise: Noise | None = None,
) -> tuple[Step, Nest]:
    """Return the step function and the initial state for a search over a network.

    Args:
        network: The network to decode with.
        context: The result of `network.encode`.
        slots: The number of hypotheses that search keeps for each sentence.
        length: The maximum number of steps.
        shrink: Whether finished sentences leave the batch, as in `decoding.loop.search`.
        temperature: The number that divides the logits.
        noise: An optional function whose result is added to each step's input vectors.
    """
    first = network.initial_state(context, length)

    @handled_by(ShrinkingProducts() if shrink else Products())
    def step(ids: tf.Tensor, state: Nest, sentences: tf.Tensor, time: tf.Tensor) -> Any:
        inputs = network.embed(ids)
        if noise is not None:
            inputs += tf.cast(noise(sentences, time), inputs.dtype)
        if network.broadcasts:
            own = network.select(context, sentences) if shrink else context
            return advance(network, inputs, state, own, temperature)
        own = network.select(context, tf.tile(sentences, [slots]))
        return as_slots(advance(network, as_rows(inputs), as_rows(state), own, temperature), slots)

    return step, in_each_slot(first, slots)


def samples_of(
    network: Network,
    context: Nest,
    limits: tf.Tensor,
    longest: tf.Tensor,
    keys: tf.Tensor,
    options: SearchOptions,
) -> tf.Tensor:
    """Decode outputs for a training step to learn from. XLA can compile this search.

    Args:
        network: The network to decode with.
        context: The result of `network.encode`. No gradient flows back to it.
        limits: The maximum number of steps for each sentence, `(batch,)`.
        longest: The padded length of the result, at least as large as every limit.
        keys: A random key for each sentence, for sampling.
        options: The settings of the search.

    Returns:
        Ids, `(batch, options.n_best, longest)`. A finished output closes with the end token.
    """
    context = tf.nest.map_structure(tf.stop_gradient, context)
    step, state = search_step(network, context, options.slots, longest, shrink=False)
    found = search(arrays, step, state, Request(limits, keys), options, longest, shrink=False)
    ended = found.finished & (limits[:, None] > 0)
    return tf.where(
        (tf.range(longest) == found.lengths[..., None]) & ended[..., None], END, found.ids
    )
