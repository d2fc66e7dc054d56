"""LAMB and the learning-rate schedule."""
