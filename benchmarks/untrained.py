from pathlib import Path

import weam_tf
from benchmarks import shapes


def untrained_translator(words: Path) -> weam_tf.TextModel:
    """A model of the benchmarks' size, over the vocabularies of `parts.word_lists`."""
    source, target = (
        weam_tf.data.WordTokenizer((words / f"words.{side}").read_text("utf-8").split())
        for side in ("de", "en")
    )
    model = weam_tf.Seq2Seq(
        source.vocabulary_size, target.vocabulary_size, width=shapes.WIDTH, layers=shapes.LAYERS
    )
    return weam_tf.TextModel(model, source, target)
