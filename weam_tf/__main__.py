"""Runs the `weam` command as `python -m weam_tf`."""

import sys

from weam_tf.cli.main import main

sys.exit(main())
