"""The shared tasks on words, with their published accuracies. docs/results.md has the credits."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.parts import corpus
from weam_tf.data import Pairs, read_pairs

INFLECTED = ("arabic", "finnish", "german", "hungarian", "spanish", "turkish")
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

    def path(self, split: str) -> Path:
        return corpus(self.files[("train", "valid", "test").index(split)])

    def pairs(self, split: str) -> Pairs:
        return read_pairs(self.path(split), columns=self.columns)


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
