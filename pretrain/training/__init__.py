"""ALBERT and ELECTRA, from a packed corpus to a folder that transformers loads."""
