"""Sentence order on held-out text, over many more pairs than the pretrain stage reads.

    python benchmarks/pretrain_order.py PACKED ALBERT... --length 512

Each epoch cuts the same held-out text at new places. Pairs of two epochs overlap, so the interval
is that of one epoch's pairs. The rows are masked as for the held-out loss.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

from gumun.pretrain.data.batches import Batches
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.modeling.models import build_objective
from gumun.pretrain.modeling.sampled_softmax import NegativeSampler
from gumun.pretrain.presets import PRESETS

ROWS_AT_ONCE = 8


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packed", type=Path)
    parser.add_argument("encoders", type=Path, nargs="+")
    parser.add_argument("--length", type=int, required=True)
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    corpus, recipe = (
        PackedCorpus(options.packed),
        replace(PRESETS["albert-mini"], length=options.length),
    )
    batches = Batches(corpus, recipe, options.length, held_out=True)
    rows = range(options.epochs * batches.windows.per_epoch)
    # Only the order is scored, so the masked pieces need no more than one negative.
    negative = NegativeSampler(torch.ones(corpus.pieces), 1, 0).draw(0)
    for folder in options.encoders:
        albert, totals = build_objective(recipe, corpus, folder).eval(), torch.zeros(3)
        for start in rows[::ROWS_AT_ONCE]:
            totals += albert(batches.read(rows[start : start + ROWS_AT_ONCE]), negative)[1][1]
        loss, right, pairs = totals.tolist()
        share = right / pairs
        margin = 1.96 * (share * (1 - share) * options.epochs / pairs) ** 0.5
        print(f"{folder.name}: {share:.1%} ± {margin:.1%} of {pairs:.0f}, loss {loss / pairs:.4f}")


if __name__ == "__main__":
    main()
