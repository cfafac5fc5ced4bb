"""An export leaves its destination folder in place, and a signal leaves nothing behind."""

import os
import shutil
import signal
import stat
import sys
from pathlib import Path

import pytest

import weam_tf
from tests.helpers import EXPORT, run, tiny_translator
from weam_tf.inference.export.staging import replace_files, staging_in


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def contents_of(folder):
    return {x.relative_to(folder): x.is_file() and x.read_bytes() for x in folder.rglob("*")}


def test_the_folder_stays_with_its_mode_and_its_parent_is_not_written(tmp_path, monkeypatch):
    folder = shutil.copytree(EXPORT, tmp_path / "volume")
    (folder / "lost+found").mkdir()
    (folder / ".partial-killed").mkdir()
    folder.chmod(0o700)
    (folder / "weights.bin").chmod(0o600)
    inode, parent_changed = folder.stat().st_ino, tmp_path.stat().st_mtime_ns
    monkeypatch.chdir(folder)
    tiny_translator().export(".", format="onnx")
    assert weam_tf.load(".").source.kind == "word" and Path.cwd() == folder
    assert (folder.stat().st_ino, tmp_path.stat().st_mtime_ns) == (inode, parent_changed)
    assert (mode_of(folder), mode_of(folder / "weights.bin")) == (0o700, 0o600)
    assert [path.name for path in folder.iterdir() if path.is_dir()] == ["lost+found"]


def test_a_move_that_fails_restores_the_earlier_files(tmp_path):
    for name in ("index", "old"):
        (tmp_path / name).write_text("earlier")
    (tmp_path / "blocked").mkdir()
    before = contents_of(tmp_path)
    with pytest.raises(IsADirectoryError), staging_in(tmp_path) as scratch:
        (staged := scratch / "new").mkdir()
        for name in ("index", "blocked"):
            (staged / name).write_text("later")
        replace_files(tmp_path, ["index", "old"], staged, "index")
    assert contents_of(tmp_path) == before


# Signals itself as it writes the first file in the hidden folder.
STAGING = """
import signal, sys
from pathlib import Path
from weam_tf.inference.export.staging import staging_in

with staging_in(Path(sys.argv[1])) as scratch:
    (scratch / "lexicon.json").write_text("private")
    signal.raise_signal(int(sys.argv[2]))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_still_ends_the_process_but_leaves_nothing(number, tmp_path):
    reset = f"import signal; signal.signal({number:d}, signal.SIG_DFL)"  # nohup ignores SIGHUP
    run([sys.executable, "-c", reset + STAGING, tmp_path / "a/b", f"{number:d}"], status=-number)
    assert not list(tmp_path.iterdir())


def test_a_programs_own_handler_is_kept(tmp_path):
    received = []
    previous = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        with staging_in(tmp_path):
            os.kill(os.getpid(), signal.SIGTERM)
        os.kill(os.getpid(), signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert received == [signal.SIGTERM] * 2


# Sends SIGTERM when the finished export is about to be checked, or to get its warm-up requests.
TERMINATED_COMMAND = """
import signal, sys
from weam_tf.cli.main import main
from weam_tf.inference.export import onnx_folder, saved_model

onnx_folder.check = saved_model.write_warm_up = lambda *_: signal.raise_signal(signal.SIGTERM)
main(sys.argv[1:])
"""


@pytest.mark.slow
@pytest.mark.parametrize("format", ["onnx", "savedmodel"])
def test_sigterm_during_an_export_leaves_the_folder_as_it_was(format, saved, tmp_path):
    (lexicon := tmp_path / "words.tsv").write_text("eins\tuno\n")
    (folder := tmp_path / "shipped").mkdir()
    if format == "onnx":
        shutil.copytree(EXPORT, folder, dirs_exist_ok=True)
    before = contents_of(tmp_path)
    arguments = ["export", saved, folder, "--format", format, "--lexicon", lexicon]
    run([sys.executable, "-c", TERMINATED_COMMAND, *arguments], status=-signal.SIGTERM)
    assert contents_of(tmp_path) == before
