"""The shared tasks on words, with their published accuracies. docs/results.md has the credits."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.parts import corpus
from weam_tf.base.files import write_lines
from weam_tf.data import Pairs, read_pairs

INFLECTED = ("arabic", "finnish", "german", "hungarian", "spanish", "turkish")
# The pretrained model for words has seen none of these languages, nor those of g2p-2021/low.
HELD_OUT = ("bak", "ceb", "fao", "guj", "sqi")
SAMPLE_SIZES = (100, 300)
WINNER_OF_2018 = {
    "low": (45.2, 25.7, 62.4, 40.3, 67.8, 39.0),
    "medium": (79.4, 82.8, 80.1, 73.7, 91.4, 90.7),
    "high": (93.7, 95.4, 89.7, 87.2, 97.9, 98.1),
}
WORD_ERROR_OF_2021: dict[str, dict[str, float]] = {
    "low": {"ady": 22, "ita": 19, "lav": 55, "rum": 10, "slv": 49},
    "medium": {"bul": 18.3, "dut": 14.7, "fre": 8.5, "hbs_latn": 32.1, "kor": 16.3},
}


class Task(NamedTuple):
    files: tuple[str, str, str]  # to train, to validate and to test
    minutes: int
    published: float | None = None
    columns: str | None = None
    spaced: bool = False  # whether a target is symbols with spaces between
    running_text: bool = False  # whether every line counts, and only its own target is right
    sample: int | None = None  # train on only this many random pairs, with no validation file

    def path(self, split: str) -> Path:
        return corpus(self.files[("train", "valid", "test").index(split)])

    def pairs(self, split: str) -> Pairs:
        pairs = read_pairs(self.path(split), columns=self.columns)
        if self.sample and split == "train":
            pairs = pairs.at(np.random.default_rng(0).permutation(len(pairs))[: self.sample])
        return pairs

    def file_flags(self, folder: Path) -> list[str | Path]:
        """Return the flags that give `weam train` its files. A sample is written to `folder`."""
        if not self.sample:
            columns = ["--columns", self.columns] if self.columns else []
            return ["--train", self.path("train"), "--valid", self.path("valid"), *columns]
        write_lines(map("\t".join, self.pairs("train")), folder / "train.tsv")
        return ["--train", folder / "train.tsv"]


def _files(pattern: str, splits: str = "train dev test") -> tuple[str, str, str]:
    train, valid, test = map(pattern.format, splits.split())
    return train, valid, test


TASKS = {
    **{
        f"g2p-{size}/{name}": Task(
            _files(f"g2p-2021/{size}/{name}_{{}}.tsv"), minutes, 100 - error, spaced=True
        )
        for size, minutes in (("low", 3), ("medium", 12))
        for name, error in WORD_ERROR_OF_2021[size].items()
    },
    **{
        f"g2p-held-out/{name}": Task(_files(f"wikipron/held-out/{name}_{{}}.tsv"), 3, spaced=True)
        for name in HELD_OUT
    },
    **{
        f"inflection-{size}/{name}": Task(
            _files(f"inflection-2018/{name}-{{}}", f"train-{size} dev test"), minutes, winner
        )
        for size, minutes in (("low", 3), ("medium", 6), ("high", 15))
        for name, winner in zip(INFLECTED, WINNER_OF_2018[size], strict=True)
    },
    **{
        f"inflection-2023/{name}": Task(_files(f"inflection-2023/{name}.{{}}", "trn dev tst"), 15)
        for name in ("deu", "tur")
    },
    **{
        f"normalisation-{name.partition('-')[0]}/all": Task(
            _files(f"normalisation/{name}.{{}}.tsv"), 10, best, running_text=True
        )
        for name, best in (("icelandic-icepahc", 87.46), ("slovene-goo300k-bohoric", 93.52))
    },
    "transliteration/hi": Task(
        _files("transliteration/hi.translit.sampled.{}.tsv"), 15, columns="2,1"
    ),
}
# The ten lexicons of 800 words, by language.
SMALL_LEXICONS = {
    name.partition("/")[2]: task
    for name, task in TASKS.items()
    if name.startswith(("g2p-low/", "g2p-held-out/"))
}
TASKS |= {
    f"g2p-{size}/{language}": task._replace(sample=size, published=None)
    for size in SAMPLE_SIZES
    for language, task in SMALL_LEXICONS.items()
}
