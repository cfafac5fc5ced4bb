"""A flag that only one choice can use picks that choice. This module loads without TensorFlow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.networks.family import Family
from weam_tf.networks.transducer.family import TRANSDUCER
from weam_tf.objectives.named_methods import METHODS, MethodFlags, settings_of
from weam_tf.runs.run_folder import RunFolder
from weam_tf.runs.settings import Settings, all_families, family_of, settings_from
from weam_tf.settings.flags import as_flag


def implied_by(given: Mapping[str, Any], family: Family, method: str | None) -> dict[str, Any]:
    """The settings that the given ones lean on. `method` is the run's, if it has one already."""
    implied = {**family.implied_by(given), **_tokenizer(given)}
    if given.get("patience"):
        implied["validations"] = None
    if given.get("made_up_stems"):
        implied["shared_vocab"] = True
    if given.get("teacher"):  # the point of a student is to be fast
        implied["ensemble"] = 1
    flags = [name for name in MethodFlags.names() if given.get(name) is not None]
    if flags and "method" not in given:
        implied["method"] = _method_taking(flags, method)
    return implied


def preset_method(given: Mapping[str, Any]) -> str | None:
    return Settings.method if given.get("preset") == "paper" else None


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Without the unset ones, and with the network by its full name.

    It refuses the mistakes that show without the data, before anything slow is done.
    """
    given = {name: value for name, value in given.items() if value is not None}
    for family in all_families():
        if family.picked_by in given:
            given.setdefault("network", family.name)
    if given.get("lstm_members"):
        given.setdefault("network", TRANSDUCER.name)
    if "network" in given:
        given["network"] = family_of(given["network"]).name
    if given.get("minutes") and given.keys() & {"epochs", "steps"}:
        raise InputError("Give --minutes in place of --epochs or --steps.")
    values = dict(given)
    if given.get("init_from") or ("out" in given and RunFolder(given["out"]).record.exists()):
        # The other run knows the method and the network. These are checked against it later.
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


def _tokenizer(given: Mapping[str, Any]) -> dict[str, Any]:
    if "tokenizer" in given or given.get("init_from"):
        return {}
    if files := given.get("tokenizer_files"):
        files = [files] if isinstance(files, str) else files
        kinds = ["wordpiece" if Path(x).suffix == ".txt" else "sentencepiece" for x in files]
        return {"tokenizer": kinds[0], **({"target_tokenizer": kinds[-1]} if files[1:] else {})}
    if "min_count" in given:
        return {"tokenizer": "word"}
    return {"tokenizer": "sentencepiece"} if "subwords" in given else {}


def _method_taking(flags: list[str], current: str | None) -> str:
    takers = [name for name in METHODS if set(flags) <= set(settings_of(name))]
    if current in takers:
        return str(current)
    if len(takers) == 1:
        return takers[0]
    typed = " and ".join(map(as_flag, flags))
    if not takers:
        raise InputError(f"No method takes {typed} together. See weam train --help.")
    raise InputError(
        f"Several methods take {typed}: {', '.join(takers)}. Choose one with --method."
    )
