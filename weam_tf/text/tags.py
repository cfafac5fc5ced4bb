"""Parsing tagged sources, which are a text, a tab and tags: `heyet<TAB>N;GEN;PL`."""

import operator
import re
from collections.abc import Iterable, Iterator

from weam_tf.base.errors import InputError
from weam_tf.text.cleaning import clean, replace_each, words_of
from weam_tf.text.lines import is_blank

# Matches what separates two tags. The pattern is also used in TensorFlow's regular expressions.
SEPARATOR = r"[;,\s]"
# Replacements that put spaces between tags. An opening bracket stays on the tag before it.
PARTS_APART = ((r" *\(", "( "), (r"\)", " ) "), (SEPARATOR, " "))
# A tag's token holds a space, so no tokenizer can make one out of text.
OPENING = "<tag "
CLOSING = ">"
# A source's list of tags is truncated to this many characters.
MAX_TAG_CHARACTERS = 1000
# A model records at most this many sets of tags. With more, tags are labels and not a paradigm.
MAX_TAG_SETS = 10_000
# Separates the tags from the text, for a model that reads both as text.
AFTER_TAGS = ":"
# The weight of each byte position in a tag's token. TensorFlow cannot sort strings, so tags are
# sorted by the weighted sum of their bytes.
BYTE_WEIGHTS = [pow(257, place, 2**17) for place in range(64)]


def text_of(source: str) -> str:
    """Return the source's text, without its tags."""
    return source.partition("\t")[0]


def tags_of(source: str) -> str:
    """Return the source's tags as they were typed, or `""` if it has none."""
    return source.partition("\t")[2].strip()


def symbols_of(source: str) -> list[str]:
    """Return the individual symbols in the source's tags, ignoring brackets.

    >>> symbols_of("ev\\tN;ABL(PL)")
    ['N', 'ABL', 'PL']
    """
    return [symbol for symbol in re.split(rf"{SEPARATOR}|[()]", tags_of(source)) if symbol]


def tag_tokens(source: str) -> list[str]:
    """Return a token for each distinct tag. A tag in brackets is prefixed with its parent tag.

    >>> tag_tokens("ev\\tN;PSS(2,PL)")
    ['<tag N>', '<tag PSS>', '<tag PSS(2)>', '<tag PSS(PL)>']
    """
    listed = clean(source.partition("\t")[2][:MAX_TAG_CHARACTERS])
    parents: dict[int, str] = {}
    names, depth = [], 0
    for part in words_of(replace_each(listed, *PARTS_APART)):
        if name := part.strip("()"):
            names.append(f"{parents[depth]}({name})" if depth > 0 and parents[depth] else name)
        depth += part.endswith("(") - (part == ")")
        if part.endswith("("):
            parents[depth] = name
    return [OPENING + name + CLOSING for name in dict.fromkeys(names)]


def tag_set(tags: str) -> frozenset[str]:
    """Return the tokens of a list of tags, which are the same in any order and spelling."""
    return frozenset(tag_tokens(f"\t{tags}"))


def distinct_tag_sets(listed: Iterable[str]) -> tuple[str, ...]:
    """Return one spelling of each distinct set of tags, sorted, or none if there are too many.

    >>> distinct_tag_sets(["N;PL", "V", "PL, N", ""])
    ('N;PL', 'V')
    """
    first: dict[frozenset[str], str] = {}
    for tags in dict.fromkeys(listed):
        if tokens := tag_set(tags):
            first.setdefault(tokens, clean(tags[:MAX_TAG_CHARACTERS]))
        if len(first) > MAX_TAG_SETS:
            return ()
    return tuple(sorted(first.values()))


def name_of(token: str) -> str:
    """Return the name in a tag's token, such as `PL` for `<tag PL>`."""
    return token[len(OPENING) : -len(CLOSING)]


def names_in_fixed_order(source: str) -> str:
    """Return the source's tag names, space-separated, in an order independent of the typed one."""

    def weight(token: str) -> int:
        return sum(map(operator.mul, token.encode(), BYTE_WEIGHTS))

    return " ".join(map(name_of, sorted(tag_tokens(source), key=weight)))


def with_tags_checked(sources: Iterable[str], what: str) -> Iterator[str]:
    """Yield the sources, and raise `InputError` at the first that is not blank and has no tags.

    `what` is the message's word for a source, such as `"Source"`.
    """
    for number, source in enumerate(sources, start=1):
        if isinstance(source, str) and not symbols_of(source) and not is_blank(source):
            raise InputError(
                f"{what} {number}, {source[:40]!r}, has no tags, and this model needs them. Put a "
                f"tab after the text, and then the tags."
            )
        yield source


def check_tags(sources: Iterable[str], what: str) -> None:
    """Raise `InputError` if a source lacks its tags, as `with_tags_checked` does."""
    for _ in with_tags_checked(sources, what):
        pass
