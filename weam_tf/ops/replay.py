"""A `scan` with a custom backward loop, which computes each weight's gradient only once.

A step computes products y_t = x_t W with the same W at every position t, so

    dx_t = dy_t W'        dW = sum_t x_t' dy_t = X' dY

where X and dY stack the positions. Automatic differentiation adds a matrix as large as W at every
position. Here the forward loop keeps each step's state and each y_t. The backward loop replays the
step under a tape, with the kept y_t in place of the product, so that only the cheap element-wise
work is repeated. It keeps x_t and dy_t, and one large product after the loop gives dW. A lookup
y_t = W[x_t] is the same with one-hot x_t, for which X' dY is a sum by id.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from weam_tf.ops.contract import contract
from weam_tf.ops.custom import custom_gradient
from weam_tf.ops.products import Products, handled_by
from weam_tf.ops.scan import Step, scan

flatten = tf.nest.flatten
pack = tf.nest.pack_sequence_as


def replayed_scan(step: Step, state: Any, inputs: Any, constants: Any) -> tuple[Any, Any]:
    """Return the same result as `scan`, with the same first derivatives.

    `step` runs twice at each position, so it must draw no random numbers and change no variable.
    Whatever needs a gradient must reach it through `state`, `inputs` or `constants`.
    """
    arguments = (state, inputs, constants)
    structure = []

    @custom_gradient
    def run(*flat_arguments: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., Any]]:
        state, inputs, constants = pack(arguments, flat_arguments)
        last, (outputs, states, kept) = scan(_recording(step), state, inputs, constants)
        structure.append((last, outputs))

        def gradient(*upstream: tf.Tensor) -> list[tf.Tensor | None]:
            d_last, d_outputs = upstream[: len(flatten(last))], upstream[len(flatten(last)) :]
            history = (states, inputs, kept, _dense(d_outputs, flatten(outputs)))
            return _backward(step, _dense(d_last, flatten(last)), history, constants)

        return flatten((last, outputs)), gradient

    results = run(*flatten(arguments))
    return pack(structure[0], results)


class _Use(NamedTuple):
    """One product with a constant of the loop, or one lookup in such a constant."""

    constant: int  # an index into the flattened constants
    x: tf.Tensor
    y: tf.Tensor
    weight_gradient: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # (X, dY) -> dW


class _Recorder(Products):
    """Records, in order, the results of the forward pass that `_Replayer` will ask for."""

    def __init__(self, constants: Any) -> None:
        self.constants = {id(constant) for constant in flatten(constants)}
        self.kept: list[tf.Tensor] = []

    def product(self, equation: str, x: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
        y = super().product(equation, x, weight)
        if id(weight) in self.constants:
            self.kept.append(y)
        return y

    def remember(self, compute: Callable[[], tf.Tensor]) -> tf.Tensor:
        self.kept.append(super().remember(compute))
        return self.kept[-1]


class _Replayer(Products):
    """Returns the recorded results in the backward pass, and notes each use of a constant."""

    def __init__(self, constants: Any, kept: Sequence[tf.Tensor], tape: tf.GradientTape) -> None:
        self.places = {id(constant): i for i, constant in enumerate(flatten(constants))}
        self.kept = iter(kept)
        self.tape = tape
        self.uses: list[_Use] = []

    def product(self, equation: str, x: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
        if id(weight) not in self.places:
            return super().product(equation, x, weight)
        x_axes, weight_axes, y_axes = equation.replace("->", ",").split(",")

        @custom_gradient
        def replay(x: tf.Tensor, y: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
            return y, lambda dy: (contract(f"{y_axes},{weight_axes}->{x_axes}", dy, weight), dy)

        y = next(self.kept)
        summed = functools.partial(contract, f"T{x_axes},T{y_axes}->{weight_axes}")
        self._note(weight, x, y, summed)
        return replay(x, y)

    def rows(self, ids: tf.Tensor, table: tf.Tensor) -> tf.Tensor:
        if id(table) not in self.places:
            return super().rows(ids, table)
        y = tf.gather(tf.stop_gradient(table), ids)
        size = table.shape[0]
        self._note(table, ids, y, lambda ids, dy: tf.math.unsorted_segment_sum(dy, ids, size))
        return y

    def remember(self, compute: Callable[[], tf.Tensor]) -> tf.Tensor:
        return next(self.kept)

    def _note(self, weight: tf.Tensor, x: tf.Tensor, y: tf.Tensor, gradient: Any) -> None:
        self.tape.watch(y)
        self.uses.append(_Use(self.places[id(weight)], x, y, gradient))


def _recording(step: Step) -> Step:
    """Wrap `step` so that it also outputs its incoming state and its recorded results."""

    def recording_step(state: Any, inputs: Any, constants: Any) -> tuple[Any, Any]:
        recorder = _Recorder(constants)
        with handled_by(recorder):
            following, outputs = step(state, inputs, constants)
        return following, (outputs, state, recorder.kept)

    return recording_step


def _backward(step: Step, d_last: list[Any], history: Any, constants: Any) -> list[Any]:
    """Run the backward loop.

    Args:
        step, constants: As in `scan`.
        d_last: The gradients of the flattened last state.
        history: The states, the inputs, the recorded results and the gradients of the outputs, each
            stacked over the positions.

    Returns:
        One flat list of the gradients of the first state, the inputs and the constants.
    """
    uses: list[_Use] = []

    def step_back(d_following: list[Any], position: Any) -> tuple[Any, ...]:
        state, inputs, kept, d_outputs = position
        # A tape follows only tensors of the loop's own graph.
        local = tf.nest.map_structure(tf.identity, constants)
        sources = flatten((state, inputs, local))
        with tf.GradientTape() as tape:
            tape.watch([x for x in sources if x.dtype.is_floating])
            replayer = _Replayer(local, kept, tape)
            with handled_by(replayer):
                results = flatten(step(state, inputs, local))
        uses[:] = replayer.uses
        pairs = zip(results, d_following + d_outputs, strict=True)
        targets, upstream = zip(*[(y, dy) for y, dy in pairs if y.dtype.is_floating], strict=True)
        groups = [flatten(state), flatten(inputs), flatten(local), [use.y for use in uses]]
        d_state, d_inputs, d_constants, d_uses = _gradients(tape, targets, upstream, groups)
        stacked = (d_inputs, {i: (uses[i].x, dy) for i, dy in d_uses.items()})
        return _dense(map(d_state.get, range(len(d_last))), flatten(state)), d_constants, stacked

    def loop_step(carry: Any, position: Any, _: Any) -> tuple[Any, Any]:
        d_state, d_constants, stacked = step_back(carry[0], position)
        sums = {i: total + tf.cast(d_constants[i], total.dtype) for i, total in carry[1].items()}
        return (d_state, sums), stacked

    # Constants used outside `products`, such as biases, have their gradients summed in the loop.
    flat_constants = flatten(constants)
    _, direct, example = step_back(d_last, tf.nest.map_structure(lambda x: x[0], history))
    sums = {i: tf.zeros_like(flat_constants[i], _sum_type(flat_constants[i])) for i in direct}
    (d_first, sums), (d_inputs, d_uses) = scan(
        loop_step, (d_last, sums), history, (), reverse=True, example=example
    )

    d_constants = {i: tf.cast(total, flat_constants[i].dtype) for i, total in sums.items()}
    for i, (xs, dys) in d_uses.items():
        index, d_weight = uses[i].constant, uses[i].weight_gradient(xs, dys)
        d_constants[index] = d_constants[index] + d_weight if index in d_constants else d_weight
    return [
        *d_first,
        *map(d_inputs.get, range(len(flatten(history[1])))),
        *map(d_constants.get, range(len(flat_constants))),
    ]


def _gradients(
    tape: tf.GradientTape, targets: Any, upstream: Any, groups: list[list[tf.Tensor]]
) -> list[dict[int, tf.Tensor]]:
    """Return, for each group of sources, the gradients that exist, by index in the group."""
    sources = [{i: x for i, x in enumerate(group) if x.dtype.is_floating} for group in groups]
    return [
        {i: tf.convert_to_tensor(dx) for i, dx in group.items() if dx is not None}
        for group in tape.gradient(list(targets), sources, list(upstream))
    ]


def _dense(gradients: Any, tensors: list[tf.Tensor]) -> list[tf.Tensor]:
    """Return the gradients as dense tensors shaped like `tensors`, with zeros for missing ones."""
    return [
        tf.zeros_like(x) if dx is None else tf.ensure_shape(tf.convert_to_tensor(dx), x.shape)
        for dx, x in zip(gradients, tensors, strict=True)
    ]


def _sum_type(x: tf.Tensor) -> tf.DType:
    """Return the dtype in which to sum the gradients of `x`, which has at least 32 bits."""
    return tf.float32 if x.dtype.size < 4 else x.dtype
