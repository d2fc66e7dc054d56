# The params of the parser that ships in the package. bundled.sh links the inputs and runs them.
format: 1

sources:
  wikipedia: {location: inputs/corpus/wikipedia, licence: CC BY-SA 3.0, max_bytes: 30000000}
  wikinews: {location: inputs/corpus/wikinews, licence: CC BY 2.5}
  reviews: {location: inputs/corpus/reviews, licence: CC0}
  book-reviews: {location: inputs/corpus/book-reviews, licence: CC BY}
  statutes: {location: inputs/corpus/statutes, licence: Korean government works}

downloads:
  xlm-roberta-base: {model: FacebookAI/xlm-roberta-base, revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089}

treebank:
  train: inputs/train.tsv
  test: inputs/test.tsv
  dev_share: 0.05
  licence: CC BY-SA 4.0

held_out: data/held-out.npy
dedup: {}
vocab: {pieces: 8000}
pack: {}

anchors:
  slots: &slots [content, functional, first, inner, opening, closing]

# Fifty dev sentences cannot tell the late epochs apart, so both parsers keep their last.
parsers:
  teacher:
    encoder: downloads/xlm-roberta-base
    features: {morpheme_width: 48, tag_width: 32, slots: *slots, encoder_layers: 4, freeze: embeddings}
    network: {lstm_layers: 1, lstm_width: 200, distances: true}
    training: {loss: crf, epochs: 10, stop_on: never, batch: 16, learning_rate: 0.002, encoder_learning_rate: 0.00007, averaging: 0.98}
  student:
    silver: data/silver/text
    features: {morpheme_width: 64, tag_width: 16, character_width: 32, slots: *slots, morpheme_dropout: 0.05}
    network: {projection_width: 128, lstm_layers: 2, lstm_width: 80, arc_width: 64, label_width: 24, dropout: 0.1, distances: true}
    training: {loss: crf, soft_targets: true, epochs: 10, stop_on: never, batch: 128, learning_rate: 0.006, betas: [0.9, 0.98], averaging: 0.998, gold_repeats: 10}

silver:
  text:
    teacher: models/parsers/teacher
    sentences: {wikipedia: 34000, wikinews: 6000, reviews: 104000, book-reviews: 8000, statutes: 4000}
    min_confidence: 0.82
    int8: true

exports:
  student: {parser: models/parsers/student}

select: best
