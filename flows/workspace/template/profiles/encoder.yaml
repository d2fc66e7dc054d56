# The `encoder` profile: a small encoder, judged by the probe, with no treebank and no parser.
# Every key is explained in gumun's docs/reference.md.
format: 1

sources: as in cpu.yaml
dedup: as in cpu.yaml
vocab: as in cpu.yaml
pack: as in cpu.yaml
encoders: as in cpu.yaml
probe:
  sentences: 3000
  encoders: {}

schedule:
  refresh: 0 3 * * *
  pretrain: 0 5 * * 6
  timezone: Asia/Seoul
release: {min_change: 0.05, continued: false, margin: 0.2}
