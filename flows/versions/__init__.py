"""History: commits of the pipeline's files, the release gate, tags and rollback."""
