"""What a checkpoint holds: a description of its run, its variables, and its callbacks' state."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras.callbacks import Callback

from weam_tf.models import weight_names
from weam_tf.models.hooks import Stateful
from weam_tf.storage import format_1

# The attributes that hold the state of Keras's EarlyStopping, ModelCheckpoint and
# ReduceLROnPlateau.
KERAS_CALLBACK_STATE = ("best", "best_epoch", "best_weights", "wait", "cooldown_counter")

# The keys of a description that give a run's length: `fit`'s argument, and the arguments of our
# schedule and of Keras's.
LENGTHS = ("epochs", "steps", "decay_steps")
# The keys of a description that give the learning rate.
LEARNING_RATES = ("learning_rate", "peak", "initial_learning_rate", "warmup_target")

State = dict[str, Any]


def has_state(callback: Callback) -> bool:
    """Return whether a callback has state that a checkpoint should save."""
    return isinstance(callback, Stateful) or not vars(callback).keys().isdisjoint(
        KERAS_CALLBACK_STATE
    )


def describe(model: keras.Model) -> State:
    """Return the configs of a model and its optimizer, which identify a checkpoint's run."""
    optimizer = keras.saving.serialize_keras_object(model.optimizer)
    return {"model": model.get_config(), "optimizer": optimizer}


def upgraded_description(description: State, model: keras.Model) -> State:
    """Return an older release's description, with the arguments that have been added since.

    A new argument's default is the behaviour from before it existed, so rebuilding the objects from
    their configs fills in the right values. `model` supplies their classes.
    """
    parts = [*weight_names.layers_of(model).values(), model.method.token_loss, model.optimizer]
    config = {"frozen": weight_names.frozen_parts(model), **description["model"]}
    try:
        with keras.saving.custom_object_scope({type(x).__name__: type(x) for x in parts}):
            config = type(model).from_config(config).get_config()
            optimizer = keras.saving.deserialize_keras_object(description["optimizer"])
    except (TypeError, ValueError, KeyError):
        return description  # it describes another kind of run, which the comparison will report
    return {
        **description,
        "model": config,
        "optimizer": keras.saving.serialize_keras_object(optimizer),
    }


def extended(before: State, now: State) -> State:
    """Return the description `before`, with each length that is greater in `now` replaced."""
    return _merged_description(
        before, now, lambda name, old, new: name in LENGTHS and isinstance(new, int) and new > old
    )


def with_rate_of(now: State, before: State) -> State:
    """Return the description `before`, with the learning rate of `now`."""
    return _merged_description(
        before, now, lambda name, _, new: name in LEARNING_RATES and isinstance(new, float)
    )


def _merged_description(before: State, now: State, takes: Callable[[str, Any, Any], bool]) -> State:
    """Return `before`, with those values of `now` for which `takes(name, old, new)` is true.

    Only the epochs and the optimizer's config can change.
    """

    def merged(name: str, old: Any, new: Any) -> Any:
        if isinstance(old, dict) and isinstance(new, dict):
            return {key: merged(key, value, new.get(key)) for key, value in old.items()}
        return new if takes(name, old, new) else old

    return {
        **before,
        **{name: merged(name, before[name], now[name]) for name in ("epochs", "optimizer")},
    }


def precision_of(description: State) -> str:
    """Return the name of the model's dtype policy in a description."""
    return keras.dtype_policies.get(description["model"]["dtype"]).name


def capture(model: keras.Model, callbacks: Sequence[Callback]) -> State:
    """Return the state to save: the running means, the variables and each callback's state."""
    return {
        "means": weight_names.values_of(running_means(model)),
        "variables": weight_names.training_state(model),
        "callbacks": [_state_of(callback, model) for callback in callbacks],
    }


def restore(saved: State, model: keras.Model, callbacks: Sequence[Callback]) -> None:
    """Restore the model's variables and the callbacks' state from a checkpoint.

    The running means are left out, because Keras resets them when the epoch begins.
    """
    if saved["format_version"] == 1:
        _name_format_1(saved, model, callbacks)
    variables = saved["variables"]
    if not saved.get("keeps_rate", True):
        variables = {name: x for name, x in variables.items() if not name.endswith("learning_rate")}
    weight_names.assign(weight_names.training_state(model), variables)
    for callback, state in zip(callbacks, saved["callbacks"], strict=True):
        if isinstance(callback, Stateful):
            callback.set_state(state)
            continue
        if best := state.get("best_weights"):
            weights = weight_names.values_of(weight_names.weights_of(model))
            state["best_weights"] = [best.get(name, value) for name, value in weights.items()]
        vars(callback).update(state)


def running_means(model: keras.Model) -> weight_names.Variables:
    """Return the variables of the model's metrics, or none if it trains on several replicas."""
    # Across replicas, reading a metric is a collective operation, which the chief cannot do alone.
    has_replicas = model.distribute_strategy.num_replicas_in_sync > 1
    return {} if has_replicas else weight_names.metric_variables(model)


def _state_of(callback: Callback, model: keras.Model) -> State:
    if isinstance(callback, Stateful):
        return callback.get_state()
    state = {name: x for name, x in vars(callback).items() if name in KERAS_CALLBACK_STATE}
    if best := state.get("best_weights"):
        state["best_weights"] = dict(zip(weight_names.weights_of(model), best, strict=True))
    return state


def _name_format_1(saved: State, model: keras.Model, callbacks: Sequence[Callback]) -> None:
    """Convert, in place, the lists of values in a format 1 checkpoint to dicts by name."""
    saved["variables"] = format_1.named_variables(model, saved["variables"])
    saved["means"] = format_1.named_means(model, saved["means"])
    for callback, state in zip(callbacks, saved["callbacks"], strict=True):
        if (
            isinstance(callback, Stateful) and {"weights", "temperature"} <= state.keys()
        ):  # Validation
            state["weights"] = state["weights"] and format_1.named_weights(model, state["weights"])
        elif not isinstance(callback, Stateful) and state.get("best_weights"):
            state["best_weights"] = format_1.named_weights(model, state["best_weights"])
