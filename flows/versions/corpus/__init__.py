"""Versions of the corpus: naming, reading and restoring them, and takedowns."""
