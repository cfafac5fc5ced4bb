"""From files or lists to batches of token ids. Reading pairs loads no TensorFlow."""

from typing import TYPE_CHECKING

from weam_tf.base.lazy import on_first_use
from weam_tf.text.iwslt import read_iwslt14
from weam_tf.text.pairs import Pairs
from weam_tf.text.reading import read_pairs

if TYPE_CHECKING:
    from weam_tf.data.batching import batches
    from weam_tf.data.padding import padded_ids
    from weam_tf.data.tokenizers.counted import (
        CharTokenizer,
        LetterTokenizer,
        TextTokenizer,
        WordTokenizer,
    )
    from weam_tf.data.tokenizers.numbered import NumberedTokenizer
    from weam_tf.data.tokenizers.sentencepiece import SentencePieceTokenizer
    from weam_tf.data.tokenizers.tokenizer import Tokenizer
    from weam_tf.data.tokenizers.wordpiece import WordPieceTokenizer

__all__ = [
    "CharTokenizer",
    "LetterTokenizer",
    "NumberedTokenizer",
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

__getattr__ = on_first_use(
    __name__,
    {
        "batching": ["batches"],
        "padding": ["padded_ids"],
        "tokenizers.counted": [
            "CharTokenizer",
            "LetterTokenizer",
            "TextTokenizer",
            "WordTokenizer",
        ],
        "tokenizers.numbered": ["NumberedTokenizer"],
        "tokenizers.sentencepiece": ["SentencePieceTokenizer"],
        "tokenizers.tokenizer": ["Tokenizer"],
        "tokenizers.wordpiece": ["WordPieceTokenizer"],
    },
)


def __dir__() -> list[str]:
    return __all__
