"""The paper's Table 4: replies to posts, on STC-weibo (Shang et al. 2015).

    python recipes/reply_stc.py --data DIR [--method NAME]

You must bring the corpus. DIR holds post.txt and response.txt: aligned, with spaces between words.
"""

import random

import weam_tf.quiet  # before TensorFlow starts to log

# isort: split
import paper

import weam_tf
from weam_tf.data import Pairs, WordTokenizer

# The paper does not say whether its BLEU counts words or characters. It is shown as by word.
PAPER = {
    "teacher-forcing": [5.95, 2.39, 19.01],
    "weam": [5.67, 2.50, 19.52],
    "r-weam": [5.73, 2.49, 19.65],
    "m-weam": [6.11, 2.39, 16.31],
}
MAX_WORDS, HELD_OUT, VOCABULARY_SIZE = 10, 10_000, 40_000

args = paper.arguments(__doc__, "runs/stc", epochs=10)
pairs = weam_tf.data.read_pairs(*paper.require(args.data, ["post.txt", "response.txt"]))
short = [pair for pair in pairs if all(0 < len(text.split()) <= MAX_WORDS for text in pair)]
random.Random(0).shuffle(short)
size = min(HELD_OUT, len(short) // 10)
test, valid, train = (
    Pairs((post for post, _ in part), (response for _, response in part))
    for part in (short[:size], short[size : 2 * size], short[2 * size :])
)

posts = WordTokenizer.from_texts(train.sources, vocabulary_size=VOCABULARY_SIZE)
responses = WordTokenizer.from_texts(train.targets, vocabulary_size=VOCABULARY_SIZE)
batches = weam_tf.data.batches(train, posts, responses)

model = paper.model_for(args, posts, responses)
model.compile(weam_tf.adam(len(batches) * args.epochs, args.learning_rate))
speaker = weam_tf.TextModel(model, posts, responses)
model.fit(
    batches, epochs=args.epochs, callbacks=paper.callbacks(args.out, speaker, valid), verbose=0
)

outputs = speaker.generate(test.sources, beam_size=1)
by_word = weam_tf.evaluate(outputs, test.targets, ["bleu", "distinct"], tokenize="none")
figures = {
    "BLEU by word": by_word["bleu"],
    "Distinct-1": by_word["distinct1"],
    "Distinct-2": by_word["distinct2"],
    "BLEU by character": weam_tf.evaluate(outputs, test.targets, "bleu", tokenize="char")["bleu"],
}
paper.show(figures, args.method, len(train), PAPER, "899,000 pairs of STC-weibo")
