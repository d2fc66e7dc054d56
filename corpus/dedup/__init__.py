"""The dedup stage: copies, blocked documents and treebank sentences out, across sources."""
