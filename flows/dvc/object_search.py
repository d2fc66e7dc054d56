"""DVC's cache and remotes as files to search. They are listed, so no record need name an object."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import IO, Any

import numpy as np

from gumun.corpus.storage.shards import MANIFEST
from gumun.corpus.takedown.search import Search, StoredFile, is_corpus_text
from gumun.flows.dvc.garbage import delete_from_remote, named_outputs
from gumun.flows.dvc.ownership import made_here

CACHE = "DVC's cache"
TOKENS, TOKENIZER = "tokens.bin", "tokenizer.json"
_OID = re.compile(r"[0-9a-f]{32}(\.dir)?")
_SILVER = re.compile(r".+-\d{9}\.conllu")
_TOKENS_AT_ONCE = 1 << 20


class Stores:
    """`copies` has each object's path in each store. `unreached` says why a remote has none."""

    def __init__(self, repo: Any, remotes: Iterable[str]) -> None:
        self.repo, self.stores, self.unreached = repo, {CACHE: repo.cache.local}, dict[str, str]()
        self.copies: dict[str, dict[str, str]] = defaultdict(dict)
        self._list(CACHE)
        for name in remotes:
            place = f"remote {name}"
            try:
                remote = repo.cloud.get_remote(name)
                if remote.fs.version_aware or remote.fs.protocol in ("http", "https"):
                    raise NotImplementedError("its files cannot be listed by hash")
                self.stores[place] = remote.odb
                self._list(place)
            except Exception as error:  # Each kind of remote has errors of its own.
                self.stores.pop(place, None)
                self.unreached[place] = str(error).partition("\n")[0] or type(error).__name__

    def open(self, oid: str) -> IO[bytes]:
        place, path = next(iter(self.copies[oid].items()))
        return self.stores[place].fs.open(path, "rb")

    def read(self, oid: str) -> bytes:
        with self.open(oid) as stream:
            return stream.read()

    @cached_property
    def listings(self) -> dict[str, dict[str, str]]:
        """For each stored folder, the hash of each of its files."""
        listings = {}
        for oid in (oid for oid in self.copies if oid.endswith(".dir")):
            with suppress(ValueError, KeyError, TypeError):
                listings[oid] = {one["relpath"]: one["md5"] for one in json.loads(self.read(oid))}
        return listings

    def listings_of(self, oids: Collection[str]) -> set[str]:
        listings = self.listings.items()
        return {oid for oid, files in listings if any(one in oids for one in files.values())}

    def holding(
        self, search: Search, *, skip: Collection[str] = (), others: bool = False
    ) -> set[str]:
        """The objects with blocked text: of the corpus, and with `others` any in the cache."""
        files = {
            oid: file
            for oid, file in self._files.items()
            if oid not in skip and ((others and CACHE in self.copies[oid]) or self._is_corpus(oid))
        }
        folders = [[files[o] for o in one.values() if o in files] for one in self.listings.values()]
        return {file.name for file in search.holding([*folders, *([f] for f in files.values())])}

    def erase(self, oids: Collection[str]) -> dict[str, int]:
        """Delete those that gumun made of a corpus. Returns how many each store lost.

        A copy that was cut short cannot be searched, and goes too.
        """
        drafts = {oid for oid in self.copies if not _OID.fullmatch(oid)}
        doomed = {oid for oid in oids if oid in drafts or self._is_corpus(oid)} - self._users.keys()
        for oid in drafts:
            with self.open(oid) as stream:
                doomed |= {oid} if stream.read(4) == b"PAR1" else set()
        counts = {}
        for place, store in self.stores.items():
            paths = [self.copies[oid][place] for oid in doomed if place in self.copies[oid]]
            try:
                # The cache's listings hold no text, and tell `gc` of the files that remain.
                if place != CACHE:
                    delete_from_remote(store, self.listings_of(doomed))
                if paths:
                    store.fs.remove(paths)
                counts[place] = sum(not store.fs.exists(path) for path in paths)
            except Exception as error:
                self.unreached[place] = str(error).partition("\n")[0] or type(error).__name__
        return counts

    def remaining(self, oids: Iterable[str]) -> Iterator[str]:
        """Words for each of them that some store still has."""
        for oid in oids:
            for place, path in self.copies[oid].items():
                if place not in self.unreached and self.stores[place].fs.exists(path):
                    yield f"{self._users.get(oid) or self._names.get(oid, oid)} in {place}"

    def _list(self, place: str) -> None:
        store = self.stores[place]
        store.fs.fs.invalidate_cache()
        for path in store.fs.find(store.path):
            self.copies["".join(store.fs.parts(path)[-2:])][place] = path

    @cached_property
    def _named(self) -> list[tuple[str, str, str]]:
        """The stage, path and hash of each file that some commit names."""
        return [
            (out.stage, f"{out.path}/{name}".rstrip("/"), oid)
            for out in set(named_outputs(self.repo))
            for name, oid in self.listings.get(out.md5, {"": out.md5}).items()
        ]

    @cached_property
    def _users(self) -> dict[str, str]:
        return {oid: path or oid for stage, path, oid in self._named if not stage}

    @cached_property
    def _names(self) -> dict[str, str]:
        listed = {oid: name for files in self.listings.values() for name, oid in files.items()}
        return listed | {oid: path for _, path, oid in self._named}

    @cached_property
    def _files(self) -> dict[str, StoredFile]:
        made = (self.listings.get(md5, {"": md5}).values() for md5 in made_here())
        ours = {oid for _, _, oid in self._named}.union(*made)
        decoders = {
            files[TOKENS]: partial(decode_tokens, partial(self.read, files[TOKENIZER]))
            for files in self.listings.values()
            if TOKENS in files and "boundaries.bin" in files and files.get(TOKENIZER) in self.copies
        }
        return {
            oid: StoredFile(oid, partial(self.open, oid), decoders.get(oid), oid in ours)
            for oid in self.copies
            if not oid.endswith(".dir")
        }

    @cached_property
    def _in_other_folders(self) -> set[str]:
        """The files of models and of other data, which are known without opening them."""
        ours, others = set[str](), set[str]()
        for files in self.listings.values():
            has_text = {MANIFEST, TOKENS, "index.html"} & files.keys()
            is_ours = has_text or any(map(_SILVER.fullmatch, files))
            (ours if is_ours else others).update(files.values())
        return others - ours

    def _is_corpus(self, oid: str) -> bool:
        if _SILVER.fullmatch(self._names.get(oid, "")):
            return True
        return oid not in self._in_other_folders and is_corpus_text(self._files[oid])


def decode_tokens(read_tokenizer: Callable[[], bytes], stream: IO[bytes]) -> Iterator[str]:
    """The text of a packed corpus, in chunks."""
    from tokenizers import Tokenizer

    from gumun.pretrain.data.packed import token_dtype

    tokenizer = Tokenizer.from_str(read_tokenizer().decode())
    kind = np.dtype(token_dtype(tokenizer.get_vocab_size()))
    tail = b""
    while data := stream.read(_TOKENS_AT_ONCE * kind.itemsize):
        # A chunk may end inside a syllable, so the next starts a sentence's length before that.
        data, tail = tail + data, data[-256 * kind.itemsize :]
        yield tokenizer.decode(np.frombuffer(data, kind, len(data) // kind.itemsize).tolist())
