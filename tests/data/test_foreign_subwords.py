"""SentencePiece models that others trained, and the rarest characters in ours."""

import io

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2

from weam_tf import InputError
from weam_tf.base.ids import UNKNOWN
from weam_tf.data import SentencePieceTokenizer


def model_with(**options):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the dog runs", "a cat sleeps"] * 9),
        model_writer=(model := io.BytesIO()),
        **{"vocab_size": 300, "hard_vocab_limit": False, "minloglevel": 2, **options},
    )
    return model.getvalue()


def test_the_unknown_word_comes_back_through_byte_fallback():
    tokenizer = SentencePieceTokenizer(model_with(byte_fallback=True))
    assert tokenizer.decode(tokenizer.encode(["the <unk> runs"])).numpy() == [b"the <unk> runs"]


@pytest.mark.parametrize("text", ["น้ำ", "ｶﾀｶﾅ ｶﾞ", "½"])
def test_a_model_that_normalises_gains_the_characters_that_it_will_look_up(text):
    before = SentencePieceTokenizer(model_with(normalization_rule_name="nfkc"))
    assert UNKNOWN in before.encode([text]).values.numpy()
    assert UNKNOWN not in before.extended([text], 1, None).encode([text]).values.numpy()


@pytest.mark.parametrize("pieces", [250_100, 300_000])
def test_a_huge_model_is_read_or_refused_for_its_size(pieces, tmp_path):
    model = sentencepiece_model_pb2.ModelProto.FromString(model_with())
    for number in range(pieces - len(model.pieces)):
        model.pieces.add(piece=f"x{number}", score=-20)
    (path := tmp_path / "huge.model").write_bytes(model.SerializeToString())
    if pieces < 300_000:
        assert SentencePieceTokenizer.from_file(path).vocabulary_size > pieces
    else:
        with pytest.raises(InputError, match="over the limit"):
            SentencePieceTokenizer.from_file(path)


@pytest.mark.slow
def test_a_character_seen_once_in_forty_million_is_kept():
    texts = ["ab ba " * 100 + f"{number % 50}" for number in range(70_000)]
    tokenizer = SentencePieceTokenizer.from_texts(["ab ø", *texts], vocabulary_size=40)
    assert UNKNOWN not in tokenizer.encode(["ø"]).values.numpy()
