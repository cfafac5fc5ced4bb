"""Finds the lexicon that a user's language code means."""

import difflib
import logging
import re

from weam_tf.answering.multilingual.words_file import WordsFile
from weam_tf.base.errors import InputError
from weam_tf.text.inventories import language_of

NEAREST = 5  # how many names an unknown code is offered

log = logging.getLogger(__name__)


def find_lexicon(file: WordsFile, code: str | None, model: str) -> str:
    """Return the name of the lexicon that `code` means.

    Args:
        file: The pretrained model.
        code: A lexicon's name, such as `eng_latn_us_broad`, or its language and any other pieces of
            that name, such as `eng_us`. The language may go by another of its names, such as `en`.
            Of several lexicons that fit, the one with the most words is chosen.
        model: What the user called the model.
    """
    listing = f"`weam info {model}` lists the languages."
    if not code:
        raise InputError(f"{model} knows many languages, so give --language. {listing}")
    facts, names = file.description["lexicons"], file.description["languages"]
    if code in facts:
        return code
    language_named = {x.casefold(): language for language in names for x in names[language]}
    language_named |= {language.casefold(): language for language in names}
    first, *pieces = re.split("_" if code.casefold() in language_named else "[_-]", code.casefold())
    language = language_named.get(first)
    own = [name for name in facts if language_of(name) == language]
    fitting = [name for name in own if set(pieces) <= set(name.casefold().split("_"))]
    if not fitting:
        close = difflib.get_close_matches(first, language_named, NEAREST, cutoff=0)
        nearest = own or dict.fromkeys(_described(file, language_named[x]) for x in close)
        raise InputError(
            f"{model} has no language {code!r}. The nearest are {', '.join(nearest)}. {listing}"
        )
    chosen, *others = sorted(fitting, key=lambda name: -facts[name]["words"])
    if others:
        log.info(f"Reading {code} as {chosen}. It could also be {', '.join(others)}.")
    return chosen


def _described(file: WordsFile, language: str) -> str:
    names = file.description["languages"][language]
    return f"{language} ({names[0]})" if names else language
