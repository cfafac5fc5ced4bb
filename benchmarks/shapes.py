"""The sizes that every contender uses."""

WIDTH, LAYERS, DROPOUT = 256, 3, 0.3
BATCH, LENGTH = 64, 16
WORDS = {"Multi30k": 4568, "IWSLT14": 22823}
METHODS = ("teacher-forcing", "weam", "r-weam", "m-weam", "m-weam-capped")
MAX_BUNDLE = 4
# Schedules are held half-way: half the tokens are self-fed, and half the bundles anchor on targets.
PROGRESS = 0.5
# On real batches. A whole loop has as many shapes as `weam train` chooses.
MIN_COUNT, BATCH_TOKENS, BUCKETS, STEPS_A_TURN = 3, 1024, 12, 10
# In decoding, every output is held to this many tokens, so that all contenders do the same work.
OUTPUT_LENGTH, DECODING_BATCH = 14, 64


def flops_per_token(words: int, method: str) -> int:
    """Of the dense products of a training step, for one target token and one source token."""
    encoder = 2 * (WIDTH + WIDTH // 2) * 2 * WIDTH
    decoder = 2 * WIDTH * 4 * WIDTH + 2 * WIDTH * WIDTH
    with_vocabulary = {"teacher-forcing": 3, "m-weam-capped": 1}.get(method, 6)
    # A product is a multiply and an add. A layer's weights take one forward and two backward.
    return 2 * (3 * LAYERS * (encoder + decoder) + with_vocabulary * words * WIDTH)
