"""Static vectors for morphemes, built in bounded memory."""
