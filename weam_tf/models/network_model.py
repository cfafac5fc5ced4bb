"""`NetworkModel`, the Keras model that joins any network to any training method."""

import logging
from typing import Any, Self

import keras
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import PAD, UNKNOWN
from weam_tf.base.versions import FORMAT_VERSION, check_not_newer
from weam_tf.models import weight_names
from weam_tf.models.method import Method, MethodLike, own_copy
from weam_tf.models.precision import global_policy
from weam_tf.models.trainer import Trainer
from weam_tf.networks.direction import logits_of, reversed_if_backward
from weam_tf.networks.network import Network
from weam_tf.objectives.choice import objective_for
from weam_tf.objectives.named_methods import DEFAULT_METHOD
from weam_tf.objectives.objective import Objective, Record
from weam_tf.settings import retired
from weam_tf.settings.schedules import Ramp, Schedule

log = logging.getLogger(__name__)


@keras.saving.register_keras_serializable(package="weam_tf")
class NetworkModel(Trainer):
    """A `Network` joined to a method, as a functional Keras model.

    Inputs are `{"source": ids, "target": ids}`, each `(batch, time)` and padded with zeros; a
    target ends with the end token. Outputs are those of `Decoder`, and the network's own loss as
    `kl`, `(batch,)`. The objective belongs to the method, so `compile` takes no loss.

    Args:
        network: The `Network`. The model holds it without copying, and takes its dtype policy.
        method: A method's name, a `Method`, an `Objective`, or a `Feed` to train with
            cross-entropy. The model makes its own copy.

    Attributes:
        network, method, objective: The parts in use.
    """

    def __init__(
        self,
        network: Network,
        method: MethodLike = DEFAULT_METHOD,
        *,
        name: str = "network_model",
        trainable: bool = True,
    ) -> None:
        if not isinstance(network, Network):
            raise InputError(f"Expected a weam_tf.Network, not {type(network).__name__}.")
        self._assemble(network, own_copy(method, network.dtype_policy), name, trainable)

    def _assemble(self, network: Network, method: Method, name: str, trainable: bool) -> None:
        """Create the network's weights, and initialise the functional model around them."""
        parts = (method.feed, method.token_loss, method.agreement, method.objective)
        objective = objective_for(*parts, dtype=network.dtype_policy)
        with global_policy(network.dtype_policy):
            network.make_weights()
        inputs = {
            side: keras.Input((None,), dtype="int32", name=side) for side in ("source", "target")
        }
        outputs = self._nodes(network, objective, method, **inputs)
        super().__init__(inputs=inputs, outputs=outputs, name=name)
        self.dtype_policy = network.dtype_policy
        self.network = network
        self.objective = objective
        self.method = method
        if not trainable:
            self.trainable = False
        weight_names.stamp_paths(self)

    @staticmethod
    def _nodes(network: Any, objective: Objective, method: Method, source: Any, target: Any) -> Any:
        """Return the model's symbolic outputs for the symbolic `source` and `target`."""
        objective.prepare(network)
        joined = _Joined(network, objective, dtype=network.dtype_policy, name="joined")
        return joined(source, target)

    def logits(self, inputs: dict[str, tf.Tensor]) -> tf.Tensor:
        """Return teacher-forced logits, `(batch, time, words)`, for the model's `inputs`."""
        return logits_of(self.network, inputs["source"], inputs["target"])

    def schedules(self) -> dict[str, Schedule]:
        """Return the variables that the `WarmUp` callback drives, by their names in the logs."""
        schedules = dict(self.objective.schedules())
        if self.network.own_loss_weight is not None and self.method.kl_warm_up:
            ramp = Ramp(0.0, 1.0, until=self.method.kl_warm_up)
            schedules["kl_weight"] = (self.network.own_loss_weight, ramp)
        return schedules

    def copy(self, **changes: Any) -> Self:
        """Return an uncompiled model with the same weights.

        Args:
            **changes: Another `method` or `dtype`, or arguments of the network that keep its shape,
                such as `dropout`.
        """
        arguments = {"method": self.method, "dtype": self.dtype_policy, "name": self.name}
        model = self._like(**{**arguments, **changes})
        model.take_weights(self, "network/" if "method" in changes else "")
        if "trainable" not in changes:
            weight_names.freeze(model, weight_names.frozen_parts(self))
        return model

    def _like(
        self, method: MethodLike, dtype: Any, name: str, trainable: bool = True, **changes: Any
    ) -> Self:
        """Return a new model of this class, with `changes` to the network's config."""
        policy = keras.dtype_policies.get(dtype)
        config = {**self.network.get_config(), **changes, "dtype": policy.name, "trainable": True}
        with global_policy(policy):
            network = type(self.network).from_config(config)
        return type(self)(network, method, name=name, trainable=trainable)

    def take_weights(self, other: "NetworkModel", part: str = "network/") -> None:
        """Copy the weights whose names begin with `part`, from a model of the same shape."""
        own_weights, other_weights = (
            {name: x for name, x in weight_names.weights_of(model).items() if name.startswith(part)}
            for model in (self, other)
        )
        if missing := own_weights.keys() - other_weights.keys():
            raise InputError(f"The models differ in shape: only one has {min(missing)}.")
        weight_names.assign(own_weights, weight_names.snapshot_of(other_weights))
        # The other model may have been part-way through its KL warm-up.
        if part and self.network.own_loss_weight is not None:
            self.network.own_loss_weight.assign(1.0)

    def for_inference(self) -> Self:
        """Return the model in float32 and without an optimizer, copying it only if needed."""
        if self.compiled or self.dtype_policy.name != "float32":
            return self.copy(dtype="float32")
        return self

    def export(self, *args: Any, **kwargs: Any) -> Any:
        """Call Keras's `export`, with a warning that the result cannot generate text."""
        log.warning(
            "This exports the training model, which needs targets and returns losses. For a model "
            "that turns text into text, call translator.export on a weam_tf.TextModel."
        )
        return super().export(*args, **kwargs)

    def quantize(self, *args: Any, **kwargs: Any) -> None:
        """Raise an `InputError`, because Keras's quantisation is not supported."""
        raise InputError(
            "quantize is not supported: the decoder's loop and its feeds read float weights "
            "directly. For 16-bit arithmetic, use model.copy(dtype='mixed_bfloat16')."
        )

    def get_config(self) -> dict[str, Any]:
        return {
            **self._network_config(),
            "method": keras.saving.serialize_keras_object(self.method),
            "dtype": self.dtype_policy.name,
            "name": self.name,
            "trainable": self.trainable,
            "frozen": sorted(weight_names.frozen_parts(self)),
            "format_version": FORMAT_VERSION,
        }

    def _network_config(self) -> dict[str, Any]:
        return {"network": keras.saving.serialize_keras_object(self.network)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        config = retired.without_retired(retired.migrate_config(config))
        check_not_newer(config.pop("format_version"), "The model")
        frozen = config.pop("frozen", None)
        config["method"] = keras.saving.deserialize_keras_object(config["method"], custom_objects)
        if "network" in config:
            with global_policy(config.pop("dtype")):
                network = keras.saving.deserialize_keras_object(config["network"], custom_objects)
            config["network"] = network
        model = cls(**config)
        if frozen is not None:
            weight_names.freeze(model, frozen)
        return model


class _Joined(keras.Layer):
    """Runs a network and an objective, from source and target ids to the model's outputs."""

    def __init__(self, network: Network, objective: Objective, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.network = network
        self.objective = objective
        self.built = True

    def call(self, source: tf.Tensor, target: tf.Tensor, training: bool = False) -> Record:
        # The rows that only fill up a batch get one token, so that no network has to handle an
        # empty source.
        empty = tf.reduce_all(source == PAD, axis=1, keepdims=True)
        source = tf.where(empty & (tf.range(tf.shape(source)[1]) == 0), UNKNOWN, source)
        encodings = self.objective.encodings if training else 1
        network, target = (
            self.network.for_training(source, target) if training else (self.network, target)
        )
        contexts = [
            network.encode(reversed_if_backward(network, source), training)
            for _ in range(encodings)
        ]
        own_loss = network.own_loss(contexts[0])
        own_loss = tf.cast(0 if own_loss is None else own_loss, self.variable_dtype)
        outputs = self.objective.outputs(
            network, reversed_if_backward(network, target), contexts, training
        )
        outputs = {name: reversed_if_backward(network, target, x) for name, x in outputs.items()}
        outputs["prediction"] = network.vocabulary_ids(outputs["prediction"])
        return {**outputs, "kl": tf.where(empty[:, 0], tf.zeros_like(own_loss), own_loss)}

    def compute_output_spec(self, source: Any, target: Any, **kwargs: Any) -> dict[str, Any]:
        own_loss = keras.KerasTensor(source.shape[:1], self.variable_dtype)
        return {**self.objective.output_specs(target), "kl": own_loss}
