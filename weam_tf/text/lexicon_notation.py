"""How the lexicons that `weam generate` writes mark spaces and tags, so that they are read back."""

import re

# Kaldi splits a line at any white space, so `lexiconp` shows the white space inside a source.
VISIBLE_SPACE = "␣"
VISIBLE_TAB = "⇥"
# Matches a word such as `read(2)`, which CMUdict and Sphinx write for a second pronunciation.
NUMBERED_VARIANT = re.compile(r"(.+?) ?\((\d+)\)")


def as_one_word(source: str) -> str:
    """Return the source and its tags with no white space.

    >>> as_one_word("give up\\tV;PST")
    'give␣up⇥V;PST'
    """
    return source.replace(" ", VISIBLE_SPACE).replace("\t", VISIBLE_TAB)


def cells_of_word(word: str) -> list[str]:
    """Undo `as_one_word`, and return the text followed by its marked tags, if it has any."""
    text, *tags = word.replace(VISIBLE_SPACE, " ").split(VISIBLE_TAB, maxsplit=1)
    return [text, *map(marked_as_tags, tags)]


def is_marked_as_tags(cell: str) -> bool:
    """Return whether a cell's form shows that it holds tags, as in `N;PL` and `noun;`."""
    return " " not in cell and (cell.endswith(";") or (";" in cell and cell.isupper()))


def marked_as_tags(tags: str) -> str:
    """Add a final semicolon to tags that could be taken for a word or a number."""
    return tags if is_marked_as_tags(tags) else f"{tags};"
