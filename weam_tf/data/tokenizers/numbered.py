"""A tokenizer for a vocabulary whose ids were assigned elsewhere."""

from collections.abc import Sequence
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.ids import FIRST_WORD
from weam_tf.data.tokenizers.tokenizer import Tokenizer


class NumberedTokenizer(Tokenizer):
    """A tokenizer whose tokens already have ids, such as those of a model from elsewhere.

    Its three special tokens move to our ids 0, 1 and 2, and the others keep their order. Subclass
    it as you would `Tokenizer`.

    Args:
        tokens: All tokens, in the order of their original ids.
        padding, end, unknown: The original ids of the three special tokens.

    Attributes:
        original_ids: The original id for each of our ids, so that `table[original_ids]` puts an
            embedding table in our order.

    >>> NumberedTokenizer(["<s>", "<pad>", "</s>", "?", "cat"], 1, 2, 3).original_ids
    [1, 2, 3, 0, 4]
    """

    def __init__(self, tokens: Sequence[str], padding: int, end: int, unknown: int) -> None:
        special = [padding, end, unknown]
        if len(set(special) & set(range(len(tokens)))) < FIRST_WORD:
            raise InputError(
                f"padding, end and unknown must be three different tokens' ids, not {special}."
            )
        self.original_ids = special + [id for id in range(len(tokens)) if id not in special]
        self._original_tokens = list(tokens)
        super().__init__(tokens[id] for id in self.original_ids[FIRST_WORD:])
        if self.vocabulary_size != len(tokens):
            raise InputError("Two ids have the same token, or one besides the unknown is <unk>.")

    def _with_tokens(self, tokens: list[str]) -> Any:
        return self.from_config({**self.get_config(), "tokens": self._original_tokens + tokens})

    def get_config(self) -> dict[str, Any]:
        special = zip(("padding", "end", "unknown"), self.original_ids, strict=False)
        return {"tokens": self._original_tokens, **dict(special)}
