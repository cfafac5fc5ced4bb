"""Search and scoring in both directions. Each proposes outputs, and both score every one."""

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import END
from weam_tf.networks.direction import is_backward, logits_of, turned
from weam_tf.networks.ensemble import Pool
from weam_tf.networks.network import Network, swap_batch_and_time
from weam_tf.ops.cross_entropy import cross_entropy
from weam_tf.search.ranking import rank
from weam_tf.search.records import BANNED, Beams, Hypotheses, Request
from weam_tf.settings.search import SearchOptions

# One network's own search, from the source as it reads it.
Search = Callable[[Network, tf.Tensor, SearchOptions], Hypotheses]


def token_scores(network: Network, source: tf.Tensor, ids: tf.Tensor, temperature: Any) -> Any:
    """The log-probability of each of `ids`. A pool's is the mean of its two directions'."""
    voices = _voices(network)
    logits = (tf.cast(logits_of(voice, source, ids), tf.float32) for voice in voices)
    return -tf.add_n([cross_entropy(each / temperature, ids) for each in logits]) / len(voices)


def search_all_ways(
    search: Search,
    network: Network,
    source: tf.Tensor,
    request: Request,
    options: SearchOptions,
    temperature: Any,
    trim: bool,
) -> Hypotheses:
    """`trim` scores no more positions than the longest output has, which XLA cannot do."""
    if request.prefixes is not None and is_backward(network):
        raise InputError("This model writes from right to left, so it cannot take prefixes.")
    if not isinstance(network, Pool):
        return _left_to_right(search, network, source, options)
    turns = [(network, network.backward), (network.backward, network)]
    wide, proposed = dataclasses.replace(options, n_best=options.slots), []
    for proposer, judge in turns[: 1 if options.sample or request.prefixes is not None else 2]:
        found = _left_to_right(search, proposer, source, wide)
        ids = _closed(found, request.limits, trim)
        means = (found.log_probabilities + _judged(judge, source, ids, temperature)) / 2
        proposed.append(found._replace(log_probabilities=means))
    pool = tf.nest.map_structure(lambda *each: tf.concat(each, axis=1), *proposed)
    kept = pool.found
    if not options.sample:
        kept &= ~_is_repeat(_closed(pool, request.limits, trim), pool.found)
    totals = tf.where(kept, pool.log_probabilities, BANNED)
    beams = Beams(pool.ids, pool.lengths, totals, pool.finished, pool.attention)
    return rank(beams, request.length_prior, options)


def _closed(found: Hypotheses, limits: tf.Tensor, trim: bool) -> tf.Tensor:
    """The ids, with the end token of those that reached it."""
    ids = tf.pad(found.ids, [[0, 0], [0, 0], [0, 1]])
    ids = ids[..., : tf.reduce_max(found.lengths) + 1] if trim else ids
    ended = found.finished & (limits[:, None] > 0)
    is_last = tf.range(tf.shape(ids)[-1]) == found.lengths[..., None]
    return tf.where(is_last & ended[..., None], END, ids)


def _judged(network: Network, source: tf.Tensor, ids: tf.Tensor, temperature: Any) -> tf.Tensor:
    """The log-probability of each of `(batch, outputs, time)`. A source is encoded only once."""
    batch, outputs, time = tf.unstack(tf.shape(ids))
    sentences = tf.range(batch * outputs) // outputs
    context = network.select(network.encode(turned(network, source)), sentences)
    targets = swap_batch_and_time(turned(network, tf.reshape(ids, (-1, time))))
    logits = tf.cast(network.forced_logits(targets, context), tf.float32)
    losses = tf.reduce_sum(cross_entropy(logits / temperature, targets), axis=0)
    return -tf.reshape(losses, (batch, outputs))


def _voices(network: Network) -> list[Network]:
    return [network, network.backward] if isinstance(network, Pool) else [network]


def _left_to_right(
    search: Search, network: Network, source: tf.Tensor, options: SearchOptions
) -> Hypotheses:
    found = search(network, turned(network, source), options)
    if network.backwards is not None and 0 not in found.attention.shape.as_list():
        by_source = tf.transpose(turned(network, found.ids, found.attention), [0, 3, 1, 2])
        attention = tf.transpose(turned(network, source, by_source), [0, 2, 3, 1])
        found = found._replace(attention=attention)
    return found._replace(ids=turned(network, found.ids))


def _is_repeat(ids: tf.Tensor, found: tf.Tensor) -> tf.Tensor:
    places = tf.range(tf.shape(ids)[1])
    same = tf.reduce_all(ids[:, :, None] == ids[:, None], axis=-1) & found[:, None]
    return tf.reduce_any(same & (places[:, None] > places), axis=-1)
