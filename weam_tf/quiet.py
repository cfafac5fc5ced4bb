"""Importing this module, before Keras or TensorFlow, hides TensorFlow's log lines from then on.

What other native code and child processes write to stderr is hidden too. Python's messages and
tracebacks stay. Set `TF_CPP_MIN_LOG_LEVEL=0` to see everything.
"""

import atexit
import contextlib

from weam_tf.base.native_logs import quiet_tensorflow

_until_exit = contextlib.ExitStack()
_until_exit.enter_context(quiet_tensorflow())
atexit.register(_until_exit.close)
