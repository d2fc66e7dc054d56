"""Read treebank files and folders, telling each file's layout from its lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from gumun.base.errors import GumunError, require
from gumun.base.files import list_files, read_lines
from gumun.parsing.treebanks import conllu, klue
from gumun.parsing.treebanks.modu import read_modu
from gumun.parsing.treebanks.sejong import read_sejong
from gumun.parsing.treebanks.tree import Report, Skip, Tree
from gumun.parsing.treebanks.tsv import cells

Reader = Callable[[Iterable[str], str, Report], Iterator[Tree]]

EXPECTED = (
    "expected Sejong trees under `; sentence` lines, KLUE-DP (6 tab-separated columns), "
    "CoNLL-U (10) or Modu JSON"
)
# Sejong's SGML headers run to about a hundred lines.
_OPENING_LINES = 2000
_TREE_LINE = re.compile(r"\s*\([A-Z]")


def read_treebank(
    paths: Sequence[Path], report: Report, *, encoding: str = "utf-8", auxiliaries: bool = True
) -> list[Tree]:
    """Read and merge the files and folders at `paths`; each must hold at least one tree.

    `auxiliaries` turns on the rule for auxiliary chains in the Sejong conversion.
    """
    trees: list[Tree] = []
    for path in paths:
        require(path.exists(), f"{path} does not exist; give a treebank file or folder")
        trees_before, skips_before = len(trees), len(report.skips)
        for file in tqdm(list_files(path), desc=path.name, unit="file", delay=1, disable=None):
            lines = _lines(file, encoding)
            opening = list(islice(lines, _OPENING_LINES))
            if reader := _choose_reader(opening, auxiliaries):
                trees.extend(reader(chain(opening, lines), str(file), report))
            else:
                report.skips.append(Skip(str(file), "not a treebank"))
        if len(trees) == trees_before:
            first_skip = "".join(f" ({skip})" for skip in report.skips[skips_before:][:1])
            raise GumunError(f"no tree in {path}{first_skip}; {EXPECTED}")
    return trees


def read_trees(path: Path) -> list[Tree]:
    """Read a treebank in which no record may be skipped."""
    report = Report()
    trees = read_treebank([path], report)
    if report.skips:
        raise GumunError(f"{report.skips[0]}; fix it, or drop it with `gumun convert`")
    return trees


def is_sejong_or_modu(path: Path) -> bool:
    """Whether a file or folder is in Sejong's or Modu's format. Neither may be redistributed."""
    for file in list_files(path):
        # Any byte is a character of Latin-2, and the layouts' marks are ASCII.
        if reader := _choose_reader([*islice(_lines(file, "latin2"), _OPENING_LINES)], True):
            return reader not in (conllu.read_conllu, klue.read_klue)
    return False


def _lines(file: Path, encoding: str) -> Iterator[str]:
    """Files merged with `cat` keep a byte-order mark where each of them began."""
    return (line.removeprefix("\ufeff") for line in read_lines(file, encoding=encoding))


def _choose_reader(opening: Sequence[str], auxiliaries: bool) -> Reader | None:
    if next((line for line in opening if line.strip()), "").lstrip().startswith("{"):
        return read_modu
    in_record = False
    for line in opening:
        row = cells(line)
        if row[0] == "1" and len(row) == conllu.COLUMNS:
            return conllu.read_conllu
        if row[0] == "1" and len(row) == klue.COLUMNS:
            return klue.read_klue
        if in_record and _TREE_LINE.match(line):
            return partial(read_sejong, auxiliaries=auxiliaries)
        in_record = in_record or line.lstrip().startswith(";")
    return None
