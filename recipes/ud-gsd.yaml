# Two parsers for UD Korean-GSD, with no corpus. ud-gsd.sh links the inputs and runs one of them.
format: 1

downloads:
  xlm-roberta-base: {model: FacebookAI/xlm-roberta-base, revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089}

treebank:
  train: inputs/ko_gsd-ud-train.conllu
  dev: inputs/ko_gsd-ud-dev.conllu
  test: inputs/ko_gsd-ud-test.conllu
  licence: CC BY-SA 4.0

anchors:
  slots: &slots [content, functional, first, inner, opening, closing]

parsers:
  biaffine:
    features: {morpheme_width: 40, tag_width: 16, character_width: 32, slots: *slots}
    network: {lstm_layers: 2, lstm_width: 128, arc_width: 128, label_width: 32, dropout: 0.25, distances: true}
    training: {epochs: 12, batch: 32, learning_rate: 0.005, averaging: 0.99}
  xlm-roberta:
    encoder: downloads/xlm-roberta-base
    features: {morpheme_width: 48, tag_width: 32, slots: *slots, encoder_depth: 8, encoder_layers: 4, freeze: embeddings}
    network: {lstm_layers: 1, lstm_width: 200, label_width: 64, dropout: 0.2, distances: true}
    training: {epochs: 3, batch: 12, learning_rate: 0.003, encoder_learning_rate: 0.0001, averaging: 0.99}
