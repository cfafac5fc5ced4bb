"""How a batch becomes a loss: one objective a file, each written against `Network` alone."""
