"""What a user is told about lines that the model could not wholly read or write."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from weam_tf.data.tokenizers import tags

Rows = Iterable[dict[str, Any]]

MOST_NAMED, MOST_REMEMBERED = 5, 1000

log = logging.getLogger(__name__)


def of_cut_inputs(rows: Rows, limit: str) -> Iterator[dict[str, Any]]:
    for number, row in enumerate(rows, start=1):
        if row.get("truncated"):
            log.warning(f"Line {number} was cut to the limit of {limit}.")
        yield row


def of_cut_outputs(rows: Rows) -> Iterator[dict[str, Any]]:
    for number, row in enumerate(rows, start=1):
        if row["found"][0] and not row["finished"][0]:
            log.warning(
                f"The output for line {number} was cut at its limit of {row['lengths'][0]} tokens."
            )
        yield row


def of_unknown(rows: Rows, spelled: bool) -> Iterator[dict[str, Any]]:
    """Each unknown tag is named at once. So are a few characters, if the tokens are `spelled`."""
    named: set[str] = set()
    unknown = total = characters = 0
    for number, row in enumerate(rows, start=1):
        total += sum(map(bool, row["source_tokens"]))
        for token in map(bytes.decode, row["source_tokens"][row["unknown"]]):
            unknown += 1
            if token in named or len(named) == MOST_REMEMBERED:
                continue
            named.add(token)
            if token.startswith(tags.OPENING):
                name = token[len(tags.OPENING) : -len(tags.CLOSING)]
                log.warning(f"Line {number} has the tag {name!r}, which the model does not know.")
            elif spelled and (characters := characters + 1) <= MOST_NAMED:
                log.warning(f"Line {number} has {token[:20]!r}, which the model does not know.")
        yield row
    if unknown > total / 2:
        log.warning(
            f"The model does not know {unknown:,} of the input's {total:,} tokens. Is it in the "
            f"language, case and tokenisation of the training data?"
        )
    elif characters > MOST_NAMED:
        log.warning(f"In all, it does not know {unknown:,} of the input's {total:,} tokens.")
