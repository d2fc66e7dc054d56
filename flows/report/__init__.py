"""report/: one self-contained page, and both papers' tables as Markdown and CSV."""
