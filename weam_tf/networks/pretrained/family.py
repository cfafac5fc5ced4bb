"""A pretrained network as `--pretrained NAME`. This module loads without TensorFlow."""

import logging
from typing import Any

from weam_tf.answering.multilingual.words_file import is_words_model
from weam_tf.base.errors import InputError
from weam_tf.base.ids import PRETRAINED
from weam_tf.networks.defaults import SENTENCES, Table
from weam_tf.networks.family import Family, Values
from weam_tf.networks.pretrained.architectures import ARCHITECTURES
from weam_tf.networks.pretrained.options import NetworkOptions, PretrainedOptions
from weam_tf.networks.task import Task
from weam_tf.settings.flags import as_flag

# The default settings for fine-tuning. The learning rate comes from the checkpoint or the parent.
TABLE = Table(
    corpus=[SENTENCES],
    pairs=[8000],
    epochs=[2],
    dropout=[0.0],
    batch_tokens=[384],
    buckets=[12],
    label_smoothing=[0.0],
    validations=[2],
    valid_pairs=[500],
)
# The epochs grow with the inverse cube root of the pairs, up to this number.
MAX_EPOCHS = 10
# The smallest width of any published model, which is enough to gain from bfloat16.
MIN_WIDTH = 512
# If a larger share of the tokens are new characters, the model has not seen the text's script.
FOREIGN_SCRIPT_SHARE = 0.2
# Settings that are refused, because a pretrained model has its own vocabulary.
VOCABULARY_SETTINGS = ("tokenizer_files", "vocab_size", "subwords", "embeddings", "made_up_stems")

log = logging.getLogger(__name__)


class PretrainedFamily(Family):
    """The family of pretrained T5 and BART models.

    A network's shape comes from its starting point, which is a checkpoint or a parent run.
    """

    @property
    def changeable(self) -> list[str]:
        return NetworkOptions.names()

    def selected_by(self, given: Values) -> str | None:
        name = given.get("pretrained")
        return "pretrained" if name and not is_words_model(name) else None

    def implied_by(self, given: Values) -> dict[str, Any]:
        if not given.get("pretrained"):
            return {}
        return {"tokenizer": PRETRAINED, "shared_vocab": True, "add_words": given.get("steps") != 0}

    def defaults_for(self, task: Task, given: Values) -> dict[str, Any]:
        (size,) = TABLE.sizes(SENTENCES)
        values = {**TABLE.column(SENTENCES, size), "case": "keep", "subwords": None}
        passes = min(values["epochs"] * (size / task.pairs) ** (1 / 3), MAX_EPOCHS)
        values["epochs"] = max(round(passes / task.repeats), 1)
        if 2 * given.get("batch_tokens", 0) > NetworkOptions.softmax_words:
            values["softmax_words"] = 2 * given["batch_tokens"]
        return values

    def fine_tuning_rate(self, config: Values) -> float:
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
        return {name: settings[name] for name in NetworkOptions.names()}

    def width(self, settings: Values) -> int:
        return MIN_WIDTH

    def adapt(self, network: Any, settings: Values, corpus: Any) -> None:
        from weam_tf.networks.pretrained.loading import adapt, check_shortlist

        check_shortlist(network, corpus, settings["batch_tokens"])
        if (share := adapt(network, corpus, settings["freeze"])) > FOREIGN_SCRIPT_SHARE:
            log.warning(
                f"{share:.0%} of the tokens are characters that {network.origin['model']} has "
                f"never seen. mT5 and ByT5 know more scripts."
            )


PRETRAINED_FAMILY = PretrainedFamily(
    PRETRAINED,
    "weam_tf.networks.pretrained.network:Pretrained",
    PretrainedOptions,
    TABLE,
    also_chosen=("subwords",),
    supports_float16=False,
    large_products=True,
)
