"""Blocking: finding what each request matches, recording it, and telling the user."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from gumun.base.errors import require
from gumun.base.personal.identifiers import mask_identifier
from gumun.base.text import normalize
from gumun.corpus.blocklist.matching import Blocklist, signatures_of
from gumun.corpus.blocklist.passages import MIN_PASSAGE_CHARACTERS, holding_most, holds_number
from gumun.corpus.blocklist.requests import Request, now, read_requests, write_requests
from gumun.corpus.blocklist.urls import wiki_of
from gumun.corpus.pii.masks import conceal
from gumun.corpus.settings import Source
from gumun.corpus.sources.lock import Lock
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.shards import Shard, read_manifests
from gumun.corpus.takedown import drafts
from gumun.corpus.takedown.matches import Match, find_matches, find_records, read_matches
from gumun.corpus.takedown.titles import look_up_titles, untitled_sources

# A passage goes on matching by itself, so signatures for every one of its documents only add bulk.
_MOST_SIGNATURES = 10_000
_GIVEN_CHARACTERS, _PREVIEW_CHARACTERS = 60, 160
_PARAGRAPH_ID = re.compile(r"(?!.*\.(?:[ct]sv|(?:nd)?jsonl?|parquet|xlsx)\b).*#[0-9a-f]{16}")


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Where to look. Documents are near copies from this `similarity` on."""

    clean: Path
    cache: Path
    downloads: Path
    sources: Mapping[str, Source]
    lock: Lock
    similarity: float

    def shards(self) -> list[Shard]:
        return [shard for shard in read_manifests(self.clean) if shard.documents]

    def matches(self, requests: Sequence[Request]) -> list[list[Match]]:
        return find_matches(Blocklist.of(requests), self.shards(), self.similarity, self.signatures)

    @property
    def signatures(self) -> Cache:
        return Cache(self.cache / "signatures")


@dataclass(frozen=True, kw_only=True)
class Result:
    """What one request came to. It has a `number` if it is on the blocklist, or would be.

    `records` counts the documents of which only what cleaning dropped or cut matches.
    """

    given: str
    request: Request
    matches: list[Match]
    records: int
    number: int | None = None
    is_new: bool = True
    in_part: bool = False


def block(
    blocklist: Path,
    corpus: Corpus,
    *,
    ids: Sequence[str] = (),
    urls: Sequence[str] = (),
    sites: Sequence[str] = (),
    texts: Sequence[str] = (),
    reason: str = "",
    future: bool = False,
    dry_run: bool = False,
    wait: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Record each request that matches something or is for the `future`. Returns them all.

    `wait` returns once the blocklist may be written.
    """
    given = [*ids, *urls, *sites, *texts]
    require(given, "give an id, a URL, a site or a text to block")
    known, shards = read_requests(blocklist), corpus.shards()
    requests = [
        *drafts.by_ids(ids, shards, corpus.clean),
        *_with_page_numbers([*map(drafts.by_url, urls)], corpus),
        *map(drafts.by_site, sites),
        *(drafts.by_text(text, corpus.sources) for text in texts),
    ]
    records = find_records(Blocklist.of(requests), corpus.clean, corpus.similarity)
    in_force = {one.subject: number for number, one in known.items() if not one.undone}
    results, changes = [], {}
    for typed, request, matches, ids_recorded in zip(
        given, requests, corpus.matches(requests), records, strict=True
    ):
        number = in_force.get(request.subject)
        in_part = bool(request.texts) and not (matches or number or future)
        if in_part:
            request = _signed(request, _holding_most(typed, shards), corpus)
            [matches] = corpus.matches([request])
        request = _signed(request, [match for match in matches if match.named], corpus)
        result = Result(given=typed, request=request, matches=matches, records=len(ids_recorded))
        if number:
            result = replace(result, number=number, is_new=False)
            if (wider := _joined(known[number], request)) != known[number]:
                known[number] = changes[number] = wider
        elif matches or ids_recorded or (future and _can_match_later(request)):
            number = in_force[request.subject] = len(known) + 1
            known[number] = changes[number] = replace(
                request, date=now(), reason=" ".join(reason.split()), documents=len(matches)
            )
            result = replace(result, number=number, in_part=in_part and bool(matches))
        results.append(result)
    if changes and not dry_run:
        wait()
        write_requests(blocklist, changes)
    return results


def _with_page_numbers(requests: list[Request], corpus: Corpus) -> list[Request]:
    titles, numbers = {request.urls[0] for request in requests}, dict[str, str]()
    for name in untitled_sources(titles, corpus.shards(), corpus.sources):
        source, missing = corpus.sources[name], titles - numbers.keys()
        numbers |= look_up_titles(missing, name, source, corpus.lock, corpus.downloads)
    return [
        replace(one, urls=(*one.urls, numbers[one.urls[0]])) if one.urls[0] in numbers else one
        for one in requests
    ]


def _holding_most(passage: str, shards: Sequence[Shard]) -> list[Match]:
    rows = ((shard, holding_most(normalize(passage), shard.read("text")[0])) for shard in shards)
    return [Match(shard, row, named=True) for shard, found in rows for row in sorted(found)]


def _signed(request: Request, matches: Sequence[Match], corpus: Corpus) -> Request:
    """With these documents' signatures, which outlast a purge and a change of name."""
    matches = [] if request.sites else matches[:_MOST_SIGNATURES]
    shards = {match.shard for match in matches}
    signatures = {shard: signatures_of(shard, corpus.signatures).copy() for shard in shards}
    more = (signatures[match.shard][match.row].tobytes().hex() for match in matches)
    minhashes = tuple(dict.fromkeys([*request.minhashes, *more]))
    paragraphs = any(map(_PARAGRAPH_ID.fullmatch, [*request.ids, *read_matches(matches, "id")]))
    return replace(request, minhashes=minhashes, paragraphs=paragraphs or request.paragraphs)


def _joined(earlier: Request, again: Request) -> Request:
    """A request that is made again may by now have found its page, or more documents."""
    urls, minhashes = (*earlier.urls, *again.urls), (*earlier.minhashes, *again.minhashes)
    earlier = replace(earlier, paragraphs=earlier.paragraphs or again.paragraphs)
    return replace(earlier, urls=(*dict.fromkeys(urls),), minhashes=(*dict.fromkeys(minhashes),))


def _can_match_later(request: Request) -> bool:
    """A record's own id says nothing until the source and file are known."""
    return all("/" in one and ("#" in one or "." in one) for one in request.ids)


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
