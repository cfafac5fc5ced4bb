"""How much of a text its vocabulary lacks."""

import logging

from weam_tf.base.errors import InputError
from weam_tf.base.ids import UNKNOWN
from weam_tf.data.corpus import Corpus

HIGH, ABSURD = 0.2, 0.8

log = logging.getLogger(__name__)


def report_unknown(corpus: Corpus, kind: str, trains: bool, always: bool = False) -> None:
    """Warn of a high rate, and refuse to train on an absurd one. A word to copy is not unknown."""
    sides = corpus.source, corpus.target
    rates = [side.counts(UNKNOWN + 1)[UNKNOWN] / len(side.ids) for side in sides]
    text = (
        f"Unknown tokens in the {kind}: {rates[0]:.1%} of the source, {rates[1]:.1%} of the target."
    )
    if trains and max(rates) > ABSURD:
        raise InputError(
            f"{text} The vocabulary does not fit this text. Check --tokenizer-files, --min-count "
            f"and --vocab-size, and with --init-from give --add-words."
        )
    if max(rates) > HIGH:
        log.warning(f"{text} Subwords or characters would know more.")
    elif always:
        log.info(text)
