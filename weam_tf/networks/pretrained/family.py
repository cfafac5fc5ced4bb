"""A pretrained network as `--pretrained NAME`. This module loads without TensorFlow."""

import dataclasses
import functools
import logging
from pathlib import Path
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.ids import PRETRAINED
from weam_tf.networks.family import Family, Values
from weam_tf.networks.pretrained.architectures import ARCHITECTURES
from weam_tf.networks.pretrained.checkpoint import Checkpoint
from weam_tf.networks.pretrained.options import NetworkOptions, PretrainedOptions
from weam_tf.networks.task import Task, usual_training
from weam_tf.settings.flags import as_flag

# A corpus of PAIRS pairs trains for EPOCHS epochs. A smaller one gets more, up to MAX_EPOCHS.
PAIRS = 8000
EPOCHS = 2
MAX_EPOCHS = 10
# The default settings for fine-tuning.
TRAINING: dict[str, Any] = {
    "dropout": 0.0,
    "batch_tokens": 384,
    "buckets": 12,
    "label_smoothing": 0.0,
    "validations": 2,
    "valid_pairs": 500,
    "case": "keep",
    "subwords": None,
}
MAX_LENGTH = 1024  # the upper limit on the default `max_length`, in tokens
FRAMING_TOKENS = 2  # positions reserved for the special tokens around a text
# The settings do not give the width of a parent run's network, so the smallest width of any
# published model is assumed.
ASSUMED_WIDTH = 512
# If a larger share of the tokens are new characters, the model has not seen the text's script.
FOREIGN_SCRIPT_SHARE = 0.2
# Settings that are refused, because a pretrained model has its own vocabulary.
VOCABULARY_SETTINGS = ("tokenizer_files", "vocab_size", "subwords", "embeddings", "made_up_stems")

log = logging.getLogger(__name__)


class PretrainedFamily(Family):
    """The family of pretrained T5 and BART models.

    A run that starts from another run has no `pretrained` setting, and reads no checkpoint.
    """

    @property
    def changeable(self) -> list[str]:
        return NetworkOptions.names()

    def implied_by(self, given: Values) -> dict[str, Any]:
        if not given.get("pretrained"):
            return {}
        return {"tokenizer": PRETRAINED, "shared_vocab": True, "add_words": given.get("steps") != 0}

    def suited(self, task: Task, given: Values) -> dict[str, Any]:
        epochs = min(EPOCHS * (PAIRS / task.pairs) ** (1 / 3), MAX_EPOCHS)
        values = {
            **usual_training(task),
            **TRAINING,
            "epochs": max(round(epochs / task.repeats), 1),
        }
        if 2 * given.get("batch_tokens", 0) > NetworkOptions.softmax_words:
            values["softmax_words"] = 2 * given["batch_tokens"]
        if given.get("pretrained"):
            checkpoint = _checkpoint(given)
            values["revision"] = checkpoint.files.revision
            values["learning_rate"] = checkpoint.architecture.LEARNING_RATE
            values["max_length"] = self.longest(given)
        return values

    def longest(self, settings: Values) -> int:
        """Return the default `max_length`, which fits any position embeddings of the model."""
        positions = _checkpoint(settings).stated.positions
        return min(positions - FRAMING_TOKENS, MAX_LENGTH) if positions else MAX_LENGTH

    def tuning_rate(self, config: Values) -> float:
        return ARCHITECTURES[config["shape"]["architecture"]].LEARNING_RATE / 2

    def check(self, settings: Values) -> None:
        if bool(settings["pretrained"]) == bool(settings["init_from"]):
            raise InputError("Give --pretrained, or --init-from a run that had it, and not both.")
        others = {settings["tokenizer"], settings["target_tokenizer"]} - {PRETRAINED, None}
        flags = ["tokenizer"] * bool(others and settings["pretrained"])
        for name in flags + [name for name in VOCABULARY_SETTINGS if settings[name]]:
            raise InputError(
                f"{as_flag(name)} cannot be set: a pretrained model has its own tokens."
            )
        if settings["precision"] == "mixed_float16":
            raise InputError("A pretrained model can overflow float16. Use mixed_bfloat16.")
        if settings["pretrained"] and not settings["shared_vocab"]:
            raise InputError("A pretrained model has one vocabulary for both sides.")

    def arguments(self, settings: Values) -> dict[str, Any]:
        checkpoint = _checkpoint(settings)
        if 0 < (positions := checkpoint.stated.positions) < settings["max_length"] + FRAMING_TOKENS:
            raise InputError(
                f"--max-length can be at most {positions - FRAMING_TOKENS} for this model."
            )
        ids = _tokenizer(checkpoint).original_ids
        openings = checkpoint.openings(settings["force_bos"])
        if unknown := [id for opening in openings for id in opening if id not in ids]:
            raise InputError(
                f"{checkpoint.files.name} opens texts with the unknown id {unknown[0]}."
            )
        source, target = ([ids.index(id) for id in opening] for opening in openings)
        return {
            **{name: settings[name] for name in NetworkOptions.names()},
            "shape": dataclasses.asdict(checkpoint.shape),
            "source_opening": source,
            "target_opening": target,
            "origin": checkpoint.origin,
        }

    def width(self, settings: Values) -> int:
        return _checkpoint(settings).stated.width if settings["pretrained"] else ASSUMED_WIDTH

    def weights(self, settings: Values, sizes: tuple[int, int]) -> int:
        return _checkpoint(settings).size if settings["pretrained"] else 0

    def tokenizer(self, settings: Values) -> Any:
        from weam_tf.networks.pretrained.vocabulary import check_same_ids

        checkpoint = _checkpoint(settings)
        check_same_ids(checkpoint, _tokenizer(checkpoint))
        return _tokenizer(checkpoint)

    def fill(self, network: Any, settings: Values) -> None:
        from weam_tf.networks.pretrained.loading import fill

        checkpoint = _checkpoint(settings)
        fill(network, checkpoint, _tokenizer(checkpoint).original_ids)

    def adapt(self, network: Any, settings: Values, corpus: Any) -> None:
        from weam_tf.networks.pretrained.loading import adapt, check_shortlist

        check_shortlist(network, corpus, settings["batch_tokens"])
        if (share := adapt(network, corpus, settings["freeze"])) > FOREIGN_SCRIPT_SHARE:
            log.warning(
                f"{share:.0%} of the tokens are characters that {network.origin['model']} has "
                f"never seen. mT5 and ByT5 know more scripts."
            )


def _checkpoint(settings: Values) -> Checkpoint:
    """Return the checkpoint that the settings name, from the cache if it is unchanged."""
    folder = Path(settings["pretrained"]).expanduser()
    files = tuple((x.resolve(), x.stat().st_mtime_ns) for x in folder.glob("*") if x.is_file())
    return _opened(settings["pretrained"], settings.get("revision"), files)


@functools.lru_cache(1)
def _opened(name: str, revision: str | None, _files: object) -> Checkpoint:
    """Open a checkpoint. `_files` only keys the cache, so that a changed folder is read again."""
    return Checkpoint(name, revision)


@functools.lru_cache(1)
def _tokenizer(checkpoint: Checkpoint) -> Any:
    from weam_tf.networks.pretrained.vocabulary import tokenizer_of

    return tokenizer_of(checkpoint)


PRETRAINED_FAMILY = PretrainedFamily(
    PRETRAINED,
    "weam_tf.networks.pretrained.network:Pretrained",
    PretrainedOptions,
    chosen=("dropout", "label_smoothing"),
    picked_by="pretrained",
    supports_float16=False,
    large_products=True,
)
