"""What has been added, changed and withdrawn since the sources were locked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gumun.base.errors import GumunError, masked, require
from gumun.corpus.settings import Source
from gumun.corpus.sources.lock import Lock, Snapshot, take_snapshot


@dataclass(frozen=True)
class Change:
    """The names of one source's files that differ, or the reason it could not be looked at."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()
    failure: str | None = None
    own_files_edited: bool = False

    def __str__(self) -> str:
        if self.failure:
            return f"failed: {self.failure}"
        counts = [f"{len(names):,} {kind}" for kind, names in self._kinds().items() if names]
        edited = ["its step or examples edited"] if self.own_files_edited else []
        return ", ".join(counts + edited) or "unchanged"

    def files(self) -> list[str]:
        """A line for each file."""
        kinds = self._kinds().items()
        return [f"{kind} {masked(name)}" for kind, names in kinds for name in names]

    def _kinds(self) -> dict[str, tuple[str, ...]]:
        return {"added": self.added, "changed": self.changed, "withdrawn": self.withdrawn}


def require_known(names: Collection[str], sources: Collection[str]) -> None:
    for name in names:
        require(name in sources, f"there is no source {name}; choose from {', '.join(sources)}")


def look_for_changes(
    lock: Lock, sources: Mapping[str, Source], *, only: Collection[str] = ()
) -> tuple[Lock, dict[str, Change]]:
    """The lock that a refresh would write, and the change in each source. Writes nothing.

    A source that fails, or is not in `only`, keeps its locked files.
    """
    require_known(only, sources)
    updated = {name: lock[name].with_own_files(sources[name]) for name in sources if name in lock}
    changes = {}
    for name in only or sources:
        try:
            updated[name] = take_snapshot(name, sources[name])
            changes[name] = _compare(lock.get(name), updated[name])
        except GumunError as error:
            changes[name] = Change(failure=str(error))
    for name in sorted(lock.keys() - sources.keys()):
        changes[name] = _compare(lock[name], None)
    return updated, changes


def _compare(before: Snapshot | None, after: Snapshot | None) -> Change:
    old, new = ({file.name: file for file in one.files} if one else {} for one in (before, after))
    return Change(
        added=tuple(name for name in new if name not in old),
        changed=tuple(name for name in new if name in old and new[name][:3] != old[name][:3]),
        withdrawn=tuple(name for name in old if name not in new),
        own_files_edited=bool(before and after and before.own_files != after.own_files),
    )
