"""T5 and BART, from their published checkpoints."""
