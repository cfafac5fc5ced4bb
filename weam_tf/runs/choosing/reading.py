"""Deciding how sources are read: whether they have tags, and whether their case matters."""

import re
from collections.abc import Sequence

from weam_tf.base.ids import UNKNOWN_WORD
from weam_tf.runs.choosing.sample import Sample, UnitCoverage
from weam_tf.text.tags import symbols_of, tags_of

# The share of texts that must have a property for it to count as the rule.
NEARLY_ALL = 0.9
# Sources with letters of the rarer case count as strays while they are below both of these limits.
MAX_STRAY_SHARE = 0.1
MAX_STRAYS = 300  # in the whole corpus


def has_tags(sample: Sample) -> bool:
    """Return whether nearly all sources have a tab followed by recurring symbols, not by text."""
    sources = list(dict.fromkeys(source for source, _ in sample.pairs))
    listed = [x for x in sources if tags_of(x) and not re.search(r"[^;,\s] +[^;,\s]", tags_of(x))]
    return (
        len(listed) >= NEARLY_ALL * len(sources)
        and UnitCoverage.of(listed, symbols_of).unseen <= 0.5
    )


def case_of(pairs: Sequence[tuple[str, str]], distinct: int) -> str:
    """Return the case to fold the sources to, "lower" or "upper", or else "keep".

    Args:
        pairs: A sample of the corpus.
        distinct: The number of distinct pairs in the whole corpus.
    """
    sides = zip(*pairs, strict=True)
    sources, targets = ([text.replace(UNKNOWN_WORD, "") for text in side] for side in sides)
    shares = _shares_by_case(sources)
    case = max(shares, key=shares.__getitem__)
    strays = min(shares.values())
    if not shares[case] or strays >= min(MAX_STRAY_SHARE, MAX_STRAYS / distinct):
        return "keep"
    # Stray capitals are too few to learn from. Case is kept all the same if the targets carry it
    # over, or if capitals are letters in their own right, as in X-SAMPA.
    mixed = [x for x in sources if x not in (x.lower(), x.upper(), x.capitalize(), x.title())]
    are_letters = len(mixed) > (1 - NEARLY_ALL) * strays * len(sources)
    return "keep" if strays and (are_letters or all(_shares_by_case(targets).values())) else case


def _shares_by_case(texts: Sequence[str]) -> dict[str, float]:
    """Return the share of texts with a lower-case letter, and the share with an upper-case one."""
    return {
        "lower": sum(text != text.upper() for text in texts) / len(texts),
        "upper": sum(text != text.lower() for text in texts) / len(texts),
    }
