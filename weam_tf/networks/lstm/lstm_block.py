"""A residual LSTM block, in one direction or in both."""

import contextvars
import itertools
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.errors import check_choice
from weam_tf.networks.lstm.block import Block, Tensors
from weam_tf.networks.network import swap_batch_and_time
from weam_tf.ops.numerics import at_least_float32
from weam_tf.ops.products import product
from weam_tf.ops.replay import replayed_scan

# For each direction, whether each of its LSTMs reads from right to left.
DIRECTIONS = {"forward": (False,), "reversed": (True,), "bidirectional": (False, True)}

# The initial biases of the input gate, forget gate, candidate and output gate. The forget and
# output gates start open, so that the residual path does not swamp the LSTM's output.
GATE_BIASES = (0.0, 1.0, 0.0, 2.0)

State = tuple[tf.Tensor, tf.Tensor]  # the hidden state and the cell state

# An export may set this to a function that runs one LSTM over all positions, in place of the loop.
WHOLE_LSTM = contextvars.ContextVar[Any]("whole_lstm", default=None)


@keras.saving.register_keras_serializable(package="weam_tf")
class LSTMBlock(Block):
    """`LayerNorm(x + Dropout(LSTM(x)))`, in a loop that XLA compiles on any device.

    Args:
        width: Size of the outputs. A bidirectional block has half of it each way.
        direction: `"forward"`, `"reversed"` or `"bidirectional"`.
        lstm_gain: Multiplies the LSTM's outputs, which start much smaller than `x`.
        dropout: Share of the LSTM's outputs dropped in training.
        wrapped: Whether to have the residual connection and the normalisation.
        seed: Seed of the dropout.

    Call arguments:
        inputs: `(batch, time, features)`. A wrapped block needs `features == width`.
        mask: `(batch, time)`. The LSTM skips masked positions.

    Returns:
        `(batch, time, width)`.

    >>> LSTMBlock(8, "bidirectional")(tf.ones((2, 5, 8))).shape
    TensorShape([2, 5, 8])
    """

    def __init__(
        self, width: int, direction: str = "forward", lstm_gain: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(width, **kwargs)
        check_choice("direction", direction, DIRECTIONS)
        if width % len(DIRECTIONS[direction]):
            raise ValueError(f"A bidirectional block needs an even width, not {width}.")
        self.direction = direction
        self.lstm_gain = lstm_gain
        self.units = width // len(DIRECTIONS[direction])

    def build(self, input_shape: Any) -> None:
        self.build_wrapping(input_shape[-1])
        bias = keras.initializers.Constant([b for b in GATE_BIASES for _ in range(self.units)])
        self.cells = [
            # The cells own and initialise the weights. Their dropout and call are not used.
            keras.layers.LSTMCell(
                self.units,
                bias_initializer=bias,
                unit_forget_bias=False,
                dtype=self.dtype_policy,
                name="backward" if backward else "forward",
            )
            for backward in DIRECTIONS[self.direction]
        ]
        for cell in self.cells:
            cell.build(input_shape)

    def tensors(self) -> Tensors:
        names = ("kernel", "recurrent_kernel", "bias")
        cells = [
            {name: tf.cast(getattr(cell, name), self.compute_dtype) for name in names}
            for cell in self.cells
        ]
        return {**super().tensors(), "cells": cells}

    def initial_state(self, hidden: tf.Tensor) -> State:
        """Return `hidden` and a zero cell state, which keeps 32 bits under mixed precision."""
        return tf.cast(hidden, self.compute_dtype), tf.zeros_like(at_least_float32(hidden))

    def step(
        self, tensors: Tensors, x: tf.Tensor, state: State, keep: Tensors
    ) -> tuple[tf.Tensor, State]:
        """Run a forward block on one position, and return its outputs and next state.

        Args:
            tensors: The result of `tensors()`.
            x: The inputs, `(..., batch, features)`.
            state: The hidden state and the cell state.
            keep: The dropout mask from `draw_keep`.
        """
        (cell,) = tensors["cells"]
        state = _advance(_project(x, cell), state, cell["recurrent_kernel"])
        return self.wrap(tensors, x, state[0], keep), state

    def run(
        self, x: tf.Tensor, mask: tf.Tensor | None, training: bool, hidden: tf.Tensor = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Run the block over a sequence, and return its outputs and the last hidden state.

        Args:
            x: Time-major inputs, `(time, batch, features)`.
            mask: True at the real positions, `(time, batch)`, or None if all are real.
            training: Whether to apply dropout.
            hidden: The initial hidden state, `(batch, units)`. The default is zeros.
        """
        tensors = self.tensors()
        if hidden is None:
            hidden = tf.zeros((tf.shape(x)[1], self.units), self.compute_dtype)

        def in_reading_order(sequences: list[tf.Tensor]) -> list[tf.Tensor]:
            pairs = zip(sequences, DIRECTIONS[self.direction], strict=True)
            return [tf.reverse(each, [0]) if backward else each for each, backward in pairs]

        cells, first = tensors["cells"], self.initial_state(hidden)
        masks = [] if mask is None else in_reading_order([mask[..., None]] * len(cells))
        if whole := WHOLE_LSTM.get():
            each = itertools.zip_longest(cells, in_reading_order([x] * len(cells)), masks)
            outputs = [whole(*parts, first) for parts in each]
            lasts = [output[-1] for output in outputs]
        else:
            # The inputs of all positions are projected at once, and both directions share a loop.
            inputs = {"projected": in_reading_order([_project(x, cell) for cell in cells])}
            inputs |= {"real": masks} if masks else {}
            kernels = [cell["recurrent_kernel"] for cell in cells]
            states, outputs = replayed_scan(_advance_each, [first] * len(cells), inputs, kernels)
            lasts = [hidden for hidden, _ in states]

        y, last = (tf.concat(each, axis=-1) for each in (in_reading_order(outputs), lasts))
        return self.wrap(tensors, x, y, self.draw_keep(x, training)), last

    def wrap(self, tensors: Tensors, x: tf.Tensor, y: tf.Tensor, keep: Tensors) -> tf.Tensor:
        return super().wrap(tensors, x, y if self.lstm_gain == 1 else y * self.lstm_gain, keep)

    def call(self, inputs: tf.Tensor, mask: tf.Tensor = None, training: bool = False) -> tf.Tensor:
        mask = None if mask is None else swap_batch_and_time(mask)
        return swap_batch_and_time(self.run(swap_batch_and_time(inputs), mask, training)[0])

    def compute_output_shape(self, input_shape: Any) -> Any:
        return (*input_shape[:-1], self.width)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "direction": self.direction, "lstm_gain": self.lstm_gain}


def _project(x: tf.Tensor, cell: Tensors) -> tf.Tensor:
    return product("...d,dg->...g", x, cell["kernel"]) + cell["bias"]


def _advance(projected: tf.Tensor, state: State, recurrent_kernel: tf.Tensor) -> State:
    """Run one LSTM step on inputs that `_project` has already projected."""
    hidden, cell = state
    gates = at_least_float32(projected + product("...d,dg->...g", hidden, recurrent_kernel))
    input_gate, forget_gate, candidate, output_gate = tf.split(gates, 4, axis=-1)
    cell = tf.sigmoid(forget_gate) * cell + tf.sigmoid(input_gate) * tf.tanh(candidate)
    return tf.cast(tf.sigmoid(output_gate) * tf.tanh(cell), hidden.dtype), cell


def _advance_each(
    states: list[State], inputs: Tensors, kernels: list[tf.Tensor]
) -> tuple[list[State], list[tf.Tensor]]:
    """Run one step of each direction's LSTM. A masked position leaves the state unchanged."""
    following = list(map(_advance, inputs["projected"], states, kernels))
    if "real" in inputs:
        following = [
            (tf.where(real, new[0], old[0]), tf.where(real, new[1], old[1]))
            for real, new, old in zip(inputs["real"], following, states, strict=True)
        ]
    return following, [hidden for hidden, _ in following]
