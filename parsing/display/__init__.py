"""Parsed sentences for people and programs to read."""
