"""The settings of `weam train`. This module loads without TensorFlow."""

import dataclasses
import tomllib
from typing import Any

from weam_tf.errors import InputError
from weam_tf.evaluation.names import METRIC_OF
from weam_tf.files import PathLike
from weam_tf.ids import DEFAULT_MAX_LENGTH, MAX_LENGTH, MAX_VOCABULARY_SIZE
from weam_tf.lines import read_lines
from weam_tf.named_methods import (
    DEFAULT_METHOD,
    METHODS,
    MethodFlags,
    checked_settings,
    settings_of,
)
from weam_tf.networks.options import NetworkFlags
from weam_tf.objectives.options import LossOptions
from weam_tf.options import Options, option

TOKENIZERS = ("word", "text", "char", "sentencepiece", "wordpiece")
DEFAULT_EPOCHS = 20


@dataclasses.dataclass(frozen=True)
class DataFlags(Options):
    train: tuple[str, ...] = option((), "two aligned files, or one file of pairs")
    valid: tuple[str, ...] = option((), "the same; by default some training pairs are held out")
    out: str = option("", "the run's folder")
    columns: str | None = option(None, "SOURCE,TARGET in a file of pairs: numbers or names")
    delimiter: str | None = option(None, "between columns, if not a tab (or a comma in .csv)")
    encoding: str = option("utf-8", "of the text files")

    tokenizer: str = option("word", "how text is split", choices=TOKENIZERS)
    target_tokenizer: str | None = option(None, "if the target's differs", choices=TOKENIZERS)
    tokenizer_files: tuple[str, ...] = option(
        (), "SentencePiece models or WordPiece vocabularies: one for both sides, or two"
    )
    shared_vocab: bool = option(False, "one vocabulary and embedding table for both sides")
    min_count: int = option(1, "rarer words are unknown", at_least=1)
    vocab_size: int | None = option(
        None, "most ids on a side; 8000 for subwords", at_least=4, at_most=MAX_VOCABULARY_SIZE
    )
    max_length: int = option(
        DEFAULT_MAX_LENGTH, "longer pairs are skipped", at_least=1, at_most=MAX_LENGTH
    )


@dataclasses.dataclass(frozen=True)
class ModelFlags(NetworkFlags):
    init_from: str | None = option(None, "fine-tune this run, with its tokenizers and shape")
    method: str = option(DEFAULT_METHOD, "how the decoder is fed", choices=tuple(METHODS))


@dataclasses.dataclass(frozen=True)
class Settings(LossOptions, MethodFlags, ModelFlags, DataFlags):
    """The fields of the last base come first in the help."""

    epochs: int | None = option(None, f"passes (default: {DEFAULT_EPOCHS})", at_least=1)
    steps: int | None = option(None, "batches in all, in place of epochs", at_least=1)
    batch_tokens: int = option(1024, "target positions a batch, with padding", at_least=1)
    buckets: int | None = option(
        None, "most batch shapes (default: fitted)", at_least=1, at_most=64
    )
    learning_rate: float = option(1e-3, "at its peak", above=0)
    accumulate: int = option(1, "batches whose gradients make one update", at_least=1)
    ema: float | None = option(None, "average the weights with this momentum", above=0, below=1)
    metric: str = option("bleu", "picks the best model", choices=tuple(METRIC_OF))
    patience: int | None = option(None, "stop after this many epochs with no gain", at_least=1)
    seed: int = option(0, "of weights, batches and dropout", at_least=0, below=2**31)

    precision: str | None = option(
        None,
        "(default: mixed_float16 on one GPU, mixed_bfloat16 on several, else float32)",
        choices=("float32", "mixed_float16", "mixed_bfloat16"),
    )
    xla: bool | None = option(None, "compile the step (default: on, for one device)")
    checkpoint_steps: int = option(500, "steps between checkpoints", at_least=1)
    tensorboard: bool = option(False, "write TensorBoard logs too")

    def __post_init__(self) -> None:
        super().__post_init__()
        mistakes = {
            "Give --train one file of pairs, or two aligned files.": len(self.train) not in (1, 2),
            "Give --valid one file of pairs, or two aligned files.": len(self.valid) > 2,
            "Give --out, the run's folder.": not self.out,
            "Give --epochs or --steps, not both.": self.epochs and self.steps,
            "Give --columns as SOURCE,TARGET.": self.columns and self.columns.count(",") != 1,
            "--shared-vocab needs one tokenizer for both sides.": self.shared_vocab
            and (len(set(self.tokenizer_names)) > 1 or len(self.tokenizer_files) > 1),
            "--tokenizer-files takes one or two files, for sentencepiece or wordpiece.": (
                self.tokenizer_files
                and (len(self.tokenizer_files) > 2 or set(self.tokenizer_names) - {*TOKENIZERS[3:]})
            ),
        }
        for name in self.method_settings:
            takers = ", ".join(method for method in METHODS if name in settings_of(method))
            message = f"--{name.replace('_', '-')} applies to {takers}, not to {self.method}."
            mistakes[message] = name not in settings_of(self.method)
        for message, made in mistakes.items():
            if made:
                raise InputError(message)
        checked_settings(self.method, self.method_settings)

    @property
    def method_settings(self) -> dict[str, Any]:
        """Those that were given, of the settings that only some methods take."""
        values = {name: getattr(self, name) for name in MethodFlags.names()}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def tokenizer_names(self) -> tuple[str, str]:
        return self.tokenizer, self.target_tokenizer or self.tokenizer


def read_config(path: PathLike) -> dict[str, Any]:
    """The values in a TOML file, whose keys are the flags' names."""
    try:
        values = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    return {name.replace("-", "_"): value for name, value in values.items()}
