"""Changes to a finished ONNX graph."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

ALIGNMENT = 64  # bytes; each tensor in a file of weights starts at a multiple of this
# A loop's inputs begin with its count and its condition, and its body's outputs with the latter.
FIRST_CARRIED = 2


def inside_out(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """Yield the bodies of the graph's loops and branches, innermost first, and then the graph."""
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("g"):
            yield from inside_out(attribute.g)
    yield graph


def store(tensor: onnx.TensorProto, file: BinaryIO, offset: int | None = None) -> int:
    """Move a tensor's data to the end of `file`, and return its offset there.

    If `offset` is given, the file already holds the data there, and nothing is written.
    """
    if offset is None:
        file.write(bytes(-file.tell() % ALIGNMENT))
        offset = file.tell()
        file.write(tensor.raw_data)
    place = Path(file.name).name, offset, len(tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, *place)
    tensor.ClearField("raw_data")
    return offset


def hoist_from_loops(graph: onnx.GraphProto) -> None:
    """Make each loop read the values that it never changes from the enclosing graph.

    A loop would otherwise copy those values at every iteration.
    """
    for each in inside_out(graph):
        used = {name for x in inside_out(each) for node in x.node for name in node.input}
        used |= {output.name for output in each.output}
        for loop in (node for node in each.node if node.op_type == "Loop"):
            _hoist(loop, loop.attribute[0].g, used)


def _hoist(loop: onnx.NodeProto, body: onnx.GraphProto, used: set[str]) -> None:
    origins = {node.output[0]: node.input[0] for node in body.node if node.op_type == "Identity"}
    for place in reversed(range(len(loop.output))):
        result, given = body.output[place + 1].name, place + FIRST_CARRIED
        if loop.output[place] in used:
            continue
        if given < len(loop.input):
            if body.input[given].name not in (result, origins.get(result)):
                continue
            alias = onnx.helper.make_node("Identity", [loop.input[given]], [body.input[given].name])
            body.node.insert(0, alias)
            del loop.input[given], body.input[given]
        del loop.output[place], body.output[place + 1]
    _prune(body)


def merge_additions(graph: onnx.GraphProto) -> None:
    """Rewrite `(x + a) + b` as `x + (a + b)` where `a` and `b` are constants.

    The logits get a bias and then their bans, and each addition passes over the whole vocabulary.
    """
    constants = {tensor.name: tensor for tensor in graph.initializer}
    sums: dict[str, onnx.NodeProto] = {}
    for node in graph.node:
        if node.op_type != "Add" or node.input[1] not in constants:
            continue
        if earlier := sums.get(node.input[0]):
            a, b = (to_array(constants[each.input[1]]) for each in (earlier, node))
            total = from_array(np.asarray(a + b), f"{node.output[0]}/constant")
            graph.initializer.append(constants.setdefault(total.name, total))
            node.input[:] = earlier.input[0], total.name
        sums[node.output[0]] = node
    _prune(graph)
    drop_unused_initializers(graph)


def drop_unused_initializers(graph: onnx.GraphProto) -> None:
    """Delete the constants that no node reads and that are not outputs."""
    used = {name for each in inside_out(graph) for node in each.node for name in node.input}
    used |= {output.name for each in inside_out(graph) for output in each.output}
    for place in reversed(range(len(graph.initializer))):
        if graph.initializer[place].name not in used:
            del graph.initializer[place]


def without_last_output(model: onnx.ModelProto) -> onnx.ModelProto:
    """Return a copy of the model without its last output and the nodes that only it needs.

    ONNX Runtime computes every output of a graph, whichever it is asked for.
    """
    shorter = copy.deepcopy(model)
    del shorter.graph.output[-1]
    _prune(shorter.graph)
    return shorter


def _prune(graph: onnx.GraphProto) -> None:
    """Delete the nodes that no output needs. One backward pass suffices, as nodes are sorted."""
    needed = {output.name for output in graph.output}
    for place, node in reversed(list(enumerate(graph.node))):
        if needed.isdisjoint(node.output):
            del graph.node[place]
            continue
        inner = [x for each in node.attribute if each.HasField("g") for x in inside_out(each.g)]
        needed.update(node.input, *(each.input for x in inner for each in x.node))
