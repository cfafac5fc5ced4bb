"""Settings that stored runs and models may have, and that this release no longer does."""

from collections.abc import Callable, Mapping
from typing import Any

# Maps each retired setting to a function from its stored value to the equivalent current settings.
RETIRED: dict[str, Callable[[Any], Mapping[str, Any]]] = {}


def without_retired(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings` with each retired setting replaced by its current equivalents."""
    today = {name: value for name, value in settings.items() if name not in RETIRED}
    for name in settings.keys() & RETIRED.keys():
        today.update(RETIRED[name](settings[name]))
    return today


def migrate_config(config: Any) -> Any:
    """Return a Keras config with `without_retired` applied to each weam_tf object, at any depth."""
    if isinstance(config, list):
        return list(map(migrate_config, config))
    if not isinstance(config, dict):
        return config
    config = {name: migrate_config(value) for name, value in config.items()}
    if str(config.get("registered_name")).startswith("weam_tf>"):
        config["config"] = without_retired(config["config"])
    return config
