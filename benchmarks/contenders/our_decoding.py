"""Sentences a second through `generate`, in any of its ways, or requests through a SavedModel."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

import weam_tf
from benchmarks import shapes
from benchmarks.turns import take_turns
from benchmarks.untrained import untrained_translator

folder, beam, through = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
texts = (folder / "input.de").read_text("utf-8").splitlines()
translator = untrained_translator(folder)
options: dict[str, Any] = {
    "beam_size": beam,
    "min_length": shapes.OUTPUT_LENGTH,
    "max_length": shapes.OUTPUT_LENGTH,
}

if through == "fast":
    translator.save(folder / "model.keras")
    translator = weam_tf.load(folder / "model.keras", fast=True)
if through == "onnx":
    translator = weam_tf.load(translator.export(tempfile.mkdtemp(dir=folder), format="onnx"))
if not through.startswith("serve"):
    take_turns(
        lambda: len(translator.generate(texts, batch_size=shapes.DECODING_BATCH, **options)),
    )
else:
    with tempfile.TemporaryDirectory() as scratch:
        path = translator.export(scratch, xla=through == "serve-xla", **options)
        loaded = tf.saved_model.load(path)
    serve, requests = loaded.signatures["serving_default"], texts[:10]
    take_turns(lambda: sum(len(serve(tf.constant([text]))["text"]) for text in requests))
