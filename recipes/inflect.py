"""Inflection from your own table of lemmas, forms and tags, such as a file of UniMorph.

python recipes/inflect.py TRAIN TEST
"""

import argparse

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import weam_tf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train")
parser.add_argument("test")
parser.add_argument("--columns", help="such as 1+3,2; by default they are found")
parser.add_argument("--method", default="teacher-forcing")
parser.add_argument("--out", help="default: runs/inflect/METHOD; running again carries on there")
args = parser.parse_args()
args.out = args.out or f"runs/inflect/{args.method}"

# Each source is a lemma, a tab and its tags.
pairs = weam_tf.data.read_pairs(args.train, columns=args.columns)
test = weam_tf.data.read_pairs(args.test, columns=pairs.columns)

# This is one transducer. weam_tf.train would join several, which is more accurate.
setup = weam_tf.prepare(pairs, network="transducer", method=args.method)
callbacks = [*setup.callbacks, weam_tf.callbacks.Checkpoint(args.out), weam_tf.callbacks.Progress()]
setup.model.fit(setup.batches, epochs=setup.epochs, callbacks=callbacks, verbose=0)
setup.translator.save(f"{args.out}/model.keras")

forms = setup.translator.generate(test.sources)
for source, form in zip(test.sources[:10], forms, strict=False):
    print(source.replace("\t", " + "), "->", form)
score = weam_tf.evaluate(forms, list(test.targets), ["exact_match"])["exact_match"]
print(f"On {len(test):,} test forms, exact match: {score:.1f}")
