"""Public names that load on first use, so that a program waits for TensorFlow only if it must."""

import contextlib
import importlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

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


def on_first_use(package: str, module_of: Mapping[str, str | None]) -> Callable[[str], Any]:
    """Return a module-level `__getattr__` that imports each public name when it is first used.

    Args:
        package: The package's full name.
        module_of: The module that defines each name, relative to the package. None means that the
            name is itself a subpackage.
    """

    def find(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with needing_full_install():
            module = importlib.import_module(f"{package}.{module_of[name] or name}")
        return getattr(module, name) if module_of[name] else module

    return find
