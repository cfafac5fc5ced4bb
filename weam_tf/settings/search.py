"""The options of greedy search, beam search and sampling, and those for running text."""

import dataclasses

from weam_tf.base.errors import InputError
from weam_tf.base.ids import MAX_LENGTH
from weam_tf.settings.options import Options, option


@dataclasses.dataclass(frozen=True)
class SearchOptions(Options):
    """How outputs are chosen. docs/search.md explains each option."""

    beam_size: int = option(5, "beam width; 1 is greedy", at_least=1, at_most=1000, flag="beam")
    n_best: int = option(1, "outputs, or samples, for each input", at_least=1, at_most=1000)
    length_rule: str = option(
        "mean",
        "how outputs of different lengths rank (default: mean, and none for a word model)",
        choices=("mean", "none", "gnmt", "prior"),
    )
    length_alpha: float = option(0.6, "exponent of the gnmt rule", at_least=0)
    prune: float | None = option(None, "drop beams this many nats below the best", above=0)
    min_length: int = option(1, "fewest tokens", at_least=1, at_most=MAX_LENGTH)
    max_length: int | None = option(
        None, "most tokens (default: set by the source)", at_least=1, at_most=MAX_LENGTH
    )
    block_ngrams: int = option(0, "never repeat an n-gram of this size", at_least=0, at_most=100)
    unknown: str = option(
        "keep",
        "keep the unknown word, ban it, or copy the most attended source word",
        choices=("keep", "ban", "copy"),
    )
    sample: bool = option(False, "sample instead of searching")
    temperature: float = option(1.0, "sampling temperature", above=0)
    top_k: int | None = option(None, "sample among this many likeliest words", at_least=1)
    top_p: float | None = option(None, "sample within this much probability", above=0, at_most=1)
    margin: float | None = option(None, "sample within this margin of the best word", at_least=0)
    sample_latent: bool = option(False, "sample the VAE seed instead of using its mean")
    seed: int = option(0, "seed of the sampling", at_least=0, below=2**31)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.sample and self.n_best > self.beam_size:
            raise InputError(f"n_best is {self.n_best}, more than the beam of {self.beam_size}.")
        if self.max_length is not None and self.min_length > self.max_length:
            raise InputError("min_length is more than max_length.")
        sampling = {"temperature": 1.0, "top_k": None, "top_p": None, "margin": None}
        for name, default in sampling.items():
            if not self.sample and getattr(self, name) != default:
                raise InputError(f"{name} applies to sampling: add --sample (sample=True).")

    @property
    def slots(self) -> int:
        """The number of hypotheses that the search holds for each sentence."""
        return self.n_best if self.sample else self.beam_size


@dataclasses.dataclass(frozen=True)
class RunningTextOptions(Options):
    """How a word model's answers for the words of a sentence are joined, as in phonemizer."""

    word_separator: str | None = option(None, "read running text, and put this between its words")
    preserve_punctuation: bool = option(False, "read running text, and keep its punctuation")

    def __post_init__(self) -> None:
        super().__post_init__()
        if {"\n", "\r"} & set(self.separator):
            raise InputError("word_separator cannot hold a line break: each text gets one line.")

    @property
    def is_on(self) -> bool:
        """Whether the input is running text, as either option says."""
        return self.word_separator is not None or self.preserve_punctuation

    @property
    def separator(self) -> str:
        """What stands between two words, which is a space by default."""
        return " " if self.word_separator is None else self.word_separator
