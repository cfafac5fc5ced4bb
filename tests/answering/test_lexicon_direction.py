"""A lexicon that we wrote is never read backwards for a run that has its target first."""

import io
import random

import pytest

from weam_tf import InputError
from weam_tf.answering.lexicon_direction import check_direction
from weam_tf.cli.main import main
from weam_tf.data import Pairs

SHIFT = str.maketrans("abcdef", "bcdefa")
rng = random.Random(0)
WORDS = list(dict.fromkeys("".join(rng.choices("abcdef", k=5)) for _ in range(200)))


def shifted(sources):
    return [source.partition("\t")[0].translate(SHIFT) for source in sources]


@pytest.mark.parametrize("tags", ["", "\tN;PL"])
@pytest.mark.parametrize("reversed_rows", [slice(None), slice(20), slice(-20, None)])
def test_rows_that_the_model_answers_backwards_are_refused(tags, reversed_rows):
    sources, targets = list(WORDS), ["unlike the model's"] * len(WORDS)
    sources[reversed_rows], targets[reversed_rows] = (
        shifted(WORDS[reversed_rows]),
        WORDS[reversed_rows],
    )
    with pytest.raises(InputError, match="--columns"):
        check_direction(Pairs([source + tags for source in sources], targets), shifted)


def test_a_task_that_is_its_own_inverse_or_mostly_copies_is_accepted():
    check_direction(Pairs(WORDS, [x[::-1] for x in WORDS]), lambda texts: [x[::-1] for x in texts])
    check_direction(Pairs(WORDS, WORDS[:20] + shifted(WORDS[20:])), list)


@pytest.mark.slow
def test_a_run_tells_its_own_lexicon_from_its_training_file(tmp_path, capsys, monkeypatch):
    train, written, run = (tmp_path / x for x in ("train.tsv", "written.tsv", "run"))
    train.write_text("".join(map("{}\t{}\n".format, shifted(WORDS), WORDS)))
    flags = ["--columns", "2,1", "--ensemble", "1", "--epochs", "30", "--no-xla"]
    assert main(["train", "--train", str(train), "--out", str(run), *flags]) == 0

    def generate(*flags):
        text = "\n".join(word[::-1] for word in WORDS[:30])
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        capsys.readouterr()
        return main(["generate", str(run), *flags])

    assert generate("--format", "lexicon") == 0
    written.write_text(capsys.readouterr().out)
    assert generate(f"--lexicon={train}") == 0
    assert generate(f"--lexicon={written}", "--columns", "1,2") == 0
    for files in ([written], [train, written]):
        assert generate(*(f"--lexicon={file}" for file in files)) == 2
        assert "answers first" in capsys.readouterr().err
