"""The ids and marks that mean the same in every vocabulary, and the limits on tokens."""

PAD = 0
END = 1
UNKNOWN = 2
FIRST_WORD = 3
# A copying model has this many ids after its vocabulary's, for a source's unknown words.
SPARE_IDS = 32

UNKNOWN_WORD = "<unk>"
# Marks the side of a token where the text had no space.
JOINER = "\uffed"

# The name of both the tokenizer kind and the network that come with a pretrained checkpoint.
PRETRAINED = "pretrained"
# The tokenizer kinds whose unknown token stands for part of a word, and not for a whole word.
SPELLING_KINDS = ("char", "letter", "sentencepiece", PRETRAINED)

# The cases that a tokenizer can fold its input to.
CASES = ("lower", "upper")

MAX_VOCABULARY_SIZE = 300_000
DEFAULT_MAX_LENGTH = 100  # tokens
MAX_LENGTH = 2000  # tokens
