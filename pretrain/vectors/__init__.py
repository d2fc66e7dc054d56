"""Fixed vectors for morphemes, in memory that the corpus does not set."""
