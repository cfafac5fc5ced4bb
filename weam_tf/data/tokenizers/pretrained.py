"""The tokenizer that comes with a pretrained checkpoint."""

from collections.abc import Iterable
from typing import Any, Self

import tensorflow as tf

from weam_tf.base.ids import PRETRAINED, UNKNOWN, UNKNOWN_WORD
from weam_tf.data.tokenizers import tags
from weam_tf.data.tokenizers.byte_pairs import BytePairs
from weam_tf.data.tokenizers.numbered import NumberedTokenizer
from weam_tf.data.tokenizers.tokenizer import clean
from weam_tf.data.tokenizers.unigram import Unigram
from weam_tf.text.tags import AFTER_TAGS, tags_of


class PretrainedTokenizer(NumberedTokenizer):
    """A pretrained model's tokenizer. It reads tags as text, placed before the source's text.

    Args:
        scheme: The model's vocabulary and its way of splitting text.
        padding, end, unknown: The original ids of the three special tokens.
    """

    kind = PRETRAINED

    def __init__(self, scheme: Unigram | BytePairs, padding: int, end: int, unknown: int) -> None:
        super().__init__(scheme.tokens, padding, end, unknown)
        self._scheme, self._continuing = scheme, scheme.continuing
        spellings = scheme.spellings()
        self._spellings = tf.constant([spellings[id] for id in self.original_ids])

    def split_clean(self, cleaned: tf.Tensor) -> tf.RaggedTensor:
        return self._scheme.split(cleaned)

    def _split_tagged(self, cleaned: tf.Tensor, listed: tf.RaggedTensor) -> tf.RaggedTensor:
        names = tags.names_in_fixed_order(listed)
        both = tf.strings.strip(names + f"{AFTER_TAGS} " + cleaned)
        return self._split_prompted(tf.where(names == "", cleaned, both))

    def join(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        ids = self.ids_of(tokens.flat_values)
        spelled = tf.where(ids == UNKNOWN, tokens.flat_values, tf.gather(self._spellings, ids))
        text = tf.strings.reduce_join(tokens.with_flat_values(spelled), axis=-1)
        return clean(tf.strings.unicode_transcode(text, "UTF-8", "UTF-8"))

    def spellings(self) -> list[str]:
        texts = [text.decode(errors="replace") for text in self._spellings.numpy()]
        texts[UNKNOWN] = UNKNOWN_WORD
        return texts

    def with_tags(self, sources: Iterable[str]) -> Self:
        """Return a tokenizer for tagged sources, extended so that it can spell their tags."""
        texts = [*{tags_of(source) for source in sources}, f"{AFTER_TAGS}()"]
        return self.extended(texts, 1, None).reading(self.case, True, self.prompt)

    def reading(self, case: str | None = None, tagged: bool = False, prompt: str = "") -> Self:
        other = super().reading(case, tagged, prompt)
        other.turkic = False  # the letters of its vocabulary say nothing of the user's language
        return other

    def _needed(self, texts: Iterable[str], min_count: int) -> list[str]:
        return self._scheme.characters_of(texts)

    def _with_tokens(self, tokens: list[str]) -> Self:
        return type(self)(self._scheme.with_tokens(tokens), *self.original_ids[: UNKNOWN + 1])

    def resources(self) -> list[Any]:
        return [*super().resources(), self._scheme.resource]

    def get_config(self) -> dict[str, Any]:
        return {"scheme": self._scheme.get_config(), "special": self.original_ids[: UNKNOWN + 1]}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        scheme = Unigram if "model" in config["scheme"] else BytePairs
        return cls(scheme(**config["scheme"]), *config["special"])
