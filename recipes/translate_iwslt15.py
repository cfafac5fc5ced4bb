"""The paper's Table 2: English to Vietnamese on IWSLT15 (Cettolo et al. 2015, CC BY-NC-ND 3.0).

    python recipes/translate_iwslt15.py [--data DIR] [--method NAME]

DIR holds Stanford's tokenised {train,tst2012,tst2013}.{en,vi}. Without --data, they are downloaded.
"""

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import keras
import paper

import weam_tf
from weam_tf.data import Pairs, WordTokenizer

URL = "https://nlp.stanford.edu/projects/nmt/data/iwslt15.en-vi/"
SHA256 = {
    "train.en": "c26dfeed74b6bf3752f5ca552f2412456f0de153f7c804df8717931fb3a5c78a",
    "train.vi": "707206edf2dc0280273952c7b70544ea8a1363aa69aaeb9d70514b888dc3067d",
}
PAPER = {"teacher-forcing": [28.66], "weam": [27.14], "r-weam": [26.79], "m-weam": [28.70]}

args = paper.arguments(__doc__, "runs/iwslt15", epochs=30)


def download(name: str) -> str:
    return keras.utils.get_file(name, URL + name, file_hash=SHA256.get(name), cache_subdir="en-vi")


def read(split: str) -> Pairs:
    names = [f"{split}.en", f"{split}.vi"]
    if args.data:
        return weam_tf.data.read_pairs(*paper.require(args.data, names))
    return weam_tf.data.read_pairs(*map(download, names))


train, valid, test = read("train"), read("tst2012"), read("tst2013")
english = WordTokenizer.from_texts(train.sources, min_count=5)
vietnamese = WordTokenizer.from_texts(train.targets, min_count=5)
batches = weam_tf.data.batches(train, english, vietnamese)

model = paper.model_for(args, english, vietnamese)
model.compile(weam_tf.adam(len(batches) * args.epochs, args.learning_rate))
translator = weam_tf.TextModel(model, english, vietnamese, max_source_length=250)
model.fit(
    batches, epochs=args.epochs, callbacks=paper.callbacks(args.out, translator, valid), verbose=0
)

outputs = translator.generate(test.sources, beam_size=1)
bleu = weam_tf.evaluate(outputs, test.targets, "bleu", tokenize="none")["bleu"]
paper.show({"BLEU": bleu}, args.method, len(train), PAPER, "133,000 pairs")
