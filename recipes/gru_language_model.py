"""Our three layers in a model that is not ours: a GRU language model fed its own bundles."""

import argparse
from typing import Any

import weam_tf.quiet  # noqa: F401 (before TensorFlow starts to log)

# isort: split
import keras
import numpy as np
from keras import ops

from weam_tf.callbacks import Progress, WarmUp
from weam_tf.layers import MarginRelaxedSoftmax, Ramp, SoftEmbeddingFeed, VAESampler

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=10)
args = parser.parse_args()
WORDS, WIDTH, LENGTH = 12, 32, 5


class LanguageModel(keras.Model):
    """Writes a sentence from a sample that stands for its first word."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.embedding = keras.layers.ReversibleEmbedding(WORDS, WIDTH, True, "glorot_normal")
        self.cell = keras.layers.GRUCell(WIDTH)
        self.sampler = VAESampler(WIDTH, kl_weight=0.01)
        self.bundle = MarginRelaxedSoftmax(margin=1.0)
        self.feed = SoftEmbeddingFeed()

    def call(self, sentences: Any, training: bool = False) -> Any:
        vector = self.embedding(sentences[:, 0])
        state, predictions = [self.sampler(vector, training=training)], []
        for position in range(1, LENGTH):
            hidden, state = self.cell(vector, state)
            logits = self.embedding(hidden, reverse=True)
            predictions.append(logits)
            if training:
                targets = sentences[:, position]
                weights = self.bundle(logits, targets=targets)
                vector = self.feed(weights, self.embedding.embeddings, targets=targets)
            else:
                vector = self.embedding(ops.argmax(logits, axis=-1))
        return ops.stack(predictions, axis=1)


# The language: count upwards from any number.
sentences = (np.arange(1200)[:, None] + np.arange(LENGTH)) % WORDS

keras.utils.set_random_seed(0)
model = LanguageModel()
model.compile(keras.optimizers.Adam(1e-2), keras.losses.SparseCategoricalCrossentropy(True))
schedules = {
    "feed_rate": (model.feed.rate, Ramp(0.0, 1.0)),
    "target_anchor_rate": (model.bundle.target_rate, Ramp(0.5, 0.0, begin=0.5)),
}
model.fit(
    sentences,
    sentences[:, 1:],
    epochs=args.epochs,
    callbacks=[WarmUp(schedules=schedules), Progress()],
    verbose=0,
)

written = model.predict(sentences[:WORDS], verbose=0).argmax(axis=-1)
for first in range(3):
    print(f"{first} -> {written[first]}")
print(f"Free-running accuracy: {np.mean(written == sentences[:WORDS, 1:]):.0%}")
