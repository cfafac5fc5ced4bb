"""The options of `weam export` and `TextModel.export`, apart from the search options."""

import dataclasses

from weam_tf.base.errors import InputError
from weam_tf.settings.options import Options, option


@dataclasses.dataclass(frozen=True)
class ExportOptions(Options):
    """The format of an export, and the switches that apply to each format."""

    format: str = option("savedmodel", "what to write", choices=("savedmodel", "onnx"))
    xla: bool = option(False, "compile a SavedModel's search; see the manual")
    fast: bool = option(False, "have a SavedModel multiply in bfloat16; a few outputs may differ")
    quantize: bool = option(False, "give an ONNX export 8-bit weights; a few outputs may differ")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, format in {"xla": "savedmodel", "fast": "savedmodel", "quantize": "onnx"}.items():
            if getattr(self, name) and self.format != format:
                raise InputError(f"--{name} applies only to --format {format}.")
