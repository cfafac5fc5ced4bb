"""8-bit weights for a graph's products and tables.

Each row of a product's input gets its own scale. ONNX Runtime's quantiser has one for the whole
batch, by which a text's output would depend on the texts beside it.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from weam_tf.export.onnx_editing import inside_out

# A smaller matrix saves too little to be worth its rounding.
LEAST_WEIGHTS = 2**14
LARGEST = 127
CONSTANTS = {
    "int8/last_axis": np.array([-1]),
    "int8/tiny": np.array(1e-20, np.float32),
    "int8/step": np.array(1 / LARGEST, np.float32),
    "int8/zero": np.array(128, np.uint8),
}


def quantize(graph: onnx.GraphProto) -> None:
    """In place."""
    matrices = {
        tensor.name: tensor
        for tensor in graph.initializer
        if tensor.data_type == TensorProto.FLOAT
        and len(tensor.dims) == 2
        and np.prod(tensor.dims) >= LEAST_WEIGHTS
    }
    added = dict(CONSTANTS)

    def rounded(name: str, axis: int, by: float) -> tuple[str, str]:
        """The names of its integers, and of the scale of each column or row."""
        integers, scales = f"{name}/int8_{axis}", f"{name}/scales_{axis}"
        if integers not in added:
            matrix = numpy_helper.to_array(matrices[name])
            scale = np.maximum(np.abs(matrix).max(axis, keepdims=True), 1e-20) / LARGEST
            added[integers] = np.round(matrix / scale).astype(np.int8)
            added[scales] = (scale if axis else scale[0]) * np.float32(by)
        return integers, scales

    def rewritten(node: onnx.NodeProto) -> list[onnx.NodeProto]:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            return _product(node, *rounded(node.input[1], 0, 1 / LARGEST))
        by_row = not any(attribute.i for attribute in node.attribute)
        if node.op_type == "Gather" and node.input[0] in matrices and by_row:
            return _rows(node, *rounded(node.input[0], 1, 1))
        return [node]

    for each in inside_out(graph):
        nodes = [new for node in each.node for new in rewritten(node)]
        each.ClearField("node")
        each.node.extend(nodes)
    used = {name for each in inside_out(graph) for node in each.node for name in node.input}
    for place in reversed(range(len(graph.initializer))):
        if (name := graph.initializer[place].name) in matrices and name not in used:
            del graph.initializer[place]
    graph.initializer.extend(numpy_helper.from_array(added[x], x) for x in added if x in used)


def _product(node: onnx.NodeProto, integers: str, scales: str) -> list[onnx.NodeProto]:
    (x, _), (y,) = node.input, node.output
    return [
        helper.make_node("Abs", [x], [f"{y}/sizes"]),
        helper.make_node("ReduceMax", [f"{y}/sizes", "int8/last_axis"], [f"{y}/largest"]),
        helper.make_node("Max", [f"{y}/largest", "int8/tiny"], [f"{y}/range"]),
        helper.make_node("Div", [x, f"{y}/range"], [f"{y}/unit"]),
        helper.make_node("QuantizeLinear", [f"{y}/unit", "int8/step", "int8/zero"], [f"{y}/x"]),
        helper.make_node("MatMulInteger", [f"{y}/x", integers, "int8/zero"], [f"{y}/sums"]),
        helper.make_node("Cast", [f"{y}/sums"], [f"{y}/floats"], to=TensorProto.FLOAT),
        helper.make_node("Mul", [f"{y}/floats", scales], [f"{y}/by_column"]),
        helper.make_node("Mul", [f"{y}/by_column", f"{y}/range"], [y]),
    ]


def _rows(node: onnx.NodeProto, integers: str, scales: str) -> list[onnx.NodeProto]:
    (_, ids), (y,) = node.input, node.output
    return [
        helper.make_node("Gather", [integers, ids], [f"{y}/integers"]),
        helper.make_node("Gather", [scales, ids], [f"{y}/scales"]),
        helper.make_node("Cast", [f"{y}/integers"], [f"{y}/floats"], to=TensorProto.FLOAT),
        helper.make_node("Mul", [f"{y}/floats", f"{y}/scales"], [y]),
    ]
