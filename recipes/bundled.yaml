# The params of the parser that ships in the package. bundled.sh links the inputs and runs them.
format: 1

sources:
  wikipedia: {location: inputs/data/corpus/wikipedia, licence: CC BY-SA 3.0, max_bytes: 60000000}
  wikinews: {location: inputs/data/corpus/wikinews, licence: CC BY 2.5}
  news: {location: inputs/data/genres/news, licence: CC BY-SA 4.0}
  reviews: {location: inputs/data/corpus/reviews, licence: CC0}
  book-reviews: {location: inputs/data/corpus/book-reviews, licence: CC BY}
  comments: {location: inputs/data/genres/comments, licence: MIT}
  chat: {location: inputs/data/genres/chat, licence: MIT, text_field: "{Q,A}"}
  fiction: {location: inputs/data/genres/fiction, licence: CC BY-SA 4.0}
  statutes: {location: inputs/data/corpus/statutes, licence: Korean government works}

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

# The student first learns what the parser of gumun 0.1.0 knows, whose trees cost little, and then
# learns from the teacher. It never reads a gold tree, so all 1,000 of them calibrate it.
# Fifty dev sentences cannot tell the late epochs apart, so each parser keeps its last.
parsers:
  teacher:
    encoder: downloads/xlm-roberta-base
    features: {morpheme_width: 48, tag_width: 32, slots: *slots, encoder_depth: 8, encoder_layers: 4, freeze: embeddings}
    network: {lstm_layers: 1, lstm_width: 200, distances: true}
    training: {loss: crf, epochs: 9, stop_on: never, batch: 16, learning_rate: 0.002, encoder_learning_rate: 0.0001, averaging: 0.98}
  draft:
    silver: data/silver/draft
    features: {morpheme_width: 48, tag_width: 16, character_width: 32, slots: *slots, morpheme_dropout: 0.05}
    network: {projection_width: 128, lstm_layers: 2, lstm_width: 96, arc_width: 64, label_width: 24, dropout: 0.1, distances: true}
    training: {loss: crf, soft_targets: true, epochs: 3, stop_on: never, batch: 128, learning_rate: 0.006, betas: [0.9, 0.98], gold_repeats: 0}
  student:
    start_from: models/parsers/draft
    silver: data/silver/text
    training: {loss: crf, soft_targets: true, epochs: 12, stop_on: never, batch: 128, learning_rate: 0.003, betas: [0.9, 0.98], averaging: 0.998, gold_repeats: 0}

silver:
  draft:
    teacher: inputs/previous
    sentences: {wikipedia: 90000, wikinews: 8000, news: 4000, reviews: 90000, comments: 14000, book-reviews: 14000, statutes: 4000}
    min_eojeols: 4
  text:
    teacher: models/parsers/teacher
    sentences: {wikipedia: 18000, wikinews: 6000, news: 4000, reviews: 24000, comments: 12000, book-reviews: 6000, chat: 6000, fiction: 2000}
    min_eojeols: 4
    min_confidence: 0.8
    int8: true

exports:
  student: {parser: models/parsers/student}

select: best
