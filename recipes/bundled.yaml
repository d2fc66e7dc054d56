# The params of the parser that ships in the package. bundled.sh links the inputs and runs them.
format: 1

sources:
  wikipedia: {location: inputs/corpus/wikipedia, licence: CC BY-SA 3.0, max_bytes: 15000000}
  wikinews: {location: inputs/corpus/wikinews, licence: CC BY 2.5}
  reviews: {location: inputs/corpus/reviews, licence: CC0, max_bytes: 8000000}

downloads:
  xlm-roberta-base: {model: FacebookAI/xlm-roberta-base, revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089}

treebank:
  train: inputs/train.tsv
  dev: none
  test: inputs/test.tsv
  dev_share: 0.05
  licence: CC BY-SA 4.0

held_out: data/held-out.npy
dedup: {}
vocab: {pieces: 8000, frozen: none}
pack: {}
encoders: {}
vectors: {}

anchors:
  slots: &slots [content, functional, first, inner, opening, closing]

parsers:
  teacher:
    encoder: downloads/xlm-roberta-base
    vectors: none
    silver: none
    features: {morpheme_width: 48, tag_width: 32, slots: *slots, encoder_layers: 4, freeze: embeddings}
    network: {lstm_layers: 1, lstm_width: 200, distances: true}
    training: {epochs: 6, batch: 16, learning_rate: 0.002, encoder_learning_rate: 0.00009, averaging: 0.98}
  student:
    encoder: none
    vectors: none
    silver: data/silver/text
    features: {morpheme_width: 40, tag_width: 16, character_width: 32, slots: *slots, morpheme_dropout: 0.1}
    network: {lstm_layers: 2, lstm_width: 160, arc_width: 128, label_width: 32, dropout: 0.25, distances: true}
    # Fifty dev sentences cannot tell the late epochs apart.
    training: {epochs: 12, stop_on: never, batch: 48, learning_rate: 0.004, betas: [0.9, 0.98], averaging: 0.998, gold_repeats: 3}

silver:
  text:
    teacher: models/parsers/teacher
    sentences: {wikipedia: 8000, wikinews: 6000, reviews: 18000}

exports:
  student: {parser: models/parsers/student}

select: best
