"""Vocabulary, packing, and ALBERT and ELECTRA pretraining with LAMB."""
