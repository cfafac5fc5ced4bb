import numpy as np

from weam_tf.data import CharTokenizer, Pairs
from weam_tf.data.batching import BatchPlan
from weam_tf.data.corpus import Corpus
from weam_tf.data.stems import Stems


def inflected(stem):
    """The ending agrees with the last vowel, and `k` turns into `g` wherever it stands."""
    return stem.replace("k", "g") + ("lar" if stem[-2] in "ao" else "ler")


def test_made_up_stems_are_new_words_that_keep_to_the_rules():
    rng = np.random.default_rng(0)
    stems = [
        "".join(rng.choice(list(x)) for x in ["bkmst", "aeio"] * 2 + ["bmst"]) for _ in range(80)
    ]
    pairs = Pairs(stems, map(inflected, stems))
    letters = CharTokenizer.from_texts([*pairs.sources, *pairs.targets])
    corpus = Corpus.encode(pairs, letters, letters, 20)

    def epoch():
        (batch,) = BatchPlan(corpus, 1000, 1, 0, Stems(corpus, 1.0)).dataset()
        return [
            [x.decode() for x in letters.decode(batch[side]).numpy()]
            for side in ("source", "target")
        ]

    sources, targets = epoch()
    assert targets == list(map(inflected, sources)) and len(set(sources) - set(stems)) > 15
    assert sorted(x[1::2] for x in sources) == sorted(x[1::2] for x in stems)
    assert epoch() == [sources, targets]
