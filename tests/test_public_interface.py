"""A change to what docs/compatibility.md promises must be deliberate, and may only add to it.

After such a change: python -m tests.test_public_interface > tests/fixtures/public-interface.txt
"""

import argparse
import importlib
import inspect
import re

from tests.helpers import ROOT
from weam_tf.cli.main import MODULES as COMMANDS
from weam_tf.cli.main import command_named

MODULES = [
    "",
    ".layers",
    ".models",
    ".data",
    ".callbacks",
    ".inference",
    ".evaluation",
    ".search",
    ".pretraining",
    ".experiments.compare",
    ".experiments.report",
    ".experiments.plots",
]


def public_objects():
    modules = [importlib.import_module(f"weam_tf{name}") for name in MODULES]
    for module in modules:
        for name in module.__all__:
            if callable(thing := getattr(module, name)):
                yield f"{module.__name__}.{name}", thing


def promised_members():
    manual = (ROOT / "docs/compatibility.md").read_text()
    section = manual.partition("## The public interface")[2].partition("\n## ")[0]
    classes = {name.rpartition(".")[2]: thing for name, thing in public_objects()}
    for owner, members in re.findall(r"^\| `(\w+)`[^|]*\|(.*)\|$", section, re.M):
        for member in re.findall(r"`(\w+)\(\)`", members):
            yield f"{owner}.{member}", getattr(classes[owner], member)


def arguments(function):
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return str(inspect.Signature([p for p in bare if p.name != "self"]))


def interface():
    for name, thing in [*public_objects(), *promised_members()]:
        if not inspect.isclass(thing):
            yield name + arguments(thing)
        elif issubclass(thing, Exception):
            yield name
        else:
            yield name + arguments(thing if issubclass(thing, tuple) else thing.__init__)
            if name.startswith("weam_tf.layers") and hasattr(thing, "call"):
                yield f"{name}.call{arguments(thing.call)}"
    for command in COMMANDS:
        command_named(command)[0](parser := argparse.ArgumentParser(add_help=False))
        yield " ".join(["weam", command, *sorted(parser._option_string_actions)])


def test_the_public_interface_is_the_recorded_one():
    recorded = (ROOT / "tests/fixtures/public-interface.txt").read_text().splitlines()
    assert list(interface()) == recorded


if __name__ == "__main__":
    print("\n".join(interface()))
