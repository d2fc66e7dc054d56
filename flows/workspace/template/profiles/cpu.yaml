# The `cpu` profile: a small encoder, a parser and its student, within an hour on 2 cores.
# Every key is explained in gumun's docs/reference.md.
format: 1

sources:
  wikipedia:
    location: https://dumps.wikimedia.org/kowiki/latest/kowiki-latest-pages-articles.xml.bz2
    licence: CC BY-SA 4.0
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
vocab: {pieces: 24000, exact: false, sample_bytes: 40000000}
pack: {held_out_share: 0.01}

encoders:
  mini: {preset: albert-slim, steps: 3600, start_from: none}

# A narrow window gives vectors that tell how a morpheme is used, and not what it is about.
vectors:
  counted: {method: neighbours, dimensions: 96, window: 2, max_morphemes: 50000}

# The second parser also learns from the first one's trees of corpus text, and so meets its kinds of sentence.
# It reads many more sentences, so its encoder is frozen, and runs only once for each.
parsers:
  biaffine:
    encoder: models/encoders/mini
    vectors: models/vectors/counted
    silver: none
    start_from: none
    features: {tag_width: 32, slots: [content, functional, first, inner, opening, closing], encoder_layers: 5, freeze: embeddings}
    network: {scorer: biaffine, lstm_layers: 1, lstm_width: 160, arc_width: 128, label_width: 64, dropout: 0.4, distances: true}
    training: {loss: auto, epochs: 12, most_steps: 2500, batch: 16, learning_rate: 0.004, encoder_learning_rate: 0.0005, averaging: 0.99}
  specific-abstraction:
    encoder: models/encoders/mini
    vectors: models/vectors/counted
    silver: data/silver/text
    start_from: none
    features: {tag_width: 32, slots: [content, functional, first, inner, opening, closing], encoder_layers: 5, freeze: encoder}
    network: {scorer: specific-abstraction, lstm_layers: 1, lstm_width: 160, arc_width: 96, transformer_layers: 1, attention_heads: 4, dropout: 0.4, distances: true}
    training: {loss: auto, soft_targets: true, gold_repeats: 4, epochs: 4, most_steps: 2500, batch: 32, learning_rate: 0.004, averaging: 0.99}

silver:
  text: {teacher: models/parsers/biaffine, sentences: 14000, min_eojeols: 4, max_eojeols: 25}

select: best

schedule:
  refresh: 0 3 * * *
  pretrain: 0 5 * * 6
  timezone: Asia/Seoul
release: {min_change: 0.05, continued: false, margin: 0.2}
