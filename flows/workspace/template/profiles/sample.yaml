# The `sample` profile: the whole pipeline, offline, in a few minutes.
# Its data is tiny and model-written, so its scores show that the pipeline works and no more.
# Every key is explained in gumun's docs/reference.md. `none` marks an input that is not used.
format: 1

sources:
  articles: {location: sample/corpus/articles, licence: Apache-2.0}
  reviews: {location: sample/corpus/reviews, licence: Apache-2.0}

treebank:
  train: sample/treebank
  licence: Apache-2.0

held_out: data/held-out.npy
dedup: {similarity: 0.75, repeated_lines: 10}
vocab: {pieces: 1500}
pack: {held_out_share: 0.1}

encoders:
  albert: {preset: albert-tiny, start_from: none}
  electra: {preset: electra-tiny, start_from: none}

vectors:
  glove: {dimensions: 16, min_count: 2, epochs: 10}

# One parser of every family.
parsers:
  biaffine:
    encoder: none
    vectors: none
    silver: none
    start_from: none
    features: {morpheme_width: 16, tag_width: 32, slots: [content, functional, first, inner, opening, closing]}
    network: {scorer: biaffine, lstm_layers: 1, lstm_width: 96, arc_width: 64, label_width: 32, distances: true}
    training: {loss: crf, epochs: 20, batch: 16, learning_rate: 0.006}
  specific-abstraction:
    encoder: models/encoders/electra
    vectors: none
    silver: none
    start_from: none
    features: {morpheme_width: 16, tag_width: 32, slots: [content, functional, first, inner, opening, closing]}
    network: {scorer: specific-abstraction, lstm_layers: 1, lstm_width: 48, arc_width: 48, transformer_layers: 1, attention_heads: 4, distances: true}
    training: {loss: mgp, epochs: 12, batch: 16, learning_rate: 0.006, encoder_learning_rate: 0.001}
  non-autoregressive:
    encoder: models/encoders/albert
    vectors: none
    silver: none
    start_from: none
    features: {morpheme_width: 16, tag_width: 32, slots: [content, functional, first, inner, opening, closing]}
    network: {scorer: non-autoregressive, lstm_layers: 1, lstm_width: 48, arc_width: 48, transformer_layers: 1, attention_heads: 4, distances: true}
    training: {loss: ce, epochs: 12, batch: 16, learning_rate: 0.006, encoder_learning_rate: 0.001}
  pointer:
    encoder: none
    vectors: models/vectors/glove
    silver: none
    start_from: none
    features: {tag_width: 32, character_width: 32, slots: [content, functional, first, inner, opening, closing]}
    network: {scorer: pointer, lstm_layers: 1, lstm_width: 64, arc_width: 64, label_width: 32, distances: true}
    training: {loss: hinge, epochs: 15, batch: 16, learning_rate: 0.006}
    decoder: beam
  student:
    encoder: none
    vectors: none
    silver: data/silver/text
    start_from: none
    features: {morpheme_width: 16, tag_width: 32, slots: [content, functional, first, inner, opening, closing]}
    network: {scorer: bilinear, lstm_layers: 1, lstm_width: 64, arc_width: 64, label_width: 32, distances: true}
    training: {loss: hinge, epochs: 12, batch: 16, learning_rate: 0.006}

silver:
  text:
    teacher: models/parsers/biaffine
    sentences: {articles: 150, reviews: 100}

exports:
  student: {parser: models/parsers/student}

select: best

schedule:
  refresh: 0 3 * * *
  pretrain: 0 5 * * 6
  timezone: Asia/Seoul
release: {min_change: 0.05, continued: false, margin: 0.2}
