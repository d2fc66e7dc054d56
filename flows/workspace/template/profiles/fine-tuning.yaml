# A saved parser that learns from your trees, beside that parser unchanged.
# Every key is explained in gumun's docs/reference.md, and the whole loop in docs/fine-tuning.md.
format: 1

treebank: {}

parsers:
  original:
    start_from: set by init
    training: {epochs: 0}
  taught:
    start_from: set by init
    training: {loss: auto, epochs: 20, batch: 8, learning_rate: 0.003, averaging: 0.95}

exports:
  taught: {parser: models/parsers/taught}

select: best
