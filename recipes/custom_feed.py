"""A method of your own in our decoder: feed the mean of the target and the model's best guess."""

import argparse
import random
from typing import Any

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import keras
from keras import ops

import weam_tf
from weam_tf.layers import Bundle, Feed, Prediction, Ramp

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", default="runs/custom-feed.keras")
args = parser.parse_args()


@keras.saving.register_keras_serializable(package="my_project")
class BlendFeed(Feed):
    """Moves from the target's embedding half-way to the expected embedding. No gradient code."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.share = self.add_weight((), "zeros", name="share", trainable=False)

    def call(self, prediction: Prediction) -> Bundle:
        embeddings = prediction.embeddings
        guess = ops.cast(ops.softmax(prediction.logits), self.compute_dtype) @ embeddings
        target = ops.take(embeddings, prediction.targets, axis=0)
        return Bundle(target + ops.cast(self.share, self.compute_dtype) * (guess - target))

    def schedules(self) -> dict[str, Any]:
        return {"share": (self.share, Ramp(0.0, 0.5))}


# The task: write a number backwards.
rng = random.Random(0)
numbers = [str(rng.randrange(100, 100_000)) for _ in range(3200)]
train = weam_tf.data.Pairs(numbers[200:], [number[::-1] for number in numbers[200:]])
digits = weam_tf.data.CharTokenizer.from_texts(train.sources)
batches = weam_tf.data.batches(train, digits, digits, batch_tokens=256, buckets=1)

keras.utils.set_random_seed(0)
size = digits.vocabulary_size
model = weam_tf.Seq2Seq(size, size, BlendFeed(), width=48, layers=1, dropout=0.0)
model.compile(weam_tf.adam(10 * len(batches), learning_rate=1e-2))
model.fit(
    batches,
    epochs=10,
    callbacks=[weam_tf.callbacks.WarmUp(), weam_tf.callbacks.Progress()],
    verbose=0,
)
weam_tf.TextModel(model, digits, digits).save(args.out)

outputs = weam_tf.load(args.out).generate(numbers[:200])
for number, output in zip(numbers[:3], outputs, strict=False):
    print(f"{number} -> {output}")
scores = weam_tf.evaluate(outputs, [number[::-1] for number in numbers[:200]], "exact_match")
print(f"Exact match: {scores['exact_match']:.0f}%")
