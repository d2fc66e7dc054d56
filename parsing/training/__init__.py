"""Training a parser: setting it up from a treebank, the loop, and its checkpoints."""
