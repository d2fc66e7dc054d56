"""Takedown requests, and the documents that they match."""
