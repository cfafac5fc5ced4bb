"""One direction of a network as three ONNX graphs: `encode`, `select` and `step`.

`encode` gives the context and the first state, `select` picks some sentences' rows of the context,
and `step` advances the decoder by one position.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import onnx
import tensorflow as tf

from weam_tf.base.ids import UNKNOWN
from weam_tf.inference.export.onnx_conversion import Named, converted
from weam_tf.networks.network import Nest, Network
from weam_tf.networks.searching import advance

flatten, pack = tf.nest.flatten, tf.nest.pack_sequence_as

# A tensor with at least this many elements bypasses the converter.
LARGE = 2**16
# The inputs of the `encode` graph.
START = [tf.TensorSpec([None, None], tf.int32, "source"), tf.TensorSpec([], tf.int32, "length")]


def graphs_of(network: Network, temperature: float) -> Iterator[tuple[str, onnx.ModelProto]]:
    """Yield the name and the ONNX model of each of the network's three graphs."""
    parts = _Parts(network, temperature)
    rows = [None] * (1 + network.broadcasts)
    contexts = [_spec(x, name) for name, x in _named("context", parts.owned(parts.context)).items()]
    states = [_spec(x, name, rows) for name, x in _named("state", flatten(parts.state)).items()]
    yield "encode", parts.graph(parts.encode, START)
    yield (
        "select",
        parts.graph(parts.select, [tf.TensorSpec([None], tf.int32, "sentences"), *contexts]),
    )
    yield (
        "step",
        parts.graph(parts.step, [tf.TensorSpec(rows, tf.int32, "ids"), *states, *contexts]),
    )


class _Parts:
    """The three functions to convert, for one network.

    Only the context's tensors that depend on the source pass between graphs. The rest are weights.
    """

    def __init__(self, network: Network, temperature: float) -> None:
        self._network, self._temperature = network, temperature
        traced = tf.function(self._start, autograph=False).get_concrete_function(*START)
        self.context, self.state = traced.structured_outputs
        varying, leaves = _dependents(traced.inputs[0]), flatten(self.context)
        self._own = [i for i, x in enumerate(leaves) if tf.is_tensor(x) and x.op in varying]
        self._leaves = flatten(network.encode(tf.fill((1, 1), UNKNOWN), False))

    def graph(self, part: Callable[..., Named], specs: list[tf.TensorSpec]) -> onnx.ModelProto:
        variables = list(filter(_is_large, self._network.variables))
        places = [i for i, x in enumerate(self._leaves) if i not in self._own and _is_large(x)]

        def function(weights: Sequence[tf.Tensor], *inputs: tf.Tensor) -> Named:
            leaves = [tf.constant(x.numpy()) if _is_small(x) else x for x in self._leaves]
            with keras.StatelessScope(list(zip(variables, weights, strict=False))):
                return part(_replaced(leaves, places, weights[len(variables) :]), *inputs)

        return converted(function, specs, [*variables, *(self._leaves[i] for i in places)])

    def encode(self, _leaves: list[Any], source: tf.Tensor, length: tf.Tensor) -> Named:
        context, state = self._start(source, length)
        return {**_named("context", self.owned(context)), **_named("state", flatten(state))}

    def select(self, leaves: list[Any], sentences: tf.Tensor, *own: tf.Tensor) -> Named:
        context = pack(self.context, _replaced(leaves, self._own, own))
        return _named("selected", self.owned(self._network.select(context, sentences)))

    def step(self, leaves: list[Any], ids: tf.Tensor, *tensors: tf.Tensor) -> Named:
        network, states = self._network, len(flatten(self.state))
        given = network.embed(ids), pack(self.state, tensors[:states])
        context = pack(self.context, _replaced(leaves, self._own, tensors[states:]))
        log_probabilities, following, attention = advance(
            network, *given, context, self._temperature
        )
        weights = {"attention": attention} if network.attends else {}
        return {
            "log_probabilities": log_probabilities,
            **_named("next", flatten(following)),
            **weights,
        }

    def owned(self, context: Nest) -> list[tf.Tensor]:
        """Return the context's tensors that depend on the source."""
        return [flatten(context)[place] for place in self._own]

    def _start(self, source: tf.Tensor, length: tf.Tensor) -> tuple[Nest, Nest]:
        context = self._network.encode(source, False)
        return context, self._network.initial_state(context, length)


def _dependents(tensor: tf.Tensor) -> set[tf.Operation]:
    """Return the operations that depend on `tensor`. One pass suffices, as they are sorted."""
    found = {tensor.op}
    for operation in tensor.graph.get_operations():
        if any(x.op in found for x in operation.inputs):
            found.add(operation)
    return found


def _is_large(x: Any) -> bool:
    return hasattr(x, "numpy") and math.prod(x.shape) >= LARGE


def _is_small(x: Any) -> bool:
    return hasattr(x, "numpy") and not _is_large(x)


def _replaced(leaves: list[Any], places: list[int], others: Sequence[Any]) -> list[Any]:
    given = dict(zip(places, others, strict=True))
    return [given.get(place, leaf) for place, leaf in enumerate(leaves)]


def _named(stem: str, tensors: Sequence[tf.Tensor]) -> Named:
    return {f"{stem}_{place}": x for place, x in enumerate(tensors)}


def _spec(x: tf.Tensor, name: str, rows: list[None] | None = None) -> tf.TensorSpec:
    return tf.TensorSpec([*rows, *x.shape[1:]] if rows else x.shape, x.dtype, name)
