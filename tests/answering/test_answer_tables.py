"""An export's sorted lexicon finds exactly what a dictionary does."""

from hypothesis import given, settings
from hypothesis import strategies as st

from weam_tf.answering.answer_tables import CountedAnswers, SortedAnswers, sorted_lines
from weam_tf.text.cleaning import clean

# These characters sort on both sides of JSON's own, or end a line somewhere.
TEXTS = st.text('a! "\\,]\t\n\r\x00\x85\u2028é😀', max_size=3)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS, st.sampled_from([1, 0.25, 3]))), st.lists(TEXTS))
def test_both_tables_give_each_answer_its_share(entries, others):
    counted = CountedAnswers()
    for entry in entries:
        counted.add(*entry)
    stored = SortedAnswers(sorted_lines(counted))
    assert sorted(stored) == sorted({x for x, _, _ in entries}) and len(stored) == len(counted)
    for source in [*counted, *others]:
        listed = [(clean(answer), weight) for x, answer, weight in entries if x == source]
        total = sum(weight for _, weight in listed)
        shares = {x: sum(w for y, w in listed if y == x) / total for x, _ in listed}
        wanted = sorted(shares.items(), key=lambda x: -x[1]) or None
        assert counted.get(source) == stored.get(source) == wanted
