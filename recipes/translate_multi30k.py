"""German to English on Multi30k (Elliott et al. 2016), which is free for non-commercial research.

    python recipes/translate_multi30k.py [--data DIR]

DIR holds the lower-cased, tokenised {train,valid,test}.{de,en}. Without it they are downloaded.
"""

import argparse

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import keras

import weam_tf
from weam_tf.data import Pairs, WordTokenizer

URL = (
    "https://raw.githubusercontent.com/multi30k/dataset/"
    "a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/{}.lc.norm.tok.{}"
)
REMOTE_NAMES = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
SHA256 = {
    "train.de": "cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505",
    "train.en": "08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119",
    "valid.de": "97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00",
    "valid.en": "46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec",
    "test.de": "c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4",
    "test.en": "5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", metavar="DIR")
parser.add_argument("--method", default="m-weam-tuned")
parser.add_argument("--width", type=int, default=256)
parser.add_argument("--layers", type=int, default=2)
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--precision", default="auto", help="or a Keras policy")
parser.add_argument("--out", help="default: runs/multi30k/METHOD; running again carries on from it")
args = parser.parse_args()
args.out = args.out or f"runs/multi30k/{args.method}"


def locate(split: str, language: str) -> str:
    name = f"{split}.{language}"
    if args.data:
        return f"{args.data}/{name}"
    url = URL.format(REMOTE_NAMES[split], language)
    return keras.utils.get_file(name, url, file_hash=SHA256[name], cache_subdir="multi30k")


def read(split: str) -> Pairs:
    return weam_tf.data.read_pairs(locate(split, "de"), locate(split, "en"))


train, valid, test = read("train"), read("valid"), read("test")
german = WordTokenizer.from_texts(train.sources, min_count=3)
english = WordTokenizer.from_texts(train.targets, min_count=3)
batches = weam_tf.data.batches(train, german, english)

keras.utils.set_random_seed(0)
model = weam_tf.Seq2Seq(
    german.vocabulary_size,
    english.vocabulary_size,
    args.method,
    width=args.width,
    layers=args.layers,
    dtype=args.precision,
)
model.compile(weam_tf.adam(len(batches) * args.epochs, learning_rate=2e-3))
translator = weam_tf.TextModel(model, german, english)
translator.count_lengths(train)
callbacks = [
    weam_tf.callbacks.WarmUp(),
    weam_tf.callbacks.Validation(translator, valid, path=f"{args.out}/model.keras"),
    weam_tf.callbacks.Checkpoint(args.out),
]
model.fit(
    batches, epochs=args.epochs, callbacks=[*callbacks, weam_tf.callbacks.Progress()], verbose=0
)

scores = weam_tf.evaluate(translator.generate(test.sources), test.targets, "bleu", tokenize="none")
print(f"Test 2016: BLEU {scores['bleu']:.1f} ({scores.signatures['bleu']})")
