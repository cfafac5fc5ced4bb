"""SentencePiece, through TensorFlow Text: importing keras-nlp would add seconds to every start."""

import base64
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import tensorflow as tf
import tensorflow_text

from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.base.ids import FIRST_WORD, UNKNOWN_WORD
from weam_tf.data.tokenizers.subwords import Sample, default_size
from weam_tf.data.tokenizers.tokenizer import Tokenizer, alphabet_of, chunks, clean, unmark
from weam_tf.text.splitting import CONTINUING_PIECE, UNKNOWN_MARK

# SentencePiece's trainer silently drops a longer sentence.
MAX_SENTENCE_BYTES = 4192
# The trainer's own mark for unknown text. It also drops a sentence that holds this character.
TRAINER_UNKNOWN_MARK = "\u2585"


class SentencePieceTokenizer(Tokenizer):
    """SentencePiece subwords, for raw text in any script.

    Args:
        model: The bytes of a SentencePiece `.model` file.
    """

    kind = "sentencepiece"
    _continuing = CONTINUING_PIECE

    def __init__(self, model: bytes) -> None:
        pieces = tensorflow_text.SentencepieceTokenizer(model, out_type=tf.string)
        vocabulary = pieces.id_to_string(tf.range(pieces.vocab_size()))
        super().__init__(piece.decode() for piece in vocabulary.numpy())
        self._model = model
        self._pieces = pieces
        names = [f"<0x{byte:02X}>" for byte in range(256)]
        self._bytes = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(names, [bytes([b]) for b in range(256)]), ""
        )

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        min_count: int = 1,
        vocabulary_size: int | None = None,
        byte_pairs: bool = False,
    ) -> Self:
        """Learn at most `vocabulary_size` ids, as a unigram model or by merging `byte_pairs`.

        `min_count` has no effect.
        """
        import sentencepiece

        model, sample = io.BytesIO(), Sample.of(texts)
        alphabet = alphabet_of(text.replace(UNKNOWN_WORD, " ") for text in sample.corpus)
        size = vocabulary_size or default_size(len(alphabet))
        try:
            # keras-nlp's trainer is avoided: its fixed options turn rare letters and digits into
            # the unknown word, rewrite Chinese punctuation, and refuse a small corpus.
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=_trainer_sentences(sample.sentences, alphabet),
                model_writer=model,
                model_type="bpe" if byte_pairs else "unigram",
                vocab_size=size - FIRST_WORD + 1,
                hard_vocab_limit=False,
                character_coverage=1.0,
                normalization_rule_name="identity",
                bos_id=-1,
                eos_id=-1,
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            reason = str(error).rpartition("] ")[2].partition(" Increase")[0]
            raise InputError(f"SentencePiece cannot learn this vocabulary. {reason}") from error
        # The trainer sums its coverage in 32 bits, which round the rarest characters away.
        return cls(model.getvalue()).extended(alphabet, 1, None)

    @classmethod
    def from_file(cls, path: PathLike) -> Self:
        """Use a SentencePiece `.model` file."""
        try:
            return cls(Path(path).read_bytes())
        except InputError:
            raise
        except (OSError, RuntimeError, ValueError, tf.errors.OpError) as error:
            raise InputError(f"{path} cannot be read as a SentencePiece model.") from error

    def split_clean(self, cleaned: tf.Tensor) -> tf.RaggedTensor:
        marked = tf.strings.regex_replace(cleaned, UNKNOWN_WORD, UNKNOWN_MARK)
        return unmark(self._pieces.tokenize(marked))

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        # A model with byte fallback spells a rare character as pieces such as `<0xE2>`.
        raw = self._bytes.lookup(tokens.flat_values)
        tokens = tokens.with_flat_values(tf.where(raw == "", tokens.flat_values, raw))
        text = tf.strings.unicode_transcode(tf.strings.reduce_join(tokens, -1), "UTF-8", "UTF-8")
        return clean(unmark(tf.strings.regex_replace(text, "\u2581", " ")))

    def spellings(self) -> list[str]:
        return [token.replace("\u2581", " ") for token in self.vocabulary]

    def _needed(self, texts: Iterable[str], min_count: int) -> list[str]:
        return characters_for(self._model, texts)

    def _with_tokens(self, tokens: list[str]) -> Self:
        return type(self)(with_pieces(self._model, tokens))

    def resources(self) -> list[Any]:
        return [*super().resources(), self._bytes, self._pieces]

    def get_config(self) -> dict[str, Any]:
        return {"model": base64.b64encode(self._model).decode()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(base64.b64decode(config["model"]))


def characters_for(model: bytes, texts: Iterable[str]) -> list[str]:
    """Return the characters that a SentencePiece model will look up in `texts`.

    They are taken after the model's normalisation, since a model from elsewhere may rewrite some.
    """
    import sentencepiece

    normalize = sentencepiece.SentencePieceProcessor(model_proto=model).normalize
    cleaned = (text.decode() for chunk in chunks(texts) for text in clean(chunk).numpy())
    return sorted(set(itertools.chain.from_iterable(map(normalize, cleaned))) - {UNKNOWN_MARK})


def with_pieces(model: bytes, tokens: list[str]) -> bytes:
    """Return a serialised SentencePiece model with `tokens` added at its lowest score."""
    from sentencepiece import sentencepiece_model_pb2 as proto

    parsed = proto.ModelProto.FromString(model)  # type: ignore[attr-defined]
    lowest_score = min(piece.score for piece in parsed.pieces)
    for token in tokens:
        parsed.pieces.add(piece=token, score=lowest_score)
    return parsed.SerializeToString()


def _trainer_sentences(sentences: list[str], alphabet: list[str]) -> Iterator[str]:
    """Yield the sentences in a form that the trainer accepts, and any characters they lack."""
    unseen = sorted(set(alphabet).difference(*sentences))
    for sentence in [*sentences, *unseen]:
        sentence = sentence.replace(TRAINER_UNKNOWN_MARK, " ")
        if len(sentence.encode()) <= MAX_SENTENCE_BYTES:
            yield sentence
        else:
            yield from re.findall(r".{1,1000}(?: |$)|.{1000}", sentence)
