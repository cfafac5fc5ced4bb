"""Keras callbacks for `model.fit`."""

from weam_tf.callbacks.checkpoint import Checkpoint
from weam_tf.callbacks.logs import CSVLog
from weam_tf.callbacks.progress import Progress
from weam_tf.callbacks.stop_at import StopAt
from weam_tf.callbacks.validation import Validation
from weam_tf.models.warm_up import WarmUp

__all__ = ["CSVLog", "Checkpoint", "Progress", "StopAt", "Validation", "WarmUp"]
