"""The settings that suit a corpus. docs/defaults.md explains each rule."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from weam_tf.runs.choosing.corpus_statistics import SideStatistics, Statistics
from weam_tf.runs.settings import LENGTHS


class Size(NamedTuple):
    """What suits a corpus of about so many pairs."""

    pairs: int
    epochs: int
    subwords: int
    width: int
    layers: int
    dropout: float
    embedding_dropout: float
    batch_tokens: int
    buckets: int | None
    learning_rate: float


# fmt: off
SPELLING = (
    #    pairs  epochs subwords width layers dropouts  batch buckets rate
    Size(800,       60,   1000,  128,   1,  0.3, 0.3,   384,   2,   4e-3),
    Size(8_000,     40,   1000,  128,   2,  0.2, 0.1,   768,   3,   4e-3),
    Size(100_000,    8,   1000,  128,   2,  0.1, 0.0,  1024,   3,   4e-3),
)
SENTENCES = (
    Size(1_000,     40,   1000,  128,   1,  0.3, 0.2,   384,   2,   4e-3),
    Size(8_000,     24,   2000,  128,   2,  0.3, 0.2,   512,   4,   3e-3),
    Size(30_000,    24,   4000,  256,   2,  0.3, 0.1,  1024,   None, 2e-3),
    Size(300_000,    8,   8000,  256,   3,  0.2, 0.0,  2048,   None, 2e-3),
)
# fmt: on
ALWAYS = {
    "start": "bridge",
    "feed_forward": True,
    "validations": 10,
    "valid_pairs": 2000,
    "select": "score-and-loss",
}
MOST_EPOCHS = 150
OVERLAP_FOR_COPYING = 0.35
PAIRS_FOR_RISK = 3000
# Minimum risk compiles for minutes, and pays only at the end of a whole run.
RULE_OUT_RISK = (*LENGTHS, "patience", "init_from")
# Flags that counted words in 0.1.0, and those that only words can use.
NEED_WORDS = ("vocab_size", "max_length", "embeddings")


def suited_settings(corpus: Statistics, given: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each setting that the data decides. They fit with those that are `given`."""
    natural = _tokenizer(corpus.source, corpus), _tokenizer(corpus.target, corpus)
    spelling = _is_spelling(corpus, natural)
    sizes = SPELLING if spelling else SENTENCES
    size = min(sizes, key=lambda size: abs(math.log(size.pairs / corpus.pairs)))
    by_characters = natural[1] in ("char", "letter")
    overlap = corpus.character_overlap if by_characters else corpus.word_overlap
    copies = natural[0] == natural[1] and overlap >= OVERLAP_FOR_COPYING
    copies_words = copies and not by_characters
    # A model that mostly copies its words has less to learn.
    epochs = size.epochs * math.sqrt(size.pairs / corpus.pairs) / (2 if copies_words else 1)
    attends = given.get("heads") != 0
    vocabularies = _vocabularies(natural, copies and attends, size.subwords, given)
    return {
        **vocabularies,
        **{name: getattr(size, name) for name in Size._fields[3:]},
        **ALWAYS,
        "method": _method(corpus, copies_words and vocabularies["copy"], given),
        "tracking": attends,
        "epochs": min(math.ceil(epochs), MOST_EPOCHS),
        "metric": _metric(corpus, spelling, copies_words),
    }


def _is_symbols(side: SideStatistics) -> bool:
    """Whether spaces already part the units: phones, tags, or segmented Chinese."""
    closed = side.distinct_words <= 500 and side.unseen_words < 0.01
    return closed or (side.words >= 2 and side.word_length <= 2.5)


def _tokenizer(side: SideStatistics, corpus: Statistics) -> str:
    if _is_symbols(side):
        return "word"
    short = all(x.characters <= 20 or _is_symbols(x) for x in (corpus.source, corpus.target))
    if side.words >= 2 and side.word_length <= 12 and not short:
        return "sentencepiece"
    return "letter" if side.decomposed_alphabet < side.alphabet / 2 else "char"


def _is_spelling(corpus: Statistics, tokenizers: tuple[str, str]) -> bool:
    """Whether the texts are single words or names, with a small alphabet on some side."""
    sides = list(zip((corpus.source, corpus.target), tokenizers, strict=True))
    lengths = [x.words if kind == "word" else x.characters for x, kind in sides]
    alphabets = [x.distinct_words if kind == "word" else x.decomposed_alphabet for x, kind in sides]
    return "sentencepiece" not in tokenizers and max(lengths) <= 30 and min(alphabets) <= 300


def _vocabularies(
    natural: tuple[str, str], copies: bool, subwords: int, given: Mapping[str, Any]
) -> dict[str, Any]:
    counts_words = any(name in given for name in NEED_WORDS)
    source, target = ("word" if counts_words and x == "sentencepiece" else x for x in natural)
    if "tokenizer" in given or "min_count" in given:
        source = target = given.get("tokenizer", "word")
    target = given.get("target_tokenizer") or target
    if (given.get("shared_vocab") or given.get("copy")) and "tokenizer" not in given:
        # Characters can spell either side, where words cannot.
        source = target = given.get("target_tokenizer") or (source if source == target else "char")

    can_share = source == target and len(given.get("tokenizer_files", ())) < 2
    copy = given.get("copy", copies and can_share and given.get("shared_vocab", True))
    values = {
        "tokenizer": source,
        "target_tokenizer": None if target == source else target,
        "shared_vocab": bool(copy) or (can_share and source == "sentencepiece"),
        "copy": copy,
        "max_length": 100 if {source, target} <= {"word", "text"} else 200,
    }
    if "sentencepiece" in (source, target) and not given.get("tokenizer_files"):
        values["subwords"] = subwords
    return values


def _method(corpus: Statistics, copies_words: bool, given: Mapping[str, Any]) -> str:
    pays = copies_words and corpus.pairs >= PAIRS_FOR_RISK
    ruled_out = any(given.get(name) for name in RULE_OUT_RISK)
    return "minimum-risk" if pays and not ruled_out else "teacher-forcing"


def _metric(corpus: Statistics, spelling: bool, copies_words: bool) -> str:
    if spelling:
        return "token_error_rate"
    if copies_words:
        return "rougeL"
    # BLEU stays near 0 for a weak model, and for short outputs.
    return "bleu" if corpus.pairs >= 10_000 and corpus.target.words >= 6 else "chrf"
