"""Reading running text from files and folders."""

import gzip
import io
import random

import pytest

from weam_tf import InputError, read_transcripts
from weam_tf.text.lines import iter_lines


def test_a_folder_gives_its_text_and_names_its_binary_files(tmp_path, caplog):
    (inner := tmp_path / "speaker").mkdir()
    (inner / "b.txt.gz").write_bytes(gzip.compress(b"three"))
    (inner / "b.wav").write_bytes(b"RIFF\x24\0\0\0WAVE\xff")
    (inner / "loop").symlink_to(tmp_path)
    (tmp_path / "a.lab").write_bytes(b"\xef\xbb\xbfone\r\ntwo")
    (tmp_path / ".notes").write_text("hidden")
    assert list(read_transcripts(tmp_path)) == ["one", "two", "three"]
    assert "b.wav" in caplog.text
    with pytest.raises(InputError, match="b.wav is a binary file"):
        read_transcripts(tmp_path / "a.lab", inner / "b.wav")


def test_a_folder_without_text_and_a_missing_file_are_refused_at_once(tmp_path):
    with pytest.raises(InputError, match="is empty"):
        read_transcripts(tmp_path)
    (tmp_path / "a.wav").write_bytes(b"\0")
    with pytest.raises(InputError, match="has no text file"):
        read_transcripts(tmp_path)
    with pytest.raises(InputError, match="Cannot read .*b.txt"):
        read_transcripts(tmp_path / "b.txt")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_text_in_another_encoding_is_never_skipped(encoding, tmp_path):
    (tmp_path / "a.txt").write_text("café", encoding)
    with pytest.raises(InputError, match="a.txt, line 1.*--encoding"):
        list(read_transcripts(tmp_path))
    assert list(read_transcripts(tmp_path, encoding=encoding)) == ["café"]


def test_a_wrapped_line_loses_no_word():
    rng = random.Random(0)
    for _ in range(300):
        words = [
            "é" * rng.randint(1, 8) + rng.choice([" "] * 5 + ["\n", "\r\n"]) for _ in range(20)
        ]
        text = "".join(words).rstrip()
        lines = list(iter_lines(io.BytesIO(text.encode()), "text", longest=10, wrap=True))
        assert " ".join(lines).split() == text.split() and max(map(len, lines)) <= 11
