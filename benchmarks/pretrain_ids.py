"""Whether pretraining read the ids that AutoTokenizer gives the same text as it was written.

    python benchmarks/pretrain_ids.py WORKSPACE [--every N]

WORKSPACE has data/analyzed and data/packed. Every Nth document is looked up among the packed ones,
by its ids. One that lost a sentence to the probe counts as different.
"""

import argparse
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

from gumun.corpus.storage.shards import read_manifest
from gumun.pretrain.data.packed import DOCUMENT, PackedCorpus
from gumun.pretrain.tokenization import SEPARATOR


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("workspace", type=Path)
    arguments.add_argument("--every", type=int, default=50)
    options = arguments.parse_args()
    corpus = PackedCorpus(options.workspace / "data/packed")
    tokenizer = AutoTokenizer.from_pretrained(corpus.folder)
    ends = np.flatnonzero(corpus.boundaries == DOCUMENT)[:-1] + 1
    packed = {ids.tobytes() for ids in np.split(np.asarray(corpus.tokens), ends)}
    shards = read_manifest(options.workspace / "data/analyzed")
    documents = (one for shard in shards for one in shard.read("sentences")[0][:: options.every])
    texts = ["\n".join(sentences).replace(SEPARATOR, "") for sentences in documents if sentences]
    served = (np.array(ids[1:], corpus.tokens.dtype) for ids in tokenizer(texts).input_ids)
    different = sum(ids.tobytes() not in packed for ids in served)
    eojeols = sum(len(text.split()) for text in texts)
    print(f"{different} of {len(texts):,} documents differ; they have {eojeols:,} eojeols")


if __name__ == "__main__":
    main()
