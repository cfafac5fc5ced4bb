"""The `Tokenizer` base class, and the text cleaning and token counting that tokenizers share."""

import collections
import copy
import functools
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import tensorflow as tf
import tensorflow_text

from weam_tf.base.errors import InputError, check_choice
from weam_tf.base.ids import CASES, FIRST_WORD, MAX_VOCABULARY_SIZE, UNKNOWN, UNKNOWN_WORD
from weam_tf.data.tokenizers import tags
from weam_tf.data.tokenizers.case import TURKIC, folded
from weam_tf.text.lines import INVISIBLE
from weam_tf.text.splitting import LIKE_A_SPACE, UNKNOWN_MARK
from weam_tf.text.tags import distinct_tag_sets, tags_of

# The approximate number of characters that are tokenized at once.
CHUNK_CHARACTERS = 2_000_000

T = TypeVar("T")


class Tokenizer:
    """Converts text to ids and back, in TensorFlow operations, so training and serving agree.

    Id 0 is padding, 1 the end token and 2 the unknown word; `words` follow. A subclass says how
    text is split into tokens, in `split_clean`, and how to `join` them. Register it with
    `keras.saving.register_keras_serializable`, so that its models can be saved and loaded. A
    subclass that writes `split` instead gets the text as typed, and can have no tags or folding.

    Args:
        words: The ordinary tokens, in the order of their ids. Repeats and `<unk>` are dropped.

    Attributes:
        case: `"lower"` or `"upper"`, if the tokenizer folds its input to that case.
        tagged: Whether the tokenizer reads what follows a tab as tags.
        prompt: A text that the tokenizer puts before each non-empty input.
    """

    kind: ClassVar[str] = "custom"
    # For subword tokenizers: a pattern that matches the tokens that continue the previous word.
    _continuing: str | None = None
    case: str | None = None
    tagged = False
    prompt = ""
    # Whether case folding treats the dotted and the dotless i as different letters.
    turkic = False
    # Whether apostrophes around a word can only be quotes, because no training source had them.
    strips_quotes = False
    # The sets of tags that the training sources had, as they were typed.
    tag_sets: tuple[str, ...] = ()

    def __init__(self, words: Iterable[str]) -> None:
        words = [word for word in dict.fromkeys(words) if word != UNKNOWN_WORD]
        if not words:
            raise InputError("The vocabulary is empty: there is no text, or no word is frequent.")
        if FIRST_WORD + len(words) > MAX_VOCABULARY_SIZE:
            raise InputError(
                f"A vocabulary of {len(words):,} words is over the limit of "
                f"{MAX_VOCABULARY_SIZE:,}. Set --vocab-size or --min-count, or use subwords."
            )
        self.vocabulary_size = FIRST_WORD + len(words)
        self._tokens = tf.constant(["<pad>", "</s>", UNKNOWN_WORD, *words])
        # The control tokens are not in the table: typed in a text, they are ordinary words.
        ids = tf.range(FIRST_WORD, self.vocabulary_size)
        self._ids = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(self._tokens[FIRST_WORD:], ids), UNKNOWN
        )

    @classmethod
    def from_texts(
        cls, texts: Iterable[str], min_count: int = 1, vocabulary_size: int | None = None
    ) -> Self:
        """Build a tokenizer from the tokens in `texts`, with the most frequent first.

        Args:
            texts: The texts whose tokens are counted.
            min_count: How often a token must occur to be kept.
            vocabulary_size: The maximum number of ids, the three special ones included.
        """
        frequent = _frequent_tokens(cls(["a"]).split, texts, min_count)  # it has no vocabulary yet
        limit = None if vocabulary_size is None else max(vocabulary_size - FIRST_WORD, 0)
        return cls(frequent[:limit])

    def extended(self, texts: Iterable[str], min_count: int, vocabulary_size: int | None) -> Self:
        """Return a tokenizer that also has the tokens needed for `texts`.

        The new ids follow the existing ones, which keep their meaning. The arguments are those of
        `from_texts`.
        """
        known = set(self.vocabulary[FIRST_WORD:])
        new = [token for token in self._needed(texts, min_count) if token not in known]
        room = max((vocabulary_size or MAX_VOCABULARY_SIZE) - self.vocabulary_size, 0)
        if not new[:room]:
            return self
        return self._with_tokens(new[:room]).reading(self.case, self.tagged, self.prompt)

    def with_tags(self, sources: Iterable[str]) -> Self:
        """Return a tokenizer for tagged sources, with an id added for each new tag in them."""
        known, listed = set(self.vocabulary), [f"\t{tags_of(source)}" for source in sources]
        new = [token for token in tags_in(listed) if token not in known]
        tagged = (self._with_tokens(new) if new else self).reading(self.case, True, self.prompt)
        tagged.tag_sets = distinct_tag_sets([*self.tag_sets, *map(tags_of, listed)])
        return tagged

    def reading(self, case: str | None = None, tagged: bool = False, prompt: str = "") -> Self:
        """Return a copy that has the same vocabulary but prepares its input differently.

        Args:
            case: `"lower"` or `"upper"` to fold the input to that case, or None to keep its case.
            tagged: Whether what follows a tab is read as tags.
            prompt: A text to put before each non-empty input.
        """
        if (case or tagged or prompt) and type(self).split is not Tokenizer.split:
            raise InputError(
                f"{type(self).__name__} overrides split, so it cannot read tags, fold case or "
                f"add a prompt."
            )
        other = copy.copy(self)
        other.case, other.tagged, other.prompt = case, tagged, prompt
        if case:
            check_choice("case", case, CASES)
            letters = unicodedata.normalize("NFC", "".join(self.vocabulary))
            other.turkic = TURKIC[case] in letters
        return other

    def _needed(self, texts: Iterable[str], min_count: int) -> list[str]:
        """Return the tokens that a vocabulary needs for `texts`, known or not."""
        return _frequent_tokens(self.split, texts, min_count)

    def _with_tokens(self, tokens: list[str]) -> Self:
        """Return a new tokenizer with `tokens` appended to the vocabulary."""
        config = self.get_config()
        return self.from_config({**config, "words": [*config["words"], *tokens]})

    @property
    def vocabulary(self) -> list[str]:
        """The token of each id."""
        return [token.decode() for token in self._tokens.numpy()]

    @functools.cached_property
    def tag_mask(self) -> np.ndarray:
        """Whether each id is a tag. With a shared vocabulary, the target's tokenizer has tags."""
        with tf.init_scope():
            return tags.is_tag(self._tokens).numpy()

    @functools.cached_property
    def blank_mask(self) -> np.ndarray:
        """Whether each id, alone, would make a text with nothing visible."""
        with tf.init_scope():
            texts = self.join(tf.RaggedTensor.from_tensor(self._tokens[:, None]))
            return (clean(texts) == "").numpy()

    def spellings(self) -> list[str]:
        """Return the text of each id, after a space if a metric would count it as a new word."""
        return [f" {token}" for token in self.vocabulary]

    def split(self, texts: Sequence[str] | tf.Tensor) -> tf.RaggedTensor:
        """Return the tokens of each text, known or not, with shape `(batch, None)`.

        Tags come first, so that truncating a long text does not remove them.
        """
        texts = _as_tensor(texts)
        if not self.tagged:
            return self._split_prompted(self._cleaned(texts))
        texts, listed = tags.parted(texts)
        return self._split_tagged(self._cleaned(texts), tags.tag_tokens(clean(listed)))

    def _split_tagged(self, cleaned: tf.Tensor, listed: tf.RaggedTensor) -> tf.RaggedTensor:
        ordered = tags.in_order(listed, self.ids_of(listed.values))
        return tf.concat([ordered, self._split_prompted(cleaned)], axis=1)

    def _split_prompted(self, cleaned: tf.Tensor) -> tf.RaggedTensor:
        if self.prompt:
            cleaned = tf.where(cleaned == "", "", clean(f"{self.prompt} " + cleaned))
        return self.split_clean(cleaned)

    def _cleaned(self, texts: tf.Tensor) -> tf.Tensor:
        return folded(clean(texts), self.case, self.turkic) if self.case else clean(texts)

    def encode(self, texts: Sequence[str] | tf.Tensor) -> tf.RaggedTensor:
        """Return the ids of each text, with shape `(batch, None)` and without an end token."""
        return tf.ragged.map_flat_values(self.ids_of, self.split(texts))

    def decode(self, ids: tf.Tensor | tf.RaggedTensor) -> tf.Tensor:
        """Return the text of each row of ids. Padding and end tokens are left out."""
        ids = ids if isinstance(ids, tf.RaggedTensor) else tf.convert_to_tensor(ids, tf.int32)
        tokens = self.tokens_of(tf.ragged.boolean_mask(ids, ids >= UNKNOWN))
        if not self.tagged:
            return self.join(tokens)
        is_tag = tf.ragged.map_flat_values(tags.is_tag, tokens)
        names = tags.names_of(tf.ragged.boolean_mask(tokens, is_tag))
        listed = tf.strings.reduce_join(names, axis=-1, separator=";")
        return self.join(tf.ragged.boolean_mask(tokens, ~is_tag)) + "\t" + listed

    def ids_of(self, tokens: tf.Tensor) -> tf.Tensor:
        """Return the id of each token, or the unknown id for a token outside the vocabulary."""
        return self._ids.lookup(tokens)

    def tokens_of(self, ids: tf.Tensor) -> tf.Tensor:
        """Return the token of each id."""
        return tf.gather(self._tokens, ids)

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        """Return the text of each row of tokens."""
        return tf.strings.reduce_join(tokens, axis=-1, separator=" ")

    def continues_word(self, tokens: tf.Tensor) -> tf.Tensor | None:
        """Return whether each token continues the previous word, or None without subwords."""
        return tf.strings.regex_full_match(tokens, self._continuing) if self._continuing else None

    def split_clean(self, cleaned: tf.Tensor) -> tf.RaggedTensor:
        """Return the tokens of texts that are already in NFC, with single spaces between words."""
        return tf.strings.split(cleaned)

    def resources(self) -> list[Any]:
        """Return the lookup tables that a SavedModel must hold. A subclass adds its own."""
        return [self._ids]

    def get_config(self) -> dict[str, Any]:
        return {"words": self.vocabulary[FIRST_WORD:]}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)


def _frequent_tokens(split: Callable[..., Any], texts: Iterable[str], min_count: int) -> list[str]:
    """Return the tokens that occur at least `min_count` times, most frequent first."""
    counts: collections.Counter[bytes] = collections.Counter()
    for chunk in chunks(texts):
        tokens, _, times = tf.unique_with_counts(split(chunk).flat_values)
        counts.update(dict(zip(tokens.numpy().tolist(), times.numpy().tolist(), strict=True)))
    counts.pop(UNKNOWN_WORD.encode(), None)
    frequent = [token for token, count in counts.items() if count >= min_count]
    return [token.decode() for token in sorted(frequent, key=lambda t: (-counts[t], t))]


def tags_in(sources: Iterable[str]) -> list[str]:
    """Return the tokens of the sources' tags, most frequent first."""
    return _frequent_tokens(
        lambda x: tags.tag_tokens(clean(tags.parted(_as_tensor(x))[1])), sources, 1
    )


def alphabet_of(texts: Iterable[str]) -> list[str]:
    """Return the sorted characters of the cleaned texts, without the space."""
    characters: set[str] = set()
    for chunk in chunks(texts):
        characters.update(b"".join(clean(chunk).numpy()).decode())
    return sorted(characters - {" "})


def clean(texts: Sequence[str] | tf.Tensor) -> tf.Tensor:
    """Return the texts in NFC with single plain spaces. A text with nothing visible is emptied."""
    texts = tensorflow_text.normalize_utf8(_as_tensor(texts), "NFC")
    texts = tf.strings.regex_replace(texts, LIKE_A_SPACE, " ")
    texts = tf.where(tf.strings.regex_full_match(texts, f"{INVISIBLE}*"), "", texts)
    return tf.strings.strip(tf.strings.regex_replace(texts, "  +", " "))


def _as_tensor(texts: Sequence[str] | tf.Tensor) -> tf.Tensor:
    if isinstance(texts, str):
        raise InputError("Expected a list of texts, not one string.")
    return tf.convert_to_tensor(texts if tf.is_tensor(texts) else list(texts), tf.string)


def replace_each(texts: tf.Tensor, *rules: tuple[str, str]) -> tf.Tensor:
    """Apply each `(pattern, replacement)` rule to the texts in turn."""
    for pattern, replacement in rules:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return texts


def unmark(tokens: tf.RaggedTensor) -> tf.RaggedTensor:
    """Put `<unk>` back in place of the mark that stood for it during splitting."""
    return tf.strings.regex_replace(tokens, UNKNOWN_MARK, UNKNOWN_WORD)


def chunks(texts: Iterable[T], size: Callable[[Any], int] = len) -> Iterator[list[T]]:
    """Yield lists of consecutive texts that are small enough to tokenize at once.

    `size` returns the number of characters in one item.
    """
    if isinstance(texts, str):
        raise InputError("Expected a list of texts, not one string.")
    chunk, characters = [], 0
    for text in texts:
        chunk.append(text)
        characters += size(text) + 1
        if characters > CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
