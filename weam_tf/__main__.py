import sys

from weam_tf.cli.main import main

sys.exit(main())
