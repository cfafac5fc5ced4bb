"""Scores the final beams by the length rule, and puts their hypotheses in order."""

from weam_tf.decoding.records import BANNED, Array, Arrays, Beams, Hypotheses, Request, possible
from weam_tf.settings.search import SearchOptions


def rank(xp: Arrays, beams: Beams, request: Request, options: SearchOptions) -> Hypotheses:
    """Return the `n_best` hypotheses of each sentence, best first. Samples keep their order.

    The tensors of the final `beams` here lead with the axes `(batch, slots)`.
    """
    found = possible(beams.log_probabilities)
    scores = scores_of(xp, beams, request.length_prior, options)
    if request.calibration is not None:
        calibrated = (beams.log_probabilities + beams.log_normalizers) / request.calibration
        beams = beams._replace(log_probabilities=calibrated)
    if options.sample:
        order = xp.broadcast_to(xp.range(options.slots), xp.shape(found))
    else:
        # An output that never ended is usually a loop, which can score well. It is a last resort.
        found &= beams.finished | ~xp.reduce_any(found & beams.finished, axis=1, keepdims=True)
        _, order = xp.top_k(xp.where(found, scores, BANNED), options.n_best)
    beams, scores, found = xp.map_structure(
        lambda x: xp.gather(x, order, batch_dims=1), (beams, scores, found)
    )
    return Hypotheses(
        ids=xp.where(found[..., None], beams.ids, 0),
        lengths=xp.where(found, beams.lengths, 0),
        log_probabilities=xp.where(found, beams.log_probabilities, BANNED),
        scores=xp.where(found, scores, BANNED),
        finished=found & beams.finished,
        found=found,
        attention=beams.attention,
    )


def scores_of(
    xp: Arrays, beams: Beams, length_prior: Array | None, options: SearchOptions
) -> Array:
    """Return each hypothesis's log-probability, adjusted by the length rule.

    `length_prior` has the log-probability of each output length, `(batch, lengths)`.
    """
    tokens = xp.cast(xp.maximum(beams.lengths + xp.cast(beams.finished, xp.int32), 1), xp.float32)
    if options.length_rule == "mean":
        return beams.log_probabilities / tokens
    if options.length_rule == "gnmt":
        return beams.log_probabilities / ((5 + tokens) / 6) ** options.length_alpha
    if options.length_rule == "prior":
        lengths = xp.minimum(beams.lengths, xp.shape(length_prior)[1] - 1)
        return beams.log_probabilities + xp.gather(length_prior, lengths, batch_dims=1)
    return beams.log_probabilities
