"""Opens a saved model or an export. TensorFlow is imported only for a model that needs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from weam_tf.answering.multilingual.languages import find_lexicon
from weam_tf.answering.multilingual.words_file import SUFFIX, WORDS, WordsFile
from weam_tf.answering.onnx.folder import Folder, is_export
from weam_tf.base.errors import InputError
from weam_tf.base.files import PathLike
from weam_tf.base.lazy import needing_full_install
from weam_tf.storage.model_file import (
    check_exists,
    description_of,
    existing_files,
    layout_of,
    model_files,
)
from weam_tf.text.layout import Layout
from weam_tf.text.pairs import Pairs


def load(
    path: PathLike,
    *more: PathLike,
    fast: bool = False,
    lexicon: PathLike | Pairs | None = None,
    language: str | None = None,
) -> Any:
    """Open a run's folder, a file that `TextModel.save` wrote, or an ONNX export.

    The first two give a `TextModel`. An export gives an object with the same `generate`, `search`,
    `stream` and `score`, and imports no TensorFlow. So does a pretrained model for words, which is
    `"words"` or a `.npz` file.

    Args:
        *more: Runs with the same tokenizers, for an ensemble, which averages their probabilities.
        fast: Multiply in bfloat16 if this machine can. A few outputs may differ.
        lexicon: Pairs, or a file of them. Their sources are looked up, and not given to the model.
        language: The language that a pretrained model for words is to read, such as `"deu"`.
    """
    paths = [Path(each) for each in (path, *more)]
    if is_multilingual(str(path), language):
        model = _in_one_language(str(path), language, is_alone=not (more or fast))
    elif language:
        raise InputError(f"Only a pretrained model for words takes --language, and {path} is none.")
    else:
        model = _export(paths, fast) if any(map(is_export, paths)) else _saved(paths, fast)
    if lexicon is not None:
        model.lexicon = model.lexicon_of(lexicon)
    return model


def is_multilingual(name: str, language: str | None = None) -> bool:
    """Return whether `name` means a pretrained model for words.

    A run of the user's that is named `words` is meant instead, unless a language is asked for.
    """
    return name.endswith(SUFFIX) or (name == WORDS and bool(language or not Path(name).exists()))


def read_for_model(
    model: str, paths: Sequence[str], *layout: Any, language: str | None = None
) -> Pairs:
    """Read files of pairs as the model at the path `model` expects them, without loading it.

    `layout` is the columns, the delimiter and the encoding, and `language` is as in `load`.
    """
    if is_multilingual(model, language):
        stored, source, vocabulary = Layout(), {}, ()
    elif is_export(path := Path(model)):
        folder = Folder(path)
        stored, source = folder.layout, folder.read("source.json")
        vocabulary = source["vocabulary"]
    else:
        source = description_of(existing_files(path)[0])["source"]
        stored, vocabulary = layout_of(path), source["config"].get("words", ())
    columns, delimiter, encoding = layout
    tagged = source.get("tagged", False)
    return stored.read(paths, tagged, columns, delimiter, encoding, vocabulary)


def _export(paths: list[Path], fast: bool) -> Any:
    from weam_tf.answering.onnx.exported_model import ExportedModel

    if paths[1:]:
        raise InputError("An export cannot join an ensemble. Export the runs together instead.")
    if fast:
        raise InputError("An ONNX export has no fast mode (--fast). Export it with --quantize.")
    return ExportedModel(Folder(paths[0]))


def _in_one_language(name: str, language: str | None, is_alone: bool) -> Any:
    from weam_tf.answering.multilingual.model import MultilingualModel

    if not is_alone:
        raise InputError(f"{name} cannot join an ensemble, and has no fast mode (--fast).")
    file = WordsFile(name)
    lexicon = find_lexicon(file, language, name)
    return MultilingualModel(file).for_lexicon(lexicon)


def _saved(paths: list[Path], fast: bool) -> Any:
    files = [file for path in paths for file in model_files(path)]
    for file in files:
        check_exists(file)
    with needing_full_install():
        from weam_tf.inference.text_model import read_text_model

    model = read_text_model(files, fast)
    model.layout = layout_of(paths[0])
    return model
