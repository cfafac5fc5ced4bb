"""What a Keras user tries on any model."""

import warnings

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import weam_tf
from tests.helpers import number_pairs, tiny_batch, tiny_model, tiny_translator
from weam_tf import InputError, layers
from weam_tf.data import Pairs, batches, padded_ids

BATCH = tiny_batch()


def plain_model(optimizer=None, **options):
    """Without randomness, but with a KL."""
    model = tiny_model("teacher-forcing", dropout=0.0)
    model.get_layer("start").projection.bias.assign([0.0] * 8 + [-40.0] * 8)
    model.compile(optimizer or keras.optimizers.SGD(0.1), **{"jit_compile": False, **options})
    return model


def step(*data, **options):
    """The weights after one step, and its logs."""
    model = plain_model()
    logs = model.fit(*data, verbose=0, shuffle=False, **options).history
    return np.concatenate(
        [*map(np.ravel, model.get_weights()), logs["loss"], logs["accuracy"], logs["kl"]]
    )


def rows(*numbers):
    return {side: ids[list(numbers)] for side, ids in BATCH.items()}


def test_a_weight_of_0_leaves_a_sentence_out_and_2_counts_it_twice():
    weights = np.float32([2, 0, 1, 1]) / 100
    dataset = tf.data.Dataset.from_tensors((BATCH, BATCH["target"], weights))
    assert_allclose(step(dataset), step(rows(0, 0, 2)), atol=2e-5)


def test_weights_reach_evaluate_in_every_form():
    model, weights = plain_model(), np.float32([2, 0, 1, 1])
    expected = model.evaluate(rows(0, 0, 2), verbose=0)
    assert expected != pytest.approx(model.evaluate(BATCH, verbose=0), rel=1e-3)
    for arguments in [
        {"x": BATCH, "sample_weight": weights},
        {"x": {**BATCH, "sample_weight": weights}},
        {"x": BATCH["source"], "y": BATCH["target"], "sample_weight": weights[:, None]},
    ]:
        model.make_test_function(force=True)
        assert model.evaluate(**arguments, verbose=0) == pytest.approx(expected, rel=1e-5)
    with pytest.raises(InputError, match="one number a sentence"):
        model.test_step({**BATCH, "sample_weight": np.ones((4, 5))})


def test_batches_keep_each_weight_with_its_pair():
    pairs = Pairs(["a", "", "b b", "c", "d"], ["a", "x", "b b", "c", "d"])
    words = weam_tf.data.WordTokenizer("abcd")
    seen = {}
    for batch in batches(pairs, words, words, batch_tokens=9, sample_weight=[1, 2, 3, 4, 5]):
        seen.update(zip(batch["source"][:, 0].numpy(), batch["sample_weight"].numpy(), strict=True))
    assert seen.pop(0, 0) == 0 and seen == {3: 1, 4: 3, 5: 4, 6: 5}
    with pytest.raises(InputError, match="5 numbers"):
        batches(pairs, words, words, sample_weight=[1, -1, 1, 1, 1])


def test_metrics_see_target_and_predicted_ids_without_padding(tmp_path):
    def is_low(y_true, y_pred):
        return keras.ops.cast(y_pred < y_true, "float32")

    metrics = ["accuracy", keras.metrics.SparseCategoricalAccuracy(), is_low]
    model = plain_model(
        keras.optimizers.SGD(0.0), metrics=metrics, weighted_metrics=[is_low], jit_compile=True
    )
    weights, target = np.float32([3, 1, 1, 1]), BATCH["target"]
    logs = model.fit(BATCH, sample_weight=weights, validation_data=(BATCH,), verbose=0).history
    predicted, real = model(BATCH)["prediction"].numpy(), target > 0
    right, low = (predicted == target)[real].mean(), (predicted < target)[real].mean()
    weighted = np.average(predicted < target, weights=real * weights[:, None])
    assert 0 < low < 1 and weighted != pytest.approx(low)
    for name, figure in {
        "accuracy": right,
        "sparse_categorical_accuracy": right,
        "is_low": low,
    }.items():
        assert [*logs[name], *logs[f"val_{name}"]] == pytest.approx([figure] * 2)
    assert logs["weighted_is_low"] == pytest.approx([weighted])

    model.compile(metrics=[keras.metrics.Accuracy("mine")])
    model.save(tmp_path / "model.keras")
    names = {metric.name for metric in keras.saving.load_model(tmp_path / "model.keras").metrics}
    assert names == {"loss", "accuracy", "kl", "tokens", "mine"}
    for metric, message in [
        ("sparse_top_k_categorical_accuracy", "needs probabilities"),
        (keras.metrics.Accuracy("kl"), "another name"),
    ]:
        with pytest.raises(InputError, match=message):
            model.compile(metrics=[metric])


def test_fit_takes_source_and_target_ids_as_a_tokenizer_gives_them():
    unclosed = np.where(BATCH["target"] == 1, 0, BATCH["target"])
    ragged = [tf.RaggedTensor.from_tensor(ids, padding=0) for ids in (BATCH["source"], unclosed)]
    assert_allclose(
        step(*ragged), step(BATCH["source"].astype("int64"), BATCH["target"]), atol=1e-6
    )
    model = plain_model()
    assert model.evaluate(*ragged, verbose=0) == pytest.approx(model.evaluate(BATCH, verbose=0))
    for attempt in (model.fit, model.predict):
        with pytest.raises(InputError, match="source ids and target ids"):
            attempt(BATCH["source"], verbose=0)


def test_padded_ids_give_predict_a_row_for_each_pair_in_order(trained):
    pairs = Pairs(["eins zwei drei", "", "zwei", "drei " * 200], ["one two", "one", "", "three"])
    ids = padded_ids(pairs, trained.source, trained.target)
    outputs = trained.model.predict(ids, batch_size=3, verbose=0)
    scores = trained.score(pairs.sources[:3], pairs.targets[:3])
    assert len(outputs["loss"]) == 4
    assert_allclose(
        outputs["log_probability"].sum(1)[:3], [s.log_probability for s in scores], atol=1e-4
    )
    with pytest.raises(InputError, match="Pair 2 is over the limit"):
        padded_ids(Pairs(["a", "a " * 2001], ["b", "b"]), trained.source, trained.target)


@pytest.mark.slow
def test_a_model_saved_with_its_optimizer_carries_on_and_one_without_says_to_compile(tmp_path):
    translator = tiny_translator(dropout=0.0, start="bridge")
    model, ids = translator.model, padded_ids(number_pairs(8), translator.source, translator.target)
    model.get_layer("embedding").trainable = False
    model.compile(weam_tf.adam(10, 0.1), jit_compile=False)
    model.train_on_batch(ids)
    translator.save(tmp_path / "bare.keras")
    translator.save(tmp_path / "whole.keras", optimizer=True)
    model.save(tmp_path / "keras.keras")
    with pytest.raises(InputError, match="call model.compile"):
        weam_tf.load(tmp_path / "bare.keras").model.fit(ids)
    model.train_on_batch(ids)
    for loaded in (
        weam_tf.load(tmp_path / "whole.keras").model,
        keras.saving.load_model(tmp_path / "keras.keras"),
    ):
        loaded.train_on_batch(ids)
        for a, b in zip(loaded.get_weights(), model.get_weights(), strict=True):
            assert_allclose(a, b, atol=1e-6)


def test_training_past_the_end_of_the_schedule_says_so():
    model = plain_model(weam_tf.adam(2))
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The learning rate")
        model.fit(BATCH, epochs=2, verbose=0)
    with pytest.warns(UserWarning, match="rate is 0.*after 2 steps.*compile again"):
        model.fit(BATCH, verbose=0)


def test_a_callback_that_sets_the_rate_needs_a_constant_one():
    model = plain_model(weam_tf.adam(9))
    plateau = keras.callbacks.ReduceLROnPlateau("loss", 0.5, patience=1, min_delta=99)
    with pytest.raises(InputError, match="ReduceLROnPlateau cannot change .* weam_tf.adam"):
        model.fit(BATCH, epochs=3, callbacks=[plateau], verbose=0)
    assert model.optimizer.iterations.numpy() == 0
    model.compile(keras.optimizers.Adam(0.5), jit_compile=False)
    model.fit(BATCH, epochs=2, callbacks=[plateau], verbose=0)
    assert model.optimizer.learning_rate.numpy() == 0.25


def test_what_is_frozen_stays_frozen(tmp_path):
    translator = tiny_translator("m-weam", layers=2)
    model, encoder = translator.model, translator.model.get_layer("encoder")
    everything = len(model.trainable_weights)
    encoder.trainable = False
    encoder.blocks[1].trainable = True
    model.decoder.step.embedding.table.trainable = False
    translator.save(tmp_path / "model.keras")
    for other in [
        model.copy(),
        model.copy(method="weam", dtype="mixed_float16"),
        weam_tf.load(tmp_path).model,
        keras.saving.load_model(tmp_path / "model.keras"),
    ]:
        assert not other.get_layer("encoder").trainable
        assert [w.path for w in other.trainable_weights] == [
            w.path for w in model.trainable_weights
        ]
        assert len(other.trainable_weights) == everything - 9
    assert len(model.copy(trainable=True).trainable_weights) == everything


def test_a_copy_of_another_shape_is_refused():
    for change in ({"layers": 2}, {"width": 4}, {"heads": 0}):
        with pytest.raises(InputError, match="shape"):
            tiny_model("weam").copy(**change)


class Lowering(weam_tf.data.Tokenizer):
    def split(self, texts):
        return super().split(tf.strings.lower(texts))

    def join(self, tokens):
        return tf.strings.reduce_join(tokens, axis=-1, separator="_")


def test_a_tokenizer_subclass_saves_and_loads_once_registered(tmp_path):
    words = Lowering.from_texts(["A b", "B c"])
    assert words.vocabulary[3:] == ["b", "a", "c"]
    translator = weam_tf.TextModel(tiny_model("weam", 6, 6), words, words)
    with pytest.raises(InputError, match="register it"):
        translator.save(tmp_path / "model.keras")
    with keras.saving.custom_object_scope({"Lowering": Lowering}):
        translator.save(tmp_path / "model.keras")
    with pytest.raises(InputError, match="Import the module"):
        weam_tf.load(tmp_path)

    registered = keras.saving.register_keras_serializable("tests")(type("Low", (Lowering,), {}))
    words = registered.from_texts(["A b", "B c"])
    weam_tf.TextModel(translator.model, words, words).save(tmp_path / "model.keras")
    loaded = weam_tf.load(tmp_path).source
    assert loaded.decode(loaded.encode(["C A"])).numpy().tolist() == [b"c_a"]


def test_keras_export_names_the_export_that_generates(monkeypatch, caplog):
    monkeypatch.setattr(keras.Model, "export", lambda _, path: path)
    assert plain_model().export("folder") == "folder" and "translator.export" in caplog.text


def test_quantize_and_class_weight_are_refused():
    model = plain_model()
    with pytest.raises(InputError, match="quantize is not supported"):
        model.quantize("int8")
    with pytest.raises(InputError, match="Use sample_weight"):
        model.fit(BATCH["source"], BATCH["target"], class_weight={3: 2.0})


@pytest.mark.slow
@pytest.mark.parametrize("method", ["teacher-forcing", "m-weam"])
def test_a_decoder_takes_a_memory_and_a_start_of_another_width(method, tmp_path):
    source, target = (keras.Input((None,), dtype="int32") for _ in "12")
    memory, final = layers.Encoder(12, 1)(keras.layers.Embedding(9, 12, mask_zero=True)(source))
    step = layers.DecoderStep(11, width=8, layers=1)
    decoder = layers.Decoder(step, weam_tf.Method.named(method).feed)
    model = keras.Model([source, target], decoder(target, final, memory)["loss"])
    model.compile(keras.optimizers.SGD(1.0), "mean_absolute_error", jit_compile=False)
    bridges, inputs = [step.memory_bridge, step.start_bridge], list(BATCH.values())
    before = [bridge.kernel.numpy() for bridge in bridges]
    model.train_on_batch(inputs, np.zeros((4, 5)))
    assert not any(np.allclose(a, b.kernel) for a, b in zip(before, bridges, strict=True))
    model.save(tmp_path / "model.keras")
    assert_allclose(
        keras.saving.load_model(tmp_path / "model.keras")(inputs), model(inputs), atol=1e-6
    )
