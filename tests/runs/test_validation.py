import keras
import numpy as np
import pytest

import weam_tf
from tests.helpers import number_pairs, tiny_batch, tiny_translator
from weam_tf.callbacks import Validation, WarmUp, validation


def fit(translator, callbacks, epochs, **optimizer):
    """Returns the logs, and the table of embeddings after each epoch."""
    tables = []
    table = translator.model.decoder.step.embedding.table
    watch = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: tables.append(table.numpy()))
    translator.model.compile(keras.optimizers.SGD(0.5, **optimizer), jit_compile=False)
    batch = {side: np.minimum(ids, 7) for side, ids in tiny_batch().items()}
    history = translator.model.fit(batch, epochs=epochs, callbacks=[watch, *callbacks], verbose=0)
    return history.history, tables


def table_of(translator):
    return translator.model.decoder.step.embedding.table.numpy()


@pytest.mark.slow
@pytest.mark.parametrize(("metric", "sign"), [("rougeL", 1), ("token_error_rate", -1)])
def test_the_best_model_is_kept_and_patience_stops_aloud(metric, sign, monkeypatch, tmp_path):
    scores = iter([1, 3, 2, 2, 9])
    monkeypatch.setattr(validation, "evaluate", lambda *_, **__: {metric: sign * next(scores)})
    translator, path = tiny_translator("weam"), tmp_path / "best.keras"
    callbacks = [WarmUp(), Validation(translator, number_pairs(5), metric, path=path, patience=2)]
    with pytest.warns(UserWarning, match="step 4 of 10, which cut the warm-up short: feed_rate"):
        logs, tables = fit(translator, callbacks, epochs=10)
    assert logs[f"val_{metric}"] == [sign * score for score in (1, 3, 2, 2)]
    for kept in (translator, weam_tf.load(path)):
        np.testing.assert_array_equal(table_of(kept), tables[1])
        assert kept.temperature == translator.temperature != 1


@pytest.mark.slow
def test_averaged_weights_are_scored_and_kept_but_do_not_disturb_training(monkeypatch):
    scores = iter([1, 2, 3, 0])
    monkeypatch.setattr(validation, "evaluate", lambda *_, **__: {"bleu": next(scores)})
    translator = tiny_translator()
    _, plain = fit(tiny_translator(), [], epochs=4)
    _, tables = fit(
        translator, [Validation(translator, number_pairs(5))], 4, use_ema=True, ema_momentum=0.5
    )
    np.testing.assert_array_equal(tables, plain)
    average = tables[0] / 4 + tables[1] / 4 + tables[2] / 2
    np.testing.assert_allclose(table_of(translator), average, atol=1e-6)


def test_a_source_with_several_targets_has_several_references():
    class Fixed:
        def generate(self, texts, **_):
            return [{"eins": "a", "zwei": "two"}[text] for text in texts]

    pairs = weam_tf.data.Pairs(["eins", "zwei", " eins", "eins"], ["one", "2", "a", ""])
    assert Validation(tiny_translator(), pairs, "exact_match").score_of(Fixed()) == 50


@pytest.mark.parametrize(("pairs", "best", "epoch"), [(5, 80, 1), (2500, 81, 3)])
def test_on_few_pairs_the_loss_outvotes_a_lucky_score(pairs, best, epoch, monkeypatch):
    scores, losses = iter([80, 81, 60]), iter([1.0, 1.2, 0.9])
    monkeypatch.setattr(validation, "evaluate", lambda *_, **__: {"bleu": next(scores)})
    monkeypatch.setattr(
        weam_tf.TextModel, "losses_by_temperature", lambda *_: np.full(19, next(losses))
    )
    translator = tiny_translator()
    callback = Validation(translator, number_pairs(pairs), every=2, with_loss=True)
    logs, tables = fit(translator, [callback], epochs=5)
    assert logs["val_bleu"] == [80, 81, 60] and callback.best == best
    np.testing.assert_array_equal(table_of(translator), tables[epoch])
