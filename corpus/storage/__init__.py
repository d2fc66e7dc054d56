"""What a corpus is stored as: shards, the record of decisions, and the cache of both."""
