"""Where each morpheme is written in its eojeol. Nothing here runs unless a caller asks."""

import unicodedata
from collections.abc import Sequence
from heapq import nlargest

from gumun.base.conjugation import last_jamo
from gumun.base.text import normalize

Span = tuple[int, int]

# Alignments that are kept after each character. A contraction is settled within a few.
_BEAM = 6


def morpheme_spans(eojeol: str, morphemes: Sequence[tuple[str, str]]) -> list[Span]:
    """The start and end of each morpheme in `eojeol`, as the user wrote it. None is empty.

    Those that are contracted share a syllable: in 했다, both 하 and 였 have (0, 1). The morphemes
    may be a treebank's.
    """
    text, places = visible_characters(eojeol)
    if not text or not morphemes:
        return [(0, len(eojeol))] * len(morphemes)
    forms = [normalize(form).replace(" ", "") or "\ufffd" for form, _ in morphemes]
    units = [(one, tag) for form, (_, tag) in zip(forms, morphemes, strict=True) for one in form]
    found = range(len(text)) if "".join(forms) == text else _align(units, text)
    spans, used, covered = [], 0, 0
    for form in forms:
        first = min(found[used], covered)
        used += len(form)
        covered = found[used - 1] + 1 if used < len(units) else len(text)
        spans.append((places[first][0], places[covered - 1][1]))
    return spans


def visible_characters(eojeol: str) -> tuple[str, list[Span]]:
    """The normalised eojeol without spaces, and where each of its characters comes from."""
    clusters: list[tuple[str, int, int]] = []
    for place, character in enumerate(eojeol):
        own = normalize(character).strip()
        last, start, end = clusters[-1] if clusters else ("", 0, 0)
        if own and last and normalize(last[-1] + own) != last[-1] + own:
            clusters[-1] = normalize(last + own), start, place + 1
        elif own:
            clusters.append((own, place, place + 1))
        elif last and end == place and unicodedata.category(character) == "Mn":
            clusters[-1] = last, start, place + 1  # A selector, which shapes ❤ as an emoji.
    text = "".join(cluster for cluster, _, _ in clusters)
    return text, [(start, end) for cluster, start, end in clusters for _ in cluster]


def _align(units: Sequence[tuple[str, str]], text: str) -> list[int]:
    """The place in `text` of each character of the morphemes, which comes with its tag."""
    beam, sources, previous = {-1: 0.0}, [], ""
    for character, tag in units:
        # Endings fuse with what precedes them, and an unwritten copula or 하 with what follows.
        fuses = previous in ("VCP", "XSV", "XSA") or (
            tag[:1] in "EJ" and last_jamo(character)[0] in ("ㅇ", "")
        )
        steps = {0: -0.5 if fuses else -1.5, 1: 0.0, 2: -2.0, 3: -3.0}
        best: dict[int, tuple[float, int]] = {}
        for source, score in beam.items():
            for step, cost in steps.items():
                if 0 <= (place := source + step) < len(text):
                    new = score + cost + _similarity(character, text[place]), -source
                    best[place] = max(new, best.get(place, new))
        kept = nlargest(_BEAM, best, key=best.__getitem__)
        beam, previous = {place: best[place][0] for place in kept}, tag
        sources.append({place: -best[place][1] for place in kept})
    found = [max(beam, key=lambda place: beam[place] + 2 * place)]
    for source_of in reversed(sources[1:]):
        found.append(source_of[found[-1]])
    return found[::-1]


def _similarity(character: str, written: str) -> float:
    own, theirs = last_jamo(character), last_jamo(written)
    if character == written:
        return 3
    if character == theirs[2]:
        return 2
    return sum(bool(a) and a == b for a, b in zip(own, theirs, strict=True)) * 0.75
