"""Sentences a second through `generate`, exact or fast, or requests through a SavedModel."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

import weam_tf
from benchmarks import shapes
from benchmarks.turns import take_turns

folder, beam, through = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
source, target = (
    weam_tf.data.WordTokenizer((folder / f"words.{side}").read_text("utf-8").split())
    for side in ("de", "en")
)
texts = (folder / "input.de").read_text("utf-8").splitlines()
model = weam_tf.Seq2Seq(
    source.vocabulary_size, target.vocabulary_size, width=shapes.WIDTH, layers=shapes.LAYERS
)
translator = weam_tf.TextModel(model, source, target)
options: dict[str, Any] = {
    "beam_size": beam,
    "min_length": shapes.OUTPUT_LENGTH,
    "max_length": shapes.OUTPUT_LENGTH,
}

translator.save(folder / "model.keras")
if through == "fast":
    translator = weam_tf.load(folder / "model.keras", fast=True)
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
