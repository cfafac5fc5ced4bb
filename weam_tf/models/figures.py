"""The metrics behind the logs: the built-in ones, and those that were given to `compile`."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.models.batch import Batch

# Names in the logs that a user's metric may not take.
RESERVED = ("loss", "kl", "tokens", "tokens_per_second")


class LoggedMetrics:
    """Holds and updates the metrics that `fit` and `evaluate` log.

    Args:
        logged: Maps names in the training logs to the per-token outputs that they average.
        metrics, weighted_metrics: The arguments of `compile` with these names.
    """

    def __init__(self, logged: Mapping[str, str], metrics: Any, weighted_metrics: Any) -> None:
        self.plain, self.weighted = _resolve_metrics(metrics), _resolve_metrics(weighted_metrics)
        for metric in self.weighted:
            if metric.name in [other.name for other in self.plain]:
                metric.name = f"weighted_{metric.name}"  # as in Keras
        user_names = [metric.name for metric in (*self.plain, *self.weighted)]
        for name in user_names:
            if name in (*RESERVED, *logged) or user_names.count(name) > 1:
                raise InputError(f"The logs already have {name!r}. Give the metric another name.")
        self._training_only = {"tokens", *logged}
        outputs = {"accuracy": "correct", "kl": "kl", **logged}
        self._outputs = {name: output for name, output in outputs.items() if name not in user_names}
        self._means = [keras.metrics.Mean(name=name) for name in self._outputs]
        self._tokens = keras.metrics.Sum(name="tokens")

    @property
    def metrics(self) -> list[keras.Metric]:
        """Every metric, built-in or the user's, for Keras to reset and report."""
        return [*self._means, self._tokens, *self.plain, *self.weighted]

    def for_evaluation(self, logs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        """Return `logs` without the entries that apply only to training."""
        return {name: value for name, value in logs.items() if name not in self._training_only}

    def update(
        self, batch: Batch, outputs: Any, loss: tf.Tensor, loss_mean: keras.Metric, words: int
    ) -> None:
        """Add one batch to every metric.

        Args:
            batch: This replica's share of the batch.
            outputs: The model's outputs for `batch`.
            loss: The weighted sum of the losses in `batch`.
            loss_mean: Keras's own tracker of the loss.
            words: The size of the target vocabulary.
        """
        real = batch.real
        sums = [tf.reduce_sum(real), batch.total(real), batch.total(real[:, 0]), loss]
        sums += [batch.total(outputs[name]) for name in self._outputs.values()]
        # Each replica tracks the whole batch, because Keras averages their logs with equal weights.
        sums = tf.distribute.get_replica_context().all_reduce("sum", tf.stack(sums))
        tokens, token_weight, sentence_weight, *totals = tf.unstack(sums)
        self._tokens.update_state(tokens)
        for mean, total in zip([loss_mean, *self._means], totals, strict=True):
            count = sentence_weight if mean.name == "kl" else token_weight
            mean.update_state(tf.math.divide_no_nan(total, count), count)

        for metrics, weights in [
            (self.plain, real),
            (self.weighted, real * batch.weights[:, None]),
        ]:
            for metric in metrics:
                predicted = outputs["prediction"]
                if isinstance(metric, keras.metrics.SparseCategoricalAccuracy):
                    predicted = tf.one_hot(predicted, words)
                metric.update_state(batch.target, predicted, sample_weight=weights)


def _resolve_metrics(identifiers: Any) -> list[keras.Metric]:
    return [_resolve_metric(x) for x in keras.tree.flatten(identifiers) if x is not None]


def _resolve_metric(identifier: Any) -> keras.Metric:
    """Return the metric for a name, function or metric. Refuse one that needs probabilities."""
    if identifier in ("accuracy", "acc"):
        return keras.metrics.Accuracy(name=identifier)
    if identifier in ("sparse_categorical_accuracy", keras.metrics.sparse_categorical_accuracy):
        return keras.metrics.SparseCategoricalAccuracy()
    metric = keras.metrics.get(identifier)
    kind = type(metric).__name__ if isinstance(metric, keras.Metric) else metric.__name__
    needs_scores = metric.__module__.startswith("keras.") and any(
        word in kind.lower() for word in ("categorical", "entropy", "divergence", "perplexity")
    )
    if needs_scores and not isinstance(metric, keras.metrics.SparseCategoricalAccuracy):
        raise InputError(
            f"{kind} needs probabilities, and metrics are given the target and the predicted ids. "
            f"The cross-entropy is already logged, as val_loss."
        )
    if isinstance(metric, keras.Metric):
        return metric
    return keras.metrics.MeanMetricWrapper(metric, name=kind)
