# The `encoder` profile: a small encoder, judged by the probe, with no treebank and no parser.
# Every key is explained in gumun's docs/reference.md.
format: 1

sources:
  wikipedia:
    location: https://dumps.wikimedia.org/kowiki/latest/kowiki-latest-pages-articles.xml.bz2
    licence: CC BY-SA 4.0
    max_bytes: 60000000

dedup: {similarity: 0.75, repeated_lines: 10}
vocab: {pieces: 24000, exact: false, sample_bytes: 40000000}
pack: {held_out_share: 0.01}

encoders:
  mini: {preset: albert-slim, steps: 3600, start_from: none}

probe:
  sentences: 3000
  encoders: {}

schedule:
  refresh: 0 3 * * *
  pretrain: 0 5 * * 6
  timezone: Asia/Seoul
release: {min_change: 0.05, continued: false, margin: 0.2}
