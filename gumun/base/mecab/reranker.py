"""Choose in context between MeCab's reading and others: 어제 산 책 has the verb 사다, and no noun.

An edit replaces a run of morphemes in one eojeol, as 산/NNG by 사/VV + ㄴ/ETM. The edits are those
that labelled text needed, so they include readings that the dictionary lacks. A small network
scores each edit that matches, and leaving the run as it is scores 0. An edit is made only if the
result still spells the text. recipes/morphemes/ makes the model.
"""

import json
import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumun.base.conjugation import STEMS, spells
from gumun.base.errors import require
from gumun.base.mecab.inflections import Expansion
from gumun.base.mecab.nodes import SEPARATOR, Node, make_node
from gumun.base.onnx_runtime import open_session

FORMAT = 1
PATH = Path(__file__).with_name("reranker.onnx")
LONGEST_EDIT = 4
LONGEST_FORM = 5
NOUNS = ("NNG", "NNP", "NP")

Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

_NUMBERS = struct.Struct("=4q")
_MAX_CACHED_NODES = 120_000
# Takes the place of a node that was joined to the one before, so that no other node moves.
_JOINED = Node("", "", (), opens=False)


class Morphemes(NamedTuple):
    """The morphemes of several sentences in one row. Each field has an entry for each of them.

    `ids` and `tags` count from 1 in one vocabulary, where an unknown morpheme has its tag's id.
    """

    ids: Indices
    tags: Indices
    lengths: Indices
    opens: Flags
    sentences: Indices
    nodes: Indices


class Vocabulary(dict[Node, bytes]):
    """`entries` are the tags, each with an empty form and the NOUNS first, then the morphemes.

    As a dict, it caches the numbers of each node's morphemes.
    """

    def __init__(self, entries: Sequence[tuple[str, str]]) -> None:
        self.ids = dict(zip(entries, count(1)))
        self.tags = {tag: number for (form, tag), number in self.ids.items() if not form}

    def __missing__(self, node: Node) -> bytes:
        numbers, opens = b"", node.opens
        for morpheme in node.morphemes:
            tag = self.tags.get(morpheme[1]) or self.tags["UNKNOWN"]
            numbers += _NUMBERS.pack(self.ids.get(morpheme, tag), tag, len(morpheme[0]), opens)
            opens = False
        self[node] = numbers
        return numbers

    def read(self, nodes: Sequence[Node]) -> Morphemes:
        if len(self) > _MAX_CACHED_NODES:
            self.clear()
        rows = list(map(self.__getitem__, nodes))
        counts = np.fromiter(map(len, rows), np.int64) // _NUMBERS.size
        ids, tags, lengths, opens = np.frombuffer(b"".join(rows), np.int64).reshape(-1, 4).T
        owners = np.arange(len(nodes)).repeat(counts)
        return Morphemes(ids, tags, lengths, opens > 0, (counts == 0).cumsum()[owners], owners)


def pattern_key(ids: Sequence[int]) -> int:
    """One number for a run of morphemes or of tags. Each id has 16 bits of it."""
    return sum(id << 16 * place for place, id in enumerate(ids))


def find_edits(text: Morphemes, patterns: NDArray[np.uint64]) -> tuple[Indices, Indices]:
    """The place and the number of each edit that matches, by place. `patterns` are sorted keys."""
    closes = np.append(text.opens[1:], True)
    ids, tags = text.ids.astype(np.uint64), text.tags.astype(np.uint64)
    starts, by_id, by_tag = np.arange(len(ids)), ids, tags
    places, keys = [starts], [ids]
    for more in range(1, LONGEST_EDIT):
        goes_on = ~closes[starts + more - 1]
        starts, shift = starts[goes_on], np.uint64(16 * more)
        by_id = by_id[goes_on] | ids[starts + more] << shift
        by_tag = by_tag[goes_on] | tags[starts + more] << shift
        places += [starts, starts[by_tag != by_id]]
        keys += [by_id, by_tag[by_tag != by_id]]
    place, key = np.concatenate(places), np.concatenate(keys)
    first = patterns.searchsorted(key)
    found = np.flatnonzero(patterns.take(first, mode="clip") == key)
    found = found[place[found].argsort(kind="stable")]
    counts = patterns.searchsorted(key[found], side="right") - first[found]
    edits = np.arange(counts.sum()) + (first[found] - counts.cumsum() + counts).repeat(counts)
    return place[found].repeat(counts), edits


def shapes(text: Morphemes) -> Indices:
    """What the network knows of a morpheme besides its id: its length, and a space before it."""
    return 2 * text.lengths.clip(max=LONGEST_FORM) + text.opens


def contexts(text: Morphemes, places: Indices) -> Indices:
    """The morphemes that bear on an edit at each place: [places, 13], with -1 for none.

    They are its neighbours, the ends of the eojeols around it, and the two nouns before its
    eojeol, which tell most homographs apart: 노래를 들었다, 마음에 들었다.
    """
    total = len(text.ids)
    firsts = np.append(np.flatnonzero(text.opens), [total, total + 1])
    eojeol = text.opens.cumsum()[places] - 1
    own, after = firsts[eojeol], firsts[eojeol + 1]
    nouns = np.where(text.tags <= len(NOUNS), np.arange(total), -1)
    noun_before = np.append(-1, np.maximum.accumulate(nouns))
    noun = noun_before[own]
    noun[text.sentences[noun] != text.sentences[places]] = -1
    columns = [places + step for step in (-1, 0, 1, 2, 3)]
    columns += [firsts[eojeol - 1], own - 1, after - 1, after, firsts[eojeol + 2] - 1]
    columns += [noun, np.where(noun < 0, -1, noun + 1), noun_before[noun.clip(min=0)]]
    found = np.stack(columns, axis=1)
    inside = np.append(text.sentences, -1)[found.clip(max=total)] == text.sentences[places, None]
    return np.where(inside, found, -1)


class _Model:
    """The network's arithmetic is on whole numbers, so no result depends on a batch or a CPU."""

    def __init__(self, path: Path) -> None:
        self.session = open_session(path)
        stored = json.loads(self.session.get_modelmeta().custom_metadata_map["gumun"])
        require(stored["format"] == FORMAT, f"{path} is of another release; install gumun again")
        self.vocabulary = Vocabulary(list(zip(stored["forms"], stored["tags"], strict=True)))
        self.patterns = np.array(stored["patterns"], np.uint64)
        self.results: list[str] = stored["results"]
        self.widths: list[int] = [(key.bit_length() + 15) // 16 for key in stored["patterns"]]

    def best_edits(self, text: Morphemes) -> tuple[Indices, Indices]:
        """The places where an edit scores above 0, and the best edit at each."""
        places, edits = find_edits(text, self.patterns)
        if not len(places):
            return places, edits
        is_first = np.diff(places, prepend=-1) > 0
        inputs = {
            "ids": np.append(text.ids, 0),
            "shapes": np.append(shapes(text), 0),
            "contexts": contexts(text, places[is_first]),
            "owners": is_first.cumsum() - 1,
            "edits": edits,
        }
        [scores] = self.session.run(None, inputs)
        good = np.flatnonzero(scores > 0)
        ranked = good[np.lexsort((-scores[good], places[good]))]
        best = ranked[np.diff(places[ranked], prepend=-1) > 0]
        return places[best], edits[best]


@cache
def _model() -> _Model:
    return _Model(PATH)


def rerank(nodes: list[Node]) -> None:
    """Make the edits that the model prefers, in place. A user's word is never edited."""
    model = _model()
    text = model.vocabulary.read(nodes)
    places, edits = model.best_edits(text)
    offsets = places - text.nodes.searchsorted(text.nodes[places])
    owners, done = text.nodes.tolist(), -1
    for place, offset, edit in zip(places.tolist(), offsets.tolist(), edits.tolist(), strict=True):
        first, last = owners[place], owners[place + model.widths[edit] - 1]
        if first <= done:
            continue
        before, after = nodes[first - 1], nodes[last + 1]
        new = _edited(
            before if _may_fuse(nodes[first]) else _JOINED,
            tuple(nodes[first : last + 1]),
            after if _may_fuse(after) else _JOINED,
            offset,
            edit,
        )
        if new:
            nodes[first : last + 1] = new, *[_JOINED] * (last - first)
            done = last


def _may_fuse(node: Node) -> bool:
    """Whether its spelling depends on the node before: it opens with an ending or the copula."""
    return node.text[0] == SEPARATOR and node.morphemes[0].tag.startswith(("E", "VCP"))


@lru_cache(maxsize=1 << 15)
def _edited(
    before: Node, nodes: tuple[Node, ...], after: Node, offset: int, edit: int
) -> Node | None:
    """The nodes as one, edited from their morpheme at `offset`. None if that is not allowed."""
    if any(map(attrgetter("from_user"), nodes[offset > 0 :])):
        return None
    old: Expansion = sum(map(attrgetter("morphemes"), nodes), ())
    end, new = offset + _model().widths[edit], _result(edit)
    if not new[0][0]:
        new = (("".join([form for form, _ in old[offset:end]]), new[0][1]),)
    row, text = old[:offset] + new + old[end:], "".join([node.text for node in nodes])
    whole = before.morphemes + row + after.morphemes
    if whole[-1][1] in STEMS and old[-1][1] not in STEMS:  # No ending would follow it.
        return None
    written = (before.text + text + after.text).replace(SEPARATOR, "").lstrip(" ")
    return make_node(text, row) if spells(written, whole) else None


@cache
def _result(edit: int) -> Expansion:
    """What an edit gives. An empty form stands for all that it replaces, joined."""
    return tuple(item.rpartition("/")[::2] for item in _model().results[edit].split(" "))
