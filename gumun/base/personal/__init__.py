"""Finding personal data and credentials. Every error message passes here, so it needs no library."""
