# The `gpu` profile: ELECTRA on all of Wikipedia, and two parsers, in hours on one GPU.
# Every key is explained in gumun's docs/reference.md.
format: 1

sources:
  wikipedia:
    location: https://dumps.wikimedia.org/kowiki/latest/kowiki-latest-pages-articles.xml.bz2
    licence: CC BY-SA 4.0

downloads:
  klue-train: {url: "https://raw.githubusercontent.com/KLUE-benchmark/KLUE/3efd98708a40ff49251fddde35453f8fbb11f536/klue_benchmark/klue-dp-v1.1/klue-dp-v1.1_train.tsv"}
  klue-dev: {url: "https://raw.githubusercontent.com/KLUE-benchmark/KLUE/3efd98708a40ff49251fddde35453f8fbb11f536/klue_benchmark/klue-dp-v1.1/klue-dp-v1.1_dev.tsv"}

# KLUE's own test set is hidden, so its dev set stands in.
treebank:
  train: downloads/klue-train
  test: downloads/klue-dev
  licence: CC BY-SA 4.0

held_out: data/held-out.npy
dedup: {similarity: 0.75, repeated_lines: 10}
vocab: {pieces: 32001}
pack: {held_out_share: 0.01}

# The preset's own recipe is a million small steps. This one reads 3.3 billion tokens.
encoders:
  electra:
    preset: electra-small
    steps: 50000
    batch: 512
    learning_rate: 0.003
    warmup_share: 0.05
    long_share: 0.1
    long_learning_rate: 0.001

anchors:
  features: &features
    morpheme_width: 48
    tag_width: 32
    slots: [content, functional, first, inner, opening, closing]
    encoder_layers: 4
  training: &training
    {epochs: 30, batch: 32, learning_rate: 0.001, encoder_learning_rate: 0.0002, averaging: 0.99}

parsers:
  biaffine:
    encoder: models/encoders/electra
    features: *features
    network: {scorer: biaffine, lstm_layers: 2, lstm_width: 256, distances: true}
    training: *training
  specific-abstraction:
    encoder: models/encoders/electra
    features: *features
    network: {scorer: specific-abstraction, lstm_layers: 1, transformer_layers: 2, distances: true}
    training: *training

select: best

schedule:
  refresh: 0 3 * * *
  pretrain: 0 5 * * 6
  timezone: Asia/Seoul
release: {min_change: 0.05, continued: false, margin: 0.2}

compute: {device: auto, processes: 1}
