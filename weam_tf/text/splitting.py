"""The patterns by which tokenizers clean and split a text.

TensorFlow's regular expressions and the `regex` package read them alike.
"""

from weam_tf.base.ids import JOINER, UNKNOWN_WORD

# Text beyond this many characters for each allowed token is cut before it is tokenised.
CHARACTERS_PER_TOKEN = 200
# Stands for `<unk>` while a text is split, so that it stays whole. It is a private-use character.
UNKNOWN_MARK = "\ue000"
# Lone plain spaces are left alone, since nearly all are and rewriting them is slow.
LIKE_A_SPACE = r"[^ \PZ]|[\p{Cc}" + "\ufeff]"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# A letter or digit of a script that has spaces between its words.
IN_WORD = rf"[^\pP\pS\pZ\pC{UNSPACED}]"
HANGUL_SYLLABLE = "[\uac00-\ud7a3]"
# A word between two straight single quotes, with what stands before and after it.
IN_STRAIGHT_QUOTES = r"(^|[^\pL\pM])'([^ ]+?)'($|[^\pL\pM'])"

_ALONE = rf"[^\pL\pM\pN {UNKNOWN_MARK}]|[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]"
# Replacements that put spaces around marks, and a joiner on each side where there was none.
MARKS_APART = (
    (UNKNOWN_WORD, UNKNOWN_MARK),
    (JOINER, "\u25a0"),
    # Cleaning removed all control characters, so these two are free to bracket a mark.
    (rf"((?:{_ALONE})\pM*)", "\x01\\1\x02"),
    ("\x02\x01", "\x01"),
    ("^\x01|\x02$", ""),
    ("\x02? \x01?", " "),
    ("\x01", f" {JOINER}"),
    ("\x02", f"{JOINER} "),
)
MARKS_TOGETHER = (f" ?{JOINER}[ {JOINER}]*", "")

BERT_CLEANING = ((UNKNOWN_WORD, f" {UNKNOWN_MARK} "), (r"\p{Cf}", ""))
# What stands alone in BERT: punctuation, all ASCII symbols, and Chinese characters.
BERT_APART = (
    r"([\pP!-/:-@\[-`{-~" + "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f])",
    r" \1 ",
)
_WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}" + "\u3001-\u303f\uff01-\uff60]"
# Matches cannot overlap, so it takes two passes.
BERT_TOGETHER = [(f"({_WIDE}) ({_WIDE})", r"\1\2")] * 2

# The SentencePiece tokens that carry on the word before them.
CONTINUING_PIECE = f"{IN_WORD}.*"
# GPT-2's, for text with single spaces. No merge of bytes crosses from one match to the next.
BYTE_WORD = r"'s|'t|'re|'ve|'m|'ll|'d| ?\pL+| ?\pN+| ?[^ \pL\pN]+"
# A word takes a turn of the loop for each merge, so a longer one is cut in parts.
LONGEST_BYTE_WORD = 256
# Those that begin with a digit, or with the first byte of a letter.
CONTINUING_BYTES = "[0-9A-Za-z\u00c3-\u00df].*"


def byte_letters() -> list[str]:
    """The printable letter that stands for each byte in a token.

    >>> [byte_letters()[byte] for byte in b"a "]
    ['a', 'Ġ']
    """
    hidden = [*range(33), *range(127, 161), 173]
    return [chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in range(256)]
