"""A network as the step function of `decoding.loop`."""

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

# A sample may be this much longer than its target, so that it learns to end after an insertion.
SLACK = 2
# (sentences, time) -> a vector for each sentence, to add to its inputs.
Noise = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


def advance(
    network: Network, inputs: tf.Tensor, state: Nest, context: Nest, temperature: Any
) -> tuple[tf.Tensor, Nest, Any]:
    """The next word's log-probabilities, the next state, and the attention or an empty tuple."""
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
    """The step function, and its first state. `shrink` is as in `decoding.loop.search`."""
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
    """Outputs for a training step to learn from. They have no gradient, and XLA compiles them.

    They are `(batch, options.n_best, longest)`, and close with the end token if they reached it.
    """
    context = tf.nest.map_structure(tf.stop_gradient, context)
    step, state = search_step(network, context, options.slots, longest, shrink=False)
    found = search(arrays, step, state, Request(limits, keys), options, longest, shrink=False)
    ended = found.finished & (limits[:, None] > 0)
    return tf.where(
        (tf.range(longest) == found.lengths[..., None]) & ended[..., None], END, found.ids
    )
