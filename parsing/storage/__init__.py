"""Saved parsers: one folder each, with weights for torch or graphs for ONNX Runtime."""
