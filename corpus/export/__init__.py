"""The corpus for other tools: as one file, or as a dataset with its card."""
