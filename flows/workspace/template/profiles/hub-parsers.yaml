# What `gumun init --encoder` trains, in every profile but `paper`.
fine-tuned:
  encoder: set by init
  features:
    morpheme_width: 48
    tag_width: 32
    slots: [content, functional, first, inner, opening, closing]
    encoder_layers: 4
    freeze: embeddings
  network: {scorer: biaffine, lstm_layers: 1, lstm_width: 200, distances: true}
  training: {epochs: 10, batch: 16, learning_rate: 0.002, encoder_learning_rate: 0.00007, averaging: 0.98}
