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

# By default, made-up sources are added until there are this many sources in all. A teacher has
# memorised a small corpus, so only new sources show what else it has learned.
DEFAULT_TOTAL_SOURCES = 8000
# The random splices to try for each made-up source that is wanted.
TRIES_PER_SOURCE = 20

log = logging.getLogger(__name__)


def distilled(pairs: Pairs, flags: TeacherFlags, encoding: str, seed: int) -> Pairs:
    """Return the pairs that a student trains on, with targets written by the teacher.

    Args:
        pairs: The real training pairs. The teacher is given their distinct sources.
        flags: The teacher, the further sources to give it, and whether to keep the real pairs too.
        encoding: The encoding of the files of unlabelled sources.
        seed: The seed for the made-up sources.
    """
    teacher = load(*flags.teacher)
    sources = Texts(dict.fromkeys(text for text in pairs.sources if not is_blank(text)))
    known = len(sources)
    for path in flags.unlabelled:
        for text in read_texts(path, encoding):
            if not is_blank(text):
                sources.append(text)
    listed = len(sources)
    count = max(DEFAULT_TOTAL_SOURCES - listed, 0) if flags.made_up is None else flags.made_up
    for text in (_spliced_tagged if teacher.source.tagged else spliced)(sources, count, seed):
        sources.append(text)
    log.info(
        f"The teacher writes targets for {known:,} training sources, {listed - known:,} "
        f"unlabelled ones and {len(sources) - listed:,} made-up ones."
    )
    targets, cut = Texts(()), 0
    # The teacher's warnings would cite lines that are not those of the user's files.
    for found in teacher.stream(sources, warn=False):
        targets.append(found[0].text if found else "")
        cut += any(best.truncated or not (best.finished or best.unreadable) for best in found[:1])
    if cut:
        log.warning(f"The teacher cut {cut:,} of those sources or of its targets at its limits.")
    for source, target in pairs if flags.keep_targets else ():
        sources.append(source)
        targets.append(target)
    student_pairs = Pairs(sources, targets)
    student_pairs.columns = pairs.columns
    return student_pairs


def _spliced_tagged(sources: Sequence[str], count: int, seed: int) -> list[str]:
    """Splice the texts of tagged sources, leaving the tags whole.

    A made-up text takes the tags of a real source that ends in the same two characters, or else
    those of the first source.
    """
    by_ending = collections.defaultdict(list)
    for source in sources:
        by_ending[text_of(source)[-2:]].append(tags_of(source))
    rng, texts = random.Random(seed), list(dict.fromkeys(filter(None, map(text_of, sources))))
    made = spliced(texts, count, seed)
    return [
        f"{text}\t{rng.choice(by_ending.get(text[-2:]) or [tags_of(sources[0])])}" for text in made
    ]


def spliced(texts: Sequence[str], count: int, seed: int) -> list[str]:
    """Make up to `count` new texts, each the start of one text joined to the end of another.

    The two texts are joined at a unit that both contain. The units are words if most texts have a
    space, and characters otherwise.

    >>> sorted(spliced(["cat", "map"], 9, seed=0))
    ['cap', 'mat']
    """
    if not count or not texts:
        return []
    rng = random.Random(seed)
    sample = rng.sample(texts, min(len(texts), max(count, DEFAULT_TOTAL_SOURCES)))
    space = " " if 2 * sum(" " in text for text in sample) > len(sample) else ""
    rows = [text.split() if space else list(text) for text in sample]
    places = collections.defaultdict(list)
    for row in rows:
        for place, unit in enumerate(row):
            places[unit].append((row, place))
    longest, taken, made = max(map(len, rows)), set(texts), []
    for _ in range(TRIES_PER_SOURCE * count):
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
