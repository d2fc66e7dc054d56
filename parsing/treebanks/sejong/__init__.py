"""Sejong phrase trees, converted to head-final dependencies between eojeols."""
