"""OpenNMT-py's own training loop, paused every few steps, or its decoder."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"

from onmt.bin import translate
from onmt.inference_engine import InferenceEnginePY
from onmt.utils import Statistics
from onmt.utils.parse import ArgumentParser
from onmt.utils.report_manager import ReportMgrBase

from benchmarks import shapes
from benchmarks.contenders.opennmt_py_training import train_on
from benchmarks.turns import end_turn, take_turns

corpus, words, job = sys.argv[1:]
scratch = tempfile.mkdtemp(dir=words)


def run_training(steps: int) -> None:
    flags = f"""
        --src_vocab {words}/words.de --tgt_vocab {words}/words.en --save_model {scratch}/model
        --encoder_type brnn --layers {shapes.LAYERS} --hidden_size {shapes.WIDTH} --input_feed 0
        --word_vec_size {shapes.WIDTH} --share_decoder_embeddings --dropout {shapes.DROPOUT}
        --optim adam --learning_rate 1e-6 --label_smoothing 0.1 --max_grad_norm 1 --seed 1
        --batch_type tokens --batch_size {shapes.BATCH_TOKENS} --bucket_size 29000
        --num_workers 0 --train_steps {steps} --save_checkpoint_steps {steps}
    """
    train_on(corpus, flags.split())


def report_training(_: Any, step: int, *arguments: Any, **__: Any) -> Statistics:
    stats = arguments[3]
    if step % shapes.STEPS_A_TURN:
        return stats
    end_turn(stats.n_words)
    return Statistics()


if job == "train":
    ReportMgrBase.report_training = report_training
    run_training(10**6)
else:
    run_training(1)
    flags = f"""
        --model {scratch}/model_step_1.pt --src {words}/input.de --output {scratch}/output
        --beam_size {job} --batch_type sents --batch_size {shapes.DECODING_BATCH}
        --min_length {shapes.OUTPUT_LENGTH} --max_length {shapes.OUTPUT_LENGTH}
        --max_length_ratio 0
    """
    options = translate._get_parser().parse_args(flags.split())
    ArgumentParser.validate_translate_opts(options)
    ArgumentParser._get_all_transform_translate(options)
    ArgumentParser._validate_transforms_opts(options)
    ArgumentParser.validate_translate_opts_dynamic(options)
    engine = InferenceEnginePY(options)
    texts = Path(words, "input.de").read_text("utf-8").splitlines()

    def work() -> float:
        outputs = engine.infer_list(texts)[1]
        assert {len(found[0].split()) for found in outputs} == {shapes.OUTPUT_LENGTH}
        return len(outputs)

    take_turns(work)
