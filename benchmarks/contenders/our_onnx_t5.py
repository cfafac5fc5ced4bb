"""`EXPORT FILE BEAM`."""

import sys

import weam_tf
from benchmarks.t5_race import SENTENCES, lines
from benchmarks.turns import take_turns

model, texts = weam_tf.load(sys.argv[1]), lines(sys.argv[2])[:SENTENCES]


def outputs() -> list[str]:
    return model.generate(texts, beam_size=int(sys.argv[3]))


take_turns(lambda: len(outputs()), outputs=outputs())
