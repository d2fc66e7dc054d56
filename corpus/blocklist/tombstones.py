"""Which request kept a document out, once nothing else is stored of that document.

The cache `purged-names` has hashes of each way to write its id and its URL. They are not kept as
they are, since a file's name or a page's address may repeat the title of what was taken down.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from gumun.base.personal.identifiers import mask_identifier
from gumun.base.text import normalize
from gumun.corpus.blocklist.urls import addresses_of, masked_url
from gumun.corpus.storage.cache import Cache

_CACHE = "purged-names"


def put_tombstones(documents: Iterable[tuple[str, str, str]], cache: Path) -> None:
    """Each document is the key of its request, its id and its URL."""
    names: dict[str, set[str]] = defaultdict(set)
    for request, document_id, url in documents:
        whole = f"/{mask_identifier(normalize(document_id))}"
        names[request].update(whole[mark.end() :] for mark in re.finditer("[/#]", whole))
        names[request].update(addresses_of(document_id, url, None) if url else ())
    for request, own in names.items():
        data = np.array(sorted(map(_hash, own)), "<u8").tobytes()
        key = xxh3_128_hexdigest(request.encode() + data)
        Cache(cache / _CACHE).put(key, data, request=request)


def find_tombstones(query: str, cache: Path) -> set[str]:
    """The keys of the requests that kept out a document with this id or URL."""
    forms = mask_identifier(normalize(query).strip()), masked_url(query)
    wanted = np.array([_hash(form) for form in forms if form], "<u8")
    return {
        entry.facts["request"]
        for entry in Cache(cache / _CACHE).entries()
        if np.isin(wanted, np.fromfile(entry.path, "<u8")).any()
    }


def _hash(name: str) -> int:
    return xxh3_64_intdigest(name.encode(errors="replace"))
