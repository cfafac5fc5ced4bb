import functools

import numpy as np
import tensorflow as tf

import weam_tf
from benchmarks import shapes


class RealBatches:
    """The training batches of a folder with train.de and train.en."""

    def __init__(self, folder: str, buckets: int | None = None) -> None:
        pairs = weam_tf.data.read_pairs(f"{folder}/train.de", f"{folder}/train.en")
        self.source, self.target = (
            weam_tf.data.WordTokenizer.from_texts(texts, shapes.MIN_COUNT)
            for texts in (pairs.sources, pairs.targets)
        )
        self.sizes = (self.source.vocabulary_size, self.target.vocabulary_size)
        self.batches = weam_tf.data.batches(
            pairs, self.source, self.target, batch_tokens=shapes.BATCH_TOKENS, buckets=buckets
        )

    def one_of_each_shape(self) -> tf.data.Dataset:
        plan = self.batches.plan
        examples = (plan.example(bucket).take(1) for bucket in range(len(plan.shapes)))
        return functools.reduce(tf.data.Dataset.concatenate, examples)

    def padding(self, *sides: str) -> float:
        epoch = self.batches.as_numpy_iterator()
        return float(np.mean(np.concatenate([b[s].ravel() for b in epoch for s in sides]) == 0))
