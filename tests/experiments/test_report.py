import base64
import html.parser
import io
import json
import re
import types
import xml.etree.ElementTree

import numpy as np
import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import number_pairs, softmax, tiny_translator, write_pairs
from tests.networks.test_transducer import paradigms
from weam_tf.cli.main import main
from weam_tf.data import Pairs
from weam_tf.experiments import mistakes, plots, probes
from weam_tf.experiments.page import _image, write_report
from weam_tf.experiments.report import measure
from weam_tf.experiments.verdict import verdict

HOSTILE = "<script>alert(1)</script> $x^$ 東京&amp; a\x1bb"
PLAIN = number_pairs(40, seed=1)
TEST = Pairs([HOSTILE, *PLAIN.sources], [HOSTILE, *PLAIN.targets])


@pytest.fixture(scope="module")
def report(saved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    untrained = folder / "_<b>$un^$trained"
    tiny_translator("m-weam").save(untrained / "model.keras")
    (untrained / "log.csv").write_text("epoch,loss,bundle_size,val_bleu\n1,3,40,0\n2,2,4,1\n")
    test = write_pairs(folder, TEST)
    arguments = ["report", saved.parent, untrained, "--test", *test, "--out", folder / "r.html"]
    assert main(list(map(str, arguments))) == 0
    return (folder / "r.html").read_text("utf-8"), json.loads(
        (folder / "r.json").read_text("utf-8")
    )


@pytest.mark.slow
def test_the_numbers_tell_a_trained_model_from_an_untrained_one(report):
    page, numbers = report
    good, poor = numbers["runs"]
    assert good["scores"]["exact_match"] == pytest.approx(100 - 100 / len(set(TEST.sources)))
    assert good["p_value"] is None and poor["p_value"] < 0.01
    assert "No conclusion: one has no record" in page and "<del>" in page
    assert (
        good["noise"]["absolute"][0] == good["noise"]["relative"][0] > good["noise"]["relative"][-1]
    )
    assert sum(group["sentences"] for group in good["by_length"]) == 41
    assert poor["training"][1]["bundle_size"] == 4 and good["training"] == []
    assert f"{good['scores']['bleu']:.1f}" in page


@pytest.mark.slow
def test_the_page_stands_alone_and_sentences_stay_text(report):
    page, numbers = report
    tags, texts = [], []

    class Reader(html.parser.HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

        def handle_data(self, data):
            texts.append(data)

    Reader().feed(page)
    assert HOSTILE in texts and not {tag for tag, _ in tags} & {"script", "link", "a"}
    images = [attributes["src"].split("base64,")[1] for tag, attributes in tags if tag == "img"]
    assert len(images) == 4 + 3 * 2 * 2
    svgs = [xml.etree.ElementTree.fromstring(base64.b64decode(image)) for image in images]
    drawn = {text for svg in svgs for text in svg.itertext()}
    assert set(HOSTILE.split()[:-1]) < drawn
    assert any(re.search(r"_<b>\$un\^\$trained$", text) for text in drawn)
    plots.attention(numbers["runs"][0]["examples"][0]).savefig(io.BytesIO(), format="png")


def test_bundles_are_the_words_within_the_margin():
    translator = tiny_translator("m-weam")
    source, target = translator.source.encode(["eins"]), translator.target.encode(["one two"])
    ids = {"source": source.to_tensor(), "target": np.array([[*target[0], 1]])}
    steps = probes.bundles(translator, "eins", "one two")
    assert [step["target"] for step in steps] == ["one", "two", "</s>"]
    for step, logits in zip(steps, translator.model.logits(ids)[0].numpy(), strict=True):
        expected = np.sort(softmax(logits[logits > logits.max() - 1]))[::-1]
        assert step["size"] == len(expected)
        assert list(step["words"].values()) == pytest.approx(expected[:5], abs=1e-5)


def test_recovery_counts_only_what_the_wrong_word_changes():
    class Echo:
        """Right unless the word two places back was replaced."""

        network = types.SimpleNamespace(spare_ids=0)

        def __call__(self, batch):
            ids = batch["target"]
            gold = tf.pad(batch["source"], [[0, 0], [0, 1]], constant_values=1)
            spoilt = tf.pad(ids != gold, [[0, 0], [2, 0]])[:, :-2]
            return {"prediction": tf.where(spoilt, 0, gold)}

    translator = tiny_translator()
    translator.model, translator.target = Echo(), translator.source
    texts = ["eins zwei drei vier fünf"] * 100
    result = probes.recovery(translator, Pairs(texts, texts))
    assert result["distance"] == [1, 2, 3, 4, 5] and result["accuracy_lost"] == [0, 100, 0, 0, 0]


@pytest.mark.parametrize(
    ("changes", "p", "ending"),
    [
        ({"method": "m-weam", "margin": 2}, 0.01, "Only the method differs, and it helped."),
        ({"method": "m-weam"}, 0.2, "the gap could be luck."),
        ({"method": "m-weam", "steps": 20}, 0.01, "they also differ in steps."),
        ({"method": "m-weam", "the hash of train": "b"}, 0.01, "differ in the hash of train."),
        ({}, 0.01, "they have the same method."),
    ],
)
def test_only_a_significant_gap_between_methods_is_a_conclusion(changes, p, ending):
    settings = {"method": "weam", "steps": 10, "minutes": None, "the hash of train": "a"}
    first = {"name": "a", "settings": settings, "scores": {"token_error_rate": 9}}
    second = {"name": "b", "settings": settings | changes, "scores": {"token_error_rate": 5}}
    assert verdict({**second, "figure_p_value": p}, first, "token_error_rate").endswith(ending)


def test_the_worst_outputs_come_first_and_right_ones_never():
    outputs, references = [["a"], ["a", "x"], ["x", "y", "b"]], [["a"], ["a", "b"], ["a", "b"]]
    found = mistakes.worst("123", outputs, references)
    assert [each["source"] for each in found] == ["3", "2"]
    assert found[0]["stretches"] == [["x y", "a"], ["b", "b"]]


def test_a_control_character_leaves_the_svg_whole():
    example = {"source_tokens": ["a\x00"], "output_tokens": ["\x1b\ufffe"], "attention": [[1.0]]}
    page = _image(plots.attention(example), "")
    svg = xml.etree.ElementTree.fromstring(base64.b64decode(re.search('base64,(.*?)"', page)[1]))
    assert "Source" in "".join(svg.itertext())


def test_a_lone_epoch_has_one_whole_tick():
    (axes,) = plots.training([{"name": "run", "training": [{"epoch": 3, "val_loss": 1.0}]}]).axes
    low, high = axes.get_xlim()
    assert [tick for tick in axes.get_xticks() if low <= tick <= high] == [3]


@pytest.mark.slow
def test_a_pool_shows_its_alignments_and_its_errors_by_tag(tmp_path, capsys):
    pairs = paradigms(["bako", "tusa", "moru", "sato", "kuba", "rota"])
    weam_tf.train(pairs, pairs, out=tmp_path, verbose=0, epochs=60, ensemble=2, xla=False)
    test = Pairs([*pairs.sources, "suto\tN;PL"], [*pairs.targets, "never"])
    write_report(numbers := measure([tmp_path], test), tmp_path / "report.html")
    (run,) = numbers["runs"]
    assert [list(row.values()) for row in run["by_tag"]] == [
        ["PL", 7, 1],
        ["N", 13, 1],
        ["SG", 6, 0],
    ]
    letters, written = zip(*run["examples"][1]["alignment"][2:], strict=True)
    assert "".join(letters) == "bako" and "".join(written).replace(" ", "") == "bakolar"
    page = (tmp_path / "report.html").read_text()
    assert written[-1].endswith("l a r") and "Errors by tag" in page
    assert "<h1>12 of 13 words right</h1>" in page and "Training had 12 of the 13" in page
    assert "1 of the 1 outputs" in page and "<span><b>u</b>u</span>" in page
    assert not re.search("BLEU|self-feeding|Noise", re.sub("base64,[^>]*", "", page))

    (file := tmp_path / "test.tsv").write_text("bako\tbako\tN;SG\nsuto\tsutolar\tN;PL\n")
    assert main(["evaluate", str(tmp_path), "--test", str(file)]) == 0
    assert "Training had 1 of the 2 test sources" in capsys.readouterr().err
