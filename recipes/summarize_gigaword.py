"""The paper's Table 3: headlines from first sentences, on Gigaword.

    python recipes/summarize_gigaword.py --data DIR [--method NAME]

The LDC licenses Gigaword, so you must bring it, as prepared by Rush et al. (2015): tokenised and
lower-cased, with # for digits. DIR is its sumdata folder, or an org_data folder with
{train,dev,test}.{src,tgt}.txt.
"""

import itertools
import re

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import paper

import weam_tf
from weam_tf.data import Pairs, WordTokenizer

PAPER = {
    "teacher-forcing": [33.99, 15.72, 31.67],
    "weam": [33.09, 15.05, 30.79],
    "r-weam": [32.35, 14.52, 30.10],
    "m-weam": [33.87, 15.78, 31.52],
}
VALIDATION_PAIRS = 2000  # of 190,000, which would take too long after every epoch
SUMDATA = [
    *("train/train.article.txt", "train/train.title.txt"),
    *("train/valid.article.filter.txt", "train/valid.title.filter.txt"),
    *("Giga/input.txt", "Giga/task1_ref0.txt"),
]

args = paper.arguments(__doc__, "runs/gigaword", epochs=5)
names = [f"{split}.{side}.txt" for split in ("train", "dev", "test") for side in ("src", "tgt")]
files = paper.require(args.data, SUMDATA if args.data and (args.data / "Giga").is_dir() else names)
train, dev, test = map(weam_tf.data.read_pairs, files[::2], files[1::2])
spaced = slice(None, None, -(-len(dev) // VALIDATION_PAIRS))
valid = Pairs(dev.sources[spaced], dev.targets[spaced])

words = WordTokenizer.from_texts(itertools.chain(train.sources, train.targets), min_count=5)
batches = weam_tf.data.batches(train, words, words)

model = paper.model_for(args, words, words)
model.compile(weam_tf.adam(len(batches) * args.epochs, args.learning_rate))
summarizer = weam_tf.TextModel(model, words, words)
callbacks = paper.callbacks(args.out, summarizer, valid, "rouge2")
model.fit(batches, epochs=args.epochs, callbacks=callbacks, verbose=0)

# The test set writes the unknown word as UNK, where the training set has <unk>.
outputs = summarizer.generate((re.sub(r"\bUNK\b", "<unk>", s) for s in test.sources), beam_size=1)
scores = weam_tf.evaluate(outputs, test.targets, "rouge", stem=True)
figures = {f"ROUGE-{kind}": scores[f"rouge{kind}"] for kind in "12L"}
paper.show(figures, args.method, len(train), PAPER, "Gigaword's 3.8 million pairs")
