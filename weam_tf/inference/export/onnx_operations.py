"""The operations that tf2onnx converts slowly or wrongly, converted here."""

from typing import Any

import numpy as np
import onnx
from tf2onnx.utils import make_name

from weam_tf.ops.numerics import IMPOSSIBLE


def new_axes(graph: Any, nodes: list[Any]) -> list[Any]:
    """Rewrite slices that only add axes, such as `x[..., None, :]`, as `Unsqueeze`.

    tf2onnx would put an axis in the wrong place.
    """
    for node in nodes:
        if node.type == "StridedSlice" and (axes := _added_axes(node)):
            places = graph.make_const(make_name("axes"), np.array(axes, np.int64))
            node.type, node.skip_conversion = "Unsqueeze", True
            node.attr.clear()
            graph.replace_inputs(node, [node.input[0], places.output[0]])
    return graph.get_nodes()


def _added_axes(node: Any) -> list[int]:
    """Return the axes that a slice adds, or an empty list if the slice does anything else."""
    if not node.inputs[3].is_const():
        return []
    strides = node.inputs[3].get_tensor_value()
    new, rest, begin, end, shrunk = (
        {place for place in range(len(strides)) if node.get_attr_value(f"{x}_mask", 0) >> place & 1}
        for x in ("new_axis", "ellipsis", "begin", "end", "shrink_axis")
    )
    if shrunk or set(strides) != {1} or len(new | rest | begin & end) < len(strides):
        return []
    return [place - len(strides) * any(x < place for x in rest) for place in sorted(new)]


def where(graph: Any, node: Any, _name: str, _arguments: Any) -> None:
    """Convert `SelectV2` to ONNX.

    tf2onnx would multiply by the mask, which is slower and lets a masked NaN through.
    """
    (mask, x, y), known = node.input, [each.is_const() for each in node.inputs]
    if graph.get_dtype(node.output[0]) == onnx.TensorProto.BOOL:
        sides = [mask, x], [graph.make_node("Not", [mask]).output[0], y]
        node.type = "Or"
        graph.replace_inputs(node, [graph.make_node("And", side).output[0] for side in sides])
    elif known[0] and known[2] and node.inputs[2].get_tensor_value() == IMPOSSIBLE:
        # Over a whole vocabulary, banning words by an addition takes a third of the time of
        # `Where`.
        bans = np.where(node.inputs[0].get_tensor_value(as_list=False), 0, np.float32(IMPOSSIBLE))
        node.type = "Add"
        graph.replace_inputs(node, [x, graph.make_const(make_name("bans"), bans).output[0]])
    else:
        node.type = "Where"


def erfc(graph: Any, node: Any, _name: str, _arguments: Any) -> None:
    """Convert `Erfc`, which GELU uses, to `1 - Erf`."""
    one = graph.make_const(make_name("one"), np.array(1, np.float32))
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], graph.make_node("Erf", node.input).output[0]])
