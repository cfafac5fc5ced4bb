"""Pairs as token ids, packed into a few arrays."""

import array
import dataclasses
import hashlib
import itertools
import logging
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import END, MAX_LENGTH, PAD, SPARE_IDS
from weam_tf.base.spool import Spool
from weam_tf.data.spare_ids import ids_for_copying
from weam_tf.data.tokenizers.tokenizer import Tokenizer, chunks
from weam_tf.text.pairs import Pairs
from weam_tf.text.tags import with_tags_checked

# The number of ids that are processed at a time.
PART = 2**22

log = logging.getLogger(__name__)


class EncodedTexts:
    """The token ids of many sentences, concatenated.

    Args:
        ids: The bytes of all the ids.
        dtype: The integer type of the ids.
        lengths: The number of ids in each sentence, of shape `(sentences,)`.
    """

    def __init__(self, ids: Spool, dtype: np.dtype, lengths: np.ndarray) -> None:
        self._ids, self._dtype = ids, dtype
        self.lengths = lengths
        self._starts = np.cumsum(lengths, dtype=np.int64) - lengths

    @classmethod
    def of(cls, ids: np.ndarray, lengths: np.ndarray) -> "EncodedTexts":
        """Build from a flat array of ids and the length of each sentence."""
        return cls(Spool(ids.data.cast("B")), ids.dtype, lengths)

    @property
    def ids(self) -> np.ndarray:
        """All of the ids, as a flat array."""
        return np.frombuffer(self._ids.view(), self._dtype)

    def parts(self) -> Iterator[np.ndarray]:
        """Iterate over the ids in slices that are small enough to compute on."""
        return (self.ids[start : start + PART] for start in range(0, len(self.ids), PART))

    def counts(self, size: int) -> np.ndarray:
        """Return how often each id below `size` occurs."""
        each = (np.bincount(part, minlength=size)[:size] for part in self.parts())
        return sum(each, np.zeros(size, np.int64))

    def padded(self, sentences: np.ndarray, shape: tuple[int, int], end: bool) -> np.ndarray:
        """Return some sentences as the first rows of a padded int32 matrix.

        Args:
            sentences: The indices of the sentences.
            shape: The matrix's `(rows, length)`.
            end: Whether an end token follows each sentence.
        """
        positions, lengths = np.arange(shape[1]), self.lengths[sentences, None]
        ids = self.ids.take(self._starts[sentences, None] + positions, mode="clip")
        after = np.where(end & (positions == lengths), END, PAD)
        matrix = np.full(shape, PAD, np.int32)
        matrix[: len(sentences)] = np.where(positions < lengths, ids, after)
        return matrix


@dataclasses.dataclass(frozen=True)
class Corpus:
    """The token ids of both sides of a corpus, and optionally a weight for each pair."""

    source: EncodedTexts
    target: EncodedTexts
    weights: np.ndarray | None = None
    # If the ids are for a copying model: the tokenizer after whose ids the spare ids begin.
    copying: Tokenizer | None = None
    # If the corpus was encoded from pairs: whether each of them is in it, and was not skipped.
    kept: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.source.lengths)

    @classmethod
    def encode(
        cls,
        pairs: Pairs,
        source: Tokenizer,
        target: Tokenizer,
        max_length: int,
        weights: Sequence[float] | None = None,
        copy: bool = False,
    ) -> "Corpus":
        """Tokenize the pairs. A pair with an empty or overlong side is skipped with a warning.

        Args:
            pairs: The sentence pairs.
            source: The tokenizer of the sources.
            target: The tokenizer of the targets.
            max_length: The maximum number of tokens on either side.
            weights: A weight for each pair.
            copy: Whether a source's unknown words get spare ids, for a model that copies.
        """
        given = None if weights is None else _checked_weights(weights, len(pairs))
        used = []
        # Two bytes an id halve the size of a large corpus.
        limit = 2**16 - SPARE_IDS * copy
        dtypes = [np.dtype("H" if t.vocabulary_size <= limit else "i") for t in (source, target)]
        ids, lengths = [Spool(), Spool()], [array.array("i"), array.array("i")]
        empty = overlong = 0
        for chunk in chunks_of(pairs, source):
            encoded = encode_sides(chunk, source, target, copy)
            sizes = np.stack([side.row_lengths().numpy() for side in encoded])
            filled = sizes.min(axis=0) > 0
            usable = filled & (sizes.max(axis=0) <= max_length)
            used.append(usable)
            empty += int((~filled).sum())
            overlong += int((filled & ~usable).sum())
            for side in (0, 1):
                kept = encoded[side].flat_values.numpy()[np.repeat(usable, sizes[side])]
                ids[side].extend(kept.astype(dtypes[side]).tobytes())
                lengths[side].frombytes(sizes[side, usable].astype("i").tobytes())

        reasons = {"empty on one side": empty, f"over {max_length} tokens long": overlong}
        skipped = " and ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count)
        if not lengths[0]:
            advice = f" Split them, or raise --max-length, up to {MAX_LENGTH:,}." * bool(overlong)
            raise InputError(
                f"There is no usable pair: {skipped or 'the corpus is empty'}.{advice}"
            )
        if skipped:
            log.warning(f"Skipped {empty + overlong:,} of {len(pairs):,} pairs: {skipped}.")
        sides = [
            EncodedTexts(ids[side], dtypes[side], np.asarray(lengths[side])) for side in (0, 1)
        ]
        is_kept = np.concatenate(used)
        kept_weights = None if given is None else given[is_kept]
        return cls(sides[0], sides[1], kept_weights, target if copy else None, is_kept)

    @classmethod
    def from_arrays(cls, arrays: Sequence[np.ndarray], copying: Tokenizer | None) -> "Corpus":
        """Rebuild a corpus from the result of `arrays`."""
        weights = arrays[4] if len(arrays) > 4 else None
        return cls(EncodedTexts.of(*arrays[:2]), EncodedTexts.of(*arrays[2:4]), weights, copying)

    def arrays(self) -> list[np.ndarray]:
        """Return the source's ids and lengths, the target's, and then any weights."""
        sides = [self.source.ids, self.source.lengths, self.target.ids, self.target.lengths]
        return sides if self.weights is None else [*sides, self.weights]

    def digest(self) -> str:
        """Return a short hash of the ids, lengths and weights."""
        digest = hashlib.sha256()
        for side in (self.source, self.target):
            for values in itertools.chain(side.parts(), [side.lengths]):
                digest.update(values.data)
        if self.weights is not None:
            digest.update(self.weights.data)
        return digest.hexdigest()[:16]


def chunks_of(pairs: Pairs, source: Tokenizer) -> Iterator[list[tuple[str, str]]]:
    """Iterate over chunks of pairs to tokenize, checking for tags if `source` reads them."""
    sources = with_tags_checked(pairs.sources, "Source") if source.tagged else pairs.sources
    return chunks(zip(sources, pairs.targets, strict=True), lambda pair: sum(map(len, pair)))


def encode_sides(
    pairs: Sequence[tuple[str, str]], source: Tokenizer, target: Tokenizer, copy: bool
) -> list[tf.RaggedTensor]:
    """Return the ragged ids of the sources and of the targets, with spare ids if `copy`."""
    sources, targets = zip(*pairs, strict=True)
    if not copy:
        return [source.encode(sources), target.encode(targets)]
    check_shared(source, target)
    return ids_for_copying(target, source.split(sources), target.split(targets))


def check_shared(source: Tokenizer, target: Tokenizer) -> None:
    """Raise `InputError` unless the tokenizers have the same vocabulary, as copying requires."""
    if source is not target and source.vocabulary != target.vocabulary:
        raise InputError("Copying needs one vocabulary for both sides.")


def _checked_weights(weights: Sequence[float], pairs: int) -> np.ndarray:
    values = np.asarray(weights, np.float32)
    if values.shape != (pairs,) or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"sample_weight must be {pairs:,} numbers, one a pair, and none negative.")
    return values
