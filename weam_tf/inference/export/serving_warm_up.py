"""The requests that TF Serving runs when it loads a model, so that a client's first is not slow.

Each is a `PredictionLog`. The package that defines it would be one more for every user to install,
so the few fields are written here by number. The tests read them with that package.
"""

from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf
from google.protobuf.wrappers_pb2 import BytesValue

# Field numbers in TF Serving's protocol buffers.
PREDICT_LOG = 6  # of PredictionLog
REQUEST = 1  # of PredictLog
MODEL_SPEC = 1  # of PredictRequest
SIGNATURE_NAME = 3  # of ModelSpec
INPUTS = 2  # of PredictRequest
KEY = 1  # of a map's entry
VALUE = 2  # of a map's entry
LENGTH_DELIMITED = 2  # the wire type of strings and nested messages


def write_warm_up(export: Path, requests: Mapping[str, Mapping[str, tf.Tensor]]) -> None:
    """Write the warm-up file into `export`. `requests` holds the inputs for each signature."""
    (folder := export / "assets.extra").mkdir()
    with tf.io.TFRecordWriter(str(folder / "tf_serving_warmup_requests")) as file:
        for signature, inputs in requests.items():
            request = _field(MODEL_SPEC, _field(SIGNATURE_NAME, signature.encode()))
            for name, tensor in inputs.items():
                value = tf.make_tensor_proto(tensor.numpy()).SerializeToString()
                request += _field(INPUTS, _field(KEY, name.encode()) + _field(VALUE, value))
            file.write(_field(PREDICT_LOG, _field(REQUEST, request)))


def _field(number: int, content: bytes) -> bytes:
    """Encode `content` as the length-delimited field `number` of a protocol buffer."""
    with_length = BytesValue(value=content).SerializeToString()[1:]
    return bytes([number << 3 | LENGTH_DELIMITED]) + with_length
