"""Switches off the usage reports that our dependencies send by default."""

import os

ONNX_RUNTIME_SWITCH = "ORT_DISABLE_TELEMETRY"
HUGGING_FACE_SWITCH = "HF_HUB_DISABLE_TELEMETRY"


def disable_telemetry() -> None:
    """Set each library's switch, unless the user has set it.

    The libraries read their switches when they are imported, so this must run first.
    """
    for switch in (ONNX_RUNTIME_SWITCH, HUGGING_FACE_SWITCH):
        os.environ.setdefault(switch, "1")
