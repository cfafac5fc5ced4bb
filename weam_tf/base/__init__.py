"""Errors, special ids, atomic files, locks, memory and cores."""
