"""The corpus before a refresh, kept until that one is accepted or undone.

A refresh that was killed leaves locks and shards that nobody has judged. The next one measures
against this record, and goes back to it, just as the first would have.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from gumun.base.atomic import write_atomically
from gumun.base.errors import GumunError, require
from gumun.corpus.export.documents import allowed_table
from gumun.corpus.sources.lock import Lock, read_lock, write_lock
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.stage_inputs import write_sources_lock
from gumun.flows.config.stages import kind_of
from gumun.flows.dvc.commands import check_out
from gumun.flows.dvc.lockfile import Record, editing_records, read_records
from gumun.flows.dvc.repair import repair_dvc_files
from gumun.flows.system.metrics import read_json
from gumun.flows.versions.corpus.ledger import CorpusLedger
from gumun.flows.versions.corpus.reading import open_corpus
from gumun.flows.versions.corpus.stats import Size, Sizes, measure, spell_change, total
from gumun.flows.versions.corpus.takedown import blocked_since_build, cut_blocked, purged_for

_RECORD, _LOCK = layout.STATE / "refresh.json", layout.STATE / "refresh.lock"
_FORMAT = 2
# Format 1 knew only the bytes of the whole corpus. They go under a name that no source can have.
_WHOLE = ""


@dataclass(frozen=True)
class CorpusSnapshot:
    """`allowed` is `sizes` without what has been blocked since: a takedown is no shrinking."""

    sizes: Sizes
    allowed: Sizes
    records: dict[str, Record]

    @staticmethod
    def exists() -> bool:
        return _RECORD.exists()

    @staticmethod
    def drop() -> None:
        _RECORD.unlink(missing_ok=True)
        _LOCK.unlink(missing_ok=True)

    @classmethod
    def take(cls, params: Params) -> "CorpusSnapshot":
        """That of a refresh that was cut short, or else a new one."""
        if not cls.exists():
            _save(params)
        saved = read_json(_RECORD)
        require(saved["format"] <= _FORMAT, f"a later gumun wrote {_RECORD}; upgrade")
        if saved["format"] == 1:
            whole = {_WHOLE: Size(0, saved["bytes"])}
            return cls(whole, whole, {})
        sizes, allowed = ({n: Size(*s) for n, s in saved[k].items()} for k in ("sizes", "allowed"))
        return cls(sizes, allowed, saved["records"])

    def lock(self) -> Lock:
        """As it was, but for the sources that the user has since added, removed or moved."""
        then, now = read_lock(_LOCK), read_lock(layout.SOURCES_LOCK)
        same = (name for name in now if name in then and then[name].address == now[name].address)
        return now | {name: then[name] for name in same}

    def shrinkage(self, after: Sizes, sources: Collection[str], most: float) -> Iterator[str]:
        """What has lost more than this share. A removed source counts only towards the whole."""
        kept = [name for name in sources if name in self.allowed]
        pairs = {f"source {name}": (self.allowed[name], after.get(name, Size())) for name in kept}
        for what, (old, new) in (
            pairs | {"the corpus": (total(self.allowed), total(after))}
        ).items():
            if new.text_bytes < old.text_bytes * (1 - most):
                share = 1 - new.text_bytes / old.text_bytes
                yield f"{what} would shrink by {share:.0%} ({spell_change(old, new)})"

    def restore(self, locked: Lock, params: Params) -> None:
        was_cut = any(map(purged_for, params.sources))
        write_sources_lock(locked)
        with editing_records() as records:
            records |= self.records
        # A source that is new has nothing to go back to, and is merely stale.
        stages = ["dedup", *(f"clean@{name}" for name in params.sources)]
        with suppress(GumunError):
            check_out(stages)
        if was_cut and blocked_since_build():
            cut_blocked(params)
        if total(measure(layout.DEDUPLICATED)).text_bytes >= total(self.allowed).text_bytes:
            self.drop()


def _save(params: Params) -> None:
    repair_dvc_files()
    ledger = CorpusLedger.read()
    sizes = allowed = measure(layout.DEDUPLICATED)
    if not sizes and ledger.current:  # A fresh clone, or a build that died.
        sizes = allowed = ledger.find().sizes
    elif sizes and blocked_since_build():
        with suppress(GumunError):  # A damaged shard is the build's to repair.
            allowed = _without_blocked(sizes, params)
    stages = ("lock", "clean", "dedup")
    records = {name: one for name, one in read_records().items() if kind_of(name) in stages}
    write_lock(read_lock(layout.SOURCES_LOCK), _LOCK)
    saved = {"format": _FORMAT, "sizes": sizes, "allowed": allowed, "records": records}
    write_atomically(_RECORD, json.dumps(saved, default=str).encode())


def _without_blocked(sizes: Sizes, params: Params) -> Sizes:
    left = dict(sizes)
    with open_corpus(params, None) as (shards, blocked):
        for shard in filter(blocked.get, shards):
            texts = allowed_table(shard, blocked)["text"].to_pylist()
            documents, size = left[shard.source]
            size += len("".join(texts).encode()) - shard.text_bytes
            left[shard.source] = Size(documents + len(texts) - shard.documents, size)
    return left
