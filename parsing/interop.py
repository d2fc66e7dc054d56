"""A parsed sentence in other forms: a dict, CoNLL-U and a spaCy Doc."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from gumun.base.errors import GumunError, require
from gumun.base.morphemes import Morpheme, analyze
from gumun.parsing.treebanks.conllu import format_columns, read_sentence
from gumun.parsing.treebanks.tree import Report, Tree
from gumun.parsing.treebanks.tsv import read_tables
from gumun.parsing.word import Links, Word

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

# The format of `to_dict`. A dict without a version is read as version 1.
VERSION = 1
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
_CHARACTERS = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPE = re.compile(r"\\(?:[strnp\\]|u[0-9a-fA-F]{4})")
_BREAKS = re.compile(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]")


def to_dict(text: str, words: Sequence[Word]) -> dict[str, Any]:
    """Uses only types that JSON and Arrow can hold."""
    rows = [word._asdict() | {"morphemes": list(map(list, word.morphemes))} for word in words]
    return {"version": VERSION, "text": text, "words": rows}


def from_dict(stored: Mapping[str, Any]) -> tuple[str, tuple[Word, ...]]:
    """Refuses heads that do not form a tree, since a walk over them might never end."""
    try:
        version = stored.get("version") or VERSION
        require(version <= VERSION, "a later gumun wrote this sentence; upgrade gumun")
        text, words = stored["text"], list(map(_word, stored["words"]))
        ids, forms, _, _, morphemes, heads, labels, _ = zip(*words, strict=True)
        if ids != tuple(range(1, len(words) + 1)):
            raise ValueError("words are not numbered 1, 2, 3 ...")
        Tree(forms, heads, labels, morphemes)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else error
        raise GumunError(f"not a sentence ({cause}); give what `to_dict` returned") from None
    return text, tuple(words)


def _word(stored: Mapping[str, Any]) -> Word:
    word = Word._make(stored[name] for name in Word._fields)
    return word._replace(morphemes=tuple(map(Morpheme._make, word.morphemes)))


def to_conllu(links: Links, words: Sequence[Word], sent_id: str | None, space_after: bool) -> str:
    """MISC holds the confidences, offsets and spaces, so nothing is lost."""
    gaps = [*(links.gap(*pair) for pair in pairwise(words)), " " if space_after else ""]
    rows, text = [], ""
    for word, gap in zip(words, gaps, strict=True):
        form = _BREAKS.sub(" ", word.form)
        misc = f"Confidence={word.confidence}{_spaces(gap)}|TokenRange={word.start}:{word.end}"
        rows.append((form, word.morphemes, word.head, word.label, misc))
        text += f"{form} " if gap else form
    name = "" if sent_id is None else f"# sent_id = {_BREAKS.sub(' ', str(sent_id))}\n"
    return f"{name}# text = {text.rstrip(' ')}\n{format_columns(rows, with_upos=True)}"


def from_conllu(text: str) -> Iterator[tuple[str, tuple[Word, ...]]]:
    for table in read_tables(re.split(r"\r?\n", text.removeprefix("\ufeff"))):
        try:
            yield _sentence(*read_sentence(table, Report()))
        except ValueError as error:
            raise GumunError(f"CoNLL-U, line {table.line}: {error}; fix that sentence") from None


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


def to_spacy(links: Links, words: Sequence[Word], vocab: "Vocab | None") -> "Doc":
    """As in spaCy, the root's label is ROOT, and any gap but one space is a token."""
    try:
        from spacy.tokens import Doc
        from spacy.vocab import Vocab
    except ImportError as error:
        raise GumunError("to_spacy needs spaCy; run `pip install spacy`") from error
    gaps = [*(links.gap(*pair) for pair in pairwise(words)), ""]
    places: dict[int, int] = {}
    tokens: list[tuple[str, bool, str, str, str, int, str]] = []
    for word, gap in zip(words, gaps, strict=True):
        places[word.id] = len(tokens)
        tag = "+".join(morpheme.tag for morpheme in word.morphemes)
        head, label = (word.head, word.label) if word.head else (word.id, "ROOT")
        tokens.append((word.form, gap.startswith(" "), word.lemma, word.upos, tag, head, label))
        if rest := gap.removeprefix(" "):
            tokens.append((rest, False, rest, "SPACE", "_SP", word.id, "dep"))
    names = ("words", "spaces", "lemmas", "pos", "tags", "heads", "deps")
    columns: dict[str, Any] = dict(zip(names, map(list, zip(*tokens, strict=True)), strict=True))
    columns["heads"] = [places[head] for head in columns["heads"]]
    return Doc(Vocab() if vocab is None else vocab, **columns)
