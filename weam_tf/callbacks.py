"""Keras callbacks for `model.fit`."""

from weam_tf.training.checkpoint import Checkpoint
from weam_tf.training.logs import CSVLog
from weam_tf.training.progress import Progress
from weam_tf.training.stop_at import StopAt
from weam_tf.training.validation import Validation
from weam_tf.training.warm_up import WarmUp

__all__ = ["CSVLog", "Checkpoint", "Progress", "StopAt", "Validation", "WarmUp"]
