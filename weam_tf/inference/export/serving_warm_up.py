"""The requests that TF Serving runs when it loads a model, so that a client's first is not slow.

Each is a `PredictionLog`. The package that defines it would be one more for every user to install,
so the few fields are written here by number. The tests read them with that package.
"""

from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf
from google.protobuf.wrappers_pb2 import BytesValue

PREDICT_LOG, REQUEST, MODEL_SPEC, SIGNATURE_NAME, INPUTS, KEY, VALUE = 6, 1, 1, 3, 2, 1, 2
LENGTH_DELIMITED = 2


def write_warm_up(export: Path, requests: Mapping[str, Mapping[str, tf.Tensor]]) -> None:
    (folder := export / "assets.extra").mkdir()
    with tf.io.TFRecordWriter(str(folder / "tf_serving_warmup_requests")) as file:
        for signature, inputs in requests.items():
            request = _field(MODEL_SPEC, _field(SIGNATURE_NAME, signature.encode()))
            for name, tensor in inputs.items():
                value = tf.make_tensor_proto(tensor.numpy()).SerializeToString()
                request += _field(INPUTS, _field(KEY, name.encode()) + _field(VALUE, value))
            file.write(_field(PREDICT_LOG, _field(REQUEST, request)))


def _field(number: int, content: bytes) -> bytes:
    with_length = BytesValue(value=content).SerializeToString()[1:]
    return bytes([number << 3 | LENGTH_DELIMITED]) + with_length
