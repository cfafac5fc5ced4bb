"""`train MODEL FOLDER PRECISION`, or `decode MODEL FILE BEAM`."""

import math
import sys

import weam_tf.quiet
from benchmarks.t5_race import BATCH, PARTS, PROMPT, SENTENCES, lines
from benchmarks.turns import end_turn, take_turns
from weam_tf.base.memory import collect_less_often, keep_freed_memory
from weam_tf.data import Pairs


def train(model: str, folder: str, precision: str) -> None:
    train, valid = (
        Pairs(lines(f"{folder}/{split}.src"), lines(f"{folder}/{split}.tgt"))
        for split in ("train", "valid")
    )
    setup = weam_tf.prepare(train, valid, pretrained=model, epochs=1, precision=precision)
    batches, pairs = iter(setup.batches), 0
    for _ in range(PARTS):
        for _ in range(len(setup.plan) // PARTS):
            setup.model.train_function(batches)
        pairs += math.ceil(len(train) / PARTS)
        end_turn(min(pairs, len(train)))
        end_turn(0, outputs=setup.translator.generate(valid.sources, beam_size=1))


def decode(model: str, path: str, beam: str) -> None:
    texts = lines(path)[:SENTENCES]
    translator = weam_tf.train(None, pretrained=model, prompt=PROMPT, steps=0)

    def outputs() -> list[str]:
        return translator.generate(texts, beam_size=int(beam), batch_size=BATCH)

    take_turns(lambda: len(outputs()), outputs=outputs())


keep_freed_memory()  # as the command does
collect_less_often()
{"train": train, "decode": decode}[sys.argv[1]](*sys.argv[2:])
