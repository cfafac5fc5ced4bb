"""A tagged source is its text, a tab, and its tags: `heyet<TAB>N;GEN;PL`."""

import operator
import re
from collections.abc import Iterable, Iterator

from weam_tf.base.errors import InputError
from weam_tf.text.cleaning import clean, replace_each, words_of
from weam_tf.text.lines import is_blank

# What stands between two tags. TensorFlow's regular expressions read this too.
SEPARATOR = r"[;,\s]"
PARTS_APART = ((r" *\(", "( "), (r"\)", " ) "), (SEPARATOR, " "))
# A tag's token holds a space, so no tokenizer can make one out of text.
OPENING, CLOSING = "<tag ", ">"
MOST_CHARACTERS = 1000
# Between the tags and the text, where a model reads both as text.
AFTER_TAGS = ":"
# What each byte of a tag counts for. TensorFlow cannot sort strings, so they are sorted by the sum.
BYTE_WEIGHTS = [pow(257, place, 2**17) for place in range(64)]


def text_of(source: str) -> str:
    return source.partition("\t")[0]


def tags_of(source: str) -> str:
    return source.partition("\t")[2].strip()


def symbols_of(source: str) -> list[str]:
    """
    >>> symbols_of("ev\\tN;ABL(PL)")
    ['N', 'ABL', 'PL']
    """
    return [symbol for symbol in re.split(rf"{SEPARATOR}|[()]", tags_of(source)) if symbol]


def tag_tokens(source: str) -> list[str]:
    """Its tags, once each. One in brackets is named after the tag that holds it.

    >>> tag_tokens("ev\\tN;PSS(2,PL)")
    ['<tag N>', '<tag PSS>', '<tag PSS(2)>', '<tag PSS(PL)>']
    """
    listed = clean(source.partition("\t")[2][:MOST_CHARACTERS])
    owners: dict[int, str] = {}
    names, depth = [], 0
    for part in words_of(replace_each(listed, *PARTS_APART)):
        if name := part.strip("()"):
            names.append(f"{owners[depth]}({name})" if depth > 0 and owners[depth] else name)
        depth += part.endswith("(") - (part == ")")
        if part.endswith("("):
            owners[depth] = name
    return [OPENING + name + CLOSING for name in dict.fromkeys(names)]


def name_of(token: str) -> str:
    return token[len(OPENING) : -len(CLOSING)]


def names_in_fixed_order(source: str) -> str:
    """With spaces between, and the same in whatever order they were typed."""

    def weight(token: str) -> int:
        return sum(map(operator.mul, token.encode(), BYTE_WEIGHTS))

    return " ".join(map(name_of, sorted(tag_tokens(source), key=weight)))


def with_tags_checked(sources: Iterable[str], what: str) -> Iterator[str]:
    """The sources, up to one that lacks its tags. A blank one needs none."""
    for number, source in enumerate(sources, start=1):
        if isinstance(source, str) and not symbols_of(source) and not is_blank(source):
            raise InputError(
                f"{what} {number}, {source[:40]!r}, has no tags, and this model needs them. Put a "
                f"tab after the text, and then the tags."
            )
        yield source


def check_tags(sources: Iterable[str], what: str) -> None:
    for _ in with_tags_checked(sources, what):
        pass
