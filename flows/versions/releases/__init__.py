"""Releases of a parser or an encoder: the gate, the ledger and rollback."""
