"""What to tell the user of a takedown request."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from gumun.base.personal.identifiers import mask_identifier
from gumun.corpus.cleaning.personal import conceal
from gumun.corpus.takedown.addresses import wiki_of
from gumun.corpus.takedown.block import Corpus, Result
from gumun.corpus.takedown.passages import MIN_PASSAGE_CHARACTERS, holds_number
from gumun.corpus.takedown.titles import untitled_sources

_GIVEN_CHARACTERS, _PREVIEW_CHARACTERS = 60, 160


def tell(result: Result, corpus: Corpus, *, dry_run: bool) -> str:
    """One line: what was asked, what it matched, and under which number it is recorded."""
    kind, given = result.request.subject[0], " ".join(result.given.split())
    if kind not in ("text", "signature"):
        given = mask_identifier(given)
    else:
        given = conceal(given)
        kind, given = "text", given[:_GIVEN_CHARACTERS] + "…" * (len(given) > _GIVEN_CHARACTERS)
    notes = list(_findings(result)) or ["no match" if result.is_new else "nothing is left"]
    notes += _advice(result, corpus)
    if result.number and not result.is_new:
        notes.append(f"it is request {result.number} already")
    elif result.number and not dry_run:
        notes.append(f"recorded as request {result.number}")
    return f"{kind} {given}: {'; '.join(notes)}"


def list_documents(result: Result) -> Iterator[tuple[str, str]]:
    """The id of each document that a request keeps out, and a line by which to know it."""
    for shard, matches in groupby(result.matches, lambda match: match.shard):
        ids, urls, texts = shard.read("id", "url", "text")
        for _, row, named in matches:
            start = conceal(texts[row])[:_PREVIEW_CHARACTERS].replace("\n", " ")
            parts = ["" if named else "(a copy)", mask_identifier(urls[row]), start]
            yield mask_identifier(ids[row]), " ".join(filter(None, parts))


def _findings(result: Result) -> Iterator[str]:
    if result.matches:
        sources = Counter(match.shard.source for match in result.matches)
        yield "matches " + ", ".join(f"{count:,} of {name}" for name, count in sources.items())
    if result.in_part:
        yield "by most of the passage, since no document holds all of it"
    elif copies := sum(not match.named for match in result.matches):
        yield f"{copies:,} of them as a copy"
    if result.records and not result.matches:
        yield f"matches only what cleaning dropped or cut, in {result.records:,} of its records"


def _advice(result: Result, corpus: Corpus) -> Iterator[str]:
    request, found = result.request, bool(result.matches or result.records or not result.is_new)
    if any(text.beside for text in request.texts):
        yield "numbers are masked, so this is the name beside any such number"
    elif found:
        pass
    elif request.texts and holds_number(result.given):
        yield "numbers are masked, so give the name that stands beside it"
    elif request.texts and all(text.whole for text in request.texts):
        yield f"a text under {MIN_PASSAGE_CHARACTERS} characters must be a whole document"
    elif request.ids:
        yield "`gumun corpus export` shows the ids, as SOURCE/FILE#ID"
    elif request.urls and wiki_of(request.urls[0]):
        for name in untitled_sources(request.urls, corpus.shards(), corpus.sources):
            yield f"source {name} needs `metadata: [title]` for this to match a later page"
    if request.urls and not request.ids and not set(request.urls[0]) & set("/?"):
        yield "for every page of the site, use --site"
