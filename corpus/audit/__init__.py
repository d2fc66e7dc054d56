"""Asking what happened to documents, and how two corpora differ."""
