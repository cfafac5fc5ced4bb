"""A TensorFlow function as an ONNX graph, in the standard operations alone."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import tensorflow as tf
from tf2onnx import optimizer, tf_loader, tfonnx

from weam_tf.base.errors import InputError
from weam_tf.export.onnx_editing import hoist_from_loops, inside_out, store
from weam_tf.ops.products import Products, handled_by

Named = dict[str, tf.Tensor]

OPSET, TO_THE_END = 18, 10**9
# Not its reshape optimizer, which gives attention's keys a wrong shape.
OPTIMIZERS = {
    "loops": optimizer.LoopOptimizer,
    "identities": optimizer.IdentityOptimizer,
    "back_to_back": optimizer.BackToBackOptimizer,
    "einsums": optimizer.EinsumOptimizer,
}
# A product stays a plain one, which can be quantised.
KEPT_APART = ["MatMulAddFusion"]


def converted(
    function: Callable[..., Named], specs: Sequence[tf.TensorSpec], weights: Sequence[Any]
) -> onnx.ModelProto:
    """Its inputs and outputs keep their names and their order.

    `function` takes a list of the large `weights` first. They bypass the converter, which would
    hold some forty copies of them.
    """
    names: list[str] = []

    def listed(*inputs: tf.Tensor) -> list[tf.Tensor]:
        with handled_by(_PlainProducts()):
            results = function(inputs[: len(weights)], *inputs[len(weights) :])
        names[:] = results
        return list(results.values())

    stand_ins = [tf.TensorSpec(x.shape, x.dtype, f"weight_{i}") for i, x in enumerate(weights)]
    specs = [*stand_ins, *specs]
    traced = tf.function(listed, autograph=False).get_concrete_function(*specs)
    try:
        model = _model(traced, [spec.name for spec in specs], names)
        hoist_from_loops(model.graph)
        return _folded(model, {spec.name: x for spec, x in zip(stand_ins, weights, strict=True)})
    except Exception as error:  # those of the converter and of ONNX Runtime share no other class
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(
            f"This network does not convert to ONNX: {reason}. A SavedModel needs no conversion."
        ) from error


def _model(traced: Any, input_names: list[str], output_names: list[str]) -> onnx.ModelProto:
    inputs, outputs = ([x.name for x in each] for each in (traced.inputs, traced.outputs))
    inputs = inputs[: len(input_names)]
    frozen = tf_loader.from_function(traced, inputs, outputs)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(frozen, name="")
        found = tfonnx.process_tf_graph(
            graph,
            opset=OPSET,
            input_names=inputs,
            output_names=outputs,
            tensors_to_rename=dict(zip(inputs + outputs, input_names + output_names, strict=True)),
            use_default=[x.name for x in frozen.node if x.op == "PlaceholderWithDefault"],
            custom_op_handlers={"SelectV2": (_where, [])},
        )
        _drop_whole_slices(found)
        return optimizer.optimize_graph(found, False, OPTIMIZERS).make_model("weam_tf")


class _PlainProducts(Products):
    """ONNX multiplies any leading axes by a matrix, which spares nine operations of reshaping."""

    def product(self, equation: str, x: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
        x_axes, weight_axes, y_axes = equation.replace("->", ",").split(",")
        if x_axes[:-1] == y_axes[:-1] and sorted(weight_axes) == sorted(x_axes[-1] + y_axes[-1]):
            return tf.matmul(x, weight if weight_axes[0] == x_axes[-1] else tf.transpose(weight))
        return super().product(equation, x, weight)


def _drop_whole_slices(graph: Any) -> None:
    """tf2onnx follows each `x[:, None]` with a slice of all of it."""
    for node in graph.get_nodes():
        if node.type == "Slice" and all(x.is_const() for x in node.inputs[1:]):
            starts, ends, *rest = (x.get_tensor_value() for x in node.inputs[1:])
            if not any(starts) and min(ends) >= TO_THE_END and rest[1:] in ([], [[1] * len(ends)]):
                node.type = "Identity"
                graph.replace_inputs(node, node.input[:1])


def _where(graph: Any, node: Any, _name: str, _arguments: Any) -> None:
    """tf2onnx would multiply by the mask, which is slower and lets a masked NaN through."""
    if graph.get_dtype(node.output[0]) != onnx.TensorProto.BOOL:
        node.type = "Where"
        return
    mask, x, y = node.input
    opposite = graph.make_node("Not", [mask]).output[0]
    node.type = "Or"
    graph.replace_inputs(
        node, [graph.make_node("And", each).output[0] for each in ([mask, x], [opposite, y])]
    )


def _folded(model: onnx.ModelProto, weights: dict[str, Any]) -> onnx.ModelProto:
    """With its weights, and all that follows from them alone worked out, so loading need not."""
    used = {name for each in inside_out(model.graph) for node in each.node for name in node.input}
    del model.graph.input[: len(weights)]
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.add_session_config_entry("session.disable_prepacking", "1")
    # In a file of their own, as a graph cannot hold 2 GB.
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "x")
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "given").open("wb") as file:
        for name in filter(used.__contains__, weights):
            model.graph.initializer.append(
                onnx.numpy_helper.from_array(weights[name].numpy(), name)
            )
            store(model.graph.initializer[-1], file)
        file.flush()
        onnx.save(model, given := Path(scratch, "given.onnx"))
        options.optimized_model_filepath = str(path := Path(scratch, "folded.onnx"))
        onnxruntime.InferenceSession(given, options, disabled_optimizers=KEPT_APART)
        return onnx.load(path)
