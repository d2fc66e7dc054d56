"""Byte-level BPE over morphemes, learnt from a bounded sample of the corpus."""
