"""Finding the source, the tags and the target of a table for which no columns were given."""

from collections.abc import Sequence

from weam_tf.text.formats import kinds
from weam_tf.text.formats.columns import USUAL_NAMES, heading, named_sides
from weam_tf.text.formats.headers import NOTE_WORDS, Header
from weam_tf.text.lexicon_notation import is_marked_as_tags


def find_roles(
    rows: Sequence[list[str]], header: Header | None
) -> tuple[list[int], dict[int, str]] | None:
    """Detect the role of each column from a sample of rows and the header, if there is one.

    Returns the indices of the source, the target and any tags, and a dict from the index of an
    ignored column to the reason. Returns None if the table can be read in more than one way.
    """
    roles = _roles_by_content(rows, header)
    if roles and header:
        places = roles[0]
        names = [header.cells[place] if place < len(header.cells) else "" for place in places[:2]]
        if named_sides(names) == (1, 0):
            places[:2] = places[1], places[0]
    return roles


def _roles_by_content(
    rows: Sequence[list[str]], header: Header | None
) -> tuple[list[int], dict[int, str]] | None:
    columns = kinds.filled_columns(rows)
    names = dict(enumerate(map(heading, header.cells))) if header else {}
    filled = [place for place, cells in enumerate(columns) if cells]
    tags = [at for at in filled if holds_tags(names.get(at, ""), columns[at], len(rows))]
    for usual in USUAL_NAMES:
        if header and header.has(usual):
            sides = list(map(header.place, usual))
            return sides + [place for place in tags if place not in sides], {}
    if len(filled) < 2:
        return [0, 1], {}
    if filled[-1] - filled[0] == 1:
        return filled, {}
    # `--format lexicon` marks its tags, since they may be numbers or the same in every row.
    if filled == [0, 1, 2] and kinds.share(is_marked_as_tags, columns[1]) > 0.5 and not header:
        return [0, 2, 1], {}

    rest = [place for place in range(filled[0], filled[-1] + 1) if place not in tags]
    further = rest[2:]
    reasons: dict[int, str] = {}
    # The surest reasons come first, and none is used once only a pair is left.
    for reason, applies in {
        "empty": lambda at: not columns[at],
        "mostly empty": lambda at: at in further and 2 * len(columns[at]) <= len(rows),
        "credits": lambda at: at in further and kinds.are_credits(columns[at]),
        "the same in every row": lambda at: len(rows) > 1 and len(set(columns[at])) == 1,
        "numbers": lambda at: kinds.are_numbers(columns[at]),
    }.items():
        if len(rest) > 2:
            reasons |= dict.fromkeys(filter(applies, rest), reason)
            rest = [place for place in rest if place not in reasons]
    if len(rest) > 2:
        is_even = len({len(row) for row in rows if len(row) > 1}) == 1
        if not is_even or any(kinds.are_labels(columns[place]) for place in rest):
            return None
        for place in rest[2:]:
            # A heading such as `answer` or `fr` gives a column as good a claim as the first two.
            is_note = not header or not NOTE_WORDS.isdisjoint(names.get(place, "note").split())
            if not is_note or not kinds.are_unique(columns[place]):
                return None
            reasons[place] = "text unique to its row"
    if len(rest) < 2:
        return None
    source, target = (columns[place] for place in rest[:2])
    # In `de, 7, sieben`, the numbers are a side.
    numbers = [place for place, reason in reasons.items() if reason == "numbers"]
    is_between = any(rest[0] < place < rest[1] for place in numbers)
    if numbers and (kinds.are_labels(source) if is_between else kinds.are_languages(source)):
        return None
    # In `id, form, tags` and `form, tags, count`, the tags may be the target.
    like_ids = kinds.are_numbers(source) and kinds.are_unique(source)
    if tags and (like_ids or (tags[0] < rest[1] and kinds.are_numbers(target))):
        return None
    return rest[:2] + tags, reasons


def holds_tags(name: str, cells: Sequence[str], rows: int) -> bool:
    """Return whether a column holds tags. Tags that all rows share are useless and do not count.

    Args:
        name: The column's normalised heading, or `""`.
        cells: The column's non-empty cells in the sample.
        rows: The number of rows in the sample.
    """
    if 10 * len(cells) < rows or (rows > 1 and len(set(cells)) == 1):
        return False
    return kinds.are_tags(cells) or (name == "tags" and len(cells) >= kinds.NEARLY_ALL * rows)
