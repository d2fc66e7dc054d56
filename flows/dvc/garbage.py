"""The objects in DVC's cache and remote that this workspace made, and that nobody names.

`dvc gc` deletes all that it is not told to keep. This leaves the user's own data, what colleagues
pushed, and other projects on the same remote.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gumun.flows.config.layout import LOCKFILE
from gumun.flows.dvc.cache import members
from gumun.flows.dvc.lockfile import hashes, skim_records
from gumun.flows.dvc.ownership import HASH, POINTERS, made_here
from gumun.flows.dvc.patches import STAGE_COMMAND
from gumun.flows.system import git
from gumun.flows.system.git import file_versions


class Named(NamedTuple):
    """An output of some commit. Its `stage` is empty if it is not one of gumun's."""

    stage: str
    path: str
    md5: str


def named_outputs(repo: Any) -> Iterator[Named]:
    """Those of every commit, and of the workspace."""
    for text in {
        *file_versions(f"*{LOCKFILE}"),
        LOCKFILE.read_bytes() if LOCKFILE.exists() else b"",
    }:
        try:
            records = skim_records(text)
        except yaml.YAMLError:  # Committed with a conflict in it.
            yield from (Named("", "", md5) for md5 in HASH.findall(text.decode(errors="replace")))
            continue
        for stage, record in records.items():
            ours = stage if str(record.get("cmd")).startswith(STAGE_COMMAND) else ""
            yield from (Named(ours, *out) for out in hashes(record, "outs").items())
    for stage, patterns in ("", ("*.dvc", *(f":!{n}" for n in POINTERS))), ("release", POINTERS):
        for text in file_versions(*patterns):
            pointer = text.decode(errors="replace")
            path = pointer.rpartition("path: ")[2].partition("\n")[0]
            yield from (Named(stage, path, md5) for md5 in HASH.findall(pointer))
    for out in repo.index.outs:
        if out.hash_info and not out.stage.cmd and out.stage.relpath not in POINTERS:
            yield Named("", str(out), out.hash_info.value)


def find_garbage(
    repo: Any, kept: Collection[str], expired_tags: Collection[str], *, cloud: bool
) -> set[str]:
    """Besides `kept`, what the workspace and every ref but the `expired_tags` name stays."""

    def with_members(oids: set[str]) -> set[str]:
        return oids.union(*(members(repo, oid, pull=cloud).values() for oid in oids))

    needed = {*kept, *(out.hash_info.value for out in repo.index.outs if out.hash_info)}
    refs = {"HEAD", *git.ask("for-each-ref", "--format=%(refname)").split()}
    refs |= set(git.ask("stash", "list", "--format=%H").split())
    for ref in refs - {f"refs/tags/{tag}" for tag in expired_tags}:
        needed.update(HASH.findall(git.ask("grep", "md5", ref, "--", f"*{LOCKFILE}", "*.dvc")))
    # What others made, in any version, may have a file in common with ours.
    made = made_here()
    needed |= {out.md5 for out in named_outputs(repo) if not out.stage or out.md5 not in made}
    return with_members(made) - with_members(needed)


def cached_files(repo: Any, oids: Collection[str]) -> list[Path]:
    """Listings come last: a clean-up that is killed learns from them what it had left."""
    cache = repo.cache.local
    paths = (Path(cache.oid_to_path(oid)) for oid in sorted(oids, key=_is_listing))
    return [path for path in paths if path.exists()]


def delete_from_remote(remote: Any, oids: Collection[str], *, dry: bool = False) -> int:
    """Returns how many it held. Listings go first, since DVC takes one as proof of its files."""
    from dvc_data.hashfile.db import get_index

    held = list(remote.oids_exist(set(oids))) if oids else []
    if held and not dry:
        get_index(remote).clear()
        for listings in (True, False):
            if paths := [remote.oid_to_path(oid) for oid in held if _is_listing(oid) == listings]:
                remote.fs.remove(paths)
    return len(held)


def _is_listing(oid: str) -> bool:
    return oid.endswith(".dir")
