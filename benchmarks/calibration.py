"""Search and sampling with a run's raw probabilities, and with its calibrated ones."""

import argparse
import math

import weam_tf

parser = argparse.ArgumentParser(description=__doc__)
for name in ("run", "source", "reference"):
    parser.add_argument(name)
args = parser.parse_args()

model = weam_tf.load(args.run)
test = weam_tf.data.read_pairs(args.source, args.reference)
searches: list[dict] = [{"beam_size": 1}, {}, {"sample": True}, {"sample": True, "top_p": 0.9}]
print("| Temperature | Perplexity | Greedy | Beam 5 | Sampling | Sampling, top-p 0.9 |")
print("|---" * 6 + "|")
for temperature in (1.0, model.temperature):
    model.temperature = temperature
    scores = model.score(test.sources, test.targets)
    by_token = [x for score in scores for x in score.token_log_probabilities]
    row = [model.temperature, math.exp(-sum(by_token) / len(by_token))]
    for options in searches:
        outputs = model.generate(test.sources, **options)
        row.append(weam_tf.evaluate(outputs, test.targets, "bleu", tokenize="none")["bleu"])
    print(f"| {row[0]:.2f} |", " | ".join(f"{x:.1f}" for x in row[1:]), "|")
