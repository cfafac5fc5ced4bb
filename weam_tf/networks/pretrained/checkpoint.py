"""Reads a published pretrained model. Only JSON, safetensors and vocabularies are read."""

import dataclasses
import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

from weam_tf.base.errors import InputError
from weam_tf.networks.pretrained.architectures import ARCHITECTURES, SIDES, weights_of
from weam_tf.networks.pretrained.files import CONFIG, Files, damaged
from weam_tf.networks.pretrained.shape import ACTIVATIONS, Shape, Weight

WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"  # lists the files of a sharded checkpoint
MODEL_CARD = "README.md"
GENERATION_CONFIG = "generation_config.json"
# A checkpoint may store the shared embedding table under any of these names.
TABLES = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
OUTPUT = "lm_head.weight"  # the output layer's matrix
OUTPUT_BIAS = "final_logits_bias"


class Checkpoint:
    """The config and weights of a published T5 or BART.

    The weights are not downloaded until `shape` or a weight is asked for.

    Args:
        name: A model's name on the Hugging Face Hub, or a folder.
        revision: A branch, tag or commit on the Hub, or None for the default branch.

    Attributes:
        architecture: The module that describes the architecture, `t5` or `bart`.
        stated: The `Shape` according to the config alone.
        size: The number of weights in the embedding table, the encoder and the decoder.
    """

    def __init__(self, name: str, revision: str | None) -> None:
        self.files = Files(name, revision)
        if (config := self.files.json(CONFIG)) is None:
            raise self.files.lacks(CONFIG)
        self.config = config
        if (kind := str(config.get("model_type"))) not in ARCHITECTURES:
            raise InputError(
                f"{name} has the architecture {kind}, which is not supported. Those that are: T5, "
                f"flan-t5, mT5, ByT5 and BART."
            )
        self.architecture = ARCHITECTURES[kind]
        try:
            self.stated: Shape = self.architecture.shape_of(config)
            blocks = [x for side in SIDES for x in weights_of(self.stated, side).values()]
            table = config["vocab_size"] * self.stated.width
            self.size: int = table + sum(math.prod(weight.shape) for weight in blocks)
        except (KeyError, TypeError, AttributeError, ZeroDivisionError) as error:
            raise InputError(
                f"The {CONFIG} of {name} lacks a setting or has a wrong one: {error}."
            ) from None
        if self.stated.activation not in ACTIVATIONS:
            raise InputError(
                f"{name} has the activation {self.stated.activation}, which is not supported."
            )

    @functools.cached_property
    def shape(self) -> Shape:
        """The model's `Shape`, with `tied` taken from the weights, as configs misreport it."""
        tied = OUTPUT not in self._places or np.array_equal(self.array(OUTPUT), self.table())
        return dataclasses.replace(self.stated, tied=bool(tied))

    @functools.cached_property
    def origin(self) -> dict[str, Any]:
        """The model's name, revision and licence."""
        from huggingface_hub import metadata_load
        from yaml import YAMLError

        try:
            card = metadata_load(path) if (path := self.files.find(MODEL_CARD)) else None
            was_read = MODEL_CARD not in self.files.out_of_reach
        except (ValueError, YAMLError):
            card, was_read = None, False
        # Only a folder's name is kept, so that sharing the model does not reveal a local path.
        name = self.files.name if self.files.revision else Path(self.files.name).resolve().name
        licence = str((card or {}).get("license", "not stated" if was_read else "unknown"))
        return {"model": name, "revision": self.files.revision, "licence": licence}

    def openings(self, force_bos: bool | None) -> tuple[list[int], list[int]]:
        """Return the ids that come before a source, and those that come before a target.

        Args:
            force_bos: Whether a target opens as a source does. None follows the checkpoint.
        """
        source = self.architecture.source_opening(self.config)
        forced = self._forced_ids(source) if force_bos is None else source * force_bos
        return source, [self.architecture.decoder_start(self.config), *forced]

    def _forced_ids(self, bos: list[int]) -> list[int]:
        """Return the ids that the checkpoint forces at the start of every output.

        As in `transformers`, `config.json` counts only if there is no generation config.
        """
        settings = self.files.json(GENERATION_CONFIG) or self.config
        if (forced := settings.get("forced_bos_token_id")) is not None:
            return [forced]
        return bos if settings.get("force_bos_token_to_be_generated") else []  # an older setting

    def table(self) -> np.ndarray:
        """Return the shared embedding table."""
        return self.array(next((name for name in TABLES if name in self._places), TABLES[0]))

    def output_bias(self) -> np.ndarray | None:
        """Return the output layer's bias, or None if the checkpoint has none."""
        return self.array(OUTPUT_BIAS).ravel() if OUTPUT_BIAS in self._places else None

    def value_of(self, weight: Weight) -> np.ndarray:
        """Assemble a weight from the checkpoint's tensors, and check its shape."""
        parts = [self.array(name)[weight.skipped_rows :] for name in weight.theirs]
        value = np.concatenate(parts).T if weight.transposed else np.concatenate(parts)
        if value.shape != weight.shape:
            raise InputError(f"In {self.files.name}, {weight.theirs[0]} does not fit the {CONFIG}.")
        return value

    def array(self, name: str) -> np.ndarray:
        """Return the named tensor in float32. `name` omits any `model.` prefix."""
        if name not in self._places:
            raise InputError(f"{self.files.name} lacks the weight {name}.")
        path, key = self._places[name]
        with _opened(path) as file:
            return file.get_tensor(key).astype(np.float32, copy=False)

    @functools.cached_property
    def _places(self) -> dict[str, tuple[Path, str]]:
        """The file of each tensor and its key in that file, by the tensor's name."""
        places = {}
        for path in self._weight_files():
            with _opened(path) as file:
                places.update(
                    {key.removeprefix("model."): (path, key) for key in file.offset_keys()}
                )
        return places

    def _weight_files(self) -> list[Path]:
        if whole := self.files.find(WEIGHTS):
            return [whole]
        if not (index := self.files.json(INDEX)):
            raise self.files.lacks(
                WEIGHTS,
                "A pytorch_model.bin is a pickle, which can run code, so it is never opened. If "
                "you trust it, load it with transformers and call save_pretrained.",
            )
        paths = []
        for name in sorted({Path(name).name for name in index.get("weight_map", {}).values()}):
            if not (path := self.files.find(name)):
                raise self.files.lacks(name)
            paths.append(path)
        return paths


def _opened(path: Path) -> Any:
    import ml_dtypes  # noqa: F401 (the import adds bfloat16 to NumPy)
    import safetensors

    try:
        return safetensors.safe_open(path, "np")
    except safetensors.SafetensorError:
        raise damaged(path) from None
