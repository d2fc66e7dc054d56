"""A parser from raw text, MeCab included, beside spaCy's parser alone, on one core.

    python benchmarks/parser_speed.py TRAIN TEST SPACY_PYTHON FOLDER [MODEL]

spaCy is trained into FOLDER, unless it is there already. The two then take turns at the test
sentences. gumun starts each turn in a new process, so that none of its caches has seen them.
"""

import json
import multiprocessing
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from gumun.parsing.treebanks.reading import read_trees
from gumun.parsing.treebanks.split import Split, split_treebank

TURNS = 21
PEER = Path(__file__).with_name("parser_spacy.py")


def our_turn(model: str | None, texts: list[str]) -> dict:
    from gumun import Parser

    parser = Parser.load(model)
    parser.parse("첫 문장은 사전을 연다.")
    start = time.process_time()
    # A sentence makes its words when they are first asked for, so that is timed too.
    parsed = [sentence.words for [sentence] in parser.parse(texts, split=False)]
    return {
        "seconds": time.process_time() - start,
        "heads": [[word.head for word in words] for words in parsed],
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
    }


def main(train: str, test: str, python: str, name: str, model: str | None = None) -> None:
    given, folder = Split(read_trees(Path(train)), [], read_trees(Path(test))), Path(name)
    split = split_treebank(given, dev_share=0.1, test_share=0, seed=0)
    if not (folder / "model-best").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for side, trees in split._asdict().items():
            rows = [(tree.forms, tree.heads, tree.labels) for tree in trees]
            (folder / f"{side}.json").write_text(json.dumps(rows))
        subprocess.run([python, PEER, "train", folder], check=True)

    texts, turns = [tree.text for tree in split.test], {"gumun": [], "spaCy": []}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, PEER, "parse", folder], **pipes) as peer:
        for _ in range(TURNS):
            print(file=peer.stdin, flush=True)
            turns["spaCy"].append(json.loads(peer.stdout.readline()))
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                turns["gumun"].append(pool.apply(our_turn, (model, texts)))

    gold = [head for tree in split.test for head in tree.heads]
    speeds = {who: len(texts) / median(t["seconds"] for t in own) for who, own in turns.items()}
    for who, own in turns.items():
        heads = [head for sentence in own[0]["heads"] for head in sentence]
        uas = 100 * sum(a == b for a, b in zip(gold, heads, strict=True)) / len(gold)
        print(f"{who}: {speeds[who]:,.0f} sentences a CPU second, {uas:.1f} UAS")
    print(f"gumun has {speeds['gumun'] / speeds['spaCy']:.2f} times spaCy's speed")
    print(f"and takes {max(turn['megabytes'] for turn in turns['gumun']):.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
