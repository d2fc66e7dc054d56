# The `paper` profile: every row of both papers' tables, written to report/.
# Delete the rows and encoders that you do not want. For a spread, copy a row with another seed.
# Every key is explained in gumun's docs/reference.md. `none` marks an input that only other parsers use.
format: 1

sources: {}

# The papers' BERTs are private. Any BERT, RoBERTa or ELECTRA can stand in.
downloads:
  bert: {model: google-bert/bert-base-multilingual-cased, revision: 3f076fdb1ab68d5b2880cb87a0886f315b8146f8}

# Both papers split Sejong 90/10. The dev sentences come out of the 90.
treebank:
  dev_share: 0.05
  test_share: 0.1

held_out: data/held-out.npy
dedup: {similarity: 0.75, repeated_lines: 10}
vocab: {pieces: 32001, segmented: true}
pack: {held_out_share: 0.01}

encoders:
  albert-base: {preset: albert-base}
  albert-large: {preset: albert-large}
  electra-small: {preset: electra-small}
  electra-base: {preset: electra-base}

vectors:
  glove: {dimensions: 300}

anchors:
  # Kim et al. (2020)
  biaffine: &biaffine {scorer: biaffine, arc_width: 512, label_width: 128}
  abstraction: &abstraction {scorer: specific-abstraction, arc_width: 256, transformer_layers: 6, attention_heads: 8}
  fine-tuning: &fine-tuning
    {mask_leftward: false, epochs: 30, patience: 5, learning_rate: 0.0005, encoder_learning_rate: 0.00003}
  # Lee et al. (2020). `analysis: gold` would read the treebank's own morphemes.
  pointer: &pointer {scorer: pointer, lstm_layers: 3, lstm_width: 512, arc_width: 512, label_width: 128, decoder_input: features}
  bert-pos: &bert-pos {encoder_layers: 4, freeze: encoder, tag_width: 100}
  bert-pos-char: &bert-pos-char {encoder_layers: 4, freeze: encoder, tag_width: 100, character_width: 100}
  glove-pos-char: &glove-pos-char {tag_width: 100, character_width: 100}
  mgp: &mgp {loss: mgp, mask_leftward: false, epochs: 100, patience: 5, stop_on: loss, learning_rate: 0.001, schedule: plateau}
  ce: &ce {loss: ce, mask_leftward: false, epochs: 100, patience: 5, stop_on: loss, learning_rate: 0.001, schedule: plateau}
  hinge: &hinge {loss: hinge, mgp_steps: 300, mask_leftward: false, epochs: 100, patience: 5, stop_on: loss, learning_rate: 0.001, schedule: plateau}

parsers:
  bert-lstm-bilinear: {encoder: downloads/bert, vectors: none, training: *fine-tuning, network: {scorer: bilinear, lstm_layers: 3, lstm_width: 512, arc_width: 512}}
  bert-lstm-biaffine: {encoder: downloads/bert, vectors: none, training: *fine-tuning, network: {scorer: biaffine, lstm_layers: 3, lstm_width: 512, arc_width: 512}}
  albert-base-biaffine: {encoder: models/encoders/albert-base, vectors: none, training: *fine-tuning, network: *biaffine}
  albert-base-abstraction: {encoder: models/encoders/albert-base, vectors: none, training: *fine-tuning, network: *abstraction}
  albert-large-biaffine: {encoder: models/encoders/albert-large, vectors: none, training: *fine-tuning, network: *biaffine}
  albert-large-abstraction: {encoder: models/encoders/albert-large, vectors: none, training: *fine-tuning, network: *abstraction}
  electra-small-biaffine: {encoder: models/encoders/electra-small, vectors: none, training: *fine-tuning, network: *biaffine}
  electra-small-abstraction: {encoder: models/encoders/electra-small, vectors: none, training: *fine-tuning, network: *abstraction}
  electra-base-biaffine: {encoder: models/encoders/electra-base, vectors: none, training: *fine-tuning, network: *biaffine}
  electra-base-abstraction: {encoder: models/encoders/electra-base, vectors: none, training: *fine-tuning, network: *abstraction}
  bert-pos-mgp: {encoder: downloads/bert, vectors: none, features: *bert-pos, network: *pointer, training: *mgp, decoder: beam}
  bert-pos-ce: {encoder: downloads/bert, vectors: none, features: *bert-pos, network: *pointer, training: *ce, decoder: beam}
  bert-pos-hinge: {encoder: downloads/bert, vectors: none, features: *bert-pos, network: *pointer, training: *hinge, decoder: beam}
  bert-pos-char-mgp: {encoder: downloads/bert, vectors: none, features: *bert-pos-char, network: *pointer, training: *mgp, decoder: beam}
  bert-pos-char-ce: {encoder: downloads/bert, vectors: none, features: *bert-pos-char, network: *pointer, training: *ce, decoder: beam}
  bert-pos-char-hinge: {encoder: downloads/bert, vectors: none, features: *bert-pos-char, network: *pointer, training: *hinge, decoder: beam}
  glove-pos-char-mgp: {encoder: none, vectors: models/vectors/glove, features: *glove-pos-char, network: *pointer, training: *mgp, decoder: beam}
  glove-pos-char-ce: {encoder: none, vectors: models/vectors/glove, features: *glove-pos-char, network: *pointer, training: *ce, decoder: beam}
  glove-pos-char-hinge: {encoder: none, vectors: models/vectors/glove, features: *glove-pos-char, network: *pointer, training: *hinge, decoder: beam}

select: best

schedule:
  refresh: 0 3 * * *
  pretrain: 0 5 * * 6
  timezone: Asia/Seoul
release: {min_change: 0.05, continued: false, margin: 0.2}

compute: {device: auto, processes: 1, nodes: 1}
