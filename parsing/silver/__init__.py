"""Distillation: a teacher parses corpus text, for a student to learn from."""
