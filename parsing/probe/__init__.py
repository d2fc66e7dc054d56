"""Scoring any encoder by what a small head learns from its frozen states."""
