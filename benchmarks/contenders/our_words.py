"""`MODEL FILE`: one word at a time, in Python."""

import sys

import weam_tf.quiet
from benchmarks.t5_race import lines
from benchmarks.turns import take_turns

model, words = weam_tf.load(sys.argv[1]), lines(sys.argv[2])[:100]
take_turns(lambda: len([model.generate([word], warn=False) for word in words]))
