"""What every reader and parser returns: a tree, its tag sets, and a report of bad records."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise

from gumun.base.morphemes import Morpheme

# The tags of Sejong, KLUE and Modu. Others are read too, and counted in the report.
PHRASE_TAGS = frozenset({"S", "Q", "NP", "VP", "VNP", "AP", "DP", "IP", "X", "L", "R"})
FUNCTION_TAGS = frozenset({"SBJ", "OBJ", "CMP", "MOD", "AJT", "CNJ", "INT", "PRN"})
MORPHEME_TAGS = frozenset(
    """
    NNG NNP NNB NP NR VV VA VX VCP VCN MM MMA MMD MMN MAG MAJ IC
    JKS JKC JKG JKO JKB JKV JKQ JX JC EP EF EC ETN ETM XPN XSN XSV XSA XR
    SF SP SS SE SO SW SL SH SN NF NV NA
    """.split()  # noqa: SIM905 - a table reads better than 47 quoted strings
)


class BadTree(ValueError):
    """A record that is no tree. The message is the reason, the same for every fault of its kind."""


@dataclass(frozen=True)
class Tree:
    """One entry an eojeol in each field. Heads count from 1, and the root's head is 0.

    An eojeol's morphemes are empty where the treebank gives none that can be paired with tags.
    `unspaced` has the ids of the words that the next follows without a space, as in UD's 왔다|.
    `record` is the sentence as its file has it, if that is CoNLL-U.
    """

    forms: tuple[str, ...]
    heads: tuple[int, ...]
    labels: tuple[str, ...]
    morphemes: tuple[tuple[Morpheme, ...], ...]
    unspaced: frozenset[int] = field(default=frozenset(), kw_only=True, repr=False)
    record: str = field(default="", kw_only=True, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not all(form.strip() for form in self.forms):
            raise BadTree("an empty word")
        if not all(self.labels):
            raise BadTree("an empty label")
        if not all(0 <= head <= len(self.forms) for head in self.heads):
            raise BadTree("a head out of range")
        if self.heads.count(0) > 1:
            raise BadTree("more than one root")
        if _has_cycle(self.heads):
            raise BadTree("a cycle of heads")

    def __len__(self) -> int:
        return len(self.forms)

    @property
    def text(self) -> str:
        return " ".join(self.eojeols)

    @property
    def eojeols(self) -> Sequence[str]:
        """The text between spaces. Unless some words are `unspaced`, these are the forms."""
        if not self.unspaced:
            return self.forms
        ends = [id for id in range(1, len(self)) if id not in self.unspaced]
        return ["".join(self.forms[a:b]) for a, b in pairwise([0, *ends, len(self)])]

    @property
    def is_head_final(self) -> bool:
        """Whether every arc points right and no two cross, as both papers assume."""
        awaited: list[int] = []
        for word, head in enumerate(self.heads[:-1], start=1):
            while awaited and awaited[-1] == word:
                awaited.pop()
            if head < word or (awaited and head > awaited[-1]):
                return False
            awaited.append(head)
        return True


def _has_cycle(heads: Sequence[int]) -> bool:
    rooted = {0}
    for word in range(1, len(heads) + 1):
        path = set()
        while word not in rooted:
            if word in path:
                return True
            path.add(word)
            word = heads[word - 1]
        rooted |= path
    return False


def unknown_tags(tree: Tree) -> Iterator[str]:
    """Name each label and morpheme tag of `tree` that is outside the lists."""
    for label in tree.labels:
        phrase, _, function = label.partition("_")
        if phrase not in PHRASE_TAGS or (function and function not in FUNCTION_TAGS):
            yield f"unknown label {label}"
    for morphemes in tree.morphemes:
        yield from (f"unknown tag {tag}" for _, tag in morphemes if tag not in MORPHEME_TAGS)


@dataclass(frozen=True)
class Skip:
    """A record, or a whole file, that gave no tree. `place` is FILE or FILE:LINE."""

    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


@dataclass
class Report:
    """The records that a reader skipped, and oddities in the rest: nothing is lost silently."""

    skips: list[Skip] = field(default_factory=list)
    oddities: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """Read one record inside this block: a `BadTree` skips it, and is noted."""
        try:
            yield
        except BadTree as error:
            self.skips.append(Skip(place, str(error)))

    @property
    def reasons(self) -> Counter[str]:
        return Counter(skip.reason for skip in self.skips)

    def lines(self) -> Iterator[str]:
        """Every skip with its place, then the counts."""
        yield from (f"skipped {skip}" for skip in self.skips)
        yield from (f"{count} skipped: {reason}" for reason, count in self.reasons.most_common())
        yield from (f"{count} read despite: {kind}" for kind, count in self.oddities.most_common())
