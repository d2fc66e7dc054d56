"""Finding and masking personal data in documents."""
