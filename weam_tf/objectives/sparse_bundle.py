"""M-WEAM's feed and loss over the likeliest words and the target, for `max_bundle`.

The whole vocabulary is scored once at each position, without a gradient, to find those candidates.
The feed, the loss and their gradients then touch only the candidates. The result is exact whenever
the bundle holds no other word.
"""

from typing import Any

import tensorflow as tf

from weam_tf.base.ids import PAD
from weam_tf.networks.network import Nest, Network
from weam_tf.objectives.feeds.feed import Feed, Prediction
from weam_tf.objectives.feeds.paper_feeds import MarginFeed
from weam_tf.objectives.objective import Record, figures_of
from weam_tf.objectives.token_loss import TokenLoss
from weam_tf.ops.numerics import IMPOSSIBLE
from weam_tf.ops.products import remember
from weam_tf.ops.top_k import top_k

# The target's index among the candidates. Padding keeps its own id as its index.
TARGET = PAD + 1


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

    def score_all_words() -> tuple[tf.Tensor, Record]:
        logits = network.logits(outputs, context)
        figures = figures_of(logits, targets, feed(prediction._replace(logits=logits)))
        return candidates(logits, targets, feed.max_bundle), figures

    words, figures = remember(score_all_words)
    logits = tf.where(words != PAD, network.project_each(words, outputs, context), IMPOSSIBLE)
    indices = tf.where(targets == PAD, PAD, TARGET)
    bundle = feed(prediction._replace(logits=logits, targets=indices), words)
    return bundle.vector, {**figures, "loss": token_loss(logits, indices, bundle.kept)}


def candidates(logits: tf.Tensor, targets: tf.Tensor, count: int) -> tf.Tensor:
    """Return the ids of padding, the target and the `count` likeliest words, for each row.

    A target that is among the likeliest words is replaced there by padding, so no word is repeated.
    """
    best, targets = top_k(logits, count)[1], targets[:, None]
    padding = tf.zeros_like(targets) + PAD
    return tf.concat([padding, targets, tf.where(best == targets, PAD, best)], axis=-1)
