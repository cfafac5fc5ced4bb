"""Callbacks, settings and resumable runs."""
