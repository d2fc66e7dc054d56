"""Treebanks, parser models, decoders, training, scoring and inference."""
