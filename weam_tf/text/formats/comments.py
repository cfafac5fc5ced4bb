"""Telling a lexicon's comments from words such as `#sharp-sign`, and from `#` as a phone."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from typing import Self

from weam_tf.text.formats.kinds import share
from weam_tf.text.formats.sounds import MAX_PHONE_LETTERS, letters_in

# The prefixes that may begin a comment line.
MARKS = ("#", ";", "%", "//")
TRAILING_COMMENT = re.compile(r"\s#+\s+([^\t]*)$")
# With fewer phones than this, a lexicon is too small to show that a symbol is not a phone.
MIN_FULL_INVENTORY = 20


@dataclasses.dataclass(frozen=True)
class Comments:
    """Recognises a lexicon's comments.

    The text after a comment mark is a comment unless it looks like the lexicon's pronunciations.
    """

    phones: frozenset[str] = frozenset()  # empty unless answers are space-separated phones
    hash_is_phone: bool = False

    @classmethod
    def among(cls, sounds: Sequence[str], lines: Iterable[str]) -> Self:
        """Learn the phones from sampled pronunciations, and the use of `#` from whole `lines`."""
        comments = cls(frozenset(phone for text in sounds for phone in text.split()))
        tails = [found[1] for found in map(TRAILING_COMMENT.search, lines) if found]
        is_phone = share(lambda tail: not comments._is_prose(tail, is_tabbed=False), tails) > 0.5
        return cls(comments.phones, is_phone)

    def is_comment(self, word: str, rest: str, is_tabbed: bool) -> bool:
        """Return whether a line that begins with a comment mark is a comment.

        Args:
            word: The line's first field.
            rest: Everything that follows the first field.
            is_tabbed: Whether a tab separates the two.
        """
        symbols = rest.split()
        is_bare_mark = not word.split()[0].strip("".join(MARKS))
        if is_tabbed:
            return is_bare_mark and self._is_prose(rest.partition("\t")[0], is_tabbed)
        if is_bare_mark:
            return len(symbols) < 2 or not self.phones.issuperset(symbols)
        if self.phones and symbols:
            return self._is_prose(TRAILING_COMMENT.sub("", rest), is_tabbed)
        return len(symbols) != 1

    def without_comment(self, rest: str, is_tabbed: bool) -> str:
        """Return the part of a line after its word, without any trailing `# comment`."""
        comment = None if self.hash_is_phone else TRAILING_COMMENT.search(rest)
        if comment and self._is_prose(comment[1], is_tabbed):
            return rest[: comment.start()].rstrip()
        return rest

    def _is_prose(self, text: str, is_tabbed: bool) -> bool:
        """Return whether the text is prose, and not phones.

        A line with a tab is seldom a comment, so in such a line only a long word counts as proof.
        """
        if not self.phones:
            return not is_tabbed
        symbols = text.split()
        unknown = [symbol for symbol in symbols if symbol not in self.phones]
        if any(letters_in(symbol) > MAX_PHONE_LETTERS for symbol in unknown):
            return True
        knows_all_phones = len(self.phones) >= MIN_FULL_INVENTORY
        return not is_tabbed and knows_all_phones and 2 * len(unknown) > len(symbols)
