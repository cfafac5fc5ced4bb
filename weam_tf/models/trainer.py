"""What `compile`, `fit` and `evaluate` do for a `NetworkModel`."""

import contextlib
import inspect
import warnings
from typing import Any

import keras
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.models.batch import Batch, for_keras
from weam_tf.models.figures import LoggedMetrics
from weam_tf.models.hooks import DrivesSchedules, Ordered, WrapsFit
from weam_tf.models.learning_rate import LearningRateGuard
from weam_tf.models.strategies import check_strategy_allows, for_reduction, on_first_replica
from weam_tf.models.throughput import Throughput
from weam_tf.models.warm_up import FirstWarmUp
from weam_tf.models.weight_names import stamp_paths
from weam_tf.ops.private import BuiltModel


class Trainer(BuiltModel):
    """The base class that trains and evaluates a `NetworkModel`, on any number of replicas.

    The loss and the logged per-token figures are averaged over the target tokens that are not
    padding.
    """

    _figures: LoggedMetrics
    # Whether XLA compiles the optimizer's update when it does not compile the whole step.
    compiles_update = False

    def compile(
        self,
        optimizer: Any = "adam",
        loss: Any = None,
        *,
        metrics: Any = None,
        weighted_metrics: Any = None,
        jit_compile: Any = "auto",
        **kwargs: Any,
    ) -> None:
        """Compile as in Keras, but without `loss`. XLA is on by default, where it can be used.

        A metric is given the target ids, the predicted ids and weights that are zero at padding,
        each `(batch, time)`. For `weighted_metrics`, the weights include the `sample_weight`.
        """
        if loss is not None:
            raise InputError("compile takes no loss: the model's method defines it.")
        strategy = self.distribute_strategy
        if jit_compile == "auto":
            supports_xla = self.objective.supports_jit and not kwargs.get("run_eagerly")
            jit_compile = supports_xla and strategy.num_replicas_in_sync == 1
        accumulates = getattr(optimizer, "gradient_accumulation_steps", None)
        is_float16 = self.dtype_policy.name == "mixed_float16"
        check_strategy_allows(strategy, bool(jit_compile), bool(accumulates), is_float16)
        stamp_paths(self)
        with strategy.scope():
            self._figures = LoggedMetrics(self.objective.logged(), metrics, weighted_metrics)
            super().compile(optimizer, jit_compile=jit_compile, **kwargs)

    @property
    def metrics(self) -> list[keras.Metric]:
        return [*super().metrics, *(self._figures.metrics if self.compiled else [])]

    def get_compile_config(self) -> dict[str, Any]:
        if not self.compiled:
            return {}
        metrics = {"metrics": self._figures.plain, "weighted_metrics": self._figures.weighted}
        return {**super().get_compile_config(), **keras.saving.serialize_keras_object(metrics)}

    def compile_from_config(self, config: dict[str, Any]) -> None:
        try:
            self.compile(**keras.saving.deserialize_keras_object(config))
        except (TypeError, ValueError) as error:
            warnings.warn(f"The model is loaded, but not compiled: {error}", stacklevel=2)
        else:
            self._build_optimizer()

    def fit(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        """Train as in Keras. Callbacks run by their `order`, and may define `around_fit`."""
        if not self.compiled:
            raise InputError(
                "The model has no optimizer: call model.compile(...) before fit. A loaded model "
                "has one only if it was saved with it, as by TextModel.save(path, optimizer=True)."
            )
        given = inspect.signature(super().fit).bind(x, *args, **kwargs).arguments
        is_dataset = isinstance(x, tf.data.Dataset | tf.distribute.DistributedDataset)
        arguments = {"shuffle": not is_dataset, **_with_data_for_keras(given)}
        if isinstance(held_out := arguments.get("validation_data"), tuple | list) and held_out:
            arguments["validation_data"] = for_keras(*held_out)
        if arguments.get("class_weight"):
            raise InputError("A sentence has no class. Use sample_weight, not class_weight.")
        callbacks = arguments.get("callbacks") or []
        if isinstance(callbacks, keras.callbacks.CallbackList):
            callbacks = callbacks.callbacks
        callbacks = [Throughput(), LearningRateGuard(), *keras.tree.flatten(callbacks)]
        is_driven = any(isinstance(c, DrivesSchedules) and c.drives_schedules for c in callbacks)
        if self.schedules() and not is_driven and not self.optimizer.iterations.numpy():
            callbacks.insert(0, FirstWarmUp())
        arguments["callbacks"] = sorted(
            callbacks, key=lambda c: c.order if isinstance(c, Ordered) else 0
        )
        with contextlib.ExitStack() as stack:
            for callback in callbacks:
                if isinstance(callback, WrapsFit):
                    stack.enter_context(callback.around_fit(self, arguments))
            return super().fit(**arguments)

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        arguments = inspect.signature(super().evaluate).bind(x, *args, **kwargs).arguments
        extra_kwargs = arguments.pop("kwargs", {})
        return super().evaluate(**_with_data_for_keras(arguments), **extra_kwargs)

    def make_train_function(self, force: bool = False) -> None:
        # A step that makes the optimizer's variables would be traced twice.
        self._build_optimizer()
        super().make_train_function(force)

    def _build_optimizer(self) -> None:
        if not self.optimizer.built:
            with self.distribute_strategy.scope():
                self.optimizer.build(self.trainable_weights)

    def gradients(self, batch: Batch | dict[str, Any]) -> tuple[list[tf.Tensor], dict[str, Any]]:
        """Return this replica's share of the gradients for `batch`, and the model's outputs.

        The gradients follow the order of `trainable_weights`, and include the optimizer's loss
        scale.
        """
        batch = batch if isinstance(batch, Batch) else Batch.of(batch, self.variable_dtype)
        tokens = tf.distribute.get_replica_context().all_reduce("sum", batch.total(batch.real))
        if not self.objective.begins_at:
            return self._gradients(batch, tokens)

        def before() -> Any:
            with self.objective.waiting():
                return self._gradients(batch, tokens)

        # Each branch has its own tape, so that a step runs only one branch.
        return tf.cond(self.objective.begun > 0, lambda: self._gradients(batch, tokens), before)

    def _gradients(self, batch: Batch, tokens: tf.Tensor) -> tuple[list[tf.Tensor], dict[str, Any]]:
        with tf.GradientTape() as tape:
            outputs = self(batch.inputs, training=True)
            objective = self._summed_loss(batch, outputs) / tf.where(tokens > 0, tokens, 1)
            if self.losses:
                objective += (
                    tf.add_n(self.losses) / tf.distribute.get_strategy().num_replicas_in_sync
                )
            scaled = self.optimizer.scale_loss(objective)
        weights = [weight.value for weight in self.trainable_weights]
        gradients = tape.gradient(scaled, weights, unconnected_gradients="zero")
        # Gradients are made dense, because Keras would clip a sparse gradient by the wrong norm
        # where an id repeats.
        return [tf.convert_to_tensor(gradient) for gradient in gradients], outputs

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        gradients, logs = self.gradients_and_logs(data)
        if self.compiles_update:
            tf.function(self.update, jit_compile=True, autograph=False)(gradients)
        else:
            self.update(gradients)
        return logs

    def gradients_and_logs(self, data: Any) -> tuple[list[tf.Tensor], dict[str, tf.Tensor]]:
        """Run a training step up to the update, and return its gradients and its logs."""
        batch = Batch.of(data, self.variable_dtype)
        gradients, outputs = self.gradients(batch)
        logs = self._track(batch, outputs, self._summed_loss(batch, outputs))
        return gradients, for_reduction(logs, self.distribute_strategy)

    def update(self, gradients: list[tf.Tensor]) -> None:
        """Apply the `gradients` from `gradients_and_logs` to the weights."""
        self.optimizer.apply(on_first_replica(gradients), self.trainable_weights)

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        batch = Batch.of(data, self.variable_dtype)
        outputs = self(batch.inputs, training=False)
        logs = self._track(batch, outputs, batch.total(outputs["loss"]))
        return for_reduction(self._figures.for_evaluation(logs), self.distribute_strategy)

    def predict_step(self, data: Any) -> dict[str, tf.Tensor]:
        return self(Batch.of(data, self.variable_dtype).inputs, training=False)

    def _summed_loss(self, batch: Batch, outputs: dict[str, tf.Tensor]) -> tf.Tensor:
        """Return the weighted sum of the token losses and of the network's own loss."""
        weight = self.network.own_loss_weight
        own_loss = batch.total(outputs["kl"]) * (1.0 if weight is None else weight.value)
        return batch.total(outputs["loss"]) + own_loss

    def _track(self, batch: Batch, outputs: Any, loss: tf.Tensor) -> dict[str, tf.Tensor]:
        """Update the metrics with one batch, and return the logs."""
        (loss_mean,) = (metric for metric in self.metrics if metric.name == "loss")
        self._figures.update(batch, outputs, loss, loss_mean, self.network.embeddings.shape[0])
        return self.get_metrics_result()


def _with_data_for_keras(arguments: dict[str, Any]) -> dict[str, Any]:
    names = ("x", "y", "sample_weight")
    return {**arguments, **dict(zip(names, for_keras(*map(arguments.get, names)), strict=True))}
