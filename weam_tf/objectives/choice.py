"""Chooses the objective for a feed, a token loss and an agreement weight."""

from typing import Any

from weam_tf.objectives.feeds.feed import Feed
from weam_tf.objectives.objective import Objective
from weam_tf.objectives.self_fed import SelfFed
from weam_tf.objectives.teacher_forced import TeacherForced
from weam_tf.objectives.token_loss import TokenLoss
from weam_tf.objectives.two_passes import TwoPasses


def objective_for(
    feed: Feed | None,
    token_loss: TokenLoss | None,
    agreement: float | None,
    objective: Objective | None,
    **kwargs: Any,
) -> Objective:
    """Return the objective that a `Decoder`'s arguments or a `Method`'s fields describe.

    Args:
        feed: Makes each next input. None means teacher forcing.
        token_loss: The loss of each target, or None for the default.
        agreement: If given, the objective is `TwoPasses` with this weight.
        objective: If given, it is returned as it is, and `feed` and `agreement` must be None.
        **kwargs: Other arguments for a new objective.
    """
    if objective is not None:
        if feed is not None or agreement is not None:
            raise ValueError("An objective takes the place of a feed and of agreement.")
        return objective
    if agreement is not None:
        return TwoPasses(feed, agreement, token_loss=token_loss, **kwargs)
    return (TeacherForced if feed is None else SelfFed)(feed, token_loss, **kwargs)
