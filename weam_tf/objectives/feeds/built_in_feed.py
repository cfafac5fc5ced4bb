"""The base class of the library's own feeds."""

import dataclasses
from typing import Any, ClassVar

from weam_tf.objectives.feeds.feed import Feed
from weam_tf.settings.options import Options


class BuiltInFeed(Feed):
    """A replayable feed whose arguments are the fields of an `Options` class.

    A subclass sets `declared` to that class. Each field also becomes an attribute of the feed.
    """

    replayable = True
    declared: ClassVar[type[Options]]
    options: Any

    def __init__(self, **kwargs: Any) -> None:
        options = {name: kwargs.pop(name) for name in self.declared.names() if name in kwargs}
        super().__init__(**kwargs)
        self.options = self.declared(**options)
        for name, value in dataclasses.asdict(self.options).items():
            setattr(self, name, value)
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **dataclasses.asdict(self.options)}
