"""The subword tokenizers in plain Python, and `tokenizer_of`, which builds any kind."""

import base64
import itertools
import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import regex

from weam_tf.base.ids import JOINER, PRETRAINED, UNKNOWN_WORD
from weam_tf.text import splitting, tags
from weam_tf.text.cleaning import clean, compiled, replace_each, words_of
from weam_tf.text.plain_tokenizers import Characters, Letters, Words, WordsAndMarks, unmarked
from weam_tf.text.splitting import UNKNOWN_MARK


class WordPieces(Words):
    """The plain-Python equivalent of `WordPieceTokenizer`."""

    def __init__(self, description: Mapping[str, Any]) -> None:
        super().__init__(description)
        self.mark, self.bert = self.config["continuation"], self.config["bert"]
        self.continuing = f"{regex.escape(self.mark)}{splitting.IN_WORD}.*"
        self.longest = max(map(len, self.vocabulary))

    def split_clean(self, cleaned: str) -> list[str]:
        if self.bert:
            cleaned = replace_each(cleaned, *splitting.BERT_CLEANING)
            if self.bert == "uncased":
                apart = unicodedata.normalize("NFD", cleaned.lower())
                cleaned = replace_each(apart, (r"\p{Mn}", ""))
            cleaned = replace_each(cleaned, splitting.BERT_APART)
        words = unmarked(words_of(cleaned.replace(JOINER, "\u25a0")))
        return [piece for word in words for piece in self._pieces(word)]

    def _pieces(self, word: str) -> list[str]:
        """Split a word by greedy longest match. An unknown word keeps its spelling."""
        if len(word.encode()) > self.config["max_word_bytes"]:
            return [word]
        pieces, start = [], 0
        while start < len(word):
            for end in range(min(start + self.longest, len(word)), start, -1):
                piece = self.mark * (start > 0) + word[start:end]
                if piece in self.ids or piece == UNKNOWN_WORD:
                    break
            else:
                return [word]
            pieces.append(word if piece == UNKNOWN_WORD else piece)
            start = end
        return pieces

    def join(self, tokens: Sequence[str]) -> str:
        text = replace_each(" ".join(tokens), (f"(^| ){regex.escape(self.mark)}", ""))
        if not self.bert:
            return text
        return unicodedata.normalize("NFC", replace_each(text, *splitting.BERT_TOGETHER))


class SentencePieces(Words):
    """The plain-Python equivalent of `SentencePieceTokenizer`."""

    continuing = splitting.CONTINUING_PIECE

    def __init__(self, description: Mapping[str, Any]) -> None:
        import sentencepiece

        super().__init__(description)
        model = base64.b64decode(self.config["model"])
        self.pieces = sentencepiece.SentencePieceProcessor(model_proto=model)

    def split_clean(self, cleaned: str) -> list[str]:
        return unmarked(self.pieces.encode_as_pieces(cleaned.replace(UNKNOWN_WORD, UNKNOWN_MARK)))

    def join(self, tokens: Sequence[str]) -> str:
        text = _text_of([_bytes_of(token) for token in tokens])
        return clean(text.replace("\u2581", " ").replace(UNKNOWN_MARK, UNKNOWN_WORD))


class Pretrained(Words):
    """The base of pretrained models' tokenizers, which read tags as text before the source."""

    def split_tagged(self, cleaned: str, source: str) -> list[str]:
        names = tags.names_in_fixed_order(source)
        both = f"{names}{tags.AFTER_TAGS} {cleaned}".strip(" ")
        return self.split_prompted(both if names else cleaned)

    def join(self, tokens: Sequence[str]) -> str:
        return clean(_text_of([self.spelling(x) if x in self.ids else x.encode() for x in tokens]))

    def spelling(self, token: str) -> bytes:
        """Return the bytes of text that a token of the vocabulary stands for."""
        raise NotImplementedError


class Unigram(Pretrained, SentencePieces):
    """A pretrained model's SentencePiece tokenizer, such as T5's."""

    def spelling(self, token: str) -> bytes:
        id = self.pieces.piece_to_id(token)
        if self.pieces.is_byte(id):
            return _bytes_of(token)
        return b"" if self.pieces.is_control(id) else token.replace("\u2581", " ").encode()


class BytePairs(Pretrained):
    """A pretrained model's byte-level byte-pair tokenizer, such as BART's."""

    continuing = splitting.CONTINUING_BYTES

    def __init__(self, description: Mapping[str, Any]) -> None:
        super().__init__(description)
        self.ranks = {merge: rank for rank, merge in enumerate(self.config["merges"])}
        self.controls = set(self.config["controls"])
        self.letters = splitting.byte_letters()
        self.byte_of = {letter: bytes([byte]) for byte, letter in enumerate(self.letters)}

    def split_clean(self, cleaned: str) -> list[str]:
        tokens, max_bytes = [], splitting.MAX_BYTE_WORD_LENGTH
        for word in compiled(splitting.BYTE_WORD).findall(cleaned):
            letters = [self.letters[byte] for byte in word.encode()]
            for start in range(0, len(letters), max_bytes):
                tokens += self._merged(letters[start : start + max_bytes])
        return tokens

    def _merged(self, parts: list[str]) -> list[str]:
        """Repeatedly merge the adjacent pair with the best rank. The leftmost wins a tie."""
        while len(parts) > 1:
            ranks = [self.ranks.get(f"{a} {b}", math.inf) for a, b in itertools.pairwise(parts)]
            if (best := min(ranks)) == math.inf:
                break
            place = ranks.index(best)
            parts[place : place + 2] = [parts[place] + parts[place + 1]]
        return parts

    def spelling(self, token: str) -> bytes:
        if token in self.controls:
            return b""
        return b"".join(self.byte_of.get(letter) or letter.encode() for letter in token)


KINDS = {
    "word": Words,
    "char": Characters,
    "letter": Letters,
    "text": WordsAndMarks,
    "wordpiece": WordPieces,
    "sentencepiece": SentencePieces,
}


def tokenizer_of(description: Mapping[str, Any]) -> Words:
    """Build a plain-Python tokenizer from a description that `for_runtime` returned."""
    if description["kind"] == PRETRAINED:
        return (Unigram if "model" in description["config"] else BytePairs)(description)
    return KINDS[description["kind"]](description)


def _bytes_of(piece: str) -> bytes:
    """Return a piece's bytes. With byte fallback, a piece such as `<0xE2>` stands for one byte."""
    is_byte = compiled("<0x[0-9A-F]{2}>").fullmatch(piece)
    return bytes.fromhex(piece[3:5]) if is_byte else piece.encode()


def _text_of(spellings: list[bytes]) -> str:
    return b"".join(spellings).decode(errors="replace")
