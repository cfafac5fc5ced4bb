"""Reporting the share of a corpus's tokens that its vocabulary lacks."""

import logging

from weam_tf.base.errors import InputError
from weam_tf.base.ids import UNKNOWN
from weam_tf.data.corpus import Corpus

# Shares of unknown tokens on either side, above which there is a warning or training is refused.
WARNING_RATE = 0.2
MAX_TRAINING_RATE = 0.8

log = logging.getLogger(__name__)


def report_unknown(corpus: Corpus, kind: str, trains: bool, always: bool = False) -> None:
    """Warn if many tokens are unknown. A word with a spare id for copying counts as known.

    Args:
        corpus: The encoded pairs.
        kind: What the message calls the pairs, such as `"validation pairs"`.
        trains: Whether they are for training. A rate above `MAX_TRAINING_RATE` is then an error.
        always: Whether to log the rates even if they are low.
    """
    sides = corpus.source, corpus.target
    rates = [side.counts(UNKNOWN + 1)[UNKNOWN] / len(side.ids) for side in sides]
    text = (
        f"Unknown tokens in the {kind}: {rates[0]:.1%} of the source, {rates[1]:.1%} of the target."
    )
    if trains and max(rates) > MAX_TRAINING_RATE:
        raise InputError(
            f"{text} The vocabulary does not fit this text. Check --tokenizer-files, --min-count "
            f"and --vocab-size, and with --init-from give --add-words."
        )
    if max(rates) > WARNING_RATE:
        log.warning(f"{text} A subword or character tokenizer would leave fewer unknown.")
    elif always:
        log.info(text)
