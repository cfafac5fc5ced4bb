"""Measures a corpus, and picks the settings that no flag gave."""
