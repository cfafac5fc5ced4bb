"""The settings of `weam train`. This module loads without TensorFlow."""

import dataclasses
import tomllib
from typing import Any

from weam_tf.errors import InputError
from weam_tf.evaluation.names import METRIC_OF
from weam_tf.files import PathLike
from weam_tf.ids import DEFAULT_MAX_LENGTH, MAX_LENGTH, MAX_VOCABULARY_SIZE
from weam_tf.lines import read_lines
from weam_tf.method_names import DEFAULT_METHOD, METHOD_SETTINGS, METHODS, SETTINGS_OF
from weam_tf.options import Options, option

TOKENIZERS = ("word", "text", "char", "sentencepiece", "wordpiece")
DEFAULT_EPOCHS = 20


@dataclasses.dataclass(frozen=True)
class Settings(Options):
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

    width: int = option(256, "size of embeddings and states", at_least=2)
    layers: int = option(3, "of the encoder and of the decoder", at_least=1)
    heads: int = option(1, "attention heads; 0 for none", at_least=0)
    dropout: float = option(0.3, "in each block", at_least=0, below=1)
    direction: str = option(
        "bidirectional", "of the encoder", choices=("bidirectional", "forward", "reversed")
    )
    start: str = option("vae", "the decoder's first state", choices=("vae", "last", "bridge"))
    init_from: str | None = option(None, "fine-tune this run, with its tokenizers and shape")

    method: str = option(DEFAULT_METHOD, "how the decoder is fed", choices=METHODS)
    margin: float | None = option(None, "of the bundle (default: 2; 1 for m-weam)", at_least=0)
    start_margin: float | None = option(None, "the margin falls from this", at_least=0)
    xi: float | None = option(
        None, "least chance of anchoring on the best word (default: 0.5)", at_least=0, at_most=1
    )
    max_bundle: int | None = option(None, "feed at most this many words (inexact)", at_least=1)
    loss: str | None = option(
        None,
        "the words that the loss is over (default: the method's)",
        choices=("all", "kept", "kept-and-target"),
    )
    feed_rate: float | None = option(
        None, "the most that the target is replaced (default: the method's)", at_least=0, at_most=1
    )
    feed_start: float | None = option(
        None, "share of steps before that rate starts to rise", at_least=0, at_most=1
    )
    feed_schedule: str | None = option(
        None, "how it rises", choices=("linear", "exponential", "inverse-sigmoid")
    )
    feed_temperature: float | None = option(None, "of a sampled feed", at_least=0)
    feed_dropout: float | None = option(None, "on fed vectors (default: 0.2)", at_least=0, below=1)
    agreement: float | None = option(None, "weight of the two passes' KL (default: 1)", at_least=0)
    label_smoothing: float = option(0.1, "of the loss", at_least=0, below=1)
    kl_warm_up: float = option(0.0, "share of steps for the KL to rise", at_least=0, at_most=1)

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
            "A bidirectional encoder needs an even --width.": (
                self.direction == "bidirectional" and self.width % 2
            ),
            "--heads must divide --width.": self.heads and self.width % self.heads,
            "--shared-vocab needs one tokenizer for both sides.": self.shared_vocab
            and (len(set(self.tokenizer_names)) > 1 or len(self.tokenizer_files) > 1),
            "--tokenizer-files takes one or two files, for sentencepiece or wordpiece.": (
                self.tokenizer_files
                and (len(self.tokenizer_files) > 2 or set(self.tokenizer_names) - {*TOKENIZERS[3:]})
            ),
        }
        for name in self.method_settings:
            takers = ", ".join(method for method in METHODS if name in SETTINGS_OF[method])
            message = f"--{name.replace('_', '-')} applies to {takers}, not to {self.method}."
            mistakes[message] = name not in SETTINGS_OF[self.method]
        for message, made in mistakes.items():
            if made:
                raise InputError(message)

    @property
    def method_settings(self) -> dict[str, Any]:
        """Those that were given, of the settings that only some methods take."""
        values = {name: getattr(self, name) for name in METHOD_SETTINGS}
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
