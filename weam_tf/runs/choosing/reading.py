"""How a source is to be read: whether it has tags, and whether its case means anything."""

import re
from collections.abc import Sequence

from weam_tf.base.ids import UNKNOWN_WORD
from weam_tf.runs.choosing.sample import Fit, Sample
from weam_tf.text.tags import symbols_of, tags_of

NEARLY_ALL = 0.9
# Sources in another case are strays while they are fewer than this share, and than this number.
STRAY_SHARE, MOST_STRAYS = 0.1, 300


def has_tags(sample: Sample) -> bool:
    """Whether a tab is followed by symbols that recur, and not by more text."""
    sources = list(dict.fromkeys(source for source, _ in sample.pairs))
    listed = [x for x in sources if tags_of(x) and not re.search(r"[^;,\s] +[^;,\s]", tags_of(x))]
    return len(listed) >= NEARLY_ALL * len(sources) and Fit.of(listed, symbols_of).unseen <= 0.5


def case_of(pairs: Sequence[tuple[str, str]], distinct: int) -> str:
    """The one case of the sources, or `keep`. `distinct` is the number of pairs they stand for."""
    sides = zip(*pairs, strict=True)
    sources, targets = ([text.replace(UNKNOWN_WORD, "") for text in side] for side in sides)
    shares = _shares_with(sources)
    case = max(shares, key=shares.__getitem__)
    strays = min(shares.values())
    if not shares[case] or strays >= min(STRAY_SHARE, MOST_STRAYS / distinct):
        return "keep"
    # A few capitals are too few to learn from. They stay if the targets carry them over, or if
    # they are letters in their own right, as in X-SAMPA.
    mixed = [x for x in sources if x not in (x.lower(), x.upper(), x.capitalize(), x.title())]
    are_letters = len(mixed) > (1 - NEARLY_ALL) * strays * len(sources)
    return "keep" if strays and (are_letters or all(_shares_with(targets).values())) else case


def _shares_with(texts: Sequence[str]) -> dict[str, float]:
    return {
        "lower": sum(text != text.upper() for text in texts) / len(texts),
        "upper": sum(text != text.lower() for text in texts) / len(texts),
    }
