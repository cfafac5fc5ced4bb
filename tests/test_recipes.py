import re
import sys

import pytest

from tests.helpers import ROOT, number_pairs, run

pytestmark = pytest.mark.slow


def last_figure(name, *arguments, cwd):
    output = run([sys.executable, ROOT / "recipes" / name, *map(str, arguments)], cwd=cwd).stdout
    return float(re.search(r"(?:BLEU|rate|accuracy:|match:) ([\d.]+)", output.splitlines()[-1])[1])


@pytest.mark.parametrize("name", ["gru_language_model.py", "custom_feed.py"])
def test_the_layers_and_the_decoder_can_be_reused_through_public_names(name, tmp_path):
    source = (ROOT / "recipes" / name).read_text()
    assert not re.search(r"\._[a-z]|from weam_tf\.\w+\.", source)
    assert last_figure(name, cwd=tmp_path) >= 90


def test_pronounce_learns(tmp_path):
    options = ("--words", 8000, "--epochs", 5, "--method", "teacher-forcing")
    assert last_figure("pronounce.py", *options, cwd=tmp_path) < 50


def test_translate_multi30k_takes_a_folder(tmp_path):
    for seed, (split, count) in enumerate({"train": 5000, "valid": 30, "test": 30}.items()):
        pairs = number_pairs(count, seed)
        for language, texts in {"de": pairs.sources, "en": pairs.targets}.items():
            (tmp_path / f"{split}.{language}").write_text("\n".join(texts), encoding="utf-8")
    options = ("--data", tmp_path, "--width", 64, "--method", "teacher-forcing")
    assert last_figure("translate_multi30k.py", *options, cwd=tmp_path) > 40
