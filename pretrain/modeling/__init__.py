"""ALBERT and ELECTRA: their layers, losses and initial weights."""
