"""Fine-tune T5 on your own file of sentence pairs, with M-WEAM's feed and loss.

python recipes/fine_tune_t5.py TRAIN TEST
"""

import argparse

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import weam_tf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train")
parser.add_argument("test")
parser.add_argument("--columns", help="such as 2,1; by default they are found")
parser.add_argument("--pretrained", default="google-t5/t5-small", help="a name or a folder")
parser.add_argument("--method", default="m-weam", help="teacher-forcing is quicker")
parser.add_argument("--epochs", type=int, help="by default they suit the number of pairs")
parser.add_argument("--out", help="default: runs/t5/METHOD; running again carries on there")
args = parser.parse_args()
args.out = args.out or f"runs/t5/{args.method}"

pairs = weam_tf.data.read_pairs(args.train, columns=args.columns)
test = weam_tf.data.read_pairs(args.test, columns=pairs.columns)

length = {"epochs": args.epochs} if args.epochs else {}
setup = weam_tf.prepare(pairs, pretrained=args.pretrained, method=args.method, **length)
# The first of its callbacks is WarmUp, which raises the share of inputs that are the model's own.
callbacks = [*setup.callbacks, weam_tf.callbacks.Checkpoint(args.out), weam_tf.callbacks.Progress()]
setup.model.fit(setup.batches, epochs=setup.epochs, callbacks=callbacks, verbose=0)
setup.translator.save(f"{args.out}/model.keras")

outputs = setup.translator.generate(test.sources)
for source, output in zip(test.sources[:5], outputs, strict=False):
    print(source, "->", output)
scores = weam_tf.evaluate(outputs, list(test.targets), ["rouge", "bleu"])
print(f"On {len(test):,} test pairs: ROUGE-1 {scores['rouge1']:.1f}, BLEU {scores['bleu']:.1f}")
