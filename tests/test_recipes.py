import gzip
import re
import sys

import pytest

import weam_tf
from tests.helpers import ROOT, number_pairs, run
from tests.inference.test_export import as_a_stranger, assert_stock_serving_can_run
from tests.pretrained.checkpoints import TINY

pytestmark = pytest.mark.slow
PRIVATE = r"\._[a-z]|from weam_tf\.\w+\."


def last_figure(name, *arguments, cwd):
    done = run([sys.executable, ROOT / "recipes" / name, *map(str, arguments)], cwd=cwd)
    output, shown = done.stdout, done.stdout + done.stderr
    assert not re.search(r"\x1b|absl|^[IWE]\d{4} |\.cc:\d", shown, re.M)
    assert " -> " in shown or "  output  " in shown
    return float(re.search(r"(?:BLEU|rate|accuracy:|match:) ([\d.]+)", output.splitlines()[-1])[1])


@pytest.mark.parametrize("name", ["gru_language_model.py", "custom_feed.py"])
def test_the_layers_and_the_decoder_can_be_reused_through_public_names(name, tmp_path):
    source = (ROOT / "recipes" / name).read_text()
    assert not re.search(PRIVATE, source)
    assert last_figure(name, cwd=tmp_path) >= 90


def test_pronounce_learns(tmp_path):
    options = ("--words", 8000, "--epochs", 5, "--method", "teacher-forcing")
    assert last_figure("pronounce.py", *options, cwd=tmp_path) < 50


def test_inflect_learns_from_a_table_with_tags(tmp_path):
    stems = [a + b + c for a in "bdkmt" for b in "aou" for c in "lnrs"]
    endings = {"N;SG": "", "N;PL": "lar", "N;LOC;SG": "da"}
    rows = [f"{stem}\t{stem}{end}\t{tags}\n" for stem in stems for tags, end in endings.items()]
    (tmp_path / "test").write_text("".join(rows[::7]))
    (tmp_path / "train").write_text("".join(row for row in rows if row not in rows[::7]))
    assert last_figure("inflect.py", "train", "test", cwd=tmp_path) > 90


def test_t5_is_fine_tuned_by_m_weam(tmp_path):
    """From a tiny random checkpoint, so all that it can show is that the weights move."""
    for name, count in {"train.tsv": 200, "test.tsv": 10}.items():
        (tmp_path / name).write_text(
            "".join(f"{x}\t{y}\n" for x, y in number_pairs(count)), "utf-8"
        )
    options = ("train.tsv", "test.tsv", "--pretrained", TINY / "t5", "--epochs", 4)
    last_figure("fine_tune_t5.py", *options, cwd=tmp_path)
    tuned = weam_tf.load(tmp_path / "runs/t5/m-weam")
    before = weam_tf.train(None, pretrained=str(TINY / "t5"), steps=0)
    scores = [x.score(["eins zwei"], ["one two"])[0].log_probability for x in (before, tuned)]
    assert scores[0] < scores[1]


def write_corpus(tmp_path):
    for seed, (split, count) in enumerate({"train": 5000, "valid": 30, "test": 30}.items()):
        pairs = number_pairs(count, seed)
        for language, texts in {"de": pairs.sources, "en": pairs.targets}.items():
            (tmp_path / f"{split}.{language}").write_text("\n".join(texts), encoding="utf-8")


def test_the_papers_table_takes_a_folder_and_draws_its_figures(tmp_path):
    write_corpus(tmp_path)
    options = ("--data", tmp_path, "--width", 8, "--steps", 2, "--seeds", 1, "--out", "out")
    script = ROOT / "recipes/paper_table.py"
    printed = run([sys.executable, script, *map(str, options)], cwd=tmp_path).stdout
    for method in ("weam", "r-weam", "m-weam"):
        assert f"| {method} |" in printed and f"- {method} against teacher-forcing" in printed
    assert "Sigma" in (tmp_path / "out/noise.svg").read_text()
    assert "after the wrong word" in (tmp_path / "out/recovery.svg").read_text()


def test_translate_multi30k_takes_a_folder(tmp_path):
    write_corpus(tmp_path)
    options = ("--data", tmp_path, "--width", 64, "--epochs", 40, "--method", "teacher-forcing")
    assert last_figure("translate_multi30k.py", *options, cwd=tmp_path) > 90


def test_a_transformer_learns_and_exports_through_public_names(tmp_path):
    write_corpus(tmp_path)
    assert not re.search(PRIVATE, (ROOT / "recipes/transformer.py").read_text())
    options = ("--data", tmp_path, "--method", "m-weam-tuned", "--steps", 150, "--out", "out")
    assert last_figure("transformer.py", *options, cwd=tmp_path) > 90
    assert_stock_serving_can_run(path := tmp_path / "out/export/1")
    answer = as_a_stranger(path, {"serving_default": {"text": ["drei eins zwei"]}})
    assert answer["serving_default"]["text"] == ["three one two"]


def layout(splits, sides):
    return [[f"{split}.{side}" for side in sides] for split in splits]


@pytest.mark.parametrize(
    ("name", "files", "papers_figure"),
    [
        ("translate_iwslt14", layout(["train", "valid", "test"], ["de", "en"]), "29.17"),
        ("translate_iwslt15", layout(["train", "tst2012", "tst2013"], ["en", "vi"]), "28.70"),
        ("summarize_gigaword", layout(["train", "dev", "test"], ["src.txt", "tgt.txt"]), "33.87"),
        ("reply_stc", [["post.txt", "response.txt"]], "6.11"),
    ],
)
def test_the_papers_recipes_learn_and_print_both_figures(name, files, papers_figure, tmp_path):
    for seed, names in enumerate(files):
        pairs = number_pairs(50 if seed else 8000, seed)
        for file, texts in zip(names, (pairs.sources, pairs.targets), strict=True):
            (tmp_path / file).write_text("\n".join(texts), encoding="utf-8")
    small = "--width 64 --layers 1 --dropout 0 --learning-rate 0.01 --epochs 30"
    command = [sys.executable, ROOT / f"recipes/{name}.py", "--data", tmp_path, *small.split()]
    output = run([*command, "--method", "teacher-forcing"], cwd=tmp_path).stdout
    *_, theirs, ours = output.splitlines()
    assert theirs.split()[2:4] == ["m-weam", papers_figure]
    assert float(ours.split()[3]) > 60


def one_quick_epoch(name, folder):
    small = ["--width", "8", "--layers", "1", "--epochs", "1", "--method", "teacher-forcing"]
    script = ROOT / f"recipes/{name}.py"
    run([sys.executable, script, "--data", folder, *small, "--out", "out"], cwd=folder)
    return weam_tf.load(folder / "out")


def test_gigaword_as_it_is_usually_unpacked(tmp_path):
    (tmp_path / "train").mkdir(), (tmp_path / "Giga").mkdir()
    for name, word in {"train.article": b"markets", "train.title": b"stocks"}.items():
        (tmp_path / f"train/{name}.txt.gz").write_bytes(gzip.compress((word + b" up\n") * 9))
    others = ["train/valid.article.filter", "train/valid.title.filter"]
    for name in [*others, "Giga/input", "Giga/task1_ref0"]:
        (tmp_path / f"{name}.txt").write_text("UNK up\n")
    words = one_quick_epoch("summarize_gigaword", tmp_path).target.vocabulary[3:]
    assert words == ["up", "markets", "stocks"]


def test_iwslt14_in_pieces_is_read_as_words(tmp_path):
    for split in ("train", "valid", "test"):
        for language, text in {"de": "ein hünd@@ chen\n", "en": "a pu@@ pp@@ y\n"}.items():
            (tmp_path / f"{split}.{language}").write_text(text * 9, encoding="utf-8")
    assert one_quick_epoch("translate_iwslt14", tmp_path).target.vocabulary[3:] == ["a", "puppy"]


def test_a_recipe_without_its_corpus_says_what_to_put_where(tmp_path):
    done = run([sys.executable, ROOT / "recipes/reply_stc.py", "--data", tmp_path], status=1)
    assert "DIR holds post.txt, response.txt" in done.stderr
