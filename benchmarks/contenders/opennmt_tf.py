"""OpenNMT-tf's own training loop, paused every few steps."""

import sys
import tempfile
from typing import Any

import opennmt
import tensorflow as tf
import tensorflow_addons as tfa

from benchmarks import shapes
from benchmarks.turns import end_turn

corpus, words, sampling = sys.argv[1:]
model = opennmt.models.SequenceToSequence(
    opennmt.inputters.WordEmbedder(shapes.WIDTH),
    opennmt.inputters.WordEmbedder(shapes.WIDTH),
    opennmt.encoders.RNNEncoder(
        shapes.LAYERS, shapes.WIDTH // 2, bidirectional=True, dropout=shapes.DROPOUT
    ),
    opennmt.decoders.AttentionalRNNDecoder(
        shapes.LAYERS,
        shapes.WIDTH,
        bridge_class=opennmt.layers.ZeroBridge,
        attention_mechanism_class=tfa.seq2seq.LuongAttention,
        cell_class=tf.keras.layers.LSTMCell,
        dropout=shapes.DROPOUT,
    ),
    share_embeddings=opennmt.models.EmbeddingsSharingLevel.TARGET,
)
scratch = tempfile.mkdtemp(dir=words)
for side in ("de", "en"):
    with open(f"{words}/words.{side}") as found, open(f"{scratch}/{side}", "w") as vocabulary:
        vocabulary.write("<blank>\n<s>\n</s>\n" + found.read())
params = {"optimizer": "Adam", "learning_rate": 1e-6, "label_smoothing": 0.1}
if sampling == "scheduled":
    params["scheduled_sampling_type"] = "constant"
    params["scheduled_sampling_read_probability"] = 1 - shapes.PROGRESS
config = {
    "model_dir": scratch,
    "data": {
        "train_features_file": f"{corpus}/train.de",
        "train_labels_file": f"{corpus}/train.en",
        "source_vocabulary": f"{scratch}/de",
        "target_vocabulary": f"{scratch}/en",
    },
    "params": params,
    "train": {
        "batch_type": "tokens",
        "batch_size": shapes.BATCH_TOKENS,
        "length_bucket_width": 1,
        "sample_buffer_size": -1,
        "save_checkpoints_steps": None,
        "save_summary_steps": 10**9,
    },
}


def update_on_step(stats: Any, step: int, loss: float) -> None:
    if step % shapes.STEPS_A_TURN == 0:
        counter = stats._words_counters["target"]
        end_turn(float(counter.numpy()))
        counter.assign(0)


opennmt.training.TrainingStats.update_on_step = update_on_step
opennmt.Runner(model, config).train()
