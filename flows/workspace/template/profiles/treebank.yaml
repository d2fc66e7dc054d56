# The `treebank` profile: one parser for your trees, with no corpus and no encoder.
# Every key is explained in gumun's docs/reference.md.
format: 1

treebank: {}

parsers:
  biaffine:
    encoder: none
    vectors: none
    silver: none
    start_from: none
    features:
      morpheme_width: 40
      tag_width: 16
      character_width: 32
      slots: [content, functional, first, inner, opening, closing]
    network: {lstm_layers: 2, lstm_width: 128, arc_width: 128, label_width: 32, dropout: 0.25, distances: true}
    training: {loss: auto, epochs: 20, batch: 32, learning_rate: 0.005, averaging: 0.99}

select: best
