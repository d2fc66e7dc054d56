# The `sample` profile: the whole pipeline, offline, in a few minutes.
# Its data is tiny and model-written, so its scores show that the pipeline works and no more.
# Every key is explained in gumun's docs/reference.md. `none` marks an input that is not used.
format: 1

sources:
  articles: {location: sample/corpus/articles, licence: Apache-2.0}
  reviews: {location: sample/corpus/reviews, licence: Apache-2.0}

downloads: {}

treebank:
  train: sample/treebank
  dev: none
  test: none

held_out: data/held-out.npy
dedup: {}
vocab: {pieces: 1500, frozen: none}
pack: {held_out_share: 0.1}

encoders:
  albert: {preset: albert-tiny, start_from: none}
  electra: {preset: electra-tiny, start_from: none}

vectors: {}

parsers:
  biaffine:
    encoder: none
    vectors: none
    features: {morpheme_width: 32, tag_width: 32, slots: [content, functional, first, inner, opening, closing]}
    network: {scorer: biaffine, lstm_layers: 1, lstm_width: 96, arc_width: 64, label_width: 32, distances: true}
    training: {loss: crf, epochs: 20, batch: 16, learning_rate: 0.006}
  specific-abstraction:
    encoder: models/encoders/electra
    vectors: none
    features: {morpheme_width: 32, tag_width: 32, slots: [content, functional, first, inner, opening, closing]}
    network: {scorer: specific-abstraction, lstm_layers: 1, lstm_width: 48, arc_width: 48, transformer_layers: 1, attention_heads: 4, distances: true}
    training: {epochs: 10, batch: 16, learning_rate: 0.006, encoder_learning_rate: 0.001}

select: best
