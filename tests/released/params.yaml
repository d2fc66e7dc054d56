# Every param of the released manual, and every choice that each has.
format: 1
sources:
  text: &source
    location: SAMPLE/corpus/reviews
    format: auto
    encoding: utf-8
    text_field: text
    document_break: blank_line
    max_bytes: 1000000
    max_bad_share: 0.05
    shard_bytes: 2000000
    licence: CC0
    restricted: false
    split: train
    cleaning: {min_characters: 2, min_hangul_share: 0.25, max_symbol_share: 0.5, max_repeated_share: 0.7, max_garbled_share: 0.01, strip_markup: true, drop_boilerplate: true, mask_personal_data: true, drop_junk: true, skip: [byline, mask.phone, spun], max_spam_score: 5, max_keyword_share: 0.2, min_inflected_share: 0.2, min_order_score: -0.1, max_surprise: 1.4}
  a: {<<: *source, format: text, document_break: line}
  b: {<<: *source, format: jsonl, document_break: file}
  c: {<<: *source, format: json}
  d: {<<: *source, format: modu}
  e: {<<: *source, format: aihub}
  f: {<<: *source, format: csv}
  g: {<<: *source, format: tsv}
  h: {<<: *source, format: parquet}
  i: {<<: *source, format: wikiextractor}
  j: {<<: *source, format: mediawiki}
  k: {<<: *source, format: html}
  l: {<<: *source, format: warc}
  m: {<<: *source, format: wet}
  n: {<<: *source, format: subtitles}
  own: {location: SAMPLE/corpus/reviews, metadata: [date, meta.category], step: "steps.py:tidy", cleaning: {trusted_text: SAMPLE/corpus/articles}}
  hub: {location: "hf://datasets/owner/name", format: datasets, subset: ko, split: test}
  web: {location: "http://127.0.0.1/a.txt", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
downloads:
  trees: {url: "http://127.0.0.1/a.tsv", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
  model: {model: owner/name, revision: main}
treebank: {train: SAMPLE/treebank, dev: downloads/trees, test: none, dev_share: 0.1, test_share: 0.1, seed: 0, encoding: utf-8, auxiliaries: true, licence: CC0, restricted: false}
held_out: data/held-out.npy
dedup: {near_copies: true, similarity: 0.75, repeated_lines: 10, repeated_lines_by_source: {text: 0}, benchmark_overlap: 30, benchmarks: [SAMPLE/corpus/articles, {location: SAMPLE/corpus/reviews, encoding: utf-8, text_field: text}]}
dictionary: words.txt
vocab: {pieces: 32001, exact: false, trainer: sentencepiece, sample_bytes: 1000, weights: {text: 2}, frozen: downloads/model}
pack: {held_out_share: 0.01, held_out_tokens: 1000}
encoders:
  albert: {preset: albert-base, start_from: downloads/model, embedding_width: 8, hidden_width: 8, layers: 2, heads: 2, dropout: 0.1, layer_groups: 2, initialization: local, masking: spans, mask_share: 0.2, weights: {text: 2}, steps: 1, batch: 2, length: 16, seed: 1, learning_rate: 0.1, warmup_share: 0.1, betas: [0.9, 0.9], long_share: 0.1, long_length: 32, long_learning_rate: 0.1, order_weight: 1, rivals: 0, embedding_rate_share: 1}
  electra: {preset: electra-small, start_from: none, generator_width: 8, initialization: stock, masking: tokens}
  a: {preset: albert-large, start_from: none}
  b: {preset: albert-mini, start_from: none}
  c: {preset: albert-tiny, start_from: none}
  d: {preset: electra-base, start_from: none}
  e: {preset: electra-mini, start_from: none}
  f: {preset: electra-tiny, start_from: none}
  g: {preset: albert-slim, initialization: segments}
probe:
  sentences: 3000
  seed: 0
  encoders: {albert: models/encoders/albert, hub: downloads/model}
  tasks:
    trees: {train: SAMPLE/treebank/news.txt, test: SAMPLE/treebank/essays.txt}
    labels: {train: SAMPLE/corpus/reviews, test_share: 0.25, most_items: 100, text_field: text, label_field: label, encoding: utf-8, max_bad_share: 0, restricted: true}
vectors:
  near: {method: neighbours, window: 2}
  glove: {dimensions: 4, window: 2, min_count: 1, max_morphemes: 10, epochs: 1, learning_rate: 0.1, seed: 0, saturation: 10, sources: [text]}
anchors:
  slots: &slots {encoder: none, vectors: models/vectors/glove, silver: none}
parsers:
  teacher:
    encoder: models/encoders/albert
    vectors: none
    silver: none
    decoder: auto
    beam: 10
    features: {morpheme_width: 1, tag_width: 1, character_width: 1, slots: [content, functional, first, inner, opening, closing], analysis: predicted, encoder_layers: 1, freeze: nothing, morpheme_dropout: 0.2}
    network: {scorer: biaffine, lstm_layers: 1, lstm_width: 8, arc_width: 8, label_width: 8, transformer_layers: 1, attention_heads: 1, transformer_dropout: 0.1, dropout: 0.1, distances: true, projection_width: 8}
    training: {loss: mgp, margin: 1, mgp_steps: 1, mask_leftward: true, epochs: 1, most_steps: 1, patience: 1, stop_on: las, batch: 1, seed: 0, learning_rate: 0.1, encoder_learning_rate: 0.1, betas: [0.9, 0.9], clip: 5, schedule: linear, averaging: 0.9, gold_repeats: 1}
  student: {<<: *slots, silver: data/silver/text, decoder: head-final, network: {scorer: bilinear}, training: {loss: crf, stop_on: loss, schedule: plateau}}
  a: {<<: *slots, decoder: beam, features: {analysis: gold, freeze: embeddings}, network: {scorer: pointer, lstm_layers: 1}, training: {loss: hinge, stop_on: never}}
  b: {<<: *slots, decoder: spanning, features: {freeze: encoder}, network: {scorer: specific-abstraction}, training: {loss: ce}}
  c: {<<: *slots, network: {scorer: non-autoregressive}}
  taught: {start_from: bundled, training: {loss: auto}}
  soft: {<<: *slots, silver: data/silver/shared, training: {loss: mgp, soft_targets: true}}
silver:
  shared: {teacher: models/parsers/teacher, sentences: 10, min_confidence: 0.5, int8: true}
  text: {teacher: models/parsers/teacher, sentences: {text: 10}, min_eojeols: 3, max_eojeols: 40, seed: 0}
exports:
  student: {parser: models/parsers/student, min_agreement: 0.98}
select: student
compute: {device: cpu, precision: bf16, compile: false, micro_batch_tokens: 64, activation_checkpointing: true, processes: 2, nodes: 2, rendezvous: "127.0.0.1:29500", launcher: srun, checkpoint_steps: 5, checkpoints_kept: 2, deterministic: true, set_aside_gb: 50}
executor: {workers: 1, scheduler: "tcp://127.0.0.1:8786"}
refresh: {max_shrink: 0.2}
schedule: {refresh: none, pretrain: 0 5 * * 6, timezone: Asia/Seoul, port: 4200}
release: {min_change: 0.05, continued: true, margin: 0.2, max_loss: 2}
