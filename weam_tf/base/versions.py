"""The version that every saved file is stamped with. docs/compatibility.md lists the formats."""

from weam_tf.base.errors import InputError

FORMAT_VERSION = 4
ONNX_FORMAT_VERSION = 2
WORDS_FORMAT_VERSION = 1  # of a pretrained model for words


def check_not_newer(version: int, what: object, newest: int = FORMAT_VERSION) -> None:
    """Raise `InputError`, naming `what`, if its format `version` is later than `newest`."""
    if version > newest:
        raise InputError(f"{what} is in a newer format. Upgrade weam_tf to open it.")
