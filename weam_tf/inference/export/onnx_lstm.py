"""An encoder's LSTM as ONNX's own operation, which is several times as fast as a loop."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from tf2onnx.utils import make_name

from weam_tf.networks.lstm.block import Tensors
from weam_tf.networks.lstm.lstm_block import WHOLE_LSTM, State

# For each of ONNX's gates (input, output, forget and candidate), its index in Keras's order.
GATES = (0, 3, 1, 2)


@contextlib.contextmanager
def whole_lstms() -> Iterator[None]:
    """Trace an encoder's LSTM as one operation over the whole sequence, within the block."""
    token = WHOLE_LSTM.set(_whole)
    try:
        yield
    finally:
        WHOLE_LSTM.reset(token)


def _whole(cell: Tensors, x: tf.Tensor, mask: tf.Tensor | None, first: State) -> tf.Tensor:
    """Run an LSTM over the time-major sequence `x`.

    The operation cannot skip masked positions, so the real ones move to the front, and the outputs
    move back afterwards.
    """
    if mask is None:
        return _block(cell, x, first)
    length, batch = tf.shape(x)[0], tf.shape(x)[1]
    real = tf.cast(mask[..., 0], tf.int32)
    _, order = tf.math.top_k(tf.transpose(real) * length - tf.range(length), length)

    def at(values: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
        rows = tf.reshape(values, (-1, values.shape[-1]))
        return tf.gather(rows, positions * batch + tf.range(batch))

    outputs = _block(cell, at(x, tf.transpose(order)), first)
    return at(tf.concat([first[0][None], outputs], axis=0), tf.cumsum(real))


def _block(cell: Tensors, x: tf.Tensor, first: State) -> tf.Tensor:
    weights = tf.concat([cell["kernel"], cell["recurrent_kernel"]], axis=0)
    unused = dict.fromkeys(("wci", "wcf", "wco"), tf.zeros(first[0].shape[-1]))
    given = {"x": x, "h_prev": first[0], "cs_prev": first[1], "w": weights, "b": cell["bias"]}
    return tf.raw_ops.BlockLSTMV2(seq_len_max=tf.shape(x, tf.int64)[0], **given, **unused).h


def lstm(graph: Any, node: Any, _name: str, _arguments: Any) -> None:
    """Convert the `BlockLSTMV2` of `_block` to ONNX's `LSTM`, as a handler for tf2onnx."""
    _, x, cell, hidden, weights, *_, bias = node.input
    rows, units = graph.get_shape(weights)[0], graph.get_shape(bias)[0] // len(GATES)

    def then(operation: str, *inputs: Any, **attributes: Any) -> str:
        names = [
            x if isinstance(x, str) else graph.make_const(make_name("x"), np.array(x)).output[0]
            for x in inputs
        ]
        return graph.make_node(operation, names, attributes).output[0]

    def with_leading_axis(name: str) -> str:
        return then("Unsqueeze", name, [0])

    order = np.arange(len(GATES) * units).reshape(-1, units)[list(GATES)].ravel()
    turned = then("Gather", then("Transpose", weights), order)
    parts = (0, rows - units), (rows - units, rows)
    kernels = [
        with_leading_axis(then("Slice", turned, [start], [end], [1])) for start, end in parts
    ]
    biases = with_leading_axis(then("Pad", then("Gather", bias, order), [0, len(order)]))
    found = then(
        "LSTM",
        x,
        *kernels,
        biases,
        "",
        with_leading_axis(hidden),
        with_leading_axis(cell),
        hidden_size=units,
    )
    graph.replace_all_inputs(node.output[-1], then("Squeeze", found, [1]))
    graph.remove_node(node.name)
