# The `cpu` profile: a small encoder and two parsers, within an hour on 2 cores.
# Every key is explained in gumun's docs/reference.md.
format: 1

sources:
  wikipedia:
    location: https://dumps.wikimedia.org/kowiki/latest/kowiki-latest-pages-articles.xml.bz2
    licence: CC BY-SA 4.0
    cleaning: {drop_junk: true}
    max_bytes: 60000000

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
vocab: {pieces: 24000, sample_bytes: 40000000}
pack: {held_out_share: 0.01}

encoders:
  mini: {preset: albert-slim}

# A narrow window gives vectors that tell how a morpheme is used, and not what it is about.
vectors:
  counted: {method: neighbours, dimensions: 96, window: 2, max_morphemes: 50000}

anchors:
  features: &features
    morpheme_width: 48
    tag_width: 32
    slots: [content, functional, first, inner, opening, closing]
    encoder_layers: 3
  training: &training
    {loss: auto, epochs: 15, most_steps: 2500, batch: 16, learning_rate: 0.004, encoder_learning_rate: 0.0005, averaging: 0.99}

parsers:
  biaffine:
    encoder: models/encoders/mini
    vectors: models/vectors/counted
    features: *features
    network: {scorer: biaffine, lstm_layers: 2, lstm_width: 128, arc_width: 128, label_width: 64, distances: true}
    training: *training
  specific-abstraction:
    encoder: models/encoders/mini
    vectors: models/vectors/counted
    features: *features
    network: {scorer: specific-abstraction, lstm_layers: 1, lstm_width: 128, arc_width: 96, transformer_layers: 1, attention_heads: 4, distances: true}
    training: *training

select: best

schedule:
  refresh: 0 3 * * *
  pretrain: 0 5 * * 6
  timezone: Asia/Seoul
release: {min_change: 0.05, continued: false, margin: 0.2}
