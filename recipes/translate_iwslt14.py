"""The paper's Table 1: German to English on IWSLT14 (Cettolo et al. 2014, CC BY-NC-ND 3.0).

    python recipes/translate_iwslt14.py [--data DIR] [--method NAME]

DIR holds the release (de-en.tgz, or its files), or the lower-cased and tokenised
{train,valid,test}.{de,en}, with or without fairseq's BPE.
Without --data, the release is downloaded.
"""

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import keras
import paper

import weam_tf
from weam_tf.data import Pairs, WordTokenizer, read_iwslt14, read_pairs

URL = "https://dl.fbaipublicfiles.com/fairseq/data/iwslt14/de-en.tgz"
PAPER = {"teacher-forcing": [28.97], "weam": [27.84], "r-weam": [28.13], "m-weam": [29.17]}


def whole_words(pairs: Pairs) -> Pairs:
    """fairseq's preparation leaves BPE pieces, and the paper's model and BLEU are of words."""
    sides = (pairs.sources, pairs.targets)
    return Pairs(*((text.replace("@@ ", "") for text in side) for side in sides))


args = paper.arguments(__doc__, "runs/iwslt14", epochs=30)
if args.data is None:
    train, valid, test = read_iwslt14(keras.utils.get_file(origin=URL, cache_subdir="iwslt14"))
elif (args.data / "train.de").exists():
    train, valid, test = (
        whole_words(read_pairs(*paper.require(args.data, [f"{split}.de", f"{split}.en"])))
        for split in ("train", "valid", "test")
    )
else:
    train, valid, test = read_iwslt14(next(args.data.glob("de-en.tgz"), args.data))

german = WordTokenizer.from_texts(train.sources, min_count=3)
english = WordTokenizer.from_texts(train.targets, min_count=3)
batches = weam_tf.data.batches(train, german, english)

model = paper.model_for(args, german, english)
model.compile(weam_tf.adam(len(batches) * args.epochs, args.learning_rate))
translator = weam_tf.TextModel(model, german, english, max_source_length=250)
model.fit(
    batches, epochs=args.epochs, callbacks=paper.callbacks(args.out, translator, valid), verbose=0
)

outputs = translator.generate(test.sources, beam_size=1)
bleu = weam_tf.evaluate(outputs, test.targets, "bleu", tokenize="none")["bleu"]
paper.show({"BLEU": bleu}, args.method, len(train), PAPER, "153,000 pairs")
