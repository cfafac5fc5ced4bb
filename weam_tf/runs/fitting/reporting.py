"""The messages that describe a run's data before training, and its score afterwards."""

import logging

import numpy as np
import tensorflow as tf

from weam_tf.answering.onnx.summary import described_origin
from weam_tf.base.ids import UNKNOWN
from weam_tf.data import Tokenizer
from weam_tf.evaluation.intervals import ACCURACY, described_accuracy
from weam_tf.evaluation.names import LOWER_IS_BETTER
from weam_tf.evaluation.trivial import LOOKING_UP, best_trivial
from weam_tf.runs.fitting.run_setup import Setup
from weam_tf.text.lines import is_blank, printable

# The most tokens to show of each side of the example pair.
SHOWN_TOKENS = 24
# With fewer steps or fewer pairs than these, a model has seldom begun to learn.
FEW_STEPS = 300
FEW_PAIRS = 500
# An accuracy on fewer sources than this can be ten points off.
FEW_SOURCES = 100
# On fewer validation pairs than this, a good model often ties with a baseline.
MIN_PAIRS_TO_JUDGE = 10

log = logging.getLogger(__name__)


def log_setup(setup: Setup) -> None:
    """Log a tokenised pair, the device, and the sizes of the data and of the model."""
    settings, model, data = setup.settings, setup.model, setup.data
    source, target = next(pair for pair in data.valid if not any(map(is_blank, pair)))
    log.info(f"A pair as tokens: {_tokens(data.source, source)} -> {_tokens(data.target, target)}")
    if beyond := _count_unreachable(setup):
        log.info(
            f"{beyond:,} of the {len(data.valid):,} validation pairs were skipped, or have a token "
            f"that the model cannot write. At most {100 - 100 * beyond / len(data.valid):.1f}% of "
            f"them can come out exactly right."
        )
    if origin := model.network.origin:
        log.info(f"Pretrained: {printable(described_origin(origin))}.")
    replicas = model.distribute_strategy.num_replicas_in_sync
    xla = "on" if model.jit_compile else "for the update" if model.compiles_update else "off"
    device = "GPU" if tf.config.list_logical_devices("GPU") else "CPU"
    log.info(
        f"Training on {device}{f' x {replicas}' if replicas > 1 else ''} "
        f"in {settings.precision} with XLA {xla}."
    )
    steps = "" if settings.minutes and not settings.steps else f", {setup.steps:,} steps"
    log.info(
        f"{settings.method}: {len(data.train):,} pairs, {data.source.vocabulary_size:,} and "
        f"{data.target.vocabulary_size:,} ids, {model.count_params():,} weights{steps}."
    )


def log_score(setup: Setup, score: float, name: str) -> None:
    """Log the validation score beside the best trivial baseline's, and warn if it is no better.

    `name` is what the message calls the model.
    """
    check, data = setup.validation, setup.data
    sources, references = check.sources_and_references()
    way, trivial = best_trivial(
        sources, references, check.metric, check.tokenize, data.memory, data.source.tagged
    )
    message = f"{name} scored {score:.2f} {check.metric} on validation, against {trivial:.2f} for"
    message += f" {way}."
    if check.metric == ACCURACY:
        message += f" That is {described_accuracy(score, len(sources))}."
        if len(sources) < FEW_SOURCES and not setup.settings.valid:
            message += " For a closer estimate, run weam check."
    log.info(message)
    if score >= trivial if check.metric in LOWER_IS_BETTER else score <= trivial:
        log.warning(f"The model is no better than {way}. {_likeliest_cause(setup, way, trivial)}")


def _likeliest_cause(setup: Setup, way: str, trivial: float) -> str:
    """Explain why the model did not beat the baseline named `way`, which scored `trivial`."""
    pairs = len(setup.data.train)
    if trivial == (0 if setup.validation.metric in LOWER_IS_BETTER else 100):
        return "That gets every validation pair right, so they cannot show what a model adds."
    if _count_unreachable(setup) > len(setup.data.valid) / 2:
        return "Most validation targets hold a token that it cannot write. Try --tokenizer char."
    if setup.steps < FEW_STEPS and not setup.model.network.origin:
        return f"It trained for only {setup.steps:,} steps. Run it again with more --epochs."
    if way == LOOKING_UP:
        return "Many validation sources are in the training pairs. Validate on new ones."
    if (held_out := len(setup.data.valid)) < MIN_PAIRS_TO_JUDGE:
        return f"With only {held_out} validation pairs, that may be chance."
    if pairs < FEW_PAIRS:
        return f"The likeliest cause is that {pairs:,} pairs are too few for this task."
    return (
        "The likeliest cause is that a source does not hold what its target needs. Check the "
        "columns, and that the two sides are aligned."
    )


def _tokens(tokenizer: Tokenizer, text: str) -> str:
    """Return the first tokens of a text for display, with a visible sign for a space token."""
    tokens = [token.decode() for token in tokenizer.split([text])[0].numpy()]
    shown = ["\u2423" if token == " " else token for token in tokens[:SHOWN_TOKENS]]
    return printable(" ".join(shown) + " ..." * (len(tokens) > SHOWN_TOKENS))


def _count_unreachable(setup: Setup) -> int:
    """Count the validation pairs that no model with these tokenizers could get right."""
    target = setup.run_batches.encoded_valid.target
    rows = np.repeat(np.arange(len(target.lengths)), target.lengths)
    unwritable = len(np.unique(rows[target.ids == UNKNOWN]))
    return unwritable + len(setup.data.valid) - len(target.lengths)
