"""Where format 1 kept each variable: by position in checkpoints, and by attribute in .keras files.

The layout is computed from a model's arguments alone, so it stays valid however the layers change.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import keras

from weam_tf.base.errors import InputError
from weam_tf.models import weight_names

# The name of a layer's random state, which is in checkpoints but not in .keras files.
RANDOM = "seed_generator_state"
# The HDF5 paths of the decoder's feed and of its step.
FEED = "layers/decoder/feed"
STEP = "layers/decoder/step"
# The weights of an LSTM cell, in order. A dense layer has the first and the last.
CELL = ("kernel", "recurrent_kernel", "bias")
# The metrics, in the order in which a checkpoint stored their running means.
FIGURES = ("loss", "accuracy", "kl", "bundle_size", "masked_targets", "dropped_mass")

# A variable's name, and its dataset in model.weights.h5 if it has one.
Places = Iterator[tuple[str, str | None]]


def places(model: keras.Model) -> dict[str, str | None]:
    """Map each variable's name to its HDF5 dataset, in the order of format 1's `variables`.

    Random states map to None. So do the weights of a user's own layers, which only Keras can find
    in a file.
    """
    found = dict(_places(model.get_config(), model.method.feed))
    variables = weight_names.variables_of(model)
    names = {id(variable): name for name, variable in variables.items()}
    users = model.method.feed.variables if has_users_feed(model) else []
    users += [variable for name, variable in variables.items() if name.startswith("model/")]
    return found | {names[id(variable)]: None for variable in users}


def has_users_feed(model: keras.Model) -> bool:
    """Return whether the model has a feed whose class is defined outside this library."""
    feed = model.method.feed
    return feed is not None and not type(feed).__module__.startswith("weam_tf.")


def named_weights(model: keras.Model, values: Sequence[Any]) -> dict[str, Any]:
    """Return by name the `values` that `get_weights` listed in format 1."""
    return _paired(_weight_names(model), values)


def named_variables(model: keras.Model, values: Sequence[Any]) -> dict[str, Any]:
    """Return by name the `values` of a model's variables, followed by its optimizer's."""
    weights = weight_names.weights_of(model)
    with model.distribute_strategy.scope():
        twin = keras.optimizers.deserialize(
            keras.optimizers.serialize(model.optimizer),
            {type(model.optimizer).__name__: type(model.optimizer)},
        )
        twin.build([weights[name] for name in _weight_names(model) if weights[name].trainable])
    return _paired([*places(model), *weight_names.optimizer_variables(twin)], values)


def named_means(model: keras.Model, values: Sequence[Any]) -> dict[str, Any]:
    """Return by name the `values` of the metrics' variables in a format 1 checkpoint."""
    figures = [name for name in FIGURES if name in {metric.name for metric in model.metrics}]
    names = [f"{figure}/{part}" for figure in figures for part in ("total", "count")]
    return dict(zip([*names, "tokens/total"], values, strict=False))


def _weight_names(model: keras.Model) -> list[str]:
    weights = weight_names.weights_of(model)
    return [name for name in places(model) if name in weights]


def _paired(names: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    if len(names) != len(values):
        raise InputError(
            f"The checkpoint has {len(values)} variables, and this run {len(names)}. "
            f"Are other layers frozen?"
        )
    return dict(zip(names, values, strict=True))


def _places(config: dict[str, Any], feed: keras.Layer | None) -> Places:
    """Yield the places of the variables of this library's layers, in format 1's order."""
    shared, depth = config["share_embeddings"], range(config["layers"])
    wrapping = ("gain", "shift") if config["wrapped"] else ()
    ways = {"forward": ["forward"], "reversed": ["backward"]}
    table = "network/decoder/embedding" if shared else "network/embedding"
    yield from _own(table, "layers/token_embedding", "table")
    for i in depth:
        path = _numbered("layers/encoder/blocks/lstm_block", i)
        cells = ways.get(config["direction"], ["forward", "backward"])
        yield from _lstm(f"network/encoder/lstm_{i}", path, wrapping, cells)
    if config["start"] == "vae":
        yield from _own("network/start", "layers/vae_sampler", "kl_weight", RANDOM)
        yield from _own("network/start/projection", "layers/vae_sampler/projection", *CELL[::2])
    elif config["start"] == "bridge":
        yield from _own("network/start", "layers/dense", *CELL[::2])

    yield f"objective/{RANDOM}", None
    if not config["tie_embeddings"]:
        yield from _own("network/decoder", STEP, "output_kernel", "output_bias")
    if not shared:
        yield from _own("network/decoder/embedding", f"{STEP}/embedding", "table")
    for i in depth:
        path = _numbered(f"{STEP}/lstms/lstm_block", i)
        yield from _lstm(f"network/decoder/lstm_{i}", path, wrapping, ["forward"])
    for i in depth if config["heads"] else ():
        path = _numbered(f"{STEP}/attentions/attention_block", i)
        names = (*wrapping, "key_kernel", "value_kernel", RANDOM)
        yield from _own(f"network/decoder/attention_{i}", path, *names)
    if feed is not None and type(feed).__module__.startswith("weam_tf."):
        yield from _feed(type(feed).__name__)


def _feed(kind: str) -> Places:
    if kind == "SoftmaxFeed":
        yield from _own("objective/feed", FEED, "temperature")
    if kind == "MarginFeed":
        names = ("margin", "target_rate", RANDOM)
        yield from _own("objective/feed/softmax", f"{FEED}/softmax", *names)
    if kind != "WordDropoutFeed":
        yield from _own("objective/feed/mix", f"{FEED}/mix", "rate", RANDOM)


def _lstm(layer: str, path: str, wrapping: Sequence[str], cells: Sequence[str]) -> Places:
    yield from _own(layer, path, *wrapping, RANDOM)
    for i, cell in enumerate(cells):
        yield from _own(f"{layer}/{cell}", _numbered(f"{path}/cells/lstm_cell", i), *CELL, RANDOM)


def _own(layer: str, path: str, *names: str) -> Places:
    """Yield the places of one layer's own variables. `path` is the layer's HDF5 group."""
    for i, name in enumerate(names):
        yield f"{layer}/{name}", None if name == RANDOM else f"{path}/vars/{i}"


def _numbered(path: str, number: int) -> str:
    """Return the path that Keras gives to an item of a list. The first has no suffix."""
    return f"{path}_{number}" if number else path
