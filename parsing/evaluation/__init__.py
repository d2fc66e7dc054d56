"""Scores, analyses and significance of parsed trees against gold ones. No torch."""
