"""The takedown requests in force, and the documents that they name or that resemble those."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gumun.base.personal.identifiers import mask_identifier
from gumun.corpus.dedup.minhash import BANDS, Signatures, similarity
from gumun.corpus.takedown import passages
from gumun.corpus.takedown.addresses import addresses_of, sites_of
from gumun.corpus.takedown.addresses import canonical_url as canonical_url
from gumun.corpus.takedown.requests import Request, read_requests


@dataclass(frozen=True, eq=False)
class Blocklist:
    requests: tuple[Request, ...]
    signatures: Signatures

    @classmethod
    def of(cls, requests: Iterable[Request]) -> "Blocklist":
        in_force = tuple(request for request in requests if not request.undone)
        data = bytes.fromhex("".join(one for request in in_force for one in request.minhashes))
        return cls(in_force, np.frombuffer(data, "<u8").reshape(-1, BANDS))

    def __bool__(self) -> bool:
        return bool(self.requests or len(self.signatures))

    def match(
        self,
        ids: Sequence[str],
        urls: Sequence[str],
        texts: Sequence[str] = (),
        titles: Sequence[str | None] = (),
    ) -> list[set[int]]:
        """For each request, the rows of the documents that it names.

        Ids and URLs are compared masked, since a request or a shard may have either form.
        """
        rows_by_name = defaultdict(list)
        by_id = any(request.ids for request in self.requests)
        by_address = any(request.urls or request.sites for request in self.requests)
        by_site = any(request.sites for request in self.requests)
        for row, (document_id, url, title) in enumerate(zip_longest(ids, urls, titles)):
            if by_id:
                rows_by_name["id", mask_identifier(document_id)].append(row)
            addresses = addresses_of(document_id, url, title) if url and by_address else []
            for address in addresses:
                rows_by_name["url", address].append(row)
                for site in sites_of(address) if by_site else ():
                    rows_by_name["site", site].append(row)
        quoted = [text for request in self.requests for text in request.texts]
        holding = dict(zip(quoted, passages.find(quoted, texts) if quoted else (), strict=True))
        return [
            set[int]().union(
                *(rows_by_name.get(("id", name), ()) for name in request.ids),
                *(rows_by_name.get(("url", name), ()) for name in request.urls),
                *(rows_by_name.get(("site", name), ()) for name in request.sites),
                *(holding[text] for text in request.texts),
            )
            for request in (request.masked for request in self.requests)
        ]

    def names(
        self, ids: Sequence[str], urls: Sequence[str], texts: Sequence[str] = ()
    ) -> NDArray[np.bool_]:
        """Which documents any request names."""
        named = np.zeros(len(ids), bool)
        named[list(set[int]().union(*self.match(ids, urls, texts)))] = True
        return named

    def resembles(self, signatures: Signatures, threshold: float) -> NDArray[np.bool_]:
        """Which documents are copies or near copies of a blocked one."""
        found = np.asarray(np.isin(signatures, self.signatures).any(axis=1))
        same = {signature.tobytes() for signature in self.signatures} if found.any() else set()
        for row in np.flatnonzero(found):
            if signatures[row].tobytes() not in same:
                found[row] = similarity(self.signatures, signatures[row]).max() >= threshold
        return found

    def including(self, signatures: Iterable[Signatures]) -> "Blocklist":
        return replace(self, signatures=np.vstack([self.signatures, *signatures]))


def start_blocklist(path: Path) -> None:
    """Make one that blocks nothing, unless it exists. DVC would warn of a file with no bytes."""
    if not path.exists():
        path.write_bytes(b"\n")


def read_blocklist(path: Path) -> Blocklist:
    return Blocklist.of(read_requests(path).values())
