"""A served run or SavedModel keeps its answers when its files change, and a mixture is refused."""

import shutil

import pytest

import weam_tf
from tests.helpers import tiny_translator
from weam_tf import InputError
from weam_tf.inference.export import serving
from weam_tf.server import signatures

TEXTS = {"text": ["eins zwei", "drei"]}


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """Two SavedModels of one shape, which differ in their weights and their search."""
    folder, translator = tmp_path_factory.mktemp("exports"), tiny_translator()
    first = translator.export(folder)
    translator.model.set_weights([x * 0.5 for x in translator.model.get_weights()])
    return first, translator.export(folder, beam_size=2)


def empty_each_file(folder):
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        file.write_bytes(b"")


@pytest.mark.slow
def test_a_served_saved_model_needs_its_files_no_more(exports, tmp_path):
    served = serving.served_from(shutil.copytree(exports[0], tmp_path / "1"))
    empty_each_file(tmp_path)
    assert served.answers.run(TEXTS) == serving.served_from(exports[0]).answers.run(TEXTS)


@pytest.mark.slow
@pytest.mark.parametrize("copied", ["variables/*", "variables/*.data-*", "*.pb", "saved_*"])
def test_a_saved_model_that_is_being_copied_over_is_damaged(copied, exports, tmp_path):
    folder = shutil.copytree(exports[0], tmp_path / "1")
    for file in exports[1].glob(copied):
        shutil.copy(file, folder / file.relative_to(exports[1]))
    with pytest.raises(InputError, match="damaged"):
        serving.served_from(folder)


def test_a_loaded_run_needs_its_file_no_more(trained, saved, tmp_path):
    model = weam_tf.load(shutil.copy(saved, tmp_path))
    empty_each_file(tmp_path)
    found = signatures.served_from(model, {}).signatures["serving_default"].run(TEXTS)
    assert found["text"] == trained.generate(TEXTS["text"])
