"""The settings of `weam train`. This module loads without TensorFlow."""

import dataclasses
import functools
import tomllib
from collections.abc import Mapping
from typing import Any

from weam_tf.base.errors import InputError, check_choice
from weam_tf.base.files import PathLike
from weam_tf.base.ids import CASES, DEFAULT_MAX_LENGTH, MAX_LENGTH, MAX_VOCABULARY_SIZE, PRETRAINED
from weam_tf.evaluation.names import METRIC_OF
from weam_tf.networks import families
from weam_tf.networks.family import Family
from weam_tf.objectives.named_methods import (
    METHODS,
    MethodFlags,
    checked_settings,
    settings_of,
)
from weam_tf.objectives.options import LossOptions
from weam_tf.settings.flags import as_flag
from weam_tf.settings.options import Options, option
from weam_tf.text.formats.columns import Columns
from weam_tf.text.lines import read_lines

# The tokenizers that split words into subwords.
SUBWORDS = ("sentencepiece", "wordpiece")
TOKENIZERS = ("word", "text", "char", "letter", *SUBWORDS, PRETRAINED)
DEFAULT_EPOCHS = 20
# The settings that give a run's length.
LENGTHS = ("epochs", "steps", "minutes")
# The settings that `--preset auto` chooses from the data for every family. Their defaults in this
# module are the values of the paper preset.
CHOSEN = (
    *("tokenizer", "target_tokenizer", "case", "tags", "shared_vocab", "max_length", "network"),
    *("method", "metric", "select", "validations", "valid_pairs", "weigh_repeats"),
)


@dataclasses.dataclass(frozen=True)
class FileFlags(Options):
    """The settings that name a run's files and say how to read them."""

    train: tuple[str, ...] = option((), "files of pairs, or two aligned files")
    valid: tuple[str, ...] = option(
        (), "files of validation pairs; by default some training pairs are held out"
    )
    related: tuple[str, ...] = option(
        (), "files of pairs to learn from first, such as a related language's lexicon"
    )
    out: str = option("", "the run's folder")
    columns: str | None = option(
        None, "SOURCE,TARGET in a file, by number, name or language; 1+3,2 adds tags"
    )
    delimiter: str | None = option(
        None, "the character between columns, if it is not the format's usual one"
    )
    encoding: str = option("utf-8", "one for all text files, or one for each", listed=True)
    init_from: str | None = option(None, "fine-tune this run, with its shape, method and dropout")
    embeddings: tuple[str, ...] = option(
        (), "word2vec, GloVe or fastText text files to start from: one for both sides, or two"
    )
    tokenizer_files: tuple[str, ...] = option(
        (), "SentencePiece models or WordPiece vocabularies: one for both sides, or two"
    )

    def check_complete(self, trains: bool = True) -> None:
        """Raise `InputError` if a required file setting is missing or `columns` is malformed.

        Args:
            trains: Whether the run needs training files.
        """
        _raise_first_mistake(
            {
                "Give --train files of pairs, or two aligned files.": trains and not self.train,
                "Give --out, the run's folder.": not self.out,
            }
        )
        if self.columns:
            Columns.parse(self.columns)


@dataclasses.dataclass(frozen=True)
class TeacherFlags(Options):
    """The settings of distillation, in which a teacher model writes the training targets."""

    teacher: tuple[str, ...] = option((), "distil: these runs, as one, write the training targets")
    unlabelled: tuple[str, ...] = option((), "more sources for the teacher, one a line")
    made_up: int | None = option(
        None, "sources for the teacher, spliced from real ones (default: up to 8,000 in all)",
        at_least=0, at_most=10_000_000,
    )  # fmt: skip
    keep_targets: bool = option(False, "train on the real targets beside the teacher's")


@dataclasses.dataclass(frozen=True)
class DataFlags(TeacherFlags, FileFlags):
    """The settings that decide how a run's pairs are read, tokenised and filtered."""

    preset: str = option(
        "paper",
        "auto (default) chooses from the data, and paper has the values that are shown",
        choices=("auto", "paper"),
    )
    tokenizer: str = option("word", "how text is split", choices=TOKENIZERS)
    target_tokenizer: str | None = option(
        None, "the target's tokenizer, if it differs", choices=TOKENIZERS
    )
    case: str = option("keep", "fold every input to one case", choices=("keep", *CASES))
    tags: bool = option(False, "what follows a tab in a source is tags, such as N;GEN;PL")
    prompt: str | None = option(None, "text to put before every source of a pretrained model")
    shared_vocab: bool = option(False, "one vocabulary and embedding table for both sides")
    min_count: int = option(1, "rarer words are unknown", at_least=1)
    vocab_size: int | None = option(
        None, "most ids on a side; 8000 for subwords", at_least=4, at_most=MAX_VOCABULARY_SIZE
    )
    subwords: int | None = option(
        None, "number of subwords to learn, beyond their alphabet", at_least=4, at_most=100_000
    )
    byte_pairs: bool = option(False, "learn SentencePiece's subwords by byte-pair encoding")
    add_words: bool = option(False, "add the data's new words to a parent's (default: yes)")
    made_up_stems: float = option(
        0.0, "share of the pairs whose stem is altered on both sides", at_least=0, at_most=1
    )
    weigh_repeats: bool = option(False, "train on a repeated pair once, with more weight")
    max_length: int = option(
        DEFAULT_MAX_LENGTH, "longer pairs are skipped", at_least=1, at_most=MAX_LENGTH
    )


@dataclasses.dataclass(frozen=True)
class ModelFlags(Options):
    """The settings that choose the network and the training method."""

    network: str = option(
        families.DEFAULT_FAMILY,
        f"{', '.join(families.FAMILIES)}, or a class from --import",
        formerly="lstm",
    )
    method: str = option("m-weam", "how the decoder is fed", choices=tuple(METHODS))


@dataclasses.dataclass(frozen=True)
class Settings(LossOptions, MethodFlags, ModelFlags, DataFlags):
    """The settings that every run has. `settings_from` adds those of the network's family."""

    epochs: int | None = option(None, f"passes; {DEFAULT_EPOCHS} in the paper preset", at_least=1)
    steps: int | None = option(None, "batches in all, in place of epochs", at_least=0)
    minutes: float | None = option(None, "fit the steps to this time, in place of epochs", above=0)
    ensemble: int = option(
        1, "models to train, each with its seed, and join", at_least=1, at_most=32
    )
    folds: int | None = option(
        None, "parts that are each held out once (default: 8 for up to 500 pairs, else 4)",
        at_least=2, at_most=20,
    )  # fmt: skip
    related_steps: int | None = option(
        None, "how many of the steps train on --related (default: half)", at_least=0
    )
    lstm_members: bool = option(False, "train LSTMs in place of half an ensemble's transducers")
    batch_tokens: int = option(1024, "target positions a batch, with padding", at_least=1)
    buckets: int | None = option(
        None, "most batch shapes; fitted in the paper preset", at_least=1, at_most=64
    )
    optimizer: str = option("adam", "what makes the updates", choices=("adam", "muon"))
    learning_rate: float = option(1e-3, "the learning rate at its peak", above=0)
    decay: float = option(
        0.5, "share of the run in which the learning rate falls", above=0, at_most=1
    )
    accumulate: int = option(1, "batches whose gradients make one update", at_least=1)
    weight_decay: float = option(
        0.0, "weight decay of the matrices, as in AdamW", at_least=0, at_most=10
    )
    ema: float | None = option(None, "average the weights with this momentum", above=0, below=1)
    metric: str = option("bleu", "picks the best model", choices=tuple(METRIC_OF))
    select: str = option("score", "what picks the epoch", choices=("score", "score-and-loss"))
    validations: int | None = option(
        None, "most validations in a run; else one after each epoch", at_least=1
    )
    valid_pairs: int | None = option(None, "validate on about this many, at most", at_least=1)
    patience: int | None = option(None, "stop after this many epochs with no gain", at_least=1)
    seed: int = option(0, "seed of the weights, the batches and dropout", at_least=0, below=2**31)

    precision: str | None = option(
        None,
        "floating-point precision (default: suits the device)",
        choices=("float32", "mixed_float16", "mixed_bfloat16"),
    )
    xla: bool | None = option(None, "compile the step (default: on, for one device)")
    quick_start: bool = option(False, "on a CPU, compile only the update: slower steps, sooner")
    checkpoint_steps: int = option(500, "steps between checkpoints", at_least=1)
    tensorboard: bool = option(False, "write TensorBoard logs too")

    def __post_init__(self) -> None:
        super().__post_init__()
        mistakes = {
            "Give --epochs or --steps, not both.": self.epochs and self.steps is not None,
            "--steps must be at least 1, unless --pretrained is to be saved unchanged.": (
                self.steps == 0 and not getattr(self, "pretrained", None)
            ),
            "--prompt and --tokenizer pretrained need --pretrained.": self.network != PRETRAINED
            and (self.prompt or PRETRAINED in self.tokenizer_names),
            "--unlabelled, --made-up and --keep-targets need --teacher.": not self.teacher
            and (self.unlabelled or self.made_up or self.keep_targets),
            "--made-up-stems needs --shared-vocab.": self.made_up_stems and not self.shared_vocab,
            "Give --embeddings one file or two.": len(self.embeddings) > 2,
            "A shared vocabulary needs one tokenizer for both sides.": self.shared_vocab
            and (len(set(self.tokenizer_names)) > 1 or len(self.tokenizer_files) > 1),
            "--tokenizer-files takes one or two files, for sentencepiece or wordpiece.": (
                self.tokenizer_files
                and (len(self.tokenizer_files) > 2 or set(self.tokenizer_names) - {*SUBWORDS})
            ),
        }
        for name in self.method_settings:
            accepting = ", ".join(method for method in METHODS if name in settings_of(method))
            message = f"--{name.replace('_', '-')} applies to {accepting}, not to {self.method}."
            mistakes[message] = name not in settings_of(self.method)
        _raise_first_mistake(mistakes)
        checked_settings(self.method, self.method_settings)

    @property
    def family(self) -> Family:
        """The family of the network that the run trains."""
        return family_of(self.network)

    @property
    def copies(self) -> bool:
        """Whether the network can copy tokens from the source."""
        return self.family.copies(vars(self))

    @property
    def models(self) -> int:
        """The number of models that the run trains. A check trains an ensemble for each fold."""
        return self.ensemble * (self.folds or 1)

    def of_member(self, member: int) -> "Settings":
        """Return the settings of one of the run's models, which is counted from 0."""
        if not (changes := self.family.member_changes(vars(self), member % self.ensemble)):
            return self
        kept = Settings.names() if "network" in changes else self.names()
        return settings_from({**{name: getattr(self, name) for name in kept}, **changes})

    def steps_for(self, steps_an_epoch: int) -> int:
        """Return the run's total number of steps, given the number of steps in one epoch."""
        return self.steps or steps_an_epoch * (self.epochs or DEFAULT_EPOCHS)

    @property
    def method_settings(self) -> dict[str, Any]:
        """The method-specific settings that were given, by name."""
        values = {name: getattr(self, name) for name in MethodFlags.names()}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def tokenizer_names(self) -> tuple[str, str]:
        """The names of the source's tokenizer and of the target's."""
        return self.tokenizer, self.target_tokenizer or self.tokenizer


# No family's option may have the name of a run's setting, or of another argument of `train`.
RESERVED = (*Settings.names(), "config", "imports", "pairs", "verbose", "family", "copies")


def all_families() -> list[Family]:
    """Return every known network family."""
    return families.all_families(RESERVED)


def family_of(network: Any) -> Family:
    """Return the family of a network, given the network's name or its class."""
    return families.find_family(network, RESERVED)


def pretrained_in(settings: Mapping[str, Any]) -> str | None:
    """Return the pretrained model that some settings name. A user's network may reuse that name."""
    return settings.get("pretrained") if settings.get("network") in families.FAMILIES else None


@functools.cache
def settings_class(family: Family) -> type[Settings]:
    """Return a dataclass that has the fields of `Settings` and the family's options."""
    return dataclasses.make_dataclass("Settings", [], bases=(family.options, Settings), frozen=True)


def settings_from(values: Mapping[str, Any]) -> Settings:
    """Build and check a run's settings, with the options of the family that `values` names.

    Raises:
        InputError: If a value is invalid, or a setting is unknown or belongs to another family.
    """
    family = family_of(values.get("network", Settings.network))
    names = settings_class(family).names()
    for name in (name for name in values if name not in names):
        if owner := next((x.name for x in all_families() if name in x.options.names()), None):
            raise InputError(
                f"{as_flag(name)} belongs to the network {owner}, and not to {family.name}."
            )
        check_choice("setting", name, names)
    settings = settings_class(family)(**{**values, "network": family.name})
    family.check(vars(settings))
    return settings


def _raise_first_mistake(mistakes: Mapping[str, Any]) -> None:
    """Raise `InputError` with the first message whose condition is true."""
    for message, applies in mistakes.items():
        if applies:
            raise InputError(message)


def read_config(path: PathLike) -> dict[str, Any]:
    """Return the settings in a TOML file, whose keys are the flags' names."""
    try:
        values = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    return {name.replace("-", "_"): value for name, value in values.items()}
