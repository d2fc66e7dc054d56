# gumun's whole pipeline, the same in every workspace. What varies is in params.yaml.
#
# A stage lists the params that it reads, and its pin in revisions.yaml, so that it goes stale only
# for cause. DVC has no default for a key, so `check` writes the optional sections and links the
# optional files under ${inputs}. A stage that the workspace does not use writes empty outputs.
# You may add stages of your own: `gumun upgrade` keeps them.
vars:
  - remotes.yaml
  - stage: sh stage.sh
  - inputs: .gumun/inputs
  - {sources: {}, downloads: {}, encoders: {}, vectors: {}, parsers: {}, silver: {}, exports: {}}
  - probe: {tasks: {}, encoders: {}}

stages:
  check:
    desc: Refuse bad params and paths before any long stage starts.
    cmd: ${stage} check
    deps: [params.yaml]
    outs:
      # `none` stands in for an unused input. `persist` keeps DVC's run cache from skipping this.
      - none: {cache: false, persist: true}
      - ${inputs}/params.json: {cache: false, persist: true}

  download:
    foreach: ${downloads}
    do:
      desc: Fetch a treebank file or a hub model.
      cmd: ${stage} download ${key}
      deps: [none]
      params: ["downloads.${key}"]
      outs:
        - downloads/${key}: {remote: "${remotes.treebank}"}

  downloaded:
    desc: Wait for the downloads, since DVC cannot see that a link leads to one.
    cmd: ${stage} downloaded
    deps: [none, downloads]
    outs:
      - ${inputs}/downloaded.json: {cache: false, persist: true}

  treebank:
    desc: Convert the treebank to CoNLL-U, and split it.
    cmd: ${stage} treebank
    deps:
      - ${inputs}/downloaded.json
      - ${inputs}/treebank.train
      - ${inputs}/treebank.dev
      - ${inputs}/treebank.test
    params:
      - ${inputs}/params.json: [treebank]
      - revisions.yaml: [treebank]
    outs:
      - data/treebank: {remote: "${remotes.treebank}"}
      - data/held-out.npy  # The hashes of its sentences.
      - metrics/treebank.json

  lock:
    desc: Record the files of new sources. Only a refresh looks again at the others.
    cmd: ${stage} lock
    deps: ["${inputs}/sources.files"]
    params:
      - ${inputs}/params.json: [lock]
    outs:
      - sources.lock: {cache: false, persist: true}
      - ${inputs}/digests.json: {cache: false, persist: true}

  clean:
    foreach: ${sources}
    do:
      desc: Read and clean one source.
      cmd: ${stage} clean ${key}
      params:
        - sources.${key}
        - ${inputs}/digests.json: ["${key}"]
        - revisions.yaml: [clean]
      outs:
        - data/clean/${key}: {remote: "${remotes.corpus}"}
        - metrics/corpus/clean/${key}.json

  dedup:
    desc: Remove copies, blocked documents and treebank sentences.
    cmd: ${stage} dedup
    deps:
      - data/clean
      - blocklist.jsonl
      - data/held-out.npy
      - ${inputs}/held_out
      - ${inputs}/dedup.files
    params:
      - ${inputs}/params.json: [dedup]
      - revisions.yaml: [dedup]
    outs:
      - data/dedup: {remote: "${remotes.corpus}"}
      - metrics/corpus/dedup.json

  analyze:
    desc: Split documents into sentences and morphemes.
    cmd: ${stage} analyze
    deps: [data/dedup, "${inputs}/dictionary"]
    params:
      - ${inputs}/params.json: [analyze]
      - revisions.yaml: [analyze]
    outs:
      - data/analyzed: {remote: "${remotes.corpus}"}
      - metrics/corpus/analyze.json

  vocab:
    desc: Train byte-level BPE over morphemes.
    cmd: ${stage} vocab
    deps: [data/analyzed, "${inputs}/vocab.frozen"]
    params:
      - ${inputs}/params.json: [vocab]
      - revisions.yaml: [vocab]
    outs: [models/vocab]
    metrics: [metrics/vocab.json]

  draw:
    desc: Draw the probe's sentences from the corpus, once, and keep them from week to week.
    cmd: ${stage} draw
    deps: [data/analyzed, blocklist.jsonl]
    params:
      - ${inputs}/params.json: [draw]
      - revisions.yaml: [draw]
    outs:
      - data/probe/corpus.json: {remote: "${remotes.derived}", persist: true}
      - metrics/tasks/corpus.json

  pack:
    desc: Tokenise the corpus into memory maps.
    cmd: ${stage} pack
    deps: [data/analyzed, models/vocab, data/probe/corpus.json]
    params:
      - ${inputs}/params.json: [pack]
      - revisions.yaml: [pack]
    outs:
      - data/packed: {remote: "${remotes.derived}"}
      - metrics/pack.json

  pretrain:
    foreach: ${encoders}
    do:
      desc: Pretrain an ALBERT or an ELECTRA.
      cmd: ${stage} pretrain ${key}
      deps: [data/packed, "${item.start_from}"]
      params:
        - encoders.${key}
        - revisions.yaml: [pretrain]
      outs: ["models/encoders/${key}"]
      metrics: ["metrics/pretrain/${key}.json"]
      plots:
        - plots/pretrain/${key}: {x: step}

  task:
    foreach: ${probe.tasks}
    do:
      desc: Read one of your own tasks for the probe.
      cmd: ${stage} task ${key}
      deps: [none, "${item.train}", "${item.test}"]
      params:
        - probe.tasks.${key}
        - revisions.yaml: [task]
      outs:
        - data/probe/${key}.json: {remote: "${remotes.tasks}"}
        - metrics/tasks/${key}.json

  probe:
    foreach: ${probe.encoders}
    do:
      desc: Score a frozen encoder by what a small head learns from it.
      cmd: ${stage} probe ${key}
      deps: [data/probe, "${item}", "${inputs}/dictionary"]
      params:
        - probe.encoders.${key}
        - ${inputs}/params.json: [probe]
        - revisions.yaml: [probe]
      outs: ["data/probed/${key}.json"]
      metrics: ["metrics/probe/${key}.json"]

  glove:
    foreach: ${vectors}
    do:
      desc: Train GloVe vectors for morphemes.
      cmd: ${stage} glove ${key}
      deps: [data/analyzed]
      params:
        - vectors.${key}
        - revisions.yaml: [glove]
      outs: ["models/vectors/${key}", "metrics/glove/${key}.json"]

  bundled:
    desc: Keep a copy of the bundled parser, so that a new gumun changes no parser's start.
    cmd: ${stage} bundled
    params:
      - ${inputs}/params.json: [bundled]
      - revisions.yaml: [bundled]
    outs: [bundled]

  train:
    foreach: ${parsers}
    do:
      desc: Train a parser, stopping early on dev.
      cmd: ${stage} train ${key}
      deps:
        - data/treebank/train.conllu
        - data/treebank/dev.conllu
        - ${item.encoder}
        - ${item.vectors}
        - ${item.silver}
        - ${item.start_from}
        - ${inputs}/dictionary
      params:
        - parsers.${key}
        - revisions.yaml: [train]
      outs: ["models/parsers/${key}"]
      plots:
        - plots/train/${key}.json: {x: epoch, y: dev_las}

  label:
    foreach: ${silver}
    do:
      desc: Have a teacher parse corpus text, for a student to learn from.
      cmd: ${stage} label ${key}
      deps: [data/analyzed, "${item.teacher}"]
      params:
        - silver.${key}
        - revisions.yaml: [label]
      outs:
        - data/silver/${key}: {remote: "${remotes.derived}"}
        - metrics/silver/${key}.json

  export:
    foreach: ${exports}
    do:
      desc: Export a parser to ONNX with int8 weights, and check it against the original.
      cmd: ${stage} export ${key}
      deps: [data/treebank/dev.conllu, data/treebank/test.conllu, "${item.parser}"]
      params:
        - exports.${key}
        - revisions.yaml: [export]
      outs: ["models/exports/${key}"]
      metrics: ["metrics/exports/${key}.json"]

  evaluate:
    foreach: ${parsers}
    do:
      desc: Score a parser on dev and test, and analyse its errors.
      cmd: ${stage} evaluate ${key}
      deps: [data/treebank/dev.conllu, data/treebank/test.conllu, "models/parsers/${key}"]
      params:
        - revisions.yaml: [evaluate]
      outs:
        - data/evaluation/${key}: {remote: "${remotes.treebank}"}
      metrics: ["metrics/parsers/${key}.json"]
      plots:
        - plots/length/${key}.json: {template: bar_horizontal, x: uas, y: length}
        - plots/distance/${key}.json: {template: bar_horizontal, x: uas, y: distance}
        - plots/role/${key}.json: {template: bar_horizontal, x: uas, y: role}
        - plots/label/${key}.json: {template: bar_horizontal, x: f1, y: label}

  select:
    desc: Copy the parser that is best on dev, or the one that params.yaml names.
    cmd: ${stage} select
    deps: [metrics/parsers, models/parsers]
    params:
      - ${inputs}/params.json: [select]
      - revisions.yaml: [select]
    outs: [models/parser]
    metrics: [metrics/selected.json]

  report:
    desc: Write the report, and both papers' tables.
    cmd: ${stage} report
    deps: [corpus.json, data/clean, data/evaluation, metrics, plots, "${inputs}/releases"]
    params:
      - ${inputs}/params.json: [report]
      - revisions.yaml: [report]
    outs:
      - report: {remote: "${remotes.report}"}
