"""Loads a SavedModel as its users would, without weam_tf, and prints what each signature gives.

The Session loader is the path that TF Serving takes.
"""

import json
import sys

import numpy as np
import tensorflow as tf
import tensorflow_text  # noqa: F401 (registers the operations that TF Serving links in)

sys.modules["weam_tf"] = sys.modules["keras_nlp"] = sys.modules["keras_hub"] = None
path, requests = sys.argv[1], json.load(sys.stdin)


def plain(values):
    values = np.asarray(values)
    return np.vectorize(bytes.decode, [object])(values) if values.dtype == object else values


answers = {"session": {}, "object": {}}
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    signatures = tf.compat.v1.saved_model.loader.load(session, ["serve"], path).signature_def
    for name, inputs in requests.items():
        feeds = {signatures[name].inputs[key].name: value for key, value in inputs.items()}
        fetches = {key: output.name for key, output in signatures[name].outputs.items()}
        answers["session"][name] = session.run(fetches, feeds)
loaded = tf.saved_model.load(path)
for name, inputs in requests.items():
    answers["object"][name] = loaded.signatures[name](
        **{k: tf.constant(v) for k, v in inputs.items()}
    )
print(json.dumps(tf.nest.map_structure(lambda x: plain(x).tolist(), answers)))
