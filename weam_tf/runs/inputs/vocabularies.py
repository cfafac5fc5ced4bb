"""A new run's tokenizers: learned from its pairs, read from files, or inherited and extended."""

import itertools
import logging
from typing import Any

from weam_tf.answering.word_models import CHARACTER_KINDS
from weam_tf.data import Pairs, Tokenizer
from weam_tf.data.tokenizers import tokenizer_kinds
from weam_tf.data.tokenizers.tokenizer import alphabet_of, tags_in
from weam_tf.runs.settings import SUBWORDS, Settings
from weam_tf.starting_points.starting_point import Tokenizers
from weam_tf.text.cleaning import compiled
from weam_tf.text.pairs import Texts
from weam_tf.text.splitting import IN_STRAIGHT_QUOTES
from weam_tf.text.tags import distinct_tag_sets, tags_of, text_of

log = logging.getLogger(__name__)


def tokenizers_for(pairs: Pairs, settings: Settings, inherited: Tokenizers | None) -> Tokenizers:
    """Return the source and target tokenizers of a new run.

    Args:
        pairs: The training pairs.
        settings: The run's settings.
        inherited: The starting point's tokenizers, if it has any.
    """
    case = None if settings.case == "keep" else settings.case
    texts: Any = map(text_of, pairs.sources) if settings.tags else pairs.sources
    plain = Pairs(map(getattr(str, case), texts) if case else texts, pairs.targets)
    prompt = settings.prompt or ""
    if inherited:
        source, target = _extended_tokenizers(plain, settings, inherited[0].reading(), inherited[1])
    else:
        for_tags = len(tags_in(pairs.sources)) if settings.tags and settings.vocab_size else 0
        source, target = _new_tokenizers(plain, settings, for_tags)
    if settings.tags and (not inherited or settings.add_words or not inherited[0].tagged):
        source = source.with_tags(pairs.sources)
    if settings.shared_vocab:
        target = source.reading()
    if inherited and settings.add_words:
        log.info(
            f"The vocabularies gain {source.vocabulary_size - inherited[0].vocabulary_size:,} and "
            f"{target.vocabulary_size - inherited[1].vocabulary_size:,} ids."
        )
    source = source.reading(case, settings.tags, prompt)
    if inherited and inherited[0].tagged:
        source.tag_sets = distinct_tag_sets([*inherited[0].tag_sets, *map(tags_of, pairs.sources)])
    if source.kind in CHARACTER_KINDS:
        is_quoted = any(map(compiled(IN_STRAIGHT_QUOTES).search, plain.sources))
        source.strips_quotes = not is_quoted and (not inherited or inherited[0].strips_quotes)
    return source, target


def _new_tokenizers(pairs: Pairs, settings: Settings, for_tags: int) -> Tokenizers:
    """Learn tokenizers or read them from files. `for_tags` source ids are left free for tags."""
    kinds = [tokenizer_kinds.KINDS[name] for name in settings.tokenizer_names]
    if files := settings.tokenizer_files:
        return kinds[0].from_file(files[0]), kinds[1].from_file(files[-1])

    def learn(kind: Any, reserved: int, *sides: Texts) -> Tokenizer:
        size = settings.vocab_size and settings.vocab_size - reserved
        if size is None and settings.subwords and kind.kind in SUBWORDS:
            size = settings.subwords + len(alphabet_of(itertools.chain(*sides)))
        texts = sides[0] if len(sides) == 1 else itertools.chain(*sides)
        own = {"byte_pairs": settings.byte_pairs} if kind.kind == "sentencepiece" else {}
        return kind.from_texts(texts, settings.min_count, size, **own)

    if settings.shared_vocab:
        shared = learn(kinds[0], for_tags, pairs.sources, pairs.targets)
        return shared, shared
    return learn(kinds[0], for_tags, pairs.sources), learn(kinds[1], 0, pairs.targets)


def _extended_tokenizers(
    pairs: Pairs, settings: Settings, source: Tokenizer, target: Tokenizer
) -> Tokenizers:
    """Add the pairs' new words to inherited tokenizers, if `settings.add_words` asks for that."""
    if not settings.add_words:
        return source, target
    limits = (settings.min_count, settings.vocab_size)
    if settings.shared_vocab:
        texts = itertools.chain(pairs.sources, pairs.targets, [settings.prompt or ""])
        shared = source.extended(texts, *limits)
        return shared, shared
    return source.extended(pairs.sources, *limits), target.extended(pairs.targets, *limits)
