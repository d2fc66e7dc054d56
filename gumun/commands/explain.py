"""gumun corpus explain."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from gumun.base.errors import masked, require

if TYPE_CHECKING:
    from gumun.corpus.audit.explain import Fate

app = Typer()

_SHOWN_CHARACTERS, _SHOWN_CUTS, _SCORES_A_LINE = 200, 30, 3
_WHY = {
    "blocked": "it is on the blocklist, or is a copy of one that is; see `gumun corpus blocked`",
    "held_out": "it has only sentences of the treebank",
}
_UNKNOWN = "cleaned, but dedup has no record of it; run `dvc repro --force --single-item dedup`"


@app.command()
def explain(
    queries: Annotated[
        list[str] | None, Argument(metavar="[QUERY]...", help="An id, a URL or a piece of text.")
    ] = None,
    ids: Annotated[
        list[str] | None, Option("--id", help="As `corpus export` shows it, or the record's own.")
    ] = None,
    urls: Annotated[list[str] | None, Option("--url", help="A document's address.")] = None,
    texts: Annotated[list[str] | None, Option("--text", help="A document, or a passage.")] = None,
    limit: Annotated[int, Option(min=0, help="The most documents a query; 0 for all.")] = 20,
    as_json: Annotated[bool, Option("--json", help="A JSON line for each document.")] = False,
) -> None:
    """Say whether documents were kept, what was cut from them, and what removed them.

    \b
    Examples:
      gumun corpus explain https://example.org/post/7
      gumun corpus explain --text '쿠팡 파트너스 활동의 일환으로' --json
    """
    from gumun.corpus.audit.explain import find_fates
    from gumun.corpus.audit.search import find_by_id, find_by_text, find_requests
    from gumun.corpus.pii.masks import conceal
    from gumun.flows.config import layout
    from gumun.flows.config.params import load_params

    searches = [
        *((query, (find_by_id, _find_by_url, find_by_text)) for query in queries or ()),
        *((query, (find_by_id,)) for query in ids or ()),
        *((query, (_find_by_url,)) for query in urls or ()),
        *((query, (find_by_text,)) for query in texts or ()),
    ]
    require(searches, "give an id, a URL or a piece of text to look up")
    missed, sources = [], load_params().sources if layout.PARAMS.exists() else {}
    for query, finders in searches:
        found = next(filter(None, (find(query, layout.CLEAN) for find in finders)), [])
        for fate in find_fates(found[: limit or None], layout.CLEAN, layout.DEDUPLICATED):
            source = sources.get(fate.id.partition("/")[0])
            limits = {n: source.cleaning.threshold(n) if source else None for n in fate.scores}
            if as_json:
                print(json.dumps(asdict(fate) | {"thresholds": limits}, ensure_ascii=False))
            else:
                print(*_describe(fate), *_describe_scores(fate.scores, limits), sep="\n")
        if limit and len(found) > limit:
            print(f"{limit} of {len(found):,} documents; --limit 0 shows all", file=sys.stderr)
        requests = {} if found else find_requests(query, layout.BLOCKLIST, layout.CACHE)
        shown = masked(conceal(query))
        for number, request in requests.items():
            row = {"query": shown, "verdict": "blocked", "request": number, "date": request.date}
            said = f"{shorten(shown)}: blocked by request {number}, and in no cleaned source"
            print(json.dumps(row, ensure_ascii=False) if as_json else said)
        if not found and not requests:
            missed.append(repr(shorten(shown)))
    require(
        not missed,
        f"no document that was read matches {', '.join(missed)}; it may have come since the last "
        "refresh; else try a longer or another passage",
    )


def _find_by_url(url: str, clean: Path) -> list[str]:
    """wikiextractor stores a page by number, so its title may have to be found in the source."""
    from gumun.corpus.audit.search import find_by_url
    from gumun.corpus.blocklist.urls import masked_url, wiki_of
    from gumun.corpus.sources.lock import read_lock
    from gumun.corpus.storage.shards import read_manifests
    from gumun.corpus.takedown.titles import look_up_titles, untitled_sources
    from gumun.flows.config import layout
    from gumun.flows.config.params import load_params

    found, addresses = find_by_url(url, clean), [masked_url(url)]
    if found or not wiki_of(addresses[0]):
        return found
    sources, lock = load_params().sources, read_lock(layout.SOURCES_LOCK)
    for name in untitled_sources(addresses, read_manifests(clean), sources):
        pages = look_up_titles(addresses, name, sources[name], lock, layout.SOURCE_COPIES)
        found += [one for address in pages.values() for one in find_by_url(address, clean)]
    return found


def _describe(fate: "Fate") -> Iterator[str]:
    yield f"{fate.id}: {_verdict(fate)}"
    for name, value in {"url": fate.url, **fate.metadata, "text": fate.text}.items():
        if value:
            yield f"  {name}: {shorten(value)}"
    if fate.namesakes_dropped:
        yield f"  other records with this id that were dropped: {fate.namesakes_dropped:,}"
    for cut in fate.cuts[:_SHOWN_CUTS]:
        rule, is_mask = cut["rule"].removeprefix("mask."), cut["rule"].startswith("mask.")
        yield f"  {'masked as' if is_mask else 'cut by'} {rule}: {shorten(cut['text'])}"
    if len(fate.cuts) > _SHOWN_CUTS:
        yield f"  and {len(fate.cuts) - _SHOWN_CUTS:,} more cuts, which --json shows"


def _describe_scores(scores: dict[str, float], limits: dict[str, float | None]) -> Iterator[str]:
    from gumun.corpus.settings import SCORES

    shown = []
    for name, score in scores.items():
        limit = (
            "no limit" if limits[name] is None else f"{SCORES[name].setting[:3]} {limits[name]:g}"
        )
        shown.append(f"{name} {score:,} ({limit})")
    for start in range(0, len(shown), _SCORES_A_LINE):
        yield ("  scores: " if not start else " " * 10) + ", ".join(shown[start:][:_SCORES_A_LINE])


def _verdict(fate: "Fate") -> str:
    if not fate.rule:
        return "kept" if fate.verdict == "kept" else _UNKNOWN
    dropped = f"dropped by {fate.stage} as {fate.rule}"
    if fate.copy_of == fate.survivor and fate.copy_of:
        return f"{dropped} of {fate.copy_of}"
    if fate.copy_of:
        instead = f"; {fate.survivor} stayed" if fate.survivor else ""
        return f"{dropped} of {fate.copy_of}, which went too{instead}"
    if fate.benchmark:
        return f"{dropped}: it shares {fate.overlap!r} with {fate.benchmark}"
    return f"{dropped}: {_WHY[fate.rule]}" if fate.stage == "dedup" else dropped


def shorten(text: str) -> str:
    """On one line, and with nothing that a terminal would take for a command."""
    line = "".join(filter(str.isprintable, " ".join(text[: 2 * _SHOWN_CHARACTERS].split())))
    return line if len(line) <= _SHOWN_CHARACTERS else f"{line[:_SHOWN_CHARACTERS]}…"
