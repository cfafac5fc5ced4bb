import json
import sys
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf

import weam_tf
from tests.helpers import EXPORT, number_pairs, run, tiny_translator
from weam_tf import InputError
from weam_tf.data import Pairs
from weam_tf.inference.graphs.calibration import LOG_TEMPERATURES, losses_by_temperature

TEST = number_pairs(40, seed=1)


def test_it_translates_in_order_whatever_the_batching(trained):
    assert trained.generate(TEST.sources) == list(TEST.targets)
    assert trained.generate(iter(TEST.sources), batch_size=3, window=7) == list(TEST.targets)


def test_empty_inputs_keep_their_places(trained):
    assert trained.generate(["", "eins", " \t"]) == ["", "one", ""]
    assert trained.generate([""]) == [""] and trained.generate([]) == []


def test_a_huge_line_is_cut_aloud(trained, caplog):
    first, huge, last = trained.search(["eins", "zwei drei " * 25_000, "drei"])
    assert (first[0].text, last[0].text, len(huge[0].source_tokens)) == ("one", "three", 100)
    assert caplog.messages == ["Line 2 was cut to the limit of 100 source tokens."]


def test_input_that_is_mostly_unknown_is_reported(trained, caplog):
    trained.generate(["eins un", "zwei"])
    assert not caplog.text
    trained.generate(["eins un", "deux"])
    assert "does not know 2 of the input's 3 tokens" in caplog.text


def test_a_stream_reads_only_a_window_ahead(trained):
    texts = iter(["eins"] * 100)
    next(trained.stream(texts, window=10))
    assert len(list(texts)) == 90


def test_a_repeated_text_is_searched_once_unless_it_is_sampled(monkeypatch):
    export, texts = weam_tf.load(EXPORT), ["box", "cab", "box", "box"]
    sizes, search = [], export.search_ids
    monkeypatch.setattr(export, "search_ids", lambda *x: sizes.append(len(x[0])) or search(*x))
    found = export.search(texts)
    assert sizes == [2] and found[0] == found[3] != found[1] and found[0] is not found[3]
    drawn = export.generate(["cabe"] * 20, sample=True, temperature=9.0)
    assert sizes == [2, 20] and len(set(drawn)) > 1


def test_the_limit_comes_from_the_sentence_and_not_its_batch():
    translator = tiny_translator()
    options = {"beam_size": 1}
    table = translator.model.decoder.step.embedding.table
    table.assign(table.numpy() * (np.arange(8) != 1)[:, None] * 5)  # the end is never likeliest
    (alone,) = translator.search(["eins"], **options)
    beside, _ = translator.search(["eins", "zwei " * 30], **options)
    assert beside[0].tokens == alone[0].tokens
    assert len(alone[0].tokens) == 12 and not alone[0].finished


@pytest.mark.parametrize("options", [{}, {"sample": True, "temperature": 3.0}])
def test_scoring_an_output_gives_the_searchs_log_probability(saved, options):
    translator = weam_tf.load(saved)
    translator.temperature = 1.7
    found = translator.search(TEST.sources[:8], n_best=3, **options)
    ended = [
        (s, h) for s, each in zip(TEST.sources, found, strict=False) for h in each if h.finished
    ]
    scores = translator.score([source for source, _ in ended], [h.text for _, h in ended])
    assert len(ended) > 16
    for score, (_, hypothesis) in zip(scores, ended, strict=True):
        assert score.log_probability == pytest.approx(hypothesis.log_probability, abs=1e-4)
        assert score.tokens == hypothesis.tokens
        assert len(score.token_log_probabilities) == len(score.tokens) + 1
        assert sum(score.token_log_probabilities) == pytest.approx(score.log_probability, abs=1e-4)


def test_samples_follow_the_seed_and_not_the_batching(trained):
    options = {"sample": True, "temperature": 5.0}
    texts = ["eins zwei"] * 10 + ["drei"]
    samples = trained.generate(texts, **options)
    assert len(set(samples)) > 3 and samples == trained.generate(texts, batch_size=2, **options)
    assert samples != trained.generate(texts, seed=1, **options)


def test_the_vae_seed_and_input_noise_change_the_scores():
    translator = tiny_translator()

    def scores(**options):
        return {found[0].score for found in translator.search(["eins zwei"] * 3, **options)}

    assert len(scores(sample_latent=True)) == len(scores(input_noise=0.5)) == 3
    assert list(scores(input_noise=0.0))[0] == pytest.approx(list(scores())[0], abs=1e-5)


def test_prefixes_keep_their_spelling(trained):
    outputs = trained.generate(["eins zwei"] * 3, prefixes=["three", "Zebra", ""])
    assert [output.split()[0] for output in outputs] == ["three", "Zebra", "one"]


def test_attention_and_copying_the_attended_word():
    translator, source = tiny_translator(tie_embeddings=False), "Anna trifft Bert"
    translator.model.decoder.step.output_bias.assign(20.0 * (np.arange(8) == 2))
    options = {"max_length": 4, "attention": True}
    (copied,), _ = translator.search([source, "a b c d e f"], unknown="copy", **options)
    assert copied.attention.shape == (len(copied.tokens), 3)
    assert copied.attention.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert copied.tokens == [source.split()[i] for i in copied.attention.argmax(axis=1)]
    assert "<unk>" in translator.generate([source], beam_size=1)[0]
    assert "<unk>" not in translator.generate([source], unknown="ban")[0]


def test_the_saved_prior_ranks_outputs(saved):
    found = weam_tf.load(saved).search(["eins zwei drei"], n_best=5, length_rule="prior")[0]
    priors = {len(h.tokens): h.score - h.log_probability for h in found}
    assert priors.pop(3) > -0.1 and max(priors.values(), default=-9) < -3


def test_calibration_finds_the_temperature_of_least_loss(saved):
    translator = weam_tf.load(saved)
    noisy = Pairs(TEST.sources, [*TEST.targets[:35], *TEST.targets[:5]])
    best = translator.calibrate(noisy)

    def loss(temperature):
        translator.temperature = temperature
        return -sum(s.log_probability for s in translator.score(noisy.sources, noisy.targets))

    assert loss(best) < min(loss(best * 1.05), loss(best / 1.05))


@pytest.mark.parametrize("form", ["keras", pytest.param("onnx", marks=pytest.mark.slow)])
def test_beam_search_ranks_by_the_raw_logits_only_after_the_margin_loss(form, tmp_path):
    def searched(model):
        found = model.search(TEST.sources[:8], n_best=2, max_length=4)
        return [x.score for each in found for x in each], [each[0] for each in found]

    for method, ranks_raw in [("m-weam", True), ("weam", False)]:
        model = tiny_translator(method=method)
        raw_scores, _ = searched(model)
        model.temperature = 0.5
        model.save(tmp_path / "model.keras")
        model = weam_tf.load(tmp_path / "model.keras")
        if form == "onnx":
            model = weam_tf.load(model.export(tmp_path / method, format="onnx"))
        scores, best = searched(model)
        assert (scores == pytest.approx(raw_scores, abs=1e-4)) == ranks_raw
        if form == "keras":
            model.ranks_by_raw_logits = False
            assert searched(model)[0] != pytest.approx(raw_scores, abs=1e-4)
        for found, scored in zip(
            best, model.score(TEST.sources[:8], [x.text for x in best]), strict=True
        ):
            by_token = scored.token_log_probabilities[: len(found.tokens) + found.finished]
            assert found.log_probability == pytest.approx(sum(by_token), abs=1e-3)


def test_mistakes_are_named(trained):
    with pytest.raises(InputError, match="not one string"):
        trained.generate("eins")
    with pytest.raises(InputError, match="Text 2 is NoneType"):
        trained.generate(["eins", None])
    with pytest.raises(InputError, match="not aligned"):
        trained.score(["eins"], ["one", "two"])
    plain = tiny_translator(heads=0, start="last")
    for options in ({"unknown": "copy"}, {"sample_latent": True}, {"length_rule": "prior"}):
        with pytest.raises(InputError, match="This model has no"):
            plain.generate(["eins"], **options)


@pytest.mark.slow
def test_a_saved_model_loads_under_the_c_locale(saved):
    script = (
        "import sys, weam_tf; model = weam_tf.load(sys.argv[1]);"
        "print(ascii(model.generate(['vier f\\xfcnf'])))"
    )
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert run([sys.executable, "-c", script, saved], env=env).stdout == f"{['naïve 東京']!a}\n"


def test_keras_opens_the_same_file(saved, trained):
    for a, b in zip(keras.saving.load_model(saved).weights, trained.model.weights, strict=True):
        np.testing.assert_array_equal(a, b)


def rewritten(saved, path, member, change):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == member:
                change(content := json.loads(content))
                content = json.dumps(content)
            new.writestr(name, content)
    return path


def test_bad_files_are_refused_with_the_cause(saved, trained, tmp_path):
    path = tmp_path / "model.keras"
    with pytest.raises(InputError, match="no model at"):
        weam_tf.load(tmp_path)
    path.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(InputError, match="truncated"):
        weam_tf.load(path)
    with pytest.raises(InputError, match="newer format"):
        weam_tf.load(rewritten(saved, path, "weam_tf.json", lambda d: d.update(format_version=99)))
    trained.model.save(path)
    with pytest.raises(InputError, match="no tokenizers"):
        weam_tf.load(path)


def test_loading_runs_no_stored_code(saved, tmp_path):
    mark = tmp_path / "ran"
    stored = keras.saving.serialize_keras_object(lambda: 0)
    call = {"module": "os", "class_name": "mkdir", "config": {"path": str(mark)}}
    for method in (stored, call):
        change = lambda config, method=method: config["config"].update(method=method)  # noqa: E731
        with pytest.raises(InputError):
            weam_tf.load(rewritten(saved, tmp_path / "model.keras", "config.json", change))
    assert not mark.exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"MarginFeed", b"LostFeed", "locate class 'LostFeed'. Import the module"),
        (b'"xi"', b'"zeta"', "cannot be loaded: Unrecognized keyword .*zeta"),
    ],
)
def test_a_part_that_cannot_be_rebuilt_is_named(old, new, message, tmp_path):
    tiny_translator("m-weam").save(tmp_path / "a.keras")
    with (
        zipfile.ZipFile(tmp_path / "a.keras") as a,
        zipfile.ZipFile(tmp_path / "b.keras", "w") as b,
    ):
        for name in a.namelist():
            b.writestr(name, a.read(name).replace(old, new) if ".json" in name else a.read(name))
    with pytest.raises(InputError, match=message):
        weam_tf.load(tmp_path / "b.keras")


def test_losses_by_temperature_are_cross_entropies():
    logits = np.random.default_rng(0).normal(0, 3, (2, 3, 9)).astype("float32")
    logits[..., 0], ids = -1e9, np.array([[4, 8, 1], [3, 1, 0]], "int32")
    scaled = logits.astype(float)[..., None] / np.exp(LOG_TEMPERATURES)
    losses = (
        np.logaddexp.reduce(scaled, 2)
        - np.take_along_axis(scaled, ids[..., None, None], 2)[:, :, 0]
    )
    expected = np.where(ids[..., None] == 0, 0, losses).sum(1)
    found = losses_by_temperature(tf.constant(logits), tf.constant(ids))
    np.testing.assert_allclose(found, expected, rtol=1e-4)
