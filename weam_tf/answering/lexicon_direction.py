"""Detects a lexicon that was read the wrong way round, where both sides share an alphabet.

The lexicons that we write have the source first. If a model's training file has the target first,
then only the model's own answers can tell the two layouts apart.
"""

from collections.abc import Callable, Sequence

from weam_tf.base.errors import InputError
from weam_tf.text.pairs import Pairs

# The pairs that are tried at each end of the lexicon, which may have been joined from two files.
SAMPLE_SIZE = 40
# Fewer agreeing pairs than this may be chance.
MIN_REVERSED = 3

Generate = Callable[[Sequence[str]], list[str]]


def check_direction(pairs: Pairs, generate: Generate) -> None:
    """Raise `InputError` if the model turns targets into sources far more often than the reverse.

    Args:
        pairs: The lexicon, as it was read.
        generate: Returns the model's best answer for each text.
    """
    for end in (slice(SAMPLE_SIZE), slice(-SAMPLE_SIZE, None)):
        as_read = list(zip(pairs.sources[end], pairs.targets[end], strict=True))
        swapped = [_swapped(*pair) for pair in as_read]
        agreeing = _agreeing(swapped, generate)
        if len(agreeing) >= max(MIN_REVERSED, 2 * len(_agreeing(as_read, generate))):
            source, answer = agreeing[0]
            raise InputError(
                f"The lexicon was read with its answers first, as the training file has them, but "
                f"it has the source {source[:40]!r} before the answer {answer[:40]!r}. Give "
                f"--columns, or put its columns in the order of the training file."
            )


def _swapped(source: str, target: str) -> tuple[str, str]:
    """Exchange a pair's two texts. Any tags stay with the source."""
    text, tab, tags = source.partition("\t")
    return target + tab + tags, text


def _agreeing(pairs: list[tuple[str, str]], generate: Generate) -> list[tuple[str, str]]:
    """Return the pairs whose target is the model's answer, and differs from the source's text."""
    changed = [pair for pair in pairs if pair != _swapped(*pair)]
    answers = generate([source for source, _ in changed])
    return [pair for pair, answer in zip(changed, answers, strict=True) if answer == pair[1]]
