"""What `compile`, `fit` and `evaluate` do for `Seq2Seq`."""

import contextlib
import inspect
import warnings
from typing import Any

import keras
import tensorflow as tf

from weam_tf.errors import InputError
from weam_tf.ids import PAD
from weam_tf.models.throughput import Throughput

# Names in the logs, and the per-token outputs that they average.
FEED_FIGURES = {"bundle_size": "bundle_size", "masked_targets": "masked"}


class Trainer(keras.Model):
    """Weighs the loss and every logged figure by real target tokens, on any number of replicas."""

    def compile(
        self, optimizer: Any = "adam", loss: Any = None, *, jit_compile: Any = "auto", **kwargs: Any
    ) -> None:
        """As in Keras, without `loss` or `metrics`. XLA is on unless `jit_compile=False`."""
        if loss is not None or kwargs.get("metrics") or kwargs.get("weighted_metrics"):
            raise InputError("compile takes no loss or metrics: the model's method defines them.")
        strategy = self.distribute_strategy
        if jit_compile == "auto":
            jit_compile = not kwargs.get("run_eagerly") and strategy.num_replicas_in_sync == 1
        accumulates = getattr(optimizer, "gradient_accumulation_steps", None)
        scales = self.dtype_policy.name == "mixed_float16"
        check_strategy_allows(strategy, bool(jit_compile), bool(accumulates), scales)
        with strategy.scope():
            super().compile(optimizer, jit_compile=jit_compile, **kwargs)
            if not hasattr(self, "figures"):
                self._add_metrics()

    def _add_metrics(self) -> None:
        names = ["accuracy", "kl"]
        if self.method.feed is not None:
            names += FEED_FIGURES
            if self.method.feed.approximates:
                names.append("dropped_mass")
        self.figures = {name: keras.metrics.Mean(name=name) for name in names}
        self.tokens = keras.metrics.Sum(name="tokens")

    def fit(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        """As in Keras. Callbacks run by their `order`, and may wrap the call in `around_fit`."""
        given = inspect.signature(super().fit).bind(x, *args, **kwargs).arguments
        arguments = {"shuffle": not hasattr(x, "element_spec"), **given}
        callbacks = arguments.get("callbacks") or []
        callbacks = [Throughput(), *keras.tree.flatten(getattr(callbacks, "callbacks", callbacks))]
        arguments["callbacks"] = sorted(callbacks, key=lambda c: getattr(c, "order", 0))
        if self.schedules() and not any(getattr(c, "drives_schedules", False) for c in callbacks):
            held = ", ".join(
                f"{name} at {v.numpy():g}" for name, (v, _) in self.schedules().items()
            )
            warnings.warn(
                f"This method needs its warm-up: add weam_tf.callbacks.WarmUp() to the callbacks. "
                f"Without it, training holds {held}.",
                stacklevel=2,
            )
        with contextlib.ExitStack() as stack:
            for callback in callbacks:
                if hasattr(callback, "around_fit"):
                    stack.enter_context(callback.around_fit(self, arguments))
            return super().fit(**arguments)

    def make_train_function(self, force: bool = False) -> None:
        # A step that makes the optimizer's variables would be traced twice.
        if not self.optimizer.built:
            with self.distribute_strategy.scope():
                self.optimizer.build(self.trainable_weights)
        super().make_train_function(force)

    def _maybe_symbolic_build(self, *args: Any, **kwargs: Any) -> None:
        """Keras's version averages a batch across replicas, which fails with several workers
        (Keras issue 20585). The model and its metrics are already built."""

    def gradients(self, inputs: dict[str, tf.Tensor]) -> tuple[list[tf.Tensor], dict[str, Any]]:
        """This replica's share of the (scaled) gradient of the objective, and the outputs."""
        replica = tf.distribute.get_replica_context()
        tokens = replica.all_reduce("sum", _real_tokens(inputs, self.variable_dtype))
        with tf.GradientTape() as tape:
            outputs = self(inputs, training=True)
            objective = self._summed_loss(outputs) / tf.maximum(tokens, 1)
            if self.losses:
                objective += tf.add_n(self.losses) / replica.num_replicas_in_sync
            scaled = self.optimizer.scale_loss(objective)
        gradients = tape.gradient(scaled, self.trainable_weights, unconnected_gradients="zero")
        # Keras would clip a sparse gradient by the wrong norm where an id repeats.
        return [tf.convert_to_tensor(gradient) for gradient in gradients], outputs

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        inputs = _inputs(data)
        gradients, outputs = self.gradients(inputs)
        self.optimizer.apply(_on_first_replica(gradients), self.trainable_weights)
        self._track(inputs, outputs, self._summed_loss(outputs))
        return self._for_reduction(self.get_metrics_result())

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        inputs = _inputs(data)
        outputs = self(inputs, training=False)
        self._track(inputs, outputs, tf.reduce_sum(outputs["loss"]))
        logs = self.get_metrics_result()
        return self._for_reduction({name: logs[name] for name in ("loss", "accuracy", "kl")})

    def _for_reduction(self, logs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        """With several workers, Keras averages logs along an axis, which a scalar lacks."""
        if isinstance(self.distribute_strategy, tf.distribute.MultiWorkerMirroredStrategy):
            return {name: tf.reshape(value, [1]) for name, value in logs.items()}
        return logs

    def _summed_loss(self, outputs: dict[str, tf.Tensor]) -> tf.Tensor:
        weight = 1.0 if self.sampler is None else self.sampler.kl_weight.value
        return tf.reduce_sum(outputs["loss"]) + weight * tf.reduce_sum(outputs["kl"])

    def _track(self, inputs: dict[str, tf.Tensor], outputs: Any, loss: tf.Tensor) -> None:
        sources = {"accuracy": "correct", **FEED_FIGURES}
        sums = [
            _real_tokens(inputs, loss.dtype),
            tf.reduce_sum(tf.cast(inputs["target"][:, 0] != PAD, loss.dtype)),
            loss,
            *(tf.reduce_sum(outputs[sources.get(name, name)]) for name in self.figures),
        ]
        # Each replica tracks the whole batch, because Keras averages their logs with equal weights.
        sums = tf.distribute.get_replica_context().all_reduce("sum", tf.stack(sums))
        tokens, sentences, *totals = tf.unstack(sums)
        self.tokens.update_state(tokens)
        (loss_tracker,) = (metric for metric in self.metrics if metric.name == "loss")
        for metric, total in zip([loss_tracker, *self.figures.values()], totals, strict=True):
            count = sentences if metric.name == "kl" else tokens
            metric.update_state(tf.math.divide_no_nan(total, count), count)


def _inputs(data: Any) -> dict[str, tf.Tensor]:
    inputs = keras.utils.unpack_x_y_sample_weight(data)[0]
    if tf.distribute.get_strategy().num_replicas_in_sync == 1:
        return inputs
    # A replica's share of a small batch can be empty. It gets one position of padding.
    return {
        side: tf.pad(ids, [[0, tf.maximum(1 - size, 0)] for size in tf.unstack(tf.shape(ids))])
        for side, ids in inputs.items()
    }


def _real_tokens(inputs: dict[str, tf.Tensor], dtype: Any) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(inputs["target"] != PAD, dtype))


def _on_first_replica(gradients: list[tf.Tensor]) -> list[tf.Tensor]:
    """The whole gradient on the first replica, and zeros on the others.

    Keras clips on each replica and then sums, so this makes it clip as one device would.
    """
    replica = tf.distribute.get_replica_context()
    if replica.num_replicas_in_sync == 1:
        return gradients
    first = tf.equal(replica.replica_id_in_sync_group, 0)
    return [total * tf.cast(first, total.dtype) for total in replica.all_reduce("sum", gradients)]


def check_strategy_allows(
    strategy: tf.distribute.Strategy, xla: bool, accumulates: bool, float16: bool
) -> None:
    name = type(strategy).__name__
    if strategy.num_replicas_in_sync > 1 and xla:
        raise InputError(f"XLA cannot compile a step under {name}. Leave it off (--no-xla).")
    if strategy.num_replicas_in_sync > 1 and accumulates:
        raise InputError(f"Gradient accumulation does not work under {name}. Use larger batches.")
    if strategy.num_replicas_in_sync > 1 and float16:
        raise InputError(
            f"Keras's loss scaling, which mixed_float16 needs, fails under {name}. "
            f"Use mixed_bfloat16 or float32."
        )
