"""Measurements that show how a model copes with inputs that teacher forcing never gives it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.data import Pairs
from weam_tf.data.batching import BatchPlan
from weam_tf.data.corpus import Corpus
from weam_tf.data.spare_ids import ids_for_copying, tokens_of_ids
from weam_tf.inference import TextModel
from weam_tf.inference.graphs.text_graphs import Graphs
from weam_tf.portable.margin_relaxed_softmax import MarginRelaxedSoftmax

# The standard deviations of the noise on the decoder's inputs.
SIGMAS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
MAX_DISTANCE = 10  # in tokens after the wrong word
MAX_BUNDLE_WORDS = 5  # listed for each step


def input_size(model: TextModel, pairs: Pairs) -> float:
    """Return the root mean square of the vectors that the targets would feed to the decoder."""
    inputs = model.model.network.embed(model.target.encode(pairs.targets).flat_values)
    return float(np.sqrt(np.mean(np.square(inputs))))


def noise_curves(
    model: TextModel, pairs: Pairs, score: Callable[[list[str]], float]
) -> dict[str, Any]:
    """Return greedy scores under Gaussian noise on the decoder's inputs (the paper's Figure 4).

    The curve `absolute` takes each sigma as it is. The curve `relative` multiplies sigma by the
    inputs' root mean square, so that a model cannot win by having large embeddings.

    Args:
        model: The model to probe.
        pairs: The test pairs.
        score: A function that scores the outputs for `pairs.sources`.
    """
    size = input_size(model, pairs)

    def curve(scale: float) -> list[float]:
        return [
            score(model.generate(pairs.sources, beam_size=1, input_noise=scale * sigma, warn=False))
            for sigma in SIGMAS
        ]

    return {"sigma": SIGMAS, "input_rms": size, "absolute": curve(1), "relative": curve(size)}


def recovery(model: TextModel, pairs: Pairs) -> dict[str, Any]:
    """Return the accuracy lost, in points, at each distance after a wrong word in a gold prefix.

    The wrong word's position is random, and the word is drawn from the references' own words.
    """
    copy = bool(model.model.network.spare_ids)
    corpus = Corpus.encode(pairs, model.source, model.target, model.max_source_length, copy=copy)
    spec = dict.fromkeys(("source", "target"), tf.TensorSpec([None, None], tf.int32))
    predict = tf.function(lambda batch: model.model(batch)["prediction"], [spec], autograph=False)
    random = np.random.default_rng(0)
    lost, seen = np.zeros((2, MAX_DISTANCE + 1))
    for batch in BatchPlan(corpus, 1024, buckets=4, seed=None).dataset().as_numpy_iterator():
        gold, rows = batch["target"], np.arange(len(batch["target"]))
        places = random.integers(np.maximum((gold != PAD).sum(axis=1) - 1, 1))
        corrupted = gold.copy()
        corrupted[rows, places] = random.choice(corpus.target.ids, len(rows))
        changed = corrupted[rows, places] != gold[rows, places]
        clean, after = (predict({**batch, "target": x}).numpy() == gold for x in (gold, corrupted))
        distance = np.arange(gold.shape[1]) - places[:, None]
        counted = changed[:, None] & (gold != PAD) & (distance >= 1) & (distance <= MAX_DISTANCE)
        np.add.at(lost, distance[counted], (clean.astype(int) - after)[counted])
        np.add.at(seen, distance[counted], 1)
    distances = np.flatnonzero(seen)
    return {
        "distance": distances.tolist(),
        "accuracy_lost": (100 * lost[distances] / seen[distances]).tolist(),
        "tokens": seen[distances].astype(int).tolist(),
    }


def margin_of(model: TextModel) -> float:
    """Return the margin of the model's feed, or 1 if the feed has none."""
    return getattr(model.model.method.feed, "margin", 1.0)


def bundles(model: TextModel, source: str, reference: str) -> list[dict[str, Any]]:
    """Return the words that M-WEAM would feed at each step of a reference (the paper's Figure 1).

    The bundles come from the raw logits and are anchored on the best word, with the margin that
    `margin_of` gives.

    Returns:
        For each step, the `target` word, the bundle's `size`, and its heaviest `words` with their
            weights.
    """
    graphs = Graphs(model.model, model.source, model.target, model.max_source_length, 1.0, None)
    forced = graphs.logits(tf.constant([source]), tf.constant([reference]))
    weights = MarginRelaxedSoftmax(margin_of(model))(forced["logits"][0]).numpy()
    ids = tf.range(weights.shape[-1])[None]
    tokens = model.source.split([source]).to_tensor()
    if model.model.network.spare_ids:
        (source_ids,) = ids_for_copying(model.source, tf.RaggedTensor.from_tensor(tokens))
        words = tokens_of_ids(model.target, ids, source_ids.to_tensor(), tokens)
    else:
        words = model.target.tokens_of(ids)
    vocabulary = [word.decode() for word in words[0].numpy()]
    return [
        {
            "target": vocabulary[target],
            "size": int(np.count_nonzero(row)),
            "words": {
                vocabulary[word]: float(row[word])
                for word in np.argsort(-row)[:MAX_BUNDLE_WORDS]
                if row[word]
            },
        }
        for target, row in zip(forced["ids"][0].numpy(), weights, strict=True)
    ]
