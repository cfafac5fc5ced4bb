"""OpenNMT-py's training, a checkpoint a turn. Each turn names the command that translates by it."""

import os
import sys
from typing import Any

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"

from onmt.bin import train
from onmt.models.model_saver import ModelSaverBase

from benchmarks.turns import end_turn

corpus, out, *flags = sys.argv[1:]
save = ModelSaverBase.save


def save_and_report(saver: Any, step: int, **options: Any) -> None:
    save(saver, step, **options)
    command = f"""
        env TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1 {sys.executable} -m onmt.bin.translate --beam_size 1
        --model {out}/model_step_{step}.pt --src {corpus}/valid.de --output /dev/stdout
        --max_length_ratio 0 --max_length 100
    """
    end_turn(1, translate=command.split())


ModelSaverBase.save = save_and_report
data = {"corpus_1": {"path_src": f"{corpus}/train.de", "path_tgt": f"{corpus}/train.en"}}
train.train(
    train._get_parser().parse_args([*flags, "--save_model", f"{out}/model", "--data", str(data)])
)
