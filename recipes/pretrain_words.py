"""Pretrains one transducer on a folder of lexicons, in both directions, for --pretrained.

pip install pycountry
python recipes/pretrain_words.py LEXICONS

Running it again carries on. To use two cores well, first run it with --only forward and with
--only backward at the same time, each on one core.
"""

import argparse

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import keras
import pycountry

import weam_tf
from weam_tf import pretraining

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("lexicons", help="a folder of files such as eng_latn_us_broad.tsv")
parser.add_argument("--pairs", type=int, help="to train on, repeats included (default: 7 passes)")
parser.add_argument("--width", type=int, default=192)
parser.add_argument("--only", choices=("forward", "backward"), help="train it, and save no model")
parser.add_argument("--licence", default="not stated", help="of the lexicons and the model")
parser.add_argument("--out", default="runs/pretraining", help="the model becomes OUT/words.npz")
args = parser.parse_args()

lexicons = pretraining.Lexicons(args.lexicons)
pairs = args.pairs or 7 * sum(len(lexicon.train) for lexicon in lexicons.lexicons)


def trained(direction: str) -> weam_tf.NetworkModel:
    backwards = direction == "backward"
    keras.utils.set_random_seed(int(backwards))
    batches = lexicons.batches(pairs, seed=int(backwards))
    model = pretraining.new_model(lexicons, len(batches), backwards, width=args.width)
    checkpoint = weam_tf.callbacks.Checkpoint(f"{args.out}/{direction}")
    model.fit(batches, callbacks=[checkpoint, weam_tf.callbacks.Progress()], verbose=0)
    return model


if args.only:
    trained(args.only)
else:
    # With these, --language takes "German" and "de" as well as "deu".
    names = {
        language.alpha_3: [language.name, *filter(None, [getattr(language, "alpha_2", None)])]
        for language in pycountry.languages
    }
    models = [trained("forward"), trained("backward")]
    pretraining.save(f"{args.out}/words.npz", models, lexicons, args.licence, names)
    print(f"Next: weam info {args.out}/words.npz")
