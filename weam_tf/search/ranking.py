"""From the last beams to results in order."""

import tensorflow as tf

from weam_tf.search.records import BANNED, Beams, Hypotheses, possible
from weam_tf.settings.search import SearchOptions


def rank(beams: Beams, length_prior: tf.Tensor | None, options: SearchOptions) -> Hypotheses:
    """`beams` is batch-major here. Samples stay in the order of their slots."""
    found = possible(beams.log_probabilities)
    scores = _scores(beams, length_prior, options)
    if options.sample:
        order = tf.broadcast_to(tf.range(options.slots), tf.shape(found))
    else:
        # An output that never ended is usually a loop, which can score well. It is a last resort.
        found &= beams.finished | ~tf.reduce_any(found & beams.finished, axis=1, keepdims=True)
        order = tf.math.top_k(tf.where(found, scores, BANNED), options.n_best).indices
    beams, scores, found = tf.nest.map_structure(
        lambda x: tf.gather(x, order, batch_dims=1), (beams, scores, found)
    )
    return Hypotheses(
        ids=tf.where(found[..., None], beams.ids, 0),
        lengths=tf.where(found, beams.lengths, 0),
        log_probabilities=tf.where(found, beams.log_probabilities, BANNED),
        scores=tf.where(found, scores, BANNED),
        finished=found & beams.finished,
        found=found,
        attention=beams.attention,
    )


def _scores(beams: Beams, length_prior: tf.Tensor | None, options: SearchOptions) -> tf.Tensor:
    tokens = tf.cast(tf.maximum(beams.lengths + tf.cast(beams.finished, tf.int32), 1), tf.float32)
    if options.length_rule == "mean":
        return beams.log_probabilities / tokens
    if options.length_rule == "gnmt":
        return beams.log_probabilities / ((5 + tokens) / 6) ** options.length_alpha
    if options.length_rule == "prior":
        lengths = tf.minimum(beams.lengths, tf.shape(length_prior)[1] - 1)
        return beams.log_probabilities + tf.gather(length_prior, lengths, batch_dims=1)
    return beams.log_probabilities
