"""Train the reranker of morphemes, and write it into the package.

    python recipes/morphemes/train.py KIWI.jsonl ANALYZED KLUE_TRAIN KSL_TRAIN [HELD_OUT]

KIWI.jsonl is what label.py made of ANALYZED. The last HELD_OUT
sentences of KLUE_TRAIN are left out, to choose settings on.

Each source of labels has biases of its own, and the model that ships takes KLUE's. So it learns
what words mean from all three, and how to cut and tag them from KLUE wherever that has a say.
"""

import gc
import json
import random
import sys
from pathlib import Path

import torch
import variants
from edits import Edits, Examples, read_differences
from network import Network, Rounded, export, prune
from vectors import count_vectors

from gumun.base.mecab import reranker
from gumun.parsing.treebanks.reading import read_treebank
from gumun.parsing.treebanks.tree import Report

EPOCHS, BATCH, LEARNING_RATE = 3, 2048, 0.004
REPEATS = {"kiwi": 1, "ksl": 2, "klue": 6}


def read_kiwi(path: Path) -> list[variants.Sentence]:
    shared: dict[tuple, tuple] = {}
    with path.open(encoding="utf-8") as file:
        words = ([(e, tuple(map(tuple, row))) for e, row in json.loads(line)] for line in file)
        sentences = ([shared.setdefault(word, word) for word in sentence] for sentence in words)
        # Kiwi takes most forms of 팔다, to sell, for 파다, to dig.
        return [one for one in sentences if not any(("파", "VV") in row for _, row in one)]


def read_gold(path: str) -> list[variants.Sentence]:
    trees = read_treebank([Path(path)], Report())
    return [list(zip(tree.forms, tree.morphemes, strict=True)) for tree in trees]


def prepare(kiwi: str, klue: str, ksl: str, held_out: int) -> tuple[Edits, Examples]:
    random.seed(0)
    silver, gold = read_kiwi(Path(kiwi)), read_gold(klue)
    made = [*variants.reconjugated(silver), *variants.from_phrases()]
    made += variants.negated(silver + made)
    sources = {"kiwi": silver + made, "ksl": read_gold(ksl), "klue": gold[: len(gold) - held_out]}
    chunks = [chunk for name, some in sources.items() for chunk in read_differences(some, name)]
    edits = Edits.collect(chunks)
    print(f"{len(silver):,} sentences of Kiwi's and {len(made):,} variants")
    return edits, edits.examples(chunks, REPEATS)


def fit(edits: Edits, examples: Examples, vectors: dict[str, torch.Tensor]) -> Network:
    torch.manual_seed(0)
    network = Network(edits, examples.contexts.shape[1], len(REPEATS), vectors)
    sparse = [part.weight for part in network.modules() if getattr(part, "sparse", False)]
    dense = [weight for weight in network.parameters() if all(weight is not w for w in sparse)]
    optimizers = torch.optim.Adagrad(sparse, 0.1, eps=1e-4), torch.optim.Adam(dense, LEARNING_RATE)
    steps = EPOCHS * -(-len(examples.epoch) // BATCH)
    decay = [torch.optim.lr_scheduler.LinearLR(one, 1, 0.02, steps) for one in optimizers]
    for epoch in range(EPOCHS):
        total = 0.0
        for numbers in examples.epoch[torch.randperm(len(examples.epoch))].split(BATCH):
            loss = network.loss(examples, numbers)
            network.zero_grad()
            (loss / BATCH).backward()
            for part in (*optimizers, *decay):
                part.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / len(examples.epoch):.4f}", flush=True)
    return network


def main(kiwi: str, analyzed: str, klue: str, ksl: str, held_out: str = "0") -> None:
    gc.disable()
    torch.sparse.check_sparse_tensor_invariants.disable()
    edits, examples = prepare(kiwi, klue, ksl, int(held_out))
    print(f"{len(edits.patterns):,} edits, at {len(examples.contexts):,} places", flush=True)
    network = fit(edits, examples, count_vectors(Path(analyzed)))
    rounded = Rounded(network, list(REPEATS).index("klue"))
    export(rounded, prune(rounded, edits, examples), reranker.PATH)
    print(f"{reranker.PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
