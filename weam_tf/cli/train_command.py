"""`weam train`: its flags, its two levels of help, and the call that trains."""

import argparse
import dataclasses
import logging
import shlex
import time
from collections.abc import Sequence
from typing import Any

from weam_tf.base.compiler import compile_sooner
from weam_tf.base.memory import keep_freed_memory
from weam_tf.networks.families import FAMILIES
from weam_tf.networks.family import Family
from weam_tf.objectives.named_methods import MethodFlags
from weam_tf.objectives.options import LossOptions
from weam_tf.runs.choosing.implied import checked_flags
from weam_tf.runs.settings import (
    CHOSEN,
    LENGTHS,
    DataFlags,
    FileFlags,
    Settings,
    TeacherFlags,
    all_families,
    read_config,
)
from weam_tf.settings.flags import add_flag, add_flags, as_flag, given
from weam_tf.settings.options import describe

log = logging.getLogger(__name__)


EXAMPLE = """\
  weam train --train pairs.tsv --out run
  weam train --train train.de train.en --valid valid.de valid.en --out run --minutes 30

Whatever no flag sets is chosen from the data. Running it again carries on."""
CONFIG_HELP = "settings in a file; flags override them"
# The flags that --help shows, by the title of their group.
COMMON = {
    "Most people need only": ("train", "valid", "out", "folds", "minutes"),
    "Reading a file": ("columns", "delimiter", "encoding"),
    "Starting from another model or from related pairs": (
        "pretrained",
        "prompt",
        "init_from",
        "teacher",
        "related",
    ),
    "Overruling a choice": ("network", "tokenizer", "method", "epochs", "ensemble", "seed"),
}
# In --help-all, a flag stands in the first group that lists it, and otherwise under Training.
GROUPS = {
    "Most people need only": COMMON["Most people need only"],
    "Starting from another model or from related pairs": (
        "init_from",
        "add_words",
        "embeddings",
        "prompt",
        "related",
        "related_steps",
    ),
    "Files": FileFlags.names(),
    "Distillation": TeacherFlags.names(),
    "Tokens": [name for name in DataFlags.names() if name != "preset"],
    "Network": ("network",),
    "Method": ("method", *MethodFlags.names(), *LossOptions.names()),
    "Validation": ("metric", "select", "validations", "valid_pairs", "patience"),
    "Training": Settings.names(),
}
# The groups at the end of --help-all, which most readers can skip. A flag here is in no other.
ADVANCED_GROUPS = {
    "Advanced: other readings of the paper": (
        "coin_per double_margin loss_anchor loss smooth_over kl_warm_up"
    ),
    "Advanced: constants of the methods": (
        "xi start_margin max_bundle sampled_words feed_dropout agreement feed_start feed_schedule "
        "feed_temperature feed_bundle samples risk_share risk_start"
    ),
    "Advanced: tuning constants": (
        "lstm_gain embedding_gain softmax_words made_up_stems buckets decay ema validations "
        "valid_pairs select checkpoint_steps"
    ),
}


def define_train(parser: argparse.ArgumentParser, leave_out: tuple[str, ...] = ("folds",)) -> None:
    """Add the flags of training, except for the settings in `leave_out`.

    `--help` shows only the common flags and those that `parser` already has. `--help-all` shows
    every flag of training.
    """
    parser.usage = "%(prog)s --train FILE [FILE ...] --out FOLDER [flags]"
    families = all_families() if parser.get_default("imported") else list(FAMILIES.values())
    chosen = dict.fromkeys(_chosen_settings(families), "")  # only --help-all has room for values
    taken = {flag[2:].replace("-", "_") for flag in parser._option_string_actions} | {"import"}

    class HelpAll(argparse.Action):
        def __call__(self, *_: Any) -> None:  # type: ignore[override]
            whole = argparse.ArgumentParser(parser.prog, parser.usage, add_help=False)
            _define_all(whole, families, {*leave_out}, taken)
            whole.print_help()
            parser.exit()

    parser.add_argument("--help-all", action=HelpAll, nargs=0, help="show every flag of training")
    groups = {title: parser.add_argument_group(title) for title in COMMON}
    titles = {name: title for title, names in COMMON.items() for name in names}
    fields = {field.name: field for field in dataclasses.fields(Settings)}
    for field in (x for family in families for x in dataclasses.fields(family.options)):
        if field.name not in taken:
            fields.setdefault(field.name, field)
    for name, field in fields.items():
        if name in titles and name not in leave_out:
            add_flag(groups[titles[name]], field, describe(field, chosen.get(name)))
        elif name not in leave_out:
            add_flag(parser, field, argparse.SUPPRESS)
    parser.add_argument("--config", metavar="FILE.toml", help=CONFIG_HELP)


def _chosen_settings(families: Sequence[Family]) -> dict[str, str]:
    """Return the settings that are chosen from the data, each with its values in the tables.

    Networks that share a setting share its flag, so the result covers all the families.
    """
    spans: dict[str, list[str]] = {}
    for number, family in enumerate(families):
        if family.table not in [earlier.table for earlier in families[:number]]:
            for name in filter(family.table.span, family.table.rows):
                spans.setdefault(name, []).append(f"{family.table.span(name)} for {family.name}")
    names = [*CHOSEN, *(name for family in families for name in family.chosen)]
    return {name: f"usually {', '.join(spans[name])}" if name in spans else "" for name in names}


def _define_all(
    parser: argparse.ArgumentParser, families: Sequence[Family], done: set[str], taken: set[str]
) -> None:
    chosen, left_out = _chosen_settings(families), set(done)
    advanced = set(" ".join(ADVANCED_GROUPS.values()).split())
    for title, names in GROUPS.items():
        group = parser.add_argument_group(title)
        add_flags(group, Settings, done | advanced | (set(Settings.names()) - set(names)), chosen)
        done.update(names)
        for family in families if title == "Network" else ():
            shared = ", ".join(as_flag(name) for name in family.options.names() if name in done)
            text = shared and f"It takes {shared}, as for the networks above."
            own = parser.add_argument_group(f"With --network {family.name}", text or None)
            add_flags(own, family.options, done | taken | advanced, chosen)
            done.update(family.options.names())
    group.add_argument("--config", metavar="FILE.toml", help=CONFIG_HELP)
    owners = [*(family.options for family in families), Settings]
    fields = {field.name: field for owner in owners for field in dataclasses.fields(owner)}
    for title, listed in ADVANCED_GROUPS.items():
        group = parser.add_argument_group(title)
        for name in filter(lambda name: name not in left_out, listed.split()):
            add_flag(group, fields[name], describe(fields[name], chosen.get(name)))


def define_with_example(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `weam train`, and its examples to the description."""
    parser.description = f"{parser.description}\n\n{EXAMPLE}"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    define_train(parser)


def setting_values(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the settings of `--config`, overridden by the flags that are given.

    A flag that sets the length of training replaces all of the file's settings for that length.
    """
    values = read_config(arguments.config) if arguments.config else {}
    flags = given(arguments, Settings)
    for family in all_families():
        flags.update(given(arguments, family.options))
    if flags.keys() & set(LENGTHS):
        values = {name: x for name, x in values.items() if name not in LENGTHS}
    return {**values, **flags}


def run_train(arguments: argparse.Namespace) -> None:
    """Train a model, or carry on training one."""
    started, values = time.monotonic(), checked_flags(setting_values(arguments))
    FileFlags.picked_from(values).check_complete(trains=values.get("steps") != 0)
    keep_freed_memory()
    compile_sooner()
    from weam_tf.runs.run import train

    out = train(values, started=started).out
    imports = [part for module in arguments.imports for part in ("--import", module)]
    log.info(f"Next: weam generate {shlex.join([out, *imports])} < input.txt")


COMMANDS = {"train": (define_with_example, run_train)}
