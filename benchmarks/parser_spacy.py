"""The peer of parser_speed.py. It runs in a venv with spaCy.

    parser_spacy.py train FOLDER  learns from FOLDER/train.json and dev.json, in spaCy's default
                                  configuration for efficiency
    parser_spacy.py parse FOLDER  parses FOLDER/test.json once for each line of stdin

A sentence is [eojeols, heads, labels]. Only the parser is timed, on ready-made documents.
"""

import json
import sys
import time
from pathlib import Path

import spacy
from spacy.attrs import PREFIX, SUFFIX
from spacy.cli.init_config import init_config
from spacy.cli.train import train
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, DocBin


@spacy.registry.tokenizers("eojeols")
def eojeol_tokenizer():
    def create(nlp):
        # The default affixes, one and three letters long, miss Korean particles and endings.
        nlp.vocab.lex_attr_getters[SUFFIX] = lambda word: word.rstrip(".,?!'\"")[-1:]
        nlp.vocab.lex_attr_getters[PREFIX] = lambda word: word[-2:]
        return Tokenizer(nlp.vocab)

    return create


def read(folder: Path, side: str) -> list:
    return json.loads((folder / f"{side}.json").read_text())


def fit(folder: Path) -> None:
    vocab = spacy.blank("xx").vocab
    for side in ("train", "dev"):
        docs = DocBin()
        for words, heads, labels in read(folder, side):
            places = [head - 1 if head else place for place, head in enumerate(heads)]
            # spaCy gives every root one label, so the parser's own is lost to it.
            labels = [label if head else "ROOT" for label, head in zip(labels, heads, strict=True)]
            docs.add(Doc(vocab, words, heads=places, deps=labels))
        docs.to_disk(folder / f"{side}.spacy")
    config = init_config(lang="xx", pipeline=["parser"], optimize="efficiency")
    config["nlp"]["tokenizer"] = {"@tokenizers": "eojeols"}
    # Its oracle fails on arcs whose labels the default leaves out as rare.
    config["components"]["parser"]["min_action_freq"] = 1
    config.to_disk(folder / "config")
    paths = {f"paths.{side}": str(folder / f"{side}.spacy") for side in ("train", "dev")}
    train(folder / "config", folder, overrides=paths)


def parse(folder: Path) -> None:
    nlp, sentences = spacy.load(folder / "model-best"), read(folder, "test")
    for _ in sys.stdin:
        docs = [
            Doc(nlp.vocab, words, sent_starts=[True] + [False] * (len(words) - 1))
            for words, _, _ in sentences
        ]
        start = time.process_time()
        docs = list(nlp.pipe(docs))
        seconds = time.process_time() - start
        heads = [[0 if t.head == t else t.head.i + 1 for t in doc] for doc in docs]
        print(json.dumps({"seconds": seconds, "heads": heads}), flush=True)


if __name__ == "__main__":
    {"train": fit, "parse": parse}[sys.argv[1]](Path(sys.argv[2]))
