"""The ids and marks that mean the same in every vocabulary, and the limits on tokens."""

PAD = 0
END = 1
UNKNOWN = 2
FIRST_WORD = 3
# A copying model has this many ids after its vocabulary's, for a source's unknown words.
SPARE_IDS = 32

UNKNOWN_WORD = "<unk>"
# On the side of a token where the text had no space.
JOINER = "\uffed"

# The kind of tokenizer, and the network, that come with a checkpoint.
PRETRAINED = "pretrained"
# The tokenizers whose unknown word is only some letters of a word.
SPELLING_KINDS = ("char", "letter", "sentencepiece", PRETRAINED)

# Those that a tokenizer can fold its input to.
CASES = ("lower", "upper")

MAX_VOCABULARY_SIZE = 300_000
DEFAULT_MAX_LENGTH = 100
MAX_LENGTH = 2000
