"""Batches that are sized by token count and padded to a few length buckets."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import DEFAULT_MAX_LENGTH, SPARE_IDS
from weam_tf.data.buckets import choose_buckets
from weam_tf.data.corpus import Corpus
from weam_tf.data.planned import planned
from weam_tf.data.spare_ids import hide_words, hiding_rates
from weam_tf.data.stems import Stems
from weam_tf.data.tokenizers.tokenizer import Tokenizer
from weam_tf.data.unknown_rate import report_unknown
from weam_tf.text.pairs import Pairs

# By default, buckets are added up to this number, while each saves this share of the work.
DEFAULT_MAX_BUCKETS = 8
MIN_SAVED_SHARE = 0.025
# The limit on a batch's source positions, as a multiple of `batch_tokens`. Long sources with short
# targets would otherwise make huge batches.
MAX_SOURCE_TO_TARGET_POSITIONS = 4


def batches(
    pairs: Pairs,
    source: Tokenizer,
    target: Tokenizer,
    *,
    batch_tokens: int = 1024,
    max_length: int = DEFAULT_MAX_LENGTH,
    buckets: int | None = None,
    shuffle: bool = True,
    seed: int = 0,
    sample_weight: Sequence[float] | None = None,
    copy: bool = False,
) -> tf.data.Dataset:
    """Return a dataset of `{"source": ids, "target": ids}` for `fit` and `evaluate`.

    The ids have shape `(batch, length)`, and the dataset knows its number of batches.

    Args:
        pairs: The sentence pairs.
        source: The tokenizer of the sources.
        target: The tokenizer of the targets.
        batch_tokens: The maximum target positions in a batch, padding and end tokens included.
        max_length: A pair with a side of more tokens, or of none, is skipped with a warning.
        buckets: The maximum number of batch shapes. More shapes mean less padding and more
            compiling. By default, shapes are added while each saves 2.5% of the work, up to 8.
        shuffle: Whether each epoch has a new order.
        seed: Fixes the order of each epoch, together with the epoch's number.
        sample_weight: A weight for each pair. The batches then have the key `sample_weight` too.
        copy: For a model that copies: a source's unknown words get spare ids, on both sides. With
            `shuffle`, so do a few known words, which teaches the model to copy unknown ones.

    >>> from weam_tf.data import WordTokenizer
    >>> pairs = Pairs(["a b", "c"], ["x", "y z"])
    >>> source, target = map(WordTokenizer.from_texts, (pairs.sources, pairs.targets))
    >>> next(iter(batches(pairs, source, target, shuffle=False)))["target"].numpy()
    array([[3, 1, 0],
           [4, 5, 1]], dtype=int32)
    """
    corpus = Corpus.encode(pairs, source, target, max_length, sample_weight, copy)
    report_unknown(corpus, "pairs", trains=shuffle)
    return BatchPlan(corpus, batch_tokens, buckets, seed if shuffle else None).dataset()


class BatchPlan:
    """Decides which sentences form each batch of each epoch.

    Args:
        corpus: The encoded pairs.
        batch_tokens, buckets: As in `batches`.
        seed: The seed for shuffling and data augmentation, or None to keep a fixed order.
        stems: If given, it replaces the stems of some pairs in each batch.
        min_hiding_rate: With copying, the minimum probability that a known word is treated as
            unknown. None means the default.
        left_out: Whether each pair is kept out of the batches. Other pairs take the places of
            those, so the shapes and the length of an epoch stay the same.

    Attributes:
        epoch: The number of the next pass over the dataset.
    """

    def __init__(
        self,
        corpus: Corpus,
        batch_tokens: int,
        buckets: int | None,
        seed: int | None,
        stems: Stems | None = None,
        min_hiding_rate: float | None = None,
        left_out: np.ndarray | None = None,
    ) -> None:
        if batch_tokens < 1 or (buckets is not None and buckets < 1):
            raise InputError("batch_tokens and buckets must be at least 1.")
        self.corpus = corpus
        self.seed = seed
        self.epoch = 0
        self._stems = stems
        self._left_out = left_out
        self._hiding_rates = None
        if corpus.copying is not None and seed is not None:
            counts = corpus.source.counts(corpus.copying.vocabulary_size + SPARE_IDS)
            self._hiding_rates = hiding_rates(counts, corpus.copying, min_hiding_rate)
        self._groups_of = functools.lru_cache(1)(self._groups)
        lengths = np.stack([corpus.source.lengths, corpus.target.lengths + 1], axis=1)
        # Each shape must save two batches an epoch, or a small corpus would mostly compile.
        share = 0 if buckets else MIN_SAVED_SHARE
        shapes, bucket_of = choose_buckets(
            lengths, buckets or DEFAULT_MAX_BUCKETS, 2 * batch_tokens, share
        )
        self._members: list[np.ndarray] = []
        # Each bucket's batch size, source length and target length.
        self.shapes: list[tuple[int, int, int]] = []
        for bucket, (source_length, target_length) in enumerate(shapes.tolist()):
            members = np.flatnonzero(bucket_of == bucket)
            positions = max(target_length, source_length / MAX_SOURCE_TO_TARGET_POSITIONS)
            count = math.ceil(len(members) / max(1, int(batch_tokens / positions)))
            self._members.append(members)
            self.shapes.append((math.ceil(len(members) / count), source_length, target_length))

    def __len__(self) -> int:
        return sum(self.batch_counts)

    @property
    def batch_counts(self) -> list[int]:
        """The number of batches of each shape in an epoch."""
        pairs = zip(self._members, self.shapes, strict=True)
        return [math.ceil(len(members) / shape[0]) for members, shape in pairs]

    def example(self, bucket: int) -> tf.data.Dataset:
        """Return a dataset that repeats one batch of a bucket.

        Its batches have the signature of `dataset`'s, so a model traces the same step for both.
        """
        shapes = [shape for _, shape in self._groups_of(0)]
        # `from_generator` is avoided, because with it TensorFlow undoes `keep_freed_memory`.
        place = tf.data.Dataset.from_tensors((0, shapes.index(self.shapes[bucket])))
        return place.map(self._tensors).cache().repeat()

    def describe(self) -> dict[str, Any]:
        """Return what determines the batches: the corpus's digest, the shapes and the seed."""
        return {"sentences": self.corpus.digest(), "batch shapes": self.shapes, "seed": self.seed}

    def dataset(self) -> tf.data.Dataset:
        """Return the batches as a dataset, whose `.plan` is this plan, for `Checkpoint`."""

        def next_batch(epoch: tf.Tensor, number: tf.Tensor) -> tuple[tf.Tensor, Any]:
            epoch = tf.numpy_function(self._epoch_at, [epoch, number], tf.int64)
            return tf.ensure_shape(epoch, ()), self._tensors(epoch, number)

        # tf.data takes milliseconds to set up each mapped function in every epoch, so there is one.
        dataset = tf.data.Dataset.range(len(self)).scan(np.int64(0), next_batch)
        options = tf.data.Options()
        # Keras makes iterators that it never reads. Started early, each would use up an epoch.
        options.experimental_warm_start = False
        # There is nothing to tune, and an epoch can end by waiting a minute for the tuner's thread.
        options.autotune.enabled = False
        # Under a strategy, each worker takes its own rows of every batch.
        options.experimental_distribute.auto_shard_policy = (
            tf.data.experimental.AutoShardPolicy.DATA
        )
        dataset = dataset.apply(tf.data.experimental.assert_cardinality(len(self)))
        return planned(dataset.prefetch(2).with_options(options), self)

    def _epoch_at(self, current: np.int64, number: np.int64) -> np.int64:
        """Return the epoch of a batch. The first batch begins a new one."""
        if number:
            return current
        self.epoch += 1
        return np.int64(self.epoch - 1)

    def _tensors(self, epoch: tf.Tensor, number: tf.Tensor) -> dict[str, tf.Tensor]:
        sides = tf.numpy_function(self._batch, [epoch, number], [tf.int32] * 2)
        source, target = (tf.ensure_shape(ids, (None, None)) for ids in sides)
        if self.corpus.weights is None:
            return {"source": source, "target": target}
        weights = tf.numpy_function(self._weights, [epoch, number], tf.float32)
        return {"source": source, "target": target, "sample_weight": tf.reshape(weights, [-1])}

    def _batch(self, epoch: int, number: int) -> tuple[np.ndarray, np.ndarray]:
        corpus, sentences, (rows, source_length, target_length) = self._contents(epoch, number)
        source = corpus.source.padded(sentences, (rows, source_length), end=False)
        target = corpus.target.padded(sentences, (rows, target_length), end=True)
        if self._stems is not None:
            random = np.random.default_rng([self.seed or 0, epoch, number, 2])
            self._stems.make_up(source, target, random)
        if self._hiding_rates is not None:
            random = np.random.default_rng([self.seed or 0, epoch, number, 1])
            hide_words(source, target, self._hiding_rates, random)
        return source, target

    def _weights(self, epoch: int, number: int) -> np.ndarray:
        corpus, sentences, (rows, _, _) = self._contents(epoch, number)
        weights = np.ones(len(sentences)) if corpus.weights is None else corpus.weights[sentences]
        return np.pad(weights.astype(np.float32), (0, rows - len(sentences)))

    def _contents(self, epoch: int, number: int) -> tuple[Corpus, np.ndarray, tuple[int, int, int]]:
        """Return the corpus that a batch comes from, its sentences' indices, and its shape."""
        return self.corpus, *self._groups_of(int(epoch))[number]

    def _groups(self, epoch: int) -> list[tuple[np.ndarray, tuple[int, int, int]]]:
        """Return the sentence indices and the shape of each batch of an epoch."""
        random = np.random.default_rng([self.seed or 0, epoch])
        groups = []
        for members, shape in zip(self._members, self.shapes, strict=True):
            members = members if self.seed is None else random.permutation(members)
            count = math.ceil(len(members) / shape[0])
            if self._left_out is not None:
                kept = members[~self._left_out[members]]
                members = np.resize(kept, len(members)) if len(kept) else kept
            groups += [(sentences, shape) for sentences in np.array_split(members, count)]
        return groups if self.seed is None else [groups[i] for i in random.permutation(len(groups))]
