"""A sentence as CoNLL-U. MISC holds its confidences, offsets and spaces, so nothing is lost."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from gumun.base.errors import GumunError
from gumun.base.morphemes import analyze
from gumun.parsing.treebanks.conllu import format_columns, read_sentence
from gumun.parsing.treebanks.report import Report
from gumun.parsing.treebanks.tree import Tree
from gumun.parsing.treebanks.tsv import read_tables
from gumun.parsing.word import Links, Word

_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
_CHARACTERS = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPE = re.compile(r"\\(?:[strnp\\]|u[0-9a-fA-F]{4})")
_BREAKS = re.compile(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]")


def to_conllu(links: Links, words: Sequence[Word], sent_id: str | None, space_after: bool) -> str:
    gaps = [*(links.gap(*pair) for pair in pairwise(words)), " " * space_after]
    rows, text = [], ""
    for word, gap in zip(words, gaps, strict=True):
        form = _BREAKS.sub(" ", word.form)
        misc = f"Confidence={word.confidence}{_spaces(gap)}|TokenRange={word.start}:{word.end}"
        rows.append((form, word.morphemes, word.head, word.label, misc))
        text += form + " " * bool(gap)
    name = "" if sent_id is None else f"# sent_id = {_BREAKS.sub(' ', str(sent_id))}\n"
    return f"{name}# text = {text.rstrip(' ')}\n{format_columns(rows, with_upos=True)}"


def from_conllu(text: str) -> Iterator[tuple[str, tuple[Word, ...]]]:
    for table in read_tables(re.split(r"\r?\n", text.removeprefix("\ufeff"))):
        try:
            yield _sentence(*read_sentence(table, Report()))
        except ValueError as fault:
            raise GumunError(f"CoNLL-U, line {table.line}: {fault}; mend that sentence") from None


def _sentence(tree: Tree, miscs: Sequence[str]) -> tuple[str, tuple[Word, ...]]:
    """Offsets follow from the first word's, so they stay true to words that were edited."""
    notes = [dict(item.partition("=")[::2] for item in misc.split("|")) for misc in miscs]
    origin = int(notes[0].get("TokenRange", "0").partition(":")[0])
    morphemes = tree.morphemes
    if not all(morphemes):
        [found] = analyze([tree.forms])
        morphemes = tuple(own or one.morphemes for own, one in zip(morphemes, found, strict=True))
    text, gap, words = "", "", []
    columns = zip(tree.forms, morphemes, tree.heads, tree.labels, notes, strict=True)
    for id, (form, own, head, label, note) in enumerate(columns, start=1):
        text += gap + form
        end, confidence = origin + len(text), float(note.get("Confidence", 1))
        words.append(Word(id, form, end - len(form), end, own, head, label, confidence))
        gap = "" if note.get("SpaceAfter") == "No" else _unescaped(note.get("SpacesAfter", " "))
    return text, tuple(words)


def _spaces(gap: str) -> str:
    if gap in ("", " "):
        return "" if gap else "|SpaceAfter=No"
    escaped = (_ESCAPES.get(c) or (f"\\u{ord(c):04X}" if c <= "\uffff" else c) for c in gap)
    return f"|SpacesAfter={''.join(escaped)}"


def _unescaped(spaces: str) -> str:
    return _ESCAPE.sub(
        lambda found: _CHARACTERS.get(found[0]) or chr(int(found[0][2:], 16)), spaces
    )
