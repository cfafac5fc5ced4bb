"""A tagged source is its text, a tab, and its tags: `heyet<TAB>N;GEN;PL`."""

import re
from collections.abc import Iterable, Iterator

from weam_tf.base.errors import InputError
from weam_tf.text.lines import is_blank

# What stands between two tags. TensorFlow's regular expressions read this too.
SEPARATOR = r"[;,\s]"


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
