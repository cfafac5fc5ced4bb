"""Finding a model's weights in a Keras archive by their names.

Keras stores weights by attribute and position, so it cannot open an older file once a layer has
gained a variable. Our archives therefore list the HDF5 dataset of each named weight.
"""

import hashlib
import io
import tempfile
import zipfile
from pathlib import Path

import h5py
import keras
import numpy as np

from weam_tf.models import NetworkModel, weight_names
from weam_tf.storage import format_1

# The member of a Keras archive that holds the weights.
WEIGHTS = "model.weights.h5"


def list_places(model: NetworkModel, archive: zipfile.ZipFile) -> dict[str, str] | None:
    """Map the name of each of the model's variables to its dataset in the saved archive.

    The result is None if some layer stores its weights in a way of its own.
    """
    if any(member.startswith("assets/") for member in archive.namelist()):
        return None
    # Datasets are matched to variables by content. Where two datasets are equal, either will do.
    with _opened(archive) as file:
        by_content = {_digest(dataset[()]): path for path, dataset in _datasets(file).items()}
    digests = {name: _digest(variable.numpy()) for name, variable in _stored(model).items()}
    if not by_content.keys() >= set(digests.values()):
        return None
    return {name: by_content[digest] for name, digest in digests.items()}


def read(model: NetworkModel, archive: zipfile.ZipFile, places: dict[str, str]) -> None:
    """Load the model's variables from an archive, given the `places` that `list_places` found."""
    with _opened(archive) as file:
        datasets = _datasets(file)
        if missing := [name for name, path in places.items() if path not in datasets]:
            raise ValueError(f"It lacks the weight {missing[0]}")
        values = {name: datasets[path] for name, path in places.items()}
        if not model.compiled:
            values = {name: x for name, x in values.items() if not name.startswith("optimizer/")}
        weight_names.assign(_stored(model), values)


def read_format_1(model: NetworkModel, archive: zipfile.ZipFile) -> None:
    """Load the model's weights from an archive of format 1, which lists no datasets."""
    read(model, archive, {name: path for name, path in format_1.places(model).items() if path})
    feed = model.method.feed
    if not (feed and format_1.has_users_feed(model) and feed.weights):
        return
    # Keras itself loads a user's feed, from a temporary file that holds only the feed's weights.
    with _opened(archive) as file, tempfile.TemporaryDirectory() as folder:
        with h5py.File(path := Path(folder, WEIGHTS), "w") as part:
            for name, dataset in _datasets(file).items():
                if name.startswith(f"{format_1.FEED}/"):
                    part[name.replace(format_1.FEED, "feed", 1)] = dataset[()]
        holder = keras.Model()
        holder.feed, holder.built = feed, True
        holder.load_weights(path)


def _stored(model: NetworkModel) -> weight_names.Variables:
    """Return the variables that an archive holds: the weights, and any optimizer's state."""
    optimizer = weight_names.optimizer_variables(model.optimizer) if model.compiled else {}
    return {**weight_names.weights_of(model), **optimizer}


def _opened(archive: zipfile.ZipFile) -> h5py.File:
    return h5py.File(io.BytesIO(archive.read(WEIGHTS)), "r")


def _datasets(file: h5py.File) -> dict[str, h5py.Dataset]:
    """Return the datasets whose values lie in the file itself. HDF5 can point to other files."""
    found = {}

    def note(path: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual):
            found[path] = item

    file.visititems(note)
    return found


def _digest(values: np.ndarray) -> tuple[object, ...]:
    values = np.asarray(values)
    return values.dtype, values.shape, hashlib.sha256(values.tobytes()).digest()
