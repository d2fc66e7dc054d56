"""The clean stage: the documents of one source, rewritten, filtered and cut into shards."""
