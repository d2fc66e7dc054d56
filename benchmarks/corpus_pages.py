"""Web pages a CPU second, and the prose that is kept of them, beside another gumun's.

python benchmarks/corpus_pages.py OTHER_CHECKOUT FOLDER [dev|test|all]

Of the folder's pages by name, `dev` is the first, third and so on, and `test` is the others. The
prose of a page is every Korean sentence in its paragraphs, list items and table cells. One counts
as kept if it is there with all its Hangul in order. Furniture is each line of Hangul in a <nav>,
<aside> or <footer> that the page has nowhere else. The other checkout needs its own libraries.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

from lxml import html

from gumun.corpus.formats.content import Document
from gumun.corpus.formats.markup import main_text
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin

ROUNDS = 9
_FURNITURE = "//nav | //aside | //footer"


def read(file: str) -> Document:
    origin = find_origin(Source(file))
    [page] = read_documents(origin, origin.peek(), Path(), Counter())
    return page


def extract(files: list[str]) -> None:
    """Runs under each checkout. The first page is read once before, for the imports."""
    main_text(read(files[0]))
    start = time.process_time()
    texts = [main_text(read(file)) for file in files]
    print(json.dumps([time.process_time() - start, texts]))


def hangul(text: str) -> str:
    return "".join(re.findall("[가-힣]", text))


def reference(file: str) -> tuple[set[str], set[str]]:
    """The page's sentences, and its lines of furniture."""
    page = re.sub(r"^<\?xml.*?>", "", read(file).text)
    tree, furniture = html.document_fromstring(page), set[str]()
    for element in tree.xpath(f"{_FURNITURE} | //script | //style"):
        if element.tag not in ("script", "style"):
            furniture |= {hangul(text) for text in element.itertext()}
        element.drop_tree()
    blocks = tree.xpath("//*[self::p or self::li or self::td or self::dd][not(.//p or .//li)]")
    parts = (part for block in blocks for part in re.split(r"(?<=[다요]\.)", block.text_content()))
    sentences = {hangul(part) for part in parts if part.endswith(("다.", "요."))}
    rest = hangul(tree.text_content())
    return sentences, {line for line in furniture if len(line) > 3 and line not in rest}


def main(other: str, folder: str, half: str = "test") -> None:
    files = sorted(map(str, Path(folder).resolve().glob("*.htm*")))
    files = files[{"dev": slice(0, None, 2), "test": slice(1, None, 2), "all": slice(None)}[half]]
    checkouts = {"other": Path(other).resolve(), "this": Path(__file__).resolve().parent.parent}
    runs: dict[str, list[tuple[float, list[str]]]] = {name: [] for name in checkouts}
    for name in [*checkouts] * ROUNDS:
        env = os.environ | {"PYTHONPATH": str(checkouts[name])}
        command = [sys.executable, "-W", "ignore", __file__, "--extract", *files]
        runs[name].append(json.loads(subprocess.check_output(command, env=env)))
    references = list(map(reference, files))
    prose = sum(len(one) for sentences, _ in references for one in sentences)
    speeds = {name: len(files) / median(run[0] for run in own) for name, own in runs.items()}
    print(f"{len(files)} pages, with {prose:,} syllables of prose")
    for name, own in runs.items():
        pages = list(zip(map(hangul, own[0][1]), references, strict=True))
        kept = sum(len(one) for text, (sentences, _) in pages for one in sentences if one in text)
        junk = sum(len(one) for text, (_, furniture) in pages for one in furniture if one in text)
        print(
            f"{name}: {speeds[name]:.0f} pages a second; {kept / prose:.1%} of the prose; "
            f"{junk:,} syllables of furniture, in {sum(len(text) for text, _ in pages):,}"
        )
    print(f"{speeds['this'] / speeds['other']:.1f} times the speed")


if __name__ == "__main__":
    extract(sys.argv[2:]) if sys.argv[1] == "--extract" else main(*sys.argv[1:])
