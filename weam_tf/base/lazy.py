"""Public names that load on first use, so that a program waits for TensorFlow only if it must."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import lazy_loader

# The modules that `pip install ./lite` leaves out, and `resource`, which Windows lacks.
NOT_IN_LITE = {"tensorflow", "keras", "h5py", "matplotlib", "huggingface_hub", "safetensors"}
NOT_IN_LITE |= {"tensorflow_text", "keras_nlp", "onnx", "tf2onnx", "filelock", "resource"}


class NotInstalled(ImportError):
    """A feature needs a module that the small install lacks."""


@contextlib.contextmanager
def needing_full_install() -> Iterator[None]:
    """Turn the block's failure to import one of `NOT_IN_LITE` into `NotInstalled`."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in NOT_IN_LITE:
            raise
        raise NotInstalled(
            "This needs TensorFlow, and the small install answers only from ONNX exports. For "
            "the rest, run `pip install .` in a clone of weam_tf, on Linux, macOS or WSL."
        ) from error


def on_first_use(
    package: str, names_in: Mapping[str, Sequence[str]], subpackages: Sequence[str] = ()
) -> Callable[[str], Any]:
    """Return a module-level `__getattr__` that imports each public name when it is first used.

    Args:
        package: The package's full name.
        names_in: The public names that each module defines, by its name within the package.
        subpackages: The public names that are themselves packages.
    """
    find, _, _ = lazy_loader.attach(package, subpackages, names_in)
    return needing_full_install()(find)
