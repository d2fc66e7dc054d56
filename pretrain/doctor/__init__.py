"""Trying pretraining on this machine: whether it is right, what fits, and how long it takes."""
