"""The patterns by which tokenizers clean and split a text.

TensorFlow's regular expressions and the `regex` package read them alike.
"""

from weam_tf.base.ids import JOINER, UNKNOWN_WORD

# Text beyond this many characters for each allowed token is cut before it is tokenised.
CHARACTERS_PER_TOKEN = 200
# Stands for `<unk>` while a text is split, so that it stays whole. It is a private-use character.
UNKNOWN_MARK = "\ue000"
# Matches what cleaning turns into a space: other separators, controls and the byte order mark.
# Plain spaces are not matched, since nearly all spaces are plain and rewriting them is slow.
LIKE_A_SPACE = r"[^ \PZ]|[\p{Cc}" + "\ufeff]"
# The scripts that are written without spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# A letter or digit of a script that has spaces between its words.
IN_WORD = rf"[^\pP\pS\pZ\pC{UNSPACED}]"
HANGUL_SYLLABLE = "[\uac00-\ud7a3]"
# A word between two straight single quotes, with what stands before and after it.
IN_STRAIGHT_QUOTES = r"(^|[^\pL\pM])'([^ ]+?)'($|[^\pL\pM'])"

# Matches a character that is a token by itself, such as punctuation or a Chinese character.
_SINGLE_CHARACTER_TOKEN = rf"[^\pL\pM\pN {UNKNOWN_MARK}]|[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]"
# Replacements that put spaces around punctuation marks, and a joiner on each side of a mark that
# had no space.
MARKS_APART = (
    (UNKNOWN_WORD, UNKNOWN_MARK),
    (JOINER, "\u25a0"),
    # Cleaning removed all control characters, so these two are free to bracket a mark.
    (rf"((?:{_SINGLE_CHARACTER_TOKEN})\pM*)", "\x01\\1\x02"),
    ("\x02\x01", "\x01"),
    ("^\x01|\x02$", ""),
    ("\x02? \x01?", " "),
    ("\x01", f" {JOINER}"),
    ("\x02", f"{JOINER} "),
)
# The replacement that removes the joiners and the spaces beside them.
MARKS_TOGETHER = (f" ?{JOINER}[ {JOINER}]*", "")

# Replacements that keep `<unk>` whole and remove format characters.
BERT_CLEANING = ((UNKNOWN_WORD, f" {UNKNOWN_MARK} "), (r"\p{Cf}", ""))
# Puts spaces around what BERT splits off: punctuation, all ASCII symbols and Chinese characters.
BERT_APART = (
    r"([\pP!-/:-@\[-`{-~" + "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f])",
    r" \1 ",
)
_CJK_CHARACTER = r"[\p{Han}\p{Hiragana}\p{Katakana}" + "\u3001-\u303f\uff01-\uff60]"
# Removes spaces between Chinese or Japanese characters. Matches cannot overlap, so the rule is
# applied twice.
BERT_TOGETHER = [(f"({_CJK_CHARACTER}) ({_CJK_CHARACTER})", r"\1\2")] * 2

# Matches the SentencePiece tokens that continue the previous word.
CONTINUING_PIECE = f"{IN_WORD}.*"
# GPT-2's pattern for words, for text with single spaces. No byte-pair merge crosses two matches.
BYTE_WORD = r"'s|'t|'re|'ve|'m|'ll|'d| ?\pL+| ?\pN+| ?[^ \pL\pN]+"
# Each merge in a word costs a loop iteration, so a word of more bytes is cut into parts.
MAX_BYTE_WORD_LENGTH = 256
# Matches the byte-level tokens that continue a word: they begin with a digit or with the first byte
# of a letter.
CONTINUING_BYTES = "[0-9A-Za-z\u00c3-\u00df].*"


def byte_letters() -> list[str]:
    """Return the printable character that represents each byte in a byte-level token.

    >>> [byte_letters()[byte] for byte in b"a "]
    ['a', 'Ġ']
    """
    unprintable = [*range(33), *range(127, 161), 173]
    return [
        chr(256 + unprintable.index(byte) if byte in unprintable else byte) for byte in range(256)
    ]
