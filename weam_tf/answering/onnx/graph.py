"""One graph of an export as an ONNX Runtime session, which survives pickling and forking."""

import ctypes
import os
import weakref
from typing import Any

import numpy as np
import onnxruntime

from weam_tf.answering.onnx.folder import WEIGHTS, Folder
from weam_tf.answering.onnx.weights import external_tensors
from weam_tf.answering.windows import BATCHES_AT_ONCE
from weam_tf.base.errors import InputError
from weam_tf.base.limits import cores
from weam_tf.base.telemetry import ONNX_RUNTIME_SWITCH

# With fewer bytes of weights in a direction, an operation is over before a second thread has woken.
MIN_BYTES_FOR_THREADS = 4_000_000

# Windows builds of older releases ignore the environment's switch, and so does a library that was
# imported before the switch was set.
if os.environ.get(ONNX_RUNTIME_SWITCH) == "1":
    onnxruntime.disable_telemetry_events()


class Graph:
    """A graph whose inputs and outputs go by position.

    A session belongs to the process that opened it. An unpickled or forked graph opens its own
    when it is first called, from the folder's copy in memory.
    """

    def __init__(self, folder: Folder, name: str) -> None:
        self._folder, self._name = folder, name
        self._session: Any = None
        self.inputs = [each.name for each in self._opened().get_inputs()]

    def __call__(self, *inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(self._opened().run(None, dict(zip(self.inputs, inputs, strict=True))))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_session": None}

    def _opened(self) -> Any:
        if self._session is None:
            _open_graphs.add(self)
            self._session = _open_session(self._folder, self._name)
        return self._session


def _open_session(folder: Folder, name: str) -> Any:
    graph, weights = folder.content(name), folder.content(WEIGHTS)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would keep a plan for each shape that it has seen
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    directions = len(folder.manifest["directions"])
    is_small = len(weights) < directions * MIN_BYTES_FOR_THREADS
    # Each direction of each batch searches in its own thread. More threads than cores slow all.
    share_of_cores = max(cores() // (directions * BATCHES_AT_ONCE), 1)
    options.intra_op_num_threads = 1 if is_small else share_of_cores
    # A graph in memory would otherwise look for other files in the working directory.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    try:
        tensors = external_tensors(graph, weights)
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, tensors.values()))
        options.add_external_initializers(list(tensors), values)
        for tensor_name, value in zip(tensors, values, strict=True):
            options.add_initializer(tensor_name, value)  # share the weights instead of copying them
        session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no other class
        raise InputError(f"ONNX Runtime cannot load {folder.path / name}: {error}") from error
    session.shared_values = values  # the session uses them, but does not keep them alive
    return session


def _abandon_sessions() -> None:
    """Leak the parent's sessions in a forked child.

    Their threads were not forked, so destroying a session would wait for them forever.
    """
    for graph in _open_graphs:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(graph._session))
        graph._session = None


_open_graphs: weakref.WeakSet[Graph] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(after_in_child=_abandon_sessions)
