"""One transducer for many lexicons, from which a transducer for a new one can start."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from weam_tf.base.ids import FIRST_WORD
from weam_tf.networks.lstm.block import Tensors
from weam_tf.networks.network import Network
from weam_tf.networks.transducer.network import Transducer
from weam_tf.networks.transducer.symbol_parts import letter_parts, name_parts, part_ids, phone_parts
from weam_tf.ops.numerics import IMPOSSIBLE, at_least_float32
from weam_tf.ops.products import product
from weam_tf.ops.random_bits import next_key, uniform
from weam_tf.text.inventories import RESERVED, Inventories

# The size of the vector that adjusts a letter's embedding for one lexicon.
LETTER_CODE_WIDTH = 24
# The standard deviation of a part's first values. Embeddings are scaled as in `TokenEmbedding`.
PART_GAIN = 0.5


@keras.saving.register_keras_serializable(package="weam_tf")
class MultilingualTransducer(Transducer):
    """A `Transducer` whose symbols depend on the lexicon that a word is from.

    A source id stands for one letter of one lexicon, and so names the lexicon too. A target id is a
    place in that lexicon's list of phones, so a softmax is over those phones alone. The vector of a
    letter or a phone is the sum of its parts' vectors.

    Args:
        inventories: The letters and phones of each lexicon, as `Inventories` or as its config.
        parts: The parts that have vectors, under the keys `letters`, `phones` and `names`.
        lexicon_dropout: The share of the training words whose lexicon is hidden. These teach the
            network to read a language that it does not know.
        **options: The fields of `TransducerOptions`, and the arguments of any Keras layer.
    """

    def __init__(
        self,
        inventories: Any,
        parts: Mapping[str, Sequence[str]],
        lexicon_dropout: float = 0.1,
        **options: Any,
    ) -> None:
        # Keras would wrap a dict or a list that is set as an attribute.
        listed = inventories if isinstance(inventories, Inventories) else Inventories(inventories)
        object.__setattr__(self, "inventories", listed)
        object.__setattr__(self, "parts", parts)
        super().__init__(listed.source_ids, listed.target_ids, **options)
        self.lexicon_dropout = lexicon_dropout
        self.seed_generator = keras.random.SeedGenerator()

        letters = [*RESERVED, *(letter for lexicon in listed for letter in lexicon.letters)]
        distinct, self._letter_of_id = _distinct(letters)
        self._letter_parts = part_ids(letter_parts, parts["letters"], distinct)
        owners = [number for number, lexicon in enumerate(listed) for _ in lexicon.letters]
        self._lexicon_of_id = np.array([0] * FIRST_WORD + owners, np.int32)
        self._name_parts = part_ids(name_parts, parts["names"], [x.name for x in listed])
        phones = [[*RESERVED, *x.phones, *[""] * self.symbols][: self.symbols] for x in listed]
        distinct, self._phone_of_id = _distinct(phones)
        self._phone_parts = part_ids(phone_parts, parts["phones"], distinct)
        self._unused = np.where(np.array(phones) == "", IMPOSSIBLE, 0).astype(np.float32)

    def _add_embeddings(self, width: int) -> None:
        self._scale = width**0.5
        self.letter_vectors = self._add_table("letter_vectors", len(self.parts["letters"]), width)
        self.phone_vectors = self._add_table("phone_vectors", len(self.parts["phones"]), width)
        self.name_vectors = self._add_table("name_vectors", len(self.parts["names"]), width, 0.1)
        shape = self.source_vocabulary_size, LETTER_CODE_WIDTH
        self.letter_codes = self.add_weight(shape, "zeros", name="letter_codes", autocast=False)
        self.from_code = self._add_table("from_code", LETTER_CODE_WIDTH, width, 1.0)

    def _add_output_weights(self, width: int) -> None:
        self.phone_outputs = self._add_table("phone_outputs", len(self.parts["phones"]), width)
        shape = len(self.inventories), self.symbols
        self.bias = self.add_weight(shape, "zeros", name="bias", autocast=False)

    def _add_table(self, name: str, rows: int, width: int, gain: float = PART_GAIN) -> Any:
        initializer = keras.initializers.RandomNormal(stddev=gain / width**0.5)
        return self.add_weight((rows, width), initializer, name=name, autocast=False)

    def _embed_source(
        self, ids: tf.Tensor, is_tag: tf.Tensor, training: bool
    ) -> tuple[tf.Tensor, Tensors]:
        lexicon = tf.gather(self._lexicon_of_id, tf.reduce_max(ids, axis=1))
        shown = tf.ones((tf.shape(ids)[0], 1, 1))
        if training:
            draws = uniform(next_key(self.seed_generator), tf.unstack(tf.shape(shown)))
            shown = tf.cast(draws >= self.lexicon_dropout, tf.float32)
        letters = summed(self.letter_vectors, self._letter_parts)
        codes = product(
            "...c,cd->...d", shown * _rows(self.letter_codes, ids), self.from_code.value
        )
        vectors = tf.gather(letters, tf.gather(self._letter_of_id, ids)) + codes
        names = tf.gather(summed(self.name_vectors, self._name_parts), lexicon)

        def own_phones(table: tf.Tensor) -> tf.Tensor:
            return tf.gather(table, tf.gather(self._phone_of_id, lexicon))

        kernel = own_phones(summed(self.phone_outputs, self._phone_parts))
        gates = tf.transpose(self.gates.value) + tf.zeros_like(kernel[:, :1])
        bias = shown[:, 0] * _rows(self.bias, lexicon) + tf.gather(self._unused, lexicon)
        context = {
            "tags": self._narrowed(self._scale * shown[:, 0] * names),
            "phones": own_phones(self._scale * summed(self.phone_vectors, self._phone_parts)),
            "kernel": tf.concat([kernel, gates], axis=1),
            "bias": bias[:, None],
        }
        return self._narrowed(self._scale * vectors), context

    def _narrowed(self, x: tf.Tensor) -> tf.Tensor:
        return tf.cast(x, self.compute_dtype)

    def _embed_written(self, written: tf.Tensor, context: Tensors) -> tf.Tensor:
        time = "t" * (written.shape.rank - 2)
        return self._narrowed(
            tf.einsum(f"{time}bs,bsd->{time}bd", at_least_float32(written), context["phones"])
        )

    def _weights(self) -> Tensors:
        return {}

    def _project(self, joint: tf.Tensor, given: Tensors) -> tf.Tensor:
        return product("bpd,bsd->bps", at_least_float32(joint), given["kernel"])

    def table_size(self, positions: int) -> int:
        return super().table_size(positions) + 2 * self.symbols * self.options.width

    def get_config(self) -> dict[str, Any]:
        return {
            **Network.get_config(self),
            "inventories": self.inventories.config(),
            "parts": self.parts,
            "lexicon_dropout": self.lexicon_dropout,
            **dataclasses.asdict(self.options),
        }


def summed(table: Any, ids: np.ndarray) -> tf.Tensor:
    """Return the sum of the table's rows for each row of `ids`, in which -1 adds nothing."""
    is_part = (ids >= 0)[..., None].astype(np.float32)
    return tf.reduce_sum(_rows(table, np.maximum(ids, 0)) * is_part, axis=1)


def _rows(table: Any, ids: Any) -> tf.Tensor:
    # After a gather from the variable itself, TensorFlow would copy the table at every read.
    return tf.gather(tf.convert_to_tensor(table.value), ids)


def _distinct(symbols: Any) -> tuple[list[str], np.ndarray]:
    """Return the distinct symbols of an array, and the index of each symbol among them."""
    distinct, places = np.unique(symbols, return_inverse=True)
    return distinct.tolist(), places.reshape(np.shape(symbols)).astype(np.int32)
