import collections
import random

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import (
    graph,
    number_pairs,
    repeatable,
    set_progress,
    tiny_batch,
    tiny_model,
    tiny_translator,
)
from tests.runs.test_checkpoint import At, Crash, assert_same, crash
from weam_tf import Method
from weam_tf.base.ids import END
from weam_tf.callbacks import Checkpoint, WarmUp
from weam_tf.evaluation.overlap import edit_distance
from weam_tf.objectives.optimal_completion import _one_of, right_next_words
from weam_tf.ops.random_bits import derive

ALWAYS = {"feed_rate": 1.0}


def time_major(rows):
    return tf.transpose(tf.ragged.constant(rows).to_tensor())


def best_after(prefix, target):
    """By the definition: the next words that leave the least distance within reach."""

    def within_reach(words):
        return min(edit_distance(words + target[k:], target) for k in range(len(target) + 1))

    best = within_reach(prefix)
    # After a right word the rest of the target follows, so that word is no edit itself.
    words = {
        target[k]
        for k in range(len(target))
        if edit_distance(prefix, target[:k]) == best == within_reach([*prefix, target[k]])
    }
    return words | ({END} if edit_distance(prefix, target) == best else set())


def test_the_right_words_are_those_of_brute_force():
    rng = random.Random(0)
    samples, targets = (
        [rng.choices([3, 4, 5], k=rng.randint(1, 6)) for _ in range(100)] for _ in "ab"
    )
    closed = [[*target, END] for target in targets]
    right = right_next_words(time_major(samples), time_major(closed)).numpy()
    for n, (sample, target) in enumerate(zip(samples, targets, strict=True)):
        for i in range(len(sample)):
            ours = {closed[n][k] for k in np.flatnonzero(right[i, :, n])}
            assert ours == best_after(sample[:i], target)


def test_a_word_that_is_right_in_two_places_is_drawn_no_more_often():
    targets = time_major([[3, 3, 4, END]] * 3000)
    right = tf.broadcast_to(tf.constant([True, True, True, False])[:, None], (1, 4, 3000))
    counts = collections.Counter(_one_of(right, targets, derive(tf.range(3000))).numpy()[0])
    assert counts.keys() == {3, 4} and counts[3] == pytest.approx(1500, abs=100)


def test_it_is_teacher_forcing_until_it_samples():
    method = Method.named("optimal-completion", **ALWAYS)
    forced, ours = (tiny_model(m, dropout=0.0, start="bridge") for m in ("teacher-forcing", method))
    ours.take_weights(forced)
    losses = [
        repeatable(m, graph(lambda m=m: m(tiny_batch(), training=True))) for m in (forced, ours)
    ]
    assert not np.allclose(*(loss()["loss"] for loss in losses), atol=0.1)
    set_progress(ours, 0.0)
    assert_allclose(*(m(tiny_batch(), training=True)["loss"] for m in (forced, ours)), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "mixed_bfloat16"])
def test_it_learns_from_samples_alone_under_xla(dtype):
    pairs, test = number_pairs(1000), number_pairs(100, seed=1)
    method = Method.named("optimal-completion", **ALWAYS)
    translator = tiny_translator(method, pairs, width=32, dropout=0.0, start="bridge", dtype=dtype)
    batches = weam_tf.data.batches(
        pairs, translator.source, translator.target, batch_tokens=200, buckets=1
    )
    translator.model.compile(weam_tf.adam(30 * len(batches), 1e-2))
    translator.model.fit(batches, epochs=30, callbacks=[WarmUp(0)], verbose=0)
    outputs = translator.generate(test.sources, beam_size=1)
    assert weam_tf.evaluate(outputs, test.targets, "exact_match")["exact_match"] >= 95


@pytest.mark.slow
def test_it_resumes_exactly_and_is_saved(tmp_path):
    def fit(folder, *more):
        translator = tiny_translator(Method.named("optimal-completion", margin=3.0), pairs)
        batches = weam_tf.data.batches(
            pairs, translator.source, translator.target, batch_tokens=40, buckets=1
        )
        translator.model.compile(weam_tf.adam(16, 1e-2), jit_compile=False)
        callbacks = [WarmUp(), Checkpoint(folder, steps=3), *more]
        translator.model.fit(batches, epochs=2, callbacks=callbacks, verbose=0)
        return translator

    pairs = number_pairs(60)
    with pytest.raises(Crash):
        fit(tmp_path / "broken", At(1, 5, crash))
    whole = fit(tmp_path / "whole")
    assert_same(fit(tmp_path / "broken").model.get_weights(), whole.model.get_weights())
    whole.save(tmp_path / "model.keras")
    assert weam_tf.load(tmp_path).model.objective.options.margin == 3
