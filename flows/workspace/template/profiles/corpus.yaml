# The `corpus` profile: collect, clean and deduplicate Korean text. It trains nothing.
# Add a source with `gumun source add`. Every key is explained in gumun's docs/reference.md.
format: 1

sources: {}

dedup: {similarity: 0.75, repeated_lines: 10}
refresh: {max_shrink: 0.2}
schedule: {refresh: 0 3 * * *, timezone: Asia/Seoul}
