import argparse
import logging
import shlex
import textwrap
import time
from typing import Any

from weam_tf.base.memory import keep_freed_memory
from weam_tf.networks.families import FAMILIES
from weam_tf.objectives.named_methods import MethodFlags
from weam_tf.objectives.options import LossOptions
from weam_tf.runs.implied import checked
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
from weam_tf.settings.flags import add_flags, as_flag, given

log = logging.getLogger(__name__)


EXAMPLE = """\
  weam train --train pairs.tsv --out run
  weam train --train train.de train.en --valid valid.de valid.en --out run --minutes 30

Whatever no flag sets is chosen from the data. Running it again carries on."""
# A flag stands in the first group that lists it, and otherwise under Training.
GROUPS = {
    "Most people need only": ("train", "valid", "out", "minutes", "ensemble", "init_from"),
    "Files": FileFlags.names(),
    "Distillation": TeacherFlags.names(),
    "Tokens": [name for name in DataFlags.names() if name != "preset"],
    "Network": ("network",),
    "Method": ("method", *MethodFlags.names(), *LossOptions.names()),
    "Validation": ("metric", "select", "validations", "valid_pairs", "patience"),
    "Training": Settings.names(),
}


def define_train(parser: argparse.ArgumentParser, leave_out: tuple[str, ...] = ()) -> None:
    parser.usage = "%(prog)s --train FILE [FILE] --out FOLDER [flags]"
    done = set(leave_out)
    families = all_families() if parser.get_default("imported") else FAMILIES.values()
    taken = {flag[2:].replace("-", "_") for flag in parser._option_string_actions} | {"import"}
    for title, names in GROUPS.items():
        group = parser.add_argument_group(title)
        add_flags(group, Settings, done | (set(Settings.names()) - set(names)), CHOSEN)
        done.update(names)
        for family in families if "network" in names else ():
            shared = ", ".join(as_flag(name) for name in family.options.names() if name in done)
            text = shared and textwrap.fill(f"It takes {shared}, as above.", 76)
            own = parser.add_argument_group(f"With --network {family.name}", text or None)
            add_flags(own, family.options, done | taken, family.chosen)
            done.update(family.options.names())
    group.add_argument("--config", metavar="FILE.toml", help="settings; flags override them")


def define_with_example(parser: argparse.ArgumentParser) -> None:
    parser.description = f"{parser.description}\n\n{EXAMPLE}"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    define_train(parser)


def setting_values(arguments: argparse.Namespace) -> dict[str, Any]:
    values = read_config(arguments.config) if arguments.config else {}
    flags = given(arguments, Settings)
    for family in all_families():
        flags.update(given(arguments, family.options))
    if flags.keys() & set(LENGTHS):
        values = {name: x for name, x in values.items() if name not in LENGTHS}
    return {**values, **flags}


def run_train(arguments: argparse.Namespace) -> None:
    """Train a model, or carry on training one."""
    started, values = time.monotonic(), checked(setting_values(arguments))
    FileFlags.picked_from(values).check_complete(trains=values.get("steps") != 0)
    keep_freed_memory()
    from weam_tf.runs.run import train

    out = train(values, started=started).out
    imports = [part for module in arguments.imports for part in ("--import", module)]
    log.info(f"Next: weam generate {shlex.join([out, *imports])} < input.txt")


COMMANDS = {"train": (define_with_example, run_train)}
