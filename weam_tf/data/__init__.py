"""From files or lists to batches of token ids. Nothing here knows a model."""

from weam_tf.data.batching import batches
from weam_tf.data.iwslt import read_iwslt14
from weam_tf.data.padded_ids import padded_ids
from weam_tf.data.pairs import Pairs, read_pairs
from weam_tf.data.sentencepiece_tokenizer import SentencePieceTokenizer
from weam_tf.data.tokenizer import Tokenizer
from weam_tf.data.word_tokenizers import (
    CharTokenizer,
    LetterTokenizer,
    TextTokenizer,
    WordTokenizer,
)
from weam_tf.data.wordpiece_tokenizer import WordPieceTokenizer

__all__ = [
    "CharTokenizer",
    "LetterTokenizer",
    "Pairs",
    "SentencePieceTokenizer",
    "TextTokenizer",
    "Tokenizer",
    "WordPieceTokenizer",
    "WordTokenizer",
    "batches",
    "padded_ids",
    "read_iwslt14",
    "read_pairs",
]
