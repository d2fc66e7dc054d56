"""The training loop, from a packed corpus to a folder that transformers loads."""
