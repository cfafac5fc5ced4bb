"""The token ids that mean the same in every vocabulary, and the limits on tokens."""

PAD = 0
END = 1
UNKNOWN = 2
FIRST_WORD = 3

MAX_VOCABULARY_SIZE = 250_000
DEFAULT_MAX_LENGTH = 100
MAX_LENGTH = 2000
