"""Finds the manual's shell commands and code, and runs them on small stand-in files.

Every command in a fenced block is found and run. If a new command reads a file that no earlier
command on its page writes, add that file to `stand_in_files`.
"""

import contextlib
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from tests.helpers import ROOT, number_pairs, run
from tests.pretrained.checkpoints import TINY
from tests.runs.test_choosing import sounds, spelled
from tests.saved_words import write_lexicons
from tests.server.running import serving

# The commands that cannot run as they are written, each with the reason.
NOT_RUN = {
    "pip install '.[demo]'": "test_packaging.py installs a clone, in an environment of its own",
    "pip install ./pretrained/words": "test_packaging.py installs it beside the small install",
    "pip install ./lite": "test_packaging.py runs it in an environment of its own",
    'pip install "git+URL_OF_THE_CLONE#subdirectory=lite"': "test_packaging.py fills in the URL",
}
# Patterns in commands, and what stands in for each.
STAND_INS = {
    r"\$D/": "",
    r"\bEXPORT\b": "small",
    r" --minutes \S+| --steps 1500": "",  # `shortened` gives the length
    r"^python recipes/": f"python {ROOT}/recipes/",
    # TF Serving is not a Python package. Our server has its REST protocol, for the next command.
    r"^tensorflow_model_server --model_name=(\w+) --model_base_path=\"\$PWD/(\S+)\".*": (
        r"weam serve \2 --name \1"
    ),
}
# A block that is not marked `sh` holds commands if one of its lines starts one of these programs.
PROGRAMS = r"(?:^|\| )(?:\w+=\S+ )*(?:weam|python3?|pip|make|curl|docker|git|bash) "
MANUALS_ADDRESS = "http://localhost:8501/"
WITH_WEAM = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
ENVIRONMENT = {**WITH_WEAM, "PYTHONPATH": str(ROOT), "WEAM_DATA": ".", "HF_HUB_OFFLINE": "1"}


def pages_of(root):
    listed = re.findall(r"^\| \[.*?\]\((docs/\w+\.md)\)", (root / "README.md").read_text(), re.M)
    assert sorted(listed) == sorted(f"docs/{page.name}" for page in root.glob("docs/*.md"))
    return [root / name for name in ("README.md", *listed)]


PAGES = pages_of(ROOT)
# It has a test of its own, which runs it at full size and compares what it prints.
TUTORIAL = re.search(r"## A first model.*?\n## ", (ROOT / "docs/sentences.md").read_text(), re.S)[0]


def fenced(text):
    """Return the language and the contents of each fenced block."""
    return re.findall(r"^ *```(\w*)\n(.*?)^ *```", text, re.M | re.S)


def without_tutorial(page):
    return page.read_text("utf-8").replace(TUTORIAL, "")


def blocks(page, language):
    return [code for found, code in fenced(without_tutorial(page)) if found == language]


def commands_in(text):
    """Return the shell commands in Markdown, each on one line and without its comment."""
    commands = []
    for language, code in fenced(text):
        code = re.sub(r"^ *\$ |^ +|(?:^| +)# .*", "", code.replace("\\\n", ""), flags=re.M)
        is_python = language in ("python", "pycon")
        if language in ("sh", "bash") or (not is_python and re.search(PROGRAMS, code, re.M)):
            commands += filter(None, code.splitlines())
    return commands


def stand_in_files():
    """Return the text of each file that the manual expects its reader to have."""

    def lines(texts):
        return "".join(f"{text}\n" for text in texts)

    def table(pairs):
        return lines(map("\t".join, pairs))

    words, held_out = spelled(sounds, 70).split(10)
    (network,) = (x for x in blocks(ROOT / "docs/extending.md", "python") if "class SmallGRU" in x)
    files = {
        "words.tsv": table(words),
        "held_out.tsv": table(held_out),
        "related.tsv": table(spelled(sounds, 200)),
        "checked.dict": table(held_out),
        "words.txt": lines([*words.sources[:5], *held_out.sources[:5]]),
        "new_words.txt": lines(held_out.sources),
        "forms.tsv": table(
            (word, word + ending, tags)
            for word in words.sources
            for tags, ending in {"N;SG": "", "N;PL": "lar"}.items()
        ),
        "pairs.tsv": table(number_pairs(40)),
        "test.out": lines(number_pairs(40).targets),
        "my_project.py": network.partition("\n\n\npairs =")[0],
    }
    for seed, split in enumerate(("train", "valid", "test")):
        pairs = number_pairs(40, seed)
        for name in (f"{split}.de", f"{split}.src"):
            files[name] = lines(pairs.sources)
        for name in (f"{split}.en", f"{split}.tgt"):
            files[name] = lines(pairs.targets)
    return files


def write_stand_ins(folder):
    for name, text in stand_in_files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    write_lexicons(folder / "lexicons")
    # `--pretrained` prefers a folder to the model of that name on the Hub.
    shutil.copytree(TINY / "t5", folder / "google-t5/t5-small")


def with_stand_ins(command):
    for pattern, replacement in STAND_INS.items():
        command = re.sub(pattern, replacement, command)
    return command


def shortened(command):
    """Add flags that make a long job short. They override those that the command has."""
    if command.startswith("python -m benchmarks.clients"):
        return f"{command} --seconds 1 --longest"
    if "recipes/pretrain_words.py" in command:
        return f"{command} --width 8 --pairs 1000"
    if not re.match(r"weam (train|check|compare) ", command) or "--steps 0" in command:
        return command
    if not re.search("--pretrained|--import", command):  # those networks have other flags
        command += " --width 8 --layers 1"
    if command.startswith("weam compare"):
        command += " --seeds 1 --jobs 2"
    if command.startswith("weam check"):
        command += " --folds 2"
    return f"{command} --epochs 1 --no-xla"


def run_commands(commands):
    """Run commands in order, in the current folder. A server stays up until the last has ended."""
    address = None
    with contextlib.ExitStack() as servers:
        for written in commands:
            command = shortened(with_stand_ins(written))
            if command.startswith("weam serve "):
                server = servers.enter_context(serving(*shlex.split(command)[2:]))
                address = f"http://127.0.0.1:{server.port}/"
                with contextlib.closing(server.connect()) as connection:
                    connection.request("GET", "/")
                    assert connection.getresponse().status == 200, written
                continue
            if command.startswith("curl "):
                assert address and MANUALS_ADDRESS in command, f"No server is up for: {written}"
                command = f"{command.replace(MANUALS_ADDRESS, address)} --fail --noproxy '*'"
            # The manual gives the name `run` to several models, and a run refuses other settings.
            if re.match(r"weam train .*--out run\b", command):
                shutil.rmtree("run", ignore_errors=True)
            print(command)  # pytest shows it if the command fails
            run(["bash", "-o", "pipefail", "-c", command], env=ENVIRONMENT)
