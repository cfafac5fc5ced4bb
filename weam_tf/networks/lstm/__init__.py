"""The family `lstm`: the paper's network, with its blocks, its options and its defaults."""
