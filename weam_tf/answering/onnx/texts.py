"""Converting between texts and ids, as `inference.graphs` does in TensorFlow operations."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weam_tf.base.ids import MAX_LENGTH, SPARE_IDS, SPELLING_KINDS, UNKNOWN, UNKNOWN_WORD
from weam_tf.text.cleaning import compiled
from weam_tf.text.plain_tokenizers import Words
from weam_tf.text.splitting import IN_WORD
from weam_tf.text.tags import OPENING


class TokenizedText(NamedTuple):
    """One text's tokens and ids, with its unknown tokens and whether it was cut to the limit."""

    tokens: list[str]
    ids: list[int]
    unknown: list[str]
    truncated: bool
    # A copying model's ids for the unknown words of this source.
    spare: dict[str, int]


def read_source(tokenizer: Words, text: str, limit: int, copies: bool) -> TokenizedText:
    """Tokenize a source to at most `limit` tokens. If the model `copies`, assign its spare ids."""
    tokens, truncated = tokenizer.read(text, limit)
    unknown = [token for token in tokens if token not in tokenizer.ids]
    if copies:
        words = [x for x in dict.fromkeys(unknown) if x != UNKNOWN_WORD and not _is_tag(x)]
        spare = dict(zip(words[:SPARE_IDS], itertools.count(tokenizer.vocabulary_size)))
        ids = [tokenizer.ids.get(token) or spare.get(token, UNKNOWN) for token in tokens]
        return TokenizedText(tokens, ids, unknown, truncated, spare)
    ids = [tokenizer.ids.get(token) or tokenizer.guess(token) for token in tokens]
    return TokenizedText(tokens, ids, unknown, truncated, {})


def read_target(tokenizer: Words, text: str, source: TokenizedText) -> TokenizedText:
    """Tokenize a target or a prefix. An unknown word takes its spare id in `source`, if any."""
    tokens, truncated = tokenizer.read(text, MAX_LENGTH)
    ids = [tokenizer.ids.get(token) or source.spare.get(token, UNKNOWN) for token in tokens]
    unknown = [token for token, id in zip(tokens, ids, strict=True) if id == UNKNOWN]
    return TokenizedText(tokens, ids, unknown, truncated, {})


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """Pad rows of ids with 0 into an int32 matrix of at least one column."""
    width = max(1, *map(len, rows))
    return np.array([[*row, *[0] * (width - len(row))] for row in rows], np.int32)


def tokens_of_ids(tokenizer: Words, ids: list[int], source: TokenizedText) -> list[str]:
    """Return the token of each id. A spare id gives the word of `source` that it stands for."""
    vocabulary, copied = tokenizer.vocabulary, {id: word for word, id in source.spare.items()}
    return [vocabulary[id] if id < len(vocabulary) else copied.get(id, UNKNOWN_WORD) for id in ids]


def ends_in_word(tokenizer: Words, tokens: list[str]) -> bool:
    """Return whether the text of `tokens` ends in a character that belongs to a word."""
    return bool(compiled(IN_WORD).fullmatch(tokenizer.join(tokens)[-1:]))


def copied(source: Words, target: Words, tokens: list[str], weights: np.ndarray) -> str:
    """Return the source text that replaces an unknown word with these attention `weights`."""
    words = _to_copy(source, target, tokens)
    shows = [
        bool(x.strip(" \u2581")) and not _is_tag(y) for x, y in zip(words, tokens, strict=True)
    ]
    return words[np.where(shows, weights[: len(words)], -1).argmax()]


def _to_copy(source: Words, target: Words, tokens: list[str]) -> list[str]:
    spells = target.kind in SPELLING_KINDS
    if source.kind == target.kind and (spells or source.continuing is None):
        return tokens
    words: list[list[str]] = []
    for before, token in itertools.pairwise(["", *tokens]):
        in_word = compiled(f".*{IN_WORD}|\u2581").fullmatch(before) and not _is_tag(before)
        if spells or not (in_word and source.continues_word(token)):
            words.append([])
        words[-1].append(token)
    return [source.join(word) for word in words for _ in word]


def _is_tag(token: str) -> bool:
    return token.startswith(OPENING)
