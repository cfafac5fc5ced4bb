"""Sequence-level distillation (Kim and Rush 2016): a teacher writes the student's targets."""

import collections
import logging
import random
from collections.abc import Sequence

from weam_tf.data import Pairs
from weam_tf.inference import load
from weam_tf.runs.settings import TeacherFlags
from weam_tf.text.lines import is_blank
from weam_tf.text.pairs import Texts
from weam_tf.text.segments import read_texts
from weam_tf.text.tags import tags_of, text_of

# A teacher knows a small corpus by heart, so only new sources show what else it has learned.
ENOUGH_SOURCES = 8000
TRIES_A_SOURCE = 20

log = logging.getLogger(__name__)


def taught(pairs: Pairs, flags: TeacherFlags, encoding: str, seed: int) -> Pairs:
    """The pairs that a student trains on in place of `pairs`."""
    teacher = load(*flags.teacher)
    sources = Texts(dict.fromkeys(text for text in pairs.sources if not is_blank(text)))
    known = len(sources)
    for path in flags.unlabelled:
        for text in read_texts(path, encoding):
            if not is_blank(text):
                sources.append(text)
    listed = len(sources)
    count = max(ENOUGH_SOURCES - listed, 0) if flags.made_up is None else flags.made_up
    for text in (_spliced_tagged if teacher.source.tagged else spliced)(sources, count, seed):
        sources.append(text)
    log.info(
        f"The teacher writes targets for {known:,} training sources, {listed - known:,} "
        f"unlabelled ones and {len(sources) - listed:,} made-up ones."
    )
    targets, cut = Texts(()), 0
    for found in teacher.stream(sources, warn=False):  # its lines are none of the user's
        targets.append(found[0].text if found else "")
        cut += any(best.truncated or not (best.finished or best.unreadable) for best in found[:1])
    if cut:
        log.warning(f"The teacher cut {cut:,} of those sources or of its targets at its limits.")
    for source, target in pairs if flags.keep_targets else ():
        sources.append(source)
        targets.append(target)
    lesson = Pairs(sources, targets)
    lesson.columns = pairs.columns
    return lesson


def _spliced_tagged(sources: Sequence[str], count: int, seed: int) -> list[str]:
    """Tags stay whole. A made-up text takes those of a real one that ends as it does."""
    by_ending = collections.defaultdict(list)
    for source in sources:
        by_ending[text_of(source)[-2:]].append(tags_of(source))
    rng, texts = random.Random(seed), list(dict.fromkeys(filter(None, map(text_of, sources))))
    made = spliced(texts, count, seed)
    return [
        f"{text}\t{rng.choice(by_ending.get(text[-2:]) or [tags_of(sources[0])])}" for text in made
    ]


def spliced(texts: Sequence[str], count: int, seed: int) -> list[str]:
    """Up to `count` new texts. Each turns from one text into another at a unit that both hold.

    >>> sorted(spliced(["cat", "map"], 9, seed=0))
    ['cap', 'mat']
    """
    if not count or not texts:
        return []
    rng = random.Random(seed)
    sample = rng.sample(texts, min(len(texts), max(count, ENOUGH_SOURCES)))
    space = " " if 2 * sum(" " in text for text in sample) > len(sample) else ""
    rows = [text.split() if space else list(text) for text in sample]
    places = collections.defaultdict(list)
    for row in rows:
        for place, unit in enumerate(row):
            places[unit].append((row, place))
    longest, taken, made = max(map(len, rows)), set(texts), []
    for _ in range(TRIES_A_SOURCE * count):
        first = rng.choice(rows)
        cut = rng.randrange(len(first))
        second, place = rng.choice(places[first[cut]])
        units = [*first[:cut], *second[place:]]
        text = space.join(units)
        if cut and place + 1 < len(second) and len(units) <= longest and text not in taken:
            taken.add(text)
            made.append(text)
        if len(made) == count:
            break
    return made
