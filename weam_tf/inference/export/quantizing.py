"""Quantises the weights of an ONNX graph's matrix products and embedding tables to 8 bits.

Each row of a product's input gets its own scale. ONNX Runtime's quantiser has one scale for the
whole batch, which would make a text's output depend on the other texts in its batch.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from weam_tf.inference.export.onnx_editing import drop_unused_initializers, inside_out

Nodes = list[onnx.NodeProto]

# A matrix with fewer weights saves too little to be worth its rounding error.
MIN_QUANTIZED_WEIGHTS = 2**14
LARGEST = 127  # the largest magnitude of an 8-bit weight
TINY = 1e-20  # the floor on the range of a row or column, which avoids dividing by 0
# A processor without VNNI adds two products in 16 bits, which larger weights would overflow.
LARGEST_IN_PRODUCT = 64
# A matrix with at least this many columns for each row projects onto a vocabulary, and rotating its
# input costs little.
WIDE = 8


def quantize(graph: onnx.GraphProto) -> None:
    """Quantise the graph's large matrices to 8 bits, in place."""
    rounding = _Rounding(graph)
    for each in inside_out(graph):
        nodes = [new for node in each.node for new in rounding.rewritten(node)]
        each.ClearField("node")
        each.node.extend(nodes)
    drop_unused_initializers(graph)
    graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in rounding.added.items())


class _Rounding:
    """Rewrites the nodes that use a large matrix, and collects the new tensors in `added`."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.added: dict[str, np.ndarray] = {}
        self.matrices = {
            tensor.name: tensor
            for tensor in graph.initializer
            if tensor.data_type == TensorProto.FLOAT
            and len(tensor.dims) == 2
            and np.prod(tensor.dims) >= MIN_QUANTIZED_WEIGHTS
        }

    def rewritten(self, node: onnx.NodeProto) -> Nodes:
        if node.op_type == "MatMul" and node.input[1] in self.matrices:
            return self._product(*node.input, *node.output)
        by_row = not any(attribute.i for attribute in node.attribute)
        if node.op_type == "Gather" and node.input[0] in self.matrices and by_row:
            return self._rows(*node.input, *node.output)
        return [node]

    def _product(self, x: str, name: str, y: str) -> Nodes:
        matrix, nodes = numpy_helper.to_array(self.matrices[name]), Nodes()

        def then(operation: str, *inputs: str, domain: str = "") -> str:
            nodes.append(helper.make_node(operation, inputs, [f"{y}/{len(nodes)}"], domain=domain))
            return nodes[-1].output[0]

        if matrix.shape[1] >= WIDE * len(matrix):
            # A few huge features would leave the others no bits. A rotation spreads them out.
            draws = np.random.default_rng(0).normal(size=(len(matrix), len(matrix)))
            rotation = np.linalg.qr(draws)[0].astype(np.float32)
            x, matrix = then("MatMul", x, self._add(f"{name}/turn", rotation)), rotation.T @ matrix
        integers, scales = _rounded(matrix, 0, LARGEST_IN_PRODUCT)
        weights = self._add(f"{name}/integers", integers)
        step, zero = self._add("step", np.float32(1 / LARGEST)), self._add("zero", np.uint8(128))
        largest = then("ReduceMax", then("Abs", x), self._add("last_axis", np.array([-1])))
        extent = then("Max", largest, self._add("tiny", np.float32(TINY)))
        x = then("QuantizeLinear", then("Div", x, extent), step, zero)
        operands = x, weights, step, self._add(f"{name}/scales", scales[0]), zero
        product = then("MatMulIntegerToFloat", *operands, domain="com.microsoft")
        return [*nodes, helper.make_node("Mul", [product, extent], [y])]

    def _rows(self, name: str, ids: str, y: str) -> Nodes:
        integers, scales = _rounded(numpy_helper.to_array(self.matrices[name]), 1, LARGEST)
        return [
            helper.make_node("Gather", [self._add(f"{name}/rows", integers), ids], [f"{y}/rows"]),
            helper.make_node("Gather", [self._add(f"{name}/sizes", scales), ids], [f"{y}/sizes"]),
            helper.make_node("Cast", [f"{y}/rows"], [f"{y}/floats"], to=TensorProto.FLOAT),
            helper.make_node("Mul", [f"{y}/floats", f"{y}/sizes"], [y]),
        ]

    def _add(self, name: str, values: np.ndarray | np.generic) -> str:
        self.added[f"int8/{name}"] = np.asarray(values)
        return f"int8/{name}"


def _rounded(matrix: np.ndarray, axis: int, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix as integers up to `largest`, and the scale of each column or row."""
    scales = np.maximum(np.abs(matrix).max(axis, keepdims=True), TINY) / largest
    return np.round(matrix / scales).astype(np.int8), scales
