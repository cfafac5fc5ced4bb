"""Finds an ONNX graph's large tensors in the bytes of the export's weights file.

The small install has no `onnx` package, so the few fields of onnx.proto are read here by number.
"""

import collections
from typing import Any

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from weam_tf.answering.onnx.folder import WEIGHTS

# Field numbers in onnx.proto, each named after its message and its field.
MODEL_GRAPH = 7
GRAPH_INITIALIZER = 5
TENSOR_DIMS = 1
TENSOR_DATA_TYPE = 2
TENSOR_NAME = 8
TENSOR_EXTERNAL_DATA = 13
ENTRY_KEY = 1
ENTRY_VALUE = 2
# NumPy's name for each `TensorProto.DataType`.
DTYPES = {1: "f4", 2: "u1", 3: "i1", 4: "u2", 5: "i2", 6: "i4", 7: "i8", 9: "?", 10: "f2"}
DTYPES |= {11: "f8", 12: "u4", 13: "u8"}


def external_tensors(model: bytes, weights: bytes) -> dict[str, np.ndarray]:
    """Return views of `weights` for the tensors that a serialized model keeps there, by name."""
    tensors = {}
    (graph,) = _fields(model)[MODEL_GRAPH]
    for tensor in map(_fields, _fields(graph)[GRAPH_INITIALIZER]):
        entries = map(_fields, tensor[TENSOR_EXTERNAL_DATA])
        place = {x[ENTRY_KEY][0].decode(): x[ENTRY_VALUE][0].decode() for x in entries}
        if not place:
            continue
        if place["location"] != WEIGHTS:
            raise ValueError(f"it keeps a tensor outside {WEIGHTS}")
        dtype = DTYPES[tensor[TENSOR_DATA_TYPE][0]]
        name = tensor[TENSOR_NAME][0].decode()
        tensors[name] = np.ndarray(tensor[TENSOR_DIMS], dtype, weights, int(place["offset"]))
    return tensors


def _fields(message: bytes) -> dict[int, list[Any]]:
    """Return the values of each field of a protocol buffer, by the field's number."""
    fields = collections.defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):
        fields[field.field_number].append(field.data)
    return fields
