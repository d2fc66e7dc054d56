"""Takedowns in a workspace, with what DVC must be told of them. The caller holds its lock."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from gumun.base.digests import file_md5
from gumun.base.errors import GumunError
from gumun.corpus.blocklist.matching import read_blocklist
from gumun.corpus.blocklist.requests import read_requests, undo_requests
from gumun.corpus.blocklist.screen import PURGED
from gumun.corpus.sources.lock import read_lock, take_snapshot
from gumun.corpus.takedown.block import Corpus
from gumun.corpus.takedown.purge import Purged, purge
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.stage_inputs import is_empty_output
from gumun.flows.dvc.lockfile import hashes, read_records
from gumun.flows.dvc.overriding import forget_runs, redo
from gumun.flows.system.locks import wait_for_dvc
from gumun.flows.system.metrics import read_json, write_json
from gumun.flows.versions.corpus.ledger import clean_metrics, clean_stages
from gumun.flows.versions.corpus.stats import measure

# Where an earlier version lies while it is read.
FETCHED_VERSIONS = layout.STATE / "versions"


def cleaned_corpus(params: Params) -> Corpus:
    return Corpus(
        clean=layout.CLEAN,
        cache=layout.CACHE,
        downloads=layout.SOURCE_COPIES,
        sources=params.sources,
        lock=read_lock(layout.SOURCES_LOCK),
        similarity=params.dedup.similarity,
    )


def cut_blocked(params: Params) -> Purged:
    """Cut blocked and withdrawn documents out of the corpus, and out of gumun's caches of it."""
    purged = purge(
        layout.BLOCKLIST,
        params.dedup,
        read_lock(layout.SOURCES_LOCK),
        clean=layout.CLEAN,
        derived=[layout.DEDUPLICATED, layout.ANALYZED],
        cache=layout.CACHE,
        downloads=layout.SOURCE_COPIES,
        announce=_count_purged,
    )
    if not is_empty_output(layout.DRAWN):
        from gumun.parsing.probe.corpus_task import purge_absent_items

        purge_absent_items(layout.ANALYZED, layout.DRAWN)
    for name in filter(purged_for, params.sources):
        if size := measure(layout.CLEAN / name).get(name):
            write_json(clean_metrics(name), read_json(clean_metrics(name)) | size._asdict())
    return purged


def undo(params: Params, numbers: Collection[int]) -> list[str]:
    """Lift these requests. Returns a line on each."""
    requests = read_requests(layout.BLOCKLIST)
    keys = {requests[number].key for number in numbers if number in requests}
    sources = [name for name in params.sources if not keys.isdisjoint(purged_for(name))]
    for name in sources:
        try:
            take_snapshot(name, params.sources[name])
        except GumunError as error:
            raise GumunError(f"only {name} itself has the purged documents: {error}") from error
    wait_for_dvc(layout.BLOCKLIST)
    undo_requests(layout.BLOCKLIST, numbers)
    forget_runs(clean_stages(params.sources))  # Any of them may lack the documents.
    restore_unblocked(sources)
    return [_tell_undone(number, params) for number in numbers]


def restore_unblocked(sources: Collection[str]) -> None:
    """Have those of the sources cleaned again that are owed documents."""
    if owed := owed_documents(sources):
        redo(clean_stages(owed))


def owed_documents(sources: Collection[str]) -> list[str]:
    """Those of the sources that were purged for a request that no longer holds."""
    purged = {name: keys for name in sources if (keys := purged_for(name).keys())}
    in_force = _keys_in_force() if purged else set()
    return [name for name, keys in purged.items() if keys - in_force]


def purged_for(source: str) -> dict[str, int]:
    """How many documents a purge has cut out of a cleaned source, by the key of their request."""
    path = clean_metrics(source)
    return dict(read_json(path).get(PURGED, {})) if path.exists() else {}


def blocked_since_build() -> bool:
    """Whether the deduplicated corpus was built under another blocklist."""
    built_under = hashes(read_records().get("dedup", {}), "deps").get(str(layout.BLOCKLIST))
    return layout.BLOCKLIST.exists() and built_under != file_md5(layout.BLOCKLIST)


def _tell_undone(number: int, params: Params) -> str:
    """With the other requests that go on blocking some of its documents."""
    requests, corpus = read_requests(layout.BLOCKLIST), cleaned_corpus(params)
    undone, others = requests[number], {n: one for n, one in requests.items() if not one.undone}
    own, *theirs = corpus.matches([replace(undone, undone=""), *others.values()])
    rows, signatures = {match[:2] for match in own}, set(undone.minhashes)
    holding = [
        str(other)
        for other, matches in zip(others, theirs, strict=True)
        if rows & {match[:2] for match in matches} or signatures & set(others[other].minhashes)
    ]
    still = f"; request {', '.join(holding)} still blocks some of its documents" if holding else ""
    loose = [str(other) for other, one in others.items() if one.subject[0] == "signature"]
    if loose and not (undone.date or holding or own):  # Format 1 does not say whose each is.
        still = f"; its documents' signatures may be among requests {', '.join(loose)}"
    return f"Undid request {number} ({' '.join(undone.subject)}){still}."


def _keys_in_force() -> set[str]:
    return {request.key for request in read_blocklist(layout.BLOCKLIST).requests}


def _count_purged(source: str, lost: Counter[str]) -> None:
    """Unless a purge that was interrupted has. The size follows, once the shards are cut."""
    path, size = clean_metrics(source), measure(layout.CLEAN / source)[source]
    if path.exists() and (old := read_json(path))["documents"] == size.documents:
        counts = dict(sorted((Counter(purged_for(source)) + lost).items()))
        write_json(path, old | {"documents": size.documents - lost.total(), PURGED: counts})
