"""The network and the optimizer of a pretraining."""

from weam_tf.models import Method, NetworkModel
from weam_tf.models.learning_rate import WarmHoldDecay, muon_on
from weam_tf.models.precision import global_policy, suited_precision
from weam_tf.networks.defaults import FEW_STEPS
from weam_tf.networks.transducer.multilingual import MultilingualTransducer
from weam_tf.pretraining.lexicons import Lexicons

DECAY = 0.8  # the share of the steps in which the learning rate falls
TOTAL_DECAY = 2.0  # the product of the weight decay, the learning rate and the number of steps


def new_model(
    lexicons: Lexicons,
    steps: int,
    backwards: bool,
    width: int = 192,
    layers: int = 2,
    dropout: float = 0.05,
    learning_rate: float = 0.006,
) -> NetworkModel:
    """Return a compiled transducer for many lexicons, ready for `fit` on `lexicons.batches`.

    Args:
        lexicons: The lexicons to train on.
        steps: The number of batches that it will train on.
        backwards: Whether it works from right to left.
        width: The size of its states.
        layers: The number of layers in its encoder.
        dropout: The dropout rate of embeddings, of states and of the phones written so far.
        learning_rate: The peak of Muon's learning rate.
    """
    shape = {"width": width, "layers": layers, "dropout": dropout, "word_dropout": dropout}
    with global_policy(suited_precision(replicas=1, width=width)):
        network = MultilingualTransducer(lexicons.inventories, lexicons.parts(), **shape)
    network.backwards.assign([float(backwards)])
    model = NetworkModel(network, Method.named("teacher-forcing", label_smoothing=0.0))
    decay = TOTAL_DECAY / learning_rate / max(steps, FEW_STEPS)
    schedule = WarmHoldDecay(learning_rate, steps, decay=DECAY)
    model.compile(muon_on(schedule, weight_decay=decay), jit_compile=True)
    return model
