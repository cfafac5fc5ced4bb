"""OpenNMT-py's training, a checkpoint a turn. Each turn names the command that translates by it."""

import os
import sys
from typing import Any

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"

from onmt.models.model_saver import ModelSaverBase

from benchmarks.contenders.opennmt_py_training import train_on
from benchmarks.turns import end_turn

corpus, out, *flags = sys.argv[1:]
save = ModelSaverBase.save


def save_and_report(saver: Any, step: int, **options: Any) -> None:
    save(saver, step, **options)
    command = f"""
        env TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1 {sys.executable} -m onmt.bin.translate --beam_size 1
        --model {out}/model_step_{step}.pt --src {corpus}/valid.de --output {out}/valid.en
        --max_length_ratio 0 --max_length 100
    """
    end_turn(1, translate=command.split(), output=f"{out}/valid.en")


ModelSaverBase.save = save_and_report
train_on(corpus, [*flags, "--save_model", f"{out}/model"])
