"""MB of text that `pack` gets through in a CPU second, and the digest of what it wrote.

    python benchmarks/pack_speed.py WORKSPACE [--vocabulary FOLDER] [--peer CHECKOUT]

WORKSPACE has data/analyzed and models/vocab. FOLDER is another tokenizer, such as a hub model's.
CHECKOUT is another version of gumun, to pack the same text; equal digests mean equal ids.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.compute as pc

from gumun.corpus.storage.shards import read_manifest
from gumun.pretrain.data.analyzed import read_sentences
from gumun.pretrain.data.packed import PackedCorpus
from gumun.pretrain.data.packing import pack
from gumun.pretrain.data.vocabulary import build_vocabulary
from gumun.pretrain.settings import PackSettings, VocabSettings
from gumun.pretrain.tokenization import SEPARATOR


def measure(analyzed: Path, vocabulary: Path) -> str:
    size = sum(
        pc.sum(pc.binary_length(pc.replace_substring(sentences, SEPARATOR, ""))).as_py()
        for sentences in read_sentences(read_manifest(analyzed), "sentences")
    )
    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as executor:
        start = time.process_time()
        pack(analyzed, vocabulary, Path(folder), PackSettings(), executor)
        seconds, digest = time.process_time() - start, PackedCorpus(Path(folder)).digest
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    speed = f"{size / 1e6:.0f} MB in {seconds:.1f} s, {size / 1e6 / seconds:.2f} MB/s"
    return f"{speed}; {memory:.0f} MB of memory; digest {digest[:16]}"


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("workspace", type=Path)
    arguments.add_argument("--vocabulary", type=Path)
    arguments.add_argument("--peer", type=Path)
    options = arguments.parse_args()
    analyzed, vocabulary = options.workspace / "data/analyzed", options.workspace / "models/vocab"
    with TemporaryDirectory() as folder:
        if options.vocabulary:
            vocabulary = Path(folder)
            build_vocabulary(analyzed, vocabulary, VocabSettings(), frozen=options.vocabulary)
        print(measure(analyzed, vocabulary), flush=True)
    if options.peer:
        own = ["--vocabulary", options.vocabulary] if options.vocabulary else []
        env = os.environ | {"PYTHONPATH": str(options.peer)}
        subprocess.run([sys.executable, __file__, options.workspace, *own], env=env, check=True)


if __name__ == "__main__":
    main()
