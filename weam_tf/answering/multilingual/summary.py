"""What `weam info` says of a pretrained model for words."""

from weam_tf.answering.multilingual.words_file import WordsFile
from weam_tf.evaluation.intervals import described_accuracy
from weam_tf.text.inventories import language_of


def words_summary(file: WordsFile) -> dict[str, str]:
    """Return the facts that `weam info` prints above the table of lexicons, by their headings."""
    facts, size = file.description, file.path.stat().st_size
    return {
        "Model": f"a pretrained model for words in format {facts['format_version']}, "
        f"{size / 1e6:.1f} MB",
        "Knows": f"{len(facts['lexicons']):,} lexicons of {len(facts['languages']):,} languages",
        "Licence": facts["licence"],
    }


def lexicon_table(file: WordsFile) -> list[str]:
    """Return a line for each lexicon, with its language, its size and its held-out accuracy."""
    rows = [("Lexicon", "Language", "Words", "Accuracy on held-out words")]
    for name, facts in file.description["lexicons"].items():
        right, asked = facts["right"], facts["held_out"]
        accuracy = "not measured"
        if asked:
            accuracy = f"{right / asked:4.0%}: {described_accuracy(100 * right / asked, asked)}"
        names = file.description["languages"][language_of(name)]
        rows.append((name, names[0] if names else "", f"{facts['words']:,}", accuracy))
    a, b, c = (max(len(row[column]) for row in rows) for column in range(3))
    return [f"{row[0]:{a}}  {row[1]:{b}}  {row[2]:>{c}}  {row[3]}" for row in rows]
