"""The corpora on which methods are compared."""

import random
from typing import NamedTuple

from benchmarks.parts import corpus
from weam_tf.data import Pairs, read_pairs

SPLITS = ("train", "valid", "test")
LOW_LANGUAGES = ("ady", "ita", "lav", "rum", "slv")


class Task(NamedTuple):
    """`parts` each get a model of their own, and are scored together."""

    parts: dict[str, dict[str, Pairs]]
    figure: str


def low() -> Task:
    """Five languages of 800 words. Each has only 100 words to validate and 100 to test."""
    return Task({name: _lexicon(f"low/{name}") for name in LOW_LANGUAGES}, "exact_match")


def dutch() -> Task:
    return Task({"dut": _lexicon("medium/dut")}, "exact_match")


def little_dutch() -> Task:
    """As small as a language of `low`, with enough other training words to screen ideas on."""
    rows = list(_lexicon("medium/dut")["train"])
    random.Random(0).shuffle(rows)
    parts = (
        Pairs(*zip(*each, strict=True)) for each in (rows[:800], rows[800:900], rows[1000:4000])
    )
    return Task({"dut": dict(zip(SPLITS, parts, strict=True))}, "exact_match")


def compression() -> Task:
    return Task({"en": _parallel("sentence-compression", "src", "tgt")}, "rougeL")


def multi30k() -> Task:
    return Task({"de-en": _parallel("multi30k/tok", "de", "en")}, "bleu")


def iwslt14() -> Task:
    splits = _parallel("iwslt14-de-en", "de", "en")
    splits["valid"] = Pairs(*zip(*list(splits["valid"])[::7], strict=True))
    return Task({"de-en": splits}, "bleu")


TASKS = {task.__name__: task for task in (low, dutch, little_dutch, compression, multi30k, iwslt14)}


def _lexicon(name: str) -> dict[str, Pairs]:
    folder = corpus("g2p-2021")
    return {x: read_pairs(folder / f"{name}_{x.replace('valid', 'dev')}.tsv") for x in SPLITS}


def _parallel(name: str, source: str, target: str) -> dict[str, Pairs]:
    folder = corpus(name)
    return {x: read_pairs(folder / f"{x}.{source}", folder / f"{x}.{target}") for x in SPLITS}
