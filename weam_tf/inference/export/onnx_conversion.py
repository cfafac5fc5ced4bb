"""Converts a TensorFlow function to an ONNX graph."""

import contextlib
import contextvars
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import tensorflow as tf
from tf2onnx import optimizer, tf_loader, tfonnx

from weam_tf.base.errors import InputError
from weam_tf.inference.export.onnx_editing import hoist_from_loops, inside_out, store
from weam_tf.inference.export.onnx_lstm import lstm
from weam_tf.inference.export.onnx_operations import erfc, new_axes, where
from weam_tf.ops.plain_products import PlainProducts
from weam_tf.ops.products import handled_by

Named = dict[str, tf.Tensor]

OPSET = 18
# tf2onnx's reshape optimizer is left out, because it gives attention's keys a wrong shape.
OPTIMIZERS = {
    "loops": optimizer.LoopOptimizer,
    "identities": optimizer.IdentityOptimizer,
    "back_to_back": optimizer.BackToBackOptimizer,
    "einsums": optimizer.EinsumOptimizer,
}
# The ONNX Runtime optimizers that are disabled, so that a product stays a plain `MatMul`, which can
# be quantised.
DISABLED_OPTIMIZERS = ["MatMulAddFusion"]
LEVELS = onnxruntime.GraphOptimizationLevel

_level = contextvars.ContextVar("optimization_level", default=LEVELS.ORT_ENABLE_BASIC)


@contextlib.contextmanager
def weights_unchanged() -> Iterator[None]:
    """Keep each large weight as the model has it, within the block. Loading folds the constants."""
    token = _level.set(LEVELS.ORT_DISABLE_ALL)
    try:
        yield
    finally:
        _level.reset(token)


def converted(
    function: Callable[..., Named], specs: Sequence[tf.TensorSpec], weights: Sequence[Any]
) -> onnx.ModelProto:
    """Convert `function` to an ONNX model, whose inputs and outputs keep their names and order.

    Args:
        function: Takes a list of the `weights` and then the inputs, and returns tensors by name.
        specs: The inputs' names, shapes and types.
        weights: The large tensors. They bypass the converter, which would hold some forty copies of
            them.
    """
    names: list[str] = []

    def listed(*inputs: tf.Tensor) -> list[tf.Tensor]:
        with handled_by(PlainProducts()):
            results = function(inputs[: len(weights)], *inputs[len(weights) :])
        names[:] = results
        return list(results.values())

    stand_ins = [tf.TensorSpec(x.shape, x.dtype, f"weight_{i}") for i, x in enumerate(weights)]
    specs = [*stand_ins, *specs]
    traced = tf.function(listed, autograph=False).get_concrete_function(*specs)
    try:
        model = _model(traced, [spec.name for spec in specs], names)
        kinds = {node.op_type for each in inside_out(model.graph) for node in each.node}
        if lacking := sorted(kind for kind in kinds if not onnx.defs.has(kind)):
            raise NotImplementedError(f"it has no operation {' or '.join(lacking)}")
        hoist_from_loops(model.graph)
        return _folded(model, {spec.name: x for spec, x in zip(stand_ins, weights, strict=True)})
    except Exception as error:  # the errors of tf2onnx and ONNX Runtime share no other base class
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
            custom_op_handlers={
                "SelectV2": (where, []),
                "Erfc": (erfc, []),
                "BlockLSTMV2": (lstm, []),
            },
            custom_rewriter=[new_axes],
        )
        return optimizer.optimize_graph(found, False, OPTIMIZERS).make_model("weam_tf")


def _folded(model: onnx.ModelProto, weights: dict[str, Any]) -> onnx.ModelProto:
    """Insert the weights and fold the constants, so that loading the model need not do so."""
    used = {name for each in inside_out(model.graph) for node in each.node for name in node.input}
    del model.graph.input[: len(weights)]
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = _level.get()
    options.add_session_config_entry("session.disable_prepacking", "1")
    # The weights go to a file of their own, as a graph cannot hold 2 GB.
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
        onnxruntime.InferenceSession(given, options, disabled_optimizers=DISABLED_OPTIMIZERS)
        return onnx.load(path)
