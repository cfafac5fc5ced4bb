"""M-WEAM's feed and loss over a few candidate words, for `max_bundle`.

The whole vocabulary is scored once at each position, without a gradient, to find the likeliest
words. The feed, the loss and their gradients then touch only those, the target and a random sample
of the others. The result is exact whenever the bundle holds only the likeliest words.

Early in training a bundle holds thousands of words. The sample stands in for them in the loss,
which would otherwise never push them down.
"""

import math
from typing import Any

import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.networks.network import Nest, Network
from weam_tf.objectives.feeds.feed import Feed, Prediction
from weam_tf.objectives.feeds.paper_feeds import MarginFeed
from weam_tf.objectives.objective import Record, figures_of
from weam_tf.objectives.token_loss import TokenLoss
from weam_tf.ops.numerics import IMPOSSIBLE, row_max
from weam_tf.ops.products import remember
from weam_tf.ops.random_bits import derive, uniform
from weam_tf.ops.top_k import top_k

# The target's index among the candidates. Padding keeps its own id as its index.
TARGET = PAD + 1
SAMPLES = 32  # for each position


def suits(feed: Feed, token_loss: TokenLoss) -> bool:
    """Return whether the bundle is capped and the loss needs no word outside it."""
    is_capped = type(feed) is MarginFeed and feed.approximates
    is_margin_loss = type(token_loss) is TokenLoss and token_loss.words != "all"
    return is_capped and is_margin_loss and token_loss.smooth_over == "kept"


def feed_and_score(
    feed: Any,
    token_loss: TokenLoss,
    prediction: Prediction,
    network: Network,
    outputs: tf.Tensor,
    context: Nest,
) -> tuple[tf.Tensor, Record]:
    """Return the next input vectors and the record of one position.

    Args:
        feed, token_loss: A pair for which `suits` is true.
        prediction: The position's prediction, without its logits.
        network: The network that is trained.
        outputs, context: The arguments of its `project`.
    """
    targets = prediction.targets

    def score_all_words() -> tuple[tf.Tensor, tf.Tensor, Record]:
        logits = network.logits(outputs, context)
        figures = figures_of(logits, targets, feed(prediction._replace(logits=logits)))
        return *candidates(logits, targets, feed.max_bundle, prediction.seed), figures

    words, counts, figures = remember(score_all_words)
    logits = tf.where(words != PAD, network.project_each(words, outputs, context), IMPOSSIBLE)
    indices = tf.where(targets == PAD, PAD, TARGET)
    bundle = feed(prediction._replace(logits=logits, targets=indices), words)
    loss = _margin_loss(logits, bundle.kept, counts, token_loss)
    return bundle.vector, {**figures, "loss": tf.where(targets != PAD, loss, 0)}


def candidates(
    logits: tf.Tensor, targets: tf.Tensor, count: int, seed: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return each row's candidate ids, and the number of words that each stands for.

    The candidates are padding, the target, the `count` likeliest words and the sample. One that
    repeats the target or one of the likeliest words is replaced by padding, which stands for none.
    """
    best, targets = top_k(logits, count)[1], targets[:, None]
    padding = tf.zeros_like(targets) + PAD
    sure = tf.concat([padding, targets, tf.where(best == targets, PAD, best)], axis=-1)

    # Most tokenizers number their commonest words first, so the ids are drawn log-uniformly.
    size = logits.shape[-1]
    draws = uniform(derive(*tf.unstack(seed)), [tf.shape(logits)[0], SAMPLES])
    drawn = tf.minimum(tf.floor(size**draws), size - 1)
    expected_draws = SAMPLES * tf.math.log1p(1 / drawn) / math.log(size)
    sample = tf.cast(drawn, tf.int32)
    sample = tf.where(tf.reduce_any(sample[:, :, None] == sure[:, None], axis=-1), PAD, sample)

    words = tf.concat([sure, sample], axis=-1)
    counts = tf.concat([tf.ones_like(sure, tf.float32), 1 / expected_draws], axis=-1)
    return words, tf.cast(tf.where(words != PAD, counts, 0), logits.dtype)


def _margin_loss(
    logits: tf.Tensor, kept: tf.Tensor, counts: tf.Tensor, token_loss: TokenLoss
) -> tf.Tensor:
    """Return the loss of `token_loss`, with each kept candidate counted `counts` times."""
    if token_loss.words == "kept-and-target":
        kept |= tf.range(logits.shape[-1]) == TARGET
    counts = tf.where(kept, counts, 0)
    shifted = logits - row_max(logits)
    log_total = tf.math.log(tf.reduce_sum(counts * tf.exp(shifted), axis=-1))
    mean = tf.reduce_sum(counts * shifted, axis=-1) / tf.reduce_sum(counts, axis=-1)
    smoothing = token_loss.label_smoothing
    loss = log_total - (1 - smoothing) * shifted[:, TARGET] - smoothing * mean
    return tf.where(kept[:, TARGET], loss, 0)
