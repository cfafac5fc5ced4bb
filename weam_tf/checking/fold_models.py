"""The trained ensembles of a check's folds."""

from collections.abc import Sequence

from weam_tf.inference import TextModel
from weam_tf.inference.joining import joined
from weam_tf.models import NetworkModel
from weam_tf.models.weight_names import Snapshot, assign, snapshot_of, weights_of
from weam_tf.networks.direction import is_backward
from weam_tf.runs.fitting.scheduler import Scheduler
from weam_tf.runs.run_folder import RunFolder


class FoldModels:
    """Trains an ensemble for each fold, and answers with one fold's ensemble at a time.

    All folds use the same variables in turn, so that search and scoring are traced only once.

    Args:
        scheduler: The scheduler of a run with `folds`.
        folder: That run's folder. A model that has finished there is not trained again.
        verbose: 0 hides the progress display.

    Attributes:
        settings: The run's settings.
        ensemble: The ensemble of the selected fold.
        directions: Its left-to-right members as one model, and its right-to-left ones as another.
    """

    def __init__(self, scheduler: Scheduler, folder: RunFolder, verbose: int) -> None:
        self.settings, self._translator = scheduler.setup.settings, scheduler.setup.translator
        self._weights: dict[int, Snapshot] = {}
        self._members: dict[int, NetworkModel] = {}
        scheduler.fit(folder.members(self.settings.models), verbose, self._keep)
        members = [self._members[number] for number in sorted(self._members)]
        self.ensemble = self._text_model(members)
        halves = ([x for x in members if is_backward(x.network) == way] for way in (False, True))
        self.directions = [self._text_model(half) for half in halves if half]

    def select(self, fold: int) -> None:
        """Give `ensemble` and `directions` the weights that were trained without a fold."""
        for number, member in self._members.items():
            assign(weights_of(member), self._weights[fold * self.settings.ensemble + number])

    def _keep(self, number: int, model: NetworkModel) -> None:
        self._weights[number] = snapshot_of(weights_of(model))
        if number < self.settings.ensemble:
            self._members[number] = model.copy(dtype="float32")

    def _text_model(self, members: Sequence[NetworkModel]) -> TextModel:
        like, network = self._translator, joined([(member.network, 1.0) for member in members])
        model = NetworkModel(network, "teacher-forcing")
        text_model = TextModel(model, like.source, like.target, like.max_source_length)
        text_model.length_prior = like.length_prior
        return text_model
