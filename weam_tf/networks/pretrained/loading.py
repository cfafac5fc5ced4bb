"""Loads a checkpoint's weights into a network, and prepares the network for a corpus."""

import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD
from weam_tf.data.corpus import Corpus
from weam_tf.networks.pretrained.architectures import weights_of
from weam_tf.networks.pretrained.checkpoint import OUTPUT, Checkpoint
from weam_tf.networks.pretrained.network import Pretrained

# By default the embeddings are frozen if at most this share of the tokens are new words. The layers
# can learn to use a few random embeddings, but a larger number must be trained.
MAX_NEW_SHARE_TO_FREEZE = 0.005


def load_weights(network: Pretrained, checkpoint: Checkpoint, original_ids: list[int]) -> None:
    """Copy a checkpoint's weights into a network.

    Args:
        network: A network of the checkpoint's shape.
        checkpoint: The checkpoint to read.
        original_ids: The checkpoint's id for each of the tokenizer's ids. The rows of words that
            were added after these stay zero.
    """
    for half in (network.encoder, network.decoder):
        weights = weights_of(network.shape, half.name)
        for variable in half.weights:
            variable.assign(checkpoint.value_of(weights[variable.name]))
    for variable, theirs in [
        (network.embeddings, checkpoint.table()),
        (network.output_table, None if network.shape.tied else checkpoint.array(OUTPUT)),
        (network.output_bias, checkpoint.output_bias()),
    ]:
        if theirs is None:
            continue
        if len(theirs) < len(original_ids) or theirs.shape[1:] != tuple(variable.shape[1:]):
            raise InputError(f"The embeddings of {checkpoint.files.name} do not fit its tokenizer.")
        values = np.zeros(variable.shape, theirs.dtype)
        values[: len(original_ids)] = theirs[original_ids]
        variable.assign(values)


def adapt(network: Pretrained, corpus: Corpus, freeze: str | None) -> float:
    """Prepare a network for a corpus: count its words, initialise new ones, and freeze weights.

    Args:
        network: A network with its weights loaded, in which the embeddings of new words are zero.
        corpus: The training corpus.
        freeze: `"nothing"`, `"embeddings"`, or `"encoder"`, which freezes the embeddings too. None
            chooses between the first two by the share of new words.

    Returns:
        The share of the tokens that are new words, on the side where that share is larger.
    """
    size = network.embeddings.shape[0]
    in_sources, in_targets = corpus.source.counts(size), corpus.target.counts(size)
    tables = [network.embeddings, *([] if network.shape.tied else [network.output_table])]
    is_new = ~network.embeddings.numpy().any(axis=1) & (np.arange(size) >= FIRST_WORD)
    # Search may write a new word, so training must learn when not to.
    network.usage.assign(np.where(is_new, in_targets.max(), in_targets) / (in_targets.max() + 1))
    for table in tables if is_new.any() else ():
        table.assign(_with_new_rows(table.numpy(), is_new))

    share = max(counts[is_new].sum() / counts.sum() for counts in (in_sources, in_targets))
    freeze = freeze or ("nothing" if share > MAX_NEW_SHARE_TO_FREEZE else "embeddings")
    for table in tables:
        table.trainable = freeze == "nothing"
    network.encoder.trainable = freeze != "encoder"
    return share


def check_shortlist(network: Pretrained, corpus: Corpus, batch_tokens: int) -> None:
    """Raise `InputError` unless the shortlist has room for the target words of any one batch."""
    positions = max(batch_tokens, corpus.target.lengths.max())
    words = np.count_nonzero(corpus.target.counts(network.embeddings.shape[0]))
    if network.options.softmax_words < (needed := FIRST_WORD + min(positions, words)):
        raise InputError(f"--softmax-words must be at least {needed} for these batches.")


def _with_new_rows(table: np.ndarray, is_new: np.ndarray) -> np.ndarray:
    """Fill the new rows at random, with each feature's mean and deviation in the old rows."""
    old = table[~is_new]
    size = (is_new.sum(), table.shape[1])
    table[is_new] = np.random.default_rng(0).normal(old.mean(axis=0), old.std(axis=0), size)
    return table
