"""Writes a pretrained model's file, with its accuracy on each lexicon's held-out words."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from weam_tf.answering.multilingual.model import MultilingualModel
from weam_tf.answering.multilingual.words_file import DIRECTIONS, SUFFIX, WordsFile, arrays_of
from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike, replacing
from weam_tf.base.ids import FIRST_WORD
from weam_tf.data import LetterTokenizer, Pairs, WordTokenizer
from weam_tf.data.tokenizers.tokenizer_kinds import for_runtime
from weam_tf.inference import TextModel
from weam_tf.inference.export.onnx_conversion import weights_unchanged
from weam_tf.models import NetworkModel, weight_names
from weam_tf.networks.direction import is_backward
from weam_tf.networks.ensemble import Ensemble, Pool
from weam_tf.pretraining.lexicons import MAX_LENGTH, Lexicons
from weam_tf.text.cleaning import clean
from weam_tf.text.inventories import language_of

# The most letters of a word that the model reads. Pretraining sees no word that long.
MAX_SOURCE_LENGTH = 2 * MAX_LENGTH


def save(
    path: PathLike,
    models: Sequence[NetworkModel],
    lexicons: Lexicons,
    licence: str = "not stated",
    language_names: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write the file that `--pretrained` and `weam generate` take.

    Args:
        path: Where to write it. The name must end in `.npz`.
        models: The trained model that works from left to right, and the one from right to left.
        lexicons: The lexicons that they were trained on.
        licence: The licence of the weights, which every fine-tuned model records.
        language_names: Other names that `--language` takes for a language. The first is shown.
    """
    if (path := Path(path)).suffix != SUFFIX:
        raise InputError(f"The file's name must end in {SUFFIX}, and {path} does not.")
    if [is_backward(model.network) for model in models] != [False, True]:
        raise InputError("Give a model that works forwards, and then one that works backwards.")
    copies = [model.copy(dtype="float32") for model in models]
    weights = {
        f"{direction}/{name}": values
        for direction, model in zip(DIRECTIONS, copies, strict=True)
        for name, values in _rounded_to_16_bits(model).items()
    }
    config, languages = copies[0].network.get_config(), map(language_of, _names(lexicons))
    description = {
        **{name: config[name] for name in ("inventories", "parts", "width", "layers")},
        "name": path.stem,
        "licence": licence,
        "languages": {code: list((language_names or {}).get(code, ())) for code in languages},
        "source": for_runtime(LetterTokenizer(["a"]).reading("lower")),
    }
    with tempfile.TemporaryDirectory() as scratch, weights_unchanged():
        export = _with_numbers_as_tokens(copies, lexicons).export(Path(scratch, "x"), format="onnx")
        np.savez(draft := Path(scratch, path.name), **arrays_of(description, weights, export))
        description["lexicons"] = _scores(MultilingualModel(WordsFile(str(draft))), lexicons)
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, **arrays_of(description, weights, export))


def count_right(model: Any, pairs: Pairs) -> tuple[int, int]:
    """Return how many distinct words get one of their listed answers, and how many there are."""
    listed: dict[str, set[str]] = {}
    for word, sounds in pairs:
        listed.setdefault(word, set()).add(clean(sounds))
    answers = model.generate(list(listed), warn=False)
    return sum(x in right for x, right in zip(answers, listed.values(), strict=True)), len(listed)


def _names(lexicons: Lexicons) -> list[str]:
    return [lexicon.name for lexicon in lexicons.lexicons]


def _rounded_to_16_bits(model: NetworkModel) -> dict[str, np.ndarray]:
    """Round the network's weights in place, so that its export has the stored values exactly."""
    variables = weight_names.weights_of(model)
    values = weight_names.values_of(variables)
    rounded = {
        name: x.astype(np.float16) for name, x in values.items() if name.startswith("network/")
    }
    weight_names.assign(variables, {name: x.astype(np.float32) for name, x in rounded.items()})
    return rounded


def _with_numbers_as_tokens(models: Sequence[NetworkModel], lexicons: Lexicons) -> TextModel:
    """Join both directions, with placeholders for tokenizers, since each lexicon has its own."""
    forward, backward = (([model.network], [1.0]) for model in models)
    pool = Pool(*forward, backward=Ensemble(*backward, dtype="float32"), dtype="float32")
    sizes = lexicons.inventories.source_ids, lexicons.inventories.target_ids
    source, target = (WordTokenizer(map(str, range(FIRST_WORD, size))) for size in sizes)
    joined = TextModel(NetworkModel(pool, "teacher-forcing"), source, target, MAX_SOURCE_LENGTH)
    joined.length_prior = lexicons.length_prior()
    return joined


def _scores(model: MultilingualModel, lexicons: Lexicons) -> dict[str, dict[str, int]]:
    """Return each lexicon's number of words, and its score on its test words."""
    scores = {}
    for name, *parts in tqdm(lexicons.lexicons, "Scoring", unit=" lexicons", disable=None):
        right, asked = count_right(model.for_lexicon(name), parts[-1])
        words = len({word for pairs in parts for word in pairs.sources})
        scores[name] = {"words": words, "right": right, "held_out": asked}
    return scores
