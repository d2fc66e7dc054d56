"""From a wiki page's title to its number. wikiextractor's addresses hold only the number."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from gumun.base.errors import GumunError
from gumun.corpus.blocklist.matching import TITLE
from gumun.corpus.blocklist.urls import addresses_of, canonical_url, numbered_wiki_of, wiki_of
from gumun.corpus.formats.reader import read_documents, reading_source
from gumun.corpus.settings import Source
from gumun.corpus.sources.locations import find_origin
from gumun.corpus.sources.lock import Lock
from gumun.corpus.storage.shards import Shard


def untitled_sources(
    addresses: Collection[str], shards: Collection[Shard], sources: Mapping[str, Source]
) -> list[str]:
    """The sources that may hold pages with these titles, but whose shards could not tell."""
    if not (hosts := set(filter(None, map(wiki_of, addresses)))):
        return []
    found: list[str] = []
    for shard in shards:
        source = sources.get(shard.source)
        if source and TITLE not in source.metadata and shard.source not in found:
            sites = {url.partition("curid=")[0] for url in shard.read("url")[0] if "curid=" in url}
            if any(numbered_wiki_of(canonical_url(f"{site}curid=0")) in hosts for site in sites):
                found.append(shard.source)
    return found


def look_up_titles(
    addresses: Collection[str], name: str, source: Source, lock: Lock, downloads: Path
) -> dict[str, str]:
    """The address by number of each page that a source's locked files have under these titles."""
    wanted, found = set(filter(wiki_of, addresses)), dict[str, str]()
    origin = find_origin(replace(source, metadata=(TITLE,)))
    files = lock[name].files if name in lock else ()
    try:
        with reading_source(name, source):
            for page in read_documents(origin, files, downloads / name, Counter()):
                title = json.loads(page.metadata)[TITLE]
                by_number, *by_title = addresses_of(page.id, page.url, title)
                found |= dict.fromkeys(wanted.intersection(by_title), by_number)
                if len(found) == len(wanted):
                    break
    except GumunError as error:
        raise GumunError(
            f"cannot look the title up in source {name} ({error}); "
            "give the page's ?curid= address, which its Page information shows"
        ) from error
    return found
