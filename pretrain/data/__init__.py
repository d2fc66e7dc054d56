"""From the analysed corpus to a vocabulary, a packed corpus and masked batches."""
