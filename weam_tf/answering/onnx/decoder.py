"""One direction of an exported network, in ONNX Runtime."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from weam_tf.answering.onnx.folder import MANIFEST, Folder
from weam_tf.answering.onnx.graph import Graph
from weam_tf.base.ids import END, PAD
from weam_tf.base.step_hook import step_hook
from weam_tf.decoding import arrays, loop
from weam_tf.decoding.records import Hypotheses, Request, Step
from weam_tf.decoding.reversal import left_to_right, reversed_if_backward
from weam_tf.settings.search import SearchOptions

Arrays = tuple[np.ndarray, ...]


class DirectionGraphs:
    """The ONNX graphs of one direction of a network.

    Args:
        name: `"forward"` or `"backward"`.
        broadcasts: Whether the step shares one context among all of a sentence's hypotheses.
        contexts: How many of the encoder's outputs are context. The others are the first state.
    """

    def __init__(self, folder: Folder, name: str, broadcasts: bool, contexts: int) -> None:
        self.backwards = True if name == "backward" else None
        self.broadcasts, self.contexts = broadcasts, contexts
        self._folder, self._name = folder, name
        self.encode, self.select, self.step = map(self._graph, ("encode", "select", "step"))
        if len(self.select.inputs) != 1 + contexts:
            raise folder.damaged(MANIFEST)

    @functools.cached_property
    def attend(self) -> Graph:
        """The step graph that also gives the attention weights."""
        return self._graph("attend")

    def _graph(self, part: str) -> Graph:
        return Graph(self._folder, f"{self._name}-{part}.onnx")


class OnnxDecoder:
    """A `decoding.pooling.Decoder` for one exported direction and one batch.

    Args:
        source: Padded ids, `(batch, time)`.
        longest: The length of the padded outputs.
        request: The search's limits and constraints, which only `propose` needs.
        attention: Whether the hypotheses get their attention weights.
    """

    def __init__(
        self,
        direction: DirectionGraphs,
        source: np.ndarray,
        longest: int,
        request: Request | None = None,
        attention: bool = False,
    ) -> None:
        self._direction, self._source, self._longest = direction, source, longest
        self._request, self._attention = request, attention
        self.is_backward = bool(direction.backwards)
        self._encoded: Arrays = ()
        self._step_hook = step_hook.get()  # the steps may run in another thread

    def propose(self, options: SearchOptions) -> Hypotheses:
        assert self._request is not None
        step, state = self._stepping(options.slots)
        attention_size = self._source.shape[1] if self._attention else None
        found = loop.search(
            arrays, step, state, self._request, options, self._longest, attention_size
        )
        return left_to_right(arrays, self._direction.backwards, self._source, found)

    def rescore(self, ids: np.ndarray) -> np.ndarray:
        return self.token_scores(ids).sum(-1) if ids.any() else arrays.zeros(ids.shape[:2])

    def token_scores(self, ids: np.ndarray) -> np.ndarray:
        """Return the log-probability of each of `ids`, `(batch, outputs, time)`; 0 for padding."""
        targets = self._reversed_if_backward(ids).T
        step, state = self._stepping(ids.shape[1])
        scores, sentences = np.zeros(targets.shape, np.float32), np.arange(len(ids), dtype=np.int32)
        for time, words in enumerate(targets):
            if not (going := words[:, sentences].any(0)).all():
                sentences, state = sentences[going], tuple(x[:, going] for x in state)
            if not going.any():
                break
            last = targets[time - 1] if time else np.full_like(words, END)
            log_probabilities, state, _ = step(last[:, sentences], state, sentences, time)
            scores[time][:, sentences] = arrays.gather(
                log_probabilities, words[:, sentences], batch_dims=2
            )
        return self._reversed_if_backward(ids, np.where(targets == PAD, 0, scores).T)

    def _reversed_if_backward(
        self, ids: np.ndarray, values: np.ndarray | None = None
    ) -> np.ndarray:
        return reversed_if_backward(arrays, self._direction.backwards, ids, values)

    def _stepping(self, slots: int) -> tuple[Step, Arrays]:
        """Return the step function and the first state, for `slots` hypotheses of each sentence."""
        direction, length = self._direction, np.array(self._longest + 1, np.int32)
        self._encoded = self._encoded or direction.encode(
            self._reversed_if_backward(self._source), length
        )
        whole, first = self._encoded[: direction.contexts], self._encoded[direction.contexts :]
        graph = direction.attend if self._attention else direction.step
        context, selected = whole, (1, len(self._source))

        def step(ids: np.ndarray, state: Arrays, sentences: np.ndarray, time: Any) -> Any:
            if time or slots == 1:
                return advance(ids, state, sentences)
            # A sentence's hypotheses are identical at the first step, so only one is computed.
            results = advance(ids[:1], tuple(x[:1] for x in state), sentences)
            return arrays.map_structure(lambda x: x.repeat(slots, 0), results)

        def advance(ids: np.ndarray, state: Arrays, sentences: np.ndarray) -> Any:
            nonlocal context, selected
            self._step_hook()
            copies = 1 if direction.broadcasts else len(ids)
            if selected != (copies, len(sentences)):  # the batch only ever shrinks
                context = direction.select(np.tile(sentences, copies), *whole)
                selected = copies, len(sentences)
            inputs: Sequence[np.ndarray] = (ids, *state)
            if not direction.broadcasts:
                inputs = [x.reshape(ids.size, *x.shape[2:]) for x in inputs]
            results: Sequence[np.ndarray] = graph(*inputs, *context)
            if not direction.broadcasts:
                results = [x.reshape(*ids.shape, *x.shape[1:]) for x in results]
            following, attention = results[1 : len(inputs)], results[len(inputs) :]
            return results[0], tuple(following), attention[0] if self._attention else ()

        return step, tuple(x[None].repeat(slots, 0) for x in first)
