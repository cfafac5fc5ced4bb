"""The settings that other settings imply, and the checks that need no data.

For example, a flag that only one method accepts selects that method.
This module loads without TensorFlow.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.networks.families import OwnFamily
from weam_tf.networks.family import Family
from weam_tf.objectives.named_methods import METHODS, MethodFlags, settings_of
from weam_tf.runs.run_folder import RunFolder
from weam_tf.runs.settings import Settings, all_families, family_of, settings_from
from weam_tf.settings.flags import as_flag, as_flags


def implied_by(given: Mapping[str, Any], family: Family, method: str | None) -> dict[str, Any]:
    """Return the settings that the given ones imply.

    Args:
        given: The settings that the user gave.
        family: The family of the run's network.
        method: The method that the run already has from its parent or its preset, if any.
    """
    implied = {**family.implied_by(given), **_tokenizer(given)}
    if given.get("patience"):
        implied["validations"] = None
    if given.get("made_up_stems"):
        implied["shared_vocab"] = True
    if given.get("teacher"):  # a student is meant to be fast
        implied["ensemble"] = 1
    flags = [name for name in MethodFlags.names() if given.get(name) is not None]
    if flags and "method" not in given:
        implied["method"] = _method_accepting(flags, method)
    return implied


def preset_method(given: Mapping[str, Any]) -> str | None:
    """Return the method that the given preset fixes, or None if it fixes none."""
    return Settings.method if given.get("preset") == "paper" else None


def checked_flags(given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the given settings, and return those that are set, with the network's full name.

    The mistakes that can be found without the data raise `InputError` here, before any slow work.
    """
    given = {name: value for name, value in given.items() if value is not None}
    if "network" in given:
        given["network"] = family_of(given["network"]).name
    for family in all_families():
        if setting := family.selected_by(given):
            _select(family, setting, given)
    if given.get("minutes") and given.keys() & {"epochs", "steps"}:
        raise InputError("Give --minutes in place of --epochs or --steps.")
    values = dict(given)
    if given.get("init_from") or ("out" in given and RunFolder(given["out"]).record.exists()):
        # The parent or the resumed run supplies the method and the network, so their options can
        # only be checked later.
        later = [] if "method" in given else MethodFlags.names()
        if "network" not in given:
            later += [name for family in all_families() for name in family.options.names()]
            later += ["prompt"]
        values = {name: value for name, value in given.items() if name not in later}
    family = family_of(values.get("network", Settings.network))
    values = {**implied_by(values, family, preset_method(values)), **values}
    if "tokenizer" not in values and values.get("shared_vocab"):
        values["tokenizer"] = values.get("target_tokenizer", Settings.tokenizer)
    settings_from(values)
    return given


def _select(family: Family, setting: str, given: dict[str, Any]) -> None:
    """Make `family` the run's, or refuse the network that was given beside `setting`."""
    other = family_of(given.setdefault("network", family.name))
    # A user's network may have an argument of the same name.
    is_own_argument = isinstance(other, OwnFamily) and setting in other.options.names()
    if other is not family and not is_own_argument:
        typed = as_flags(given, [setting])
        raise InputError(f"{typed} needs --network {family.name}, and not {other.name}.")


def _tokenizer(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the tokenizer that `tokenizer_files`, `min_count` or `subwords` implies."""
    if "tokenizer" in given or given.get("init_from"):
        return {}
    if files := given.get("tokenizer_files"):
        files = [files] if isinstance(files, str) else files
        kinds = ["wordpiece" if Path(x).suffix == ".txt" else "sentencepiece" for x in files]
        return {"tokenizer": kinds[0], **({"target_tokenizer": kinds[-1]} if files[1:] else {})}
    if "min_count" in given:
        return {"tokenizer": "word"}
    return {"tokenizer": "sentencepiece"} if "subwords" in given else {}


def _method_accepting(flags: list[str], current: str | None) -> str:
    """Return the method that accepts all of `flags`: `current` if it does, else the only one."""
    accepting = [name for name in METHODS if set(flags) <= set(settings_of(name))]
    if current in accepting:
        return str(current)
    if len(accepting) == 1:
        return accepting[0]
    typed = " and ".join(map(as_flag, flags))
    if not accepting:
        raise InputError(f"No method takes {typed} together. See weam train --help.")
    raise InputError(
        f"Several methods take {typed}: {', '.join(accepting)}. Choose one with --method."
    )
