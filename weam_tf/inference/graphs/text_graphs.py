"""Search and scoring from strings to strings, as TensorFlow operations.

`TextModel` and the SavedModel both run these, so they cannot disagree.
"""

import dataclasses
from typing import Any

import numpy as np
import tensorflow as tf

from weam_tf.base.errors import InputError
from weam_tf.base.ids import END, MAX_LENGTH, PAD, UNKNOWN
from weam_tf.data import CharTokenizer, Tokenizer
from weam_tf.data.spare_ids import ids_for_copying, tokens_of_ids
from weam_tf.data.tokenizers import tags
from weam_tf.data.tokenizers.tokenizer import clean
from weam_tf.decoding.bounds import Bounds
from weam_tf.decoding.budget import Sizes
from weam_tf.decoding.length_prior import LengthPrior
from weam_tf.decoding.loop import search
from weam_tf.decoding.pooling import search_both_directions
from weam_tf.decoding.records import Hypotheses, Request
from weam_tf.inference.graphs import budget, whole_words
from weam_tf.inference.graphs.decoder import NetworkDecoder, directions, token_scores
from weam_tf.models import NetworkModel
from weam_tf.networks.network import Network
from weam_tf.networks.searching import search_step
from weam_tf.ops import arrays, random_bits
from weam_tf.settings.search import SearchOptions
from weam_tf.text.lines import INVISIBLE
from weam_tf.text.splitting import CHARACTERS_PER_TOKEN

Tensors = dict[str, tf.Tensor]

# Under XLA, source lengths are padded to a multiple of this, and output lengths of twice this.
XLA_LENGTH_STEP = 16


@dataclasses.dataclass(frozen=True)
class Graphs:
    """A model with its tokenizers and search settings, whose methods build TensorFlow graphs."""

    model: NetworkModel
    source: Tokenizer
    target: Tokenizer
    max_source_length: int
    temperature: Any
    length_prior: LengthPrior | None
    ranks_by_raw_logits: bool = False
    # Overrides the options' seed, so that one traced graph serves every seed.
    seed: tf.Tensor = None

    def search_texts(
        self,
        texts: tf.Tensor,
        options: SearchOptions,
        *,
        numbers: tf.Tensor = None,
        prefixes: tf.Tensor = None,
        noise: tf.Tensor = None,
        attention: bool = False,
        xla: bool = False,
    ) -> Tensors:
        """Search from a batch of strings to strings.

        Args:
            numbers: The sentences' positions in the whole input, which key their random draws.
            prefixes: The text that each output must start with.
            noise: The standard deviation of the noise that is added to the decoder's inputs.
            attention: Whether to keep the attention weights.
            xla: Whether to compile the search with XLA.

        Returns:
            The fields of `Hypotheses`, and `text`, `tokens`, `source_tokens`, `unknown`,
                `truncated`.
        """
        source_tokens, source, truncated = read(self.source, texts, self.max_source_length)
        unknown, source = source == UNKNOWN, self._guessed(source_tokens, source)
        forced = banned = None
        if prefixes is not None:
            forced_tokens, forced, _ = read(self.target, prefixes, MAX_LENGTH)
            spare = self.model.network.spare_ids
            banned = whole_words.banned_after_prefixes(self.target, forced_tokens, spare)
        if self.model.network.spare_ids and forced is None:
            (source,) = self._ids_for_copying(source_tokens)
        elif self.model.network.spare_ids:
            source, forced = self._ids_for_copying(source_tokens, forced_tokens)
        attention |= options.unknown == "copy"
        # The whole beam is ranked, since several of its hypotheses may spell the same text.
        deduplicates = options.n_best > 1 and not options.sample
        wider = dataclasses.replace(options, n_best=options.slots) if deduplicates else options
        found = self.search_ids(source, wider, numbers, forced, noise, attention, xla, banned)

        if self.model.network.spare_ids:
            tokens = tokens_of_ids(self.target, found.ids, source, source_tokens)
        else:
            tokens = self.target.tokens_of(found.ids)
        if options.unknown == "copy":
            words = whole_words.to_copy(self.source, self.target, source_tokens)
            weights = found.attention[..., : tf.shape(words)[1]]  # XLA's source is padded further
            weights = tf.where(whole_words.copyable(words, source_tokens), weights, -1)
            copied = tf.gather(words, tf.argmax(weights, -1), batch_dims=1)
            tokens = tf.where(found.ids == UNKNOWN, copied, tokens)
        batch, _, length = tf.unstack(tf.shape(tokens))
        if forced is not None:
            # A forced word keeps its spelling even if it is not in the vocabulary.
            given = tf.pad(forced_tokens, [[0, 0], [0, length]], constant_values="")
            tokens = tf.where(given[:, None, :length] == "", tokens, given[:, None, :length])
        lengths = tf.reshape(found.lengths, [-1])
        rows = tf.RaggedTensor.from_tensor(tf.reshape(tokens, (-1, length)), lengths)
        text = tf.reshape(self.target.join(rows), (batch, wider.n_best))
        if deduplicates:
            found, text, tokens = whole_words.distinct(found, text, tokens, options.n_best)
        return {
            **found._asdict(),
            "text": text,
            "unknown": unknown,
            "tokens": tokens,
            "source_tokens": source_tokens,
            "truncated": truncated,
        }

    def search_ids(
        self,
        source: tf.Tensor,
        options: SearchOptions,
        numbers: tf.Tensor = None,
        prefixes: tf.Tensor = None,
        noise: tf.Tensor = None,
        attention: bool = False,
        xla: bool = False,
        banned_after_prefix: tf.Tensor = None,
    ) -> Hypotheses:
        """Search from padded source ids, `(batch, time)`.

        `prefixes` and `banned_after_prefix` are as in `Request`, and the rest as in `search_texts`.
        """
        bounds = self.bounds()
        bounds.check(options, attention)
        if options.sample_latent and not self.model.network.latent_size:
            raise InputError("This model has no VAE seed to sample. Train one with --start vae.")
        numbers = tf.range(tf.shape(source)[0]) if numbers is None else numbers
        keys = random_bits.derive(options.seed if self.seed is None else self.seed, numbers)
        request = bounds.request(arrays, source, options, keys, prefixes, banned_after_prefix)
        longest = tf.maximum(tf.reduce_max(request.limits), 1)
        if not xla:
            return self._search(source, request, longest, options, noise, attention, shrink=True)

        # XLA compiles for each shape, so lengths are rounded up.
        source = tf.pad(source, [[0, 0], [0, -tf.shape(source)[1] % XLA_LENGTH_STEP]])
        room = tf.zeros(longest + -longest % (2 * XLA_LENGTH_STEP))

        @tf.function(jit_compile=True, autograph=False)
        def compiled(source: tf.Tensor, request: Request, room: tf.Tensor) -> Hypotheses:
            return self._search(source, request, tf.size(room), options, noise, attention, False)

        return compiled(source, request, room)

    def sizes(self) -> Sizes:
        """Return how many numbers the network holds for one hypothesis."""
        return budget.sizes_of(self.model.network, self.max_source_length)

    def bounds(self) -> Bounds:
        """Return the model's limits on the length and the ids of its outputs."""
        network, masks = self.model.network, (self.target.tag_mask, self.target.blank_mask)
        never, blank = (np.pad(mask, (0, network.spare_ids)) for mask in masks)
        calibration = self.temperature if self.ranks_by_raw_logits else None
        limits = self.max_source_length, self.length_prior
        return Bounds(*limits, never, blank, network.attends, calibration)

    def _search(
        self,
        source: tf.Tensor,
        request: Request,
        longest: tf.Tensor,
        options: SearchOptions,
        noise: tf.Tensor | None,
        attention: bool,
        shrink: bool,
    ) -> Hypotheses:
        def search_by(network: Network, source: tf.Tensor, options: SearchOptions) -> Hypotheses:
            latent = {}
            if options.sample_latent:
                keys = random_bits.derive(request.keys, -1)
                latent["noise"] = random_bits.normal(keys, [network.latent_size])
            context = network.encode(source, False, **latent)

            def input_noise(sentences: tf.Tensor, time: tf.Tensor) -> tf.Tensor:
                keys = random_bits.derive(random_bits.gathered(request.keys, sentences), -2, time)
                return noise * random_bits.normal(keys, [network.embeddings.shape[1]])

            step, state = search_step(
                network, context, options.slots, longest, shrink, self.temperature,
                None if noise is None else input_noise,
            )  # fmt: skip
            attention_size = tf.shape(source)[1] if attention else None
            return search(arrays, step, state, request, options, longest, attention_size, shrink)

        networks = directions(self.model.network)
        decoders = [NetworkDecoder(each, source, self.temperature, search_by) for each in networks]
        return search_both_directions(arrays, decoders, request, options, shrink)

    def logits(self, sources: tf.Tensor, targets: tf.Tensor) -> Tensors:
        """Return the teacher-forced, uncalibrated `logits`, and the target `ids` with the end."""
        source, outputs = self._read_pairs(sources, targets)
        logits = self.model.logits({"source": source, "target": outputs["ids"]})
        return {**outputs, "logits": tf.cast(logits, tf.float32)}

    def score_texts(self, sources: tf.Tensor, targets: tf.Tensor) -> Tensors:
        """Return the log-probability of each target and of its tokens, with both sides' tokens."""

        def scores(source: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
            return token_scores(self.model.network, source, ids, self.temperature)

        source, outputs = self._read_pairs(sources, targets)
        positions = self.sizes().positions_within_budget()
        by_token = budget.by_length(scores, source, outputs["ids"], positions)
        return {
            **outputs,
            "token_log_probabilities": by_token,
            "log_probability": tf.reduce_sum(by_token, axis=1),
        }

    def _read_pairs(self, sources: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, Tensors]:
        source_tokens, source, source_cut = read(self.source, sources, self.max_source_length)
        unknown, source = source == UNKNOWN, self._guessed(source_tokens, source)
        tokens, ids, target_cut = read(self.target, targets, MAX_LENGTH)
        if self.model.network.spare_ids:
            source, ids = self._ids_for_copying(source_tokens, tokens)
        lengths = tf.reduce_sum(tf.cast(ids != PAD, tf.int32), axis=1, keepdims=True)
        ids = tf.pad(ids, [[0, 0], [0, 1]])
        ids = tf.where(tf.range(tf.shape(ids)[1]) == lengths, END, ids)
        return source, {
            "ids": ids,
            "tokens": tokens,
            "source_tokens": source_tokens,
            "unknown": unknown,
            "truncated": source_cut | target_cut,
        }

    def _guessed(self, tokens: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
        """Replace the id of each unknown letter by the id of that letter without its accents."""
        if not isinstance(self.source, CharTokenizer):
            return ids
        return tf.where(ids == UNKNOWN, self.source.ids_without_accents(tokens), ids)

    def _ids_for_copying(self, *sides: tf.Tensor) -> list[tf.Tensor]:
        ragged = ids_for_copying(self.target, *map(tf.RaggedTensor.from_tensor, sides))
        pairs = zip(ragged, sides, strict=True)
        return [tf.reshape(ids.flat_values, tf.shape(tokens)) for ids, tokens in pairs]


def read(tokenizer: Tokenizer, texts: tf.Tensor, limit: int) -> tuple[tf.Tensor, ...]:
    """Return the texts' padded tokens and ids, at most `limit` each, and whether each was cut."""
    texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
    texts, listed = tags.parted(texts) if tokenizer.tagged else (texts, None)
    short = tf.strings.substr(texts, 0, limit * CHARACTERS_PER_TOKEN, unit="UTF8_CHAR")
    tokens = tokenizer.split(short if listed is None else with_tags(short, listed))
    lengths = tf.cast(tokens.row_lengths(), tf.int32)
    shape = [tf.size(texts), tf.clip_by_value(tf.reduce_max(lengths), 1, limit)]
    tokens = tf.ensure_shape(tokens.to_tensor("", shape=shape), [None, None])
    ids = tf.where(tokens == "", PAD, tokenizer.ids_of(tokens))
    return tokens, ids, (lengths > limit) | (short != texts)


def with_tags(texts: tf.Tensor, listed: tf.Tensor) -> tf.Tensor:
    """Join texts and their tags. The assertion is TF Serving's only way to refuse missing tags."""
    nothing = f"(?:{INVISIBLE}|[;,()])*"
    lacking = tf.strings.regex_full_match(listed, nothing) & (clean(texts) != "")
    message = "This model needs a tab and tags after each text. They are missing from input"
    check = tf.debugging.Assert(~tf.reduce_any(lacking), [message, tf.where(lacking)[:, 0] + 1])
    with tf.control_dependencies([check]):
        return texts + "\t" + listed
