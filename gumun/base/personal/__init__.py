"""Finding personal data and credentials. Every error passes here, so it needs no library."""
