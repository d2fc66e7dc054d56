"""From what the user typed to a request, by what the cleaned corpus holds now."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gumun.base.errors import require
from gumun.base.personal.identifiers import mask_identifier
from gumun.base.text import normalize
from gumun.corpus.blocklist.passages import fingerprints, holds_number
from gumun.corpus.blocklist.requests import Request
from gumun.corpus.blocklist.urls import masked_url
from gumun.corpus.cleaning.rules import clean_text
from gumun.corpus.formats.content import Markup
from gumun.corpus.minhash import minhash
from gumun.corpus.pii.masks import LATER_MASKS
from gumun.corpus.settings import Cleaning, Source
from gumun.corpus.storage.decisions import iter_decisions
from gumun.corpus.storage.shards import Shard

# A passage alone may not show what its document is written in.
_MARKUPS: tuple[Markup, ...] = ("", "markdown", "rst", "wikiextractor")


def by_url(url: str) -> Request:
    require(address := masked_url(url), f"{url!r} is no address; give one like example.org/7")
    return Request(urls=(address,))


def by_site(site: str) -> Request:
    address = masked_url(site.strip().removeprefix("*.").removesuffix("*"))
    require(
        "." in address.partition("/")[0].strip(".") and not set(address) & set("?# *"),
        f"{site!r} is no site; give one like example.org, or blog.example.org/NAME",
    )
    return Request(sites=(address.lstrip("."),))


def by_text(text: str, sources: Mapping[str, Source]) -> Request:
    """The text is looked for as it was given, and as each source's rules would have left it."""
    require(text.strip(), "a text to block is empty; give a document, or a passage of one")
    settings = dict.fromkeys([Cleaning(), *(source.cleaning for source in sources.values())])
    earlier = [replace(one, skip=(*one.skip, *LATER_MASKS)) for one in settings]
    cleaned = [
        clean_text(text, one, Counter(), markup=markup)
        for one in (*settings, *earlier)
        for markup in _MARKUPS
    ]
    cleaned = [form for form in dict.fromkeys(cleaned) if form]
    prints = fingerprints(text, cleaned)
    # Once a number is masked, what is left of a short text may be anyone's.
    is_mostly_number = holds_number(text) and not any(one.letters > 20 for one in prints)
    whole = [] if is_mostly_number else cleaned or [normalize(text)]
    require(prints or whole, "a mask alone names no one; give the name that stands beside it")
    return Request(texts=prints, minhashes=tuple(one.tobytes().hex() for one in minhash(whole)))


def by_ids(given: Sequence[str], shards: Sequence[Shard], clean: Path) -> list[Request]:
    """Each is `SOURCE/FILE#ID`, or a record's own id if only one document has it.

    The document's URL goes with it, if no other has that: it outlasts a renamed and edited file.
    """
    given = [mask_identifier(normalize(one).strip()) for one in given]
    require(all(given), "an id to block is empty; `gumun corpus export` shows the ids")
    urls: dict[str, dict[str, str]] = {one: {} for one in given}
    for document_id, url in _documents(shards, clean) if given else ():
        document_id = mask_identifier(document_id)
        parts = normalize(document_id).split("#")
        for name in ("#".join(parts[start:]) for start in range(len(parts))):
            if name in urls:
                urls[name][document_id] = url
    wanted = {masked_url(url) for found in urls.values() for url in found.values()} - {""}
    every = (masked_url(url) for shard in shards if wanted for url in shard.read("url")[0])
    holders = Counter(address for address in every if address in wanted)
    requests = []
    for one in given:
        found = {one: urls[one].get(one, "")} if one in urls[one] or not urls[one] else urls[one]
        choices = ", ".join(sorted(found)[:5])
        require(len(found) == 1, f"the id {one} is not unique; give one of {choices}")
        [(document_id, url)] = found.items()
        address = masked_url(url)
        requests.append(Request(ids=(document_id,), urls=(address,) * (holders[address] == 1)))
    return requests


def _documents(shards: Sequence[Shard], clean: Path) -> Iterable[tuple[str, str]]:
    for shard in shards:
        yield from zip(*shard.read("id", "url"), strict=True)
    for folder in sorted(clean.glob("*/")):
        yield from ((decision.id, decision.url) for decision in iter_decisions(folder))
