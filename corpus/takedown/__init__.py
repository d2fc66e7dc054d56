"""Takedowns: blocking a document from every later build, and purging it from our caches."""
