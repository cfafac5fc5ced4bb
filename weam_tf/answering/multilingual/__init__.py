"""A model that was pretrained on many lexicons: its file, and its answers in one language."""
