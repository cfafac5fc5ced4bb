"""A network of your own: keras-nlp's Transformer layers, trained by any method and exported.

    python recipes/transformer.py --data DIR --method m-weam-tuned --steps 1500 --out DIR

DIR holds the tokenised {train,valid,test}.{de,en}, as for Multi30k. Running again carries on.
"""

import argparse
from typing import Any

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import keras
import keras_nlp

import weam_tf
from weam_tf.callbacks import Checkpoint, Progress, StopAt, Validation, WarmUp


@keras.saving.register_keras_serializable(package="my_project")
class Transformer(weam_tf.Network):
    """It has no `step`, so search and self-feeding run the decoder again for each position."""

    def __init__(self, source_words: int, target_words: int, width: int = 128, **kwargs: Any):
        super().__init__(**kwargs)
        small = keras.initializers.RandomNormal(stddev=width**-0.5)
        self.source_table = self.add_weight((source_words, width), small, name="source_table")
        self.embeddings = self.add_weight((target_words, width), small, name="embeddings")
        self.input_scale = width**0.5
        self.positions = keras_nlp.layers.SinePositionEncoding()
        self.encoders = [keras_nlp.layers.TransformerEncoder(2 * width, 4) for _ in range(2)]
        self.decoder = keras_nlp.layers.TransformerDecoder(2 * width, 4)

    def encode(self, source: Any, training: bool = False) -> Any:
        x, real = keras.ops.take(self.source_table, source, axis=0) * self.input_scale, source != 0
        x += self.positions(x)
        for encoder in self.encoders:
            x = encoder(x, padding_mask=real, training=training)
        return x, real

    def run(self, inputs: Any, context: Any, training: bool = False) -> Any:
        (memory, real), x = context, inputs + self.positions(inputs)
        return self.decoder(x, memory, encoder_padding_mask=real, training=training)

    def project(self, outputs: Any, context: Any) -> Any:
        return keras.ops.matmul(outputs, keras.ops.transpose(self.embeddings))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", required=True, metavar="DIR")
parser.add_argument("--method", default="m-weam-tuned")
parser.add_argument("--steps", type=int, default=1500)
parser.add_argument("--out", default="runs/transformer", metavar="DIR")
args = parser.parse_args()

train, valid, test = (
    weam_tf.data.read_pairs(f"{args.data}/{split}.de", f"{args.data}/{split}.en")
    for split in ("train", "valid", "test")
)
german = weam_tf.data.WordTokenizer.from_texts(train.sources, min_count=3)
english = weam_tf.data.WordTokenizer.from_texts(train.targets, min_count=3)
batches = weam_tf.data.batches(train, german, english, buckets=4)

keras.utils.set_random_seed(0)
model = weam_tf.NetworkModel(
    Transformer(german.vocabulary_size, english.vocabulary_size), args.method
)
model.compile(weam_tf.adam(args.steps, learning_rate=2e-3))
translator = weam_tf.TextModel(model, german, english)
validation = Validation(translator, valid, path=f"{args.out}/model.keras")
callbacks = [WarmUp(args.steps), StopAt(args.steps), validation, Checkpoint(args.out)]
model.fit(
    batches, epochs=-(-args.steps // len(batches)), callbacks=[*callbacks, Progress()], verbose=0
)

print(f"Exported to {translator.export(f'{args.out}/export')}")
scores = weam_tf.evaluate(translator.generate(test.sources), test.targets, "bleu", tokenize="none")
print(f"Test BLEU {scores['bleu']:.1f} ({scores.signatures['bleu']})")
