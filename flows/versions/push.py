"""What `dvc push` may send: no restricted text, and no text that a takedown blocks."""

import json
import sys
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

from gumun.base.atomic import write_atomically
from gumun.corpus.blocklist.requests import read_requests
from gumun.flows.config import layout
from gumun.flows.config.params import load_params
from gumun.flows.dvc.cache import members
from gumun.flows.dvc.lockfile import hashes, skim_records
from gumun.flows.versions.restriction import apply_restrictions, text_outputs

FORMAT = 1
# The objects in which a search found nothing, so that each is read once for the same takedowns.
_SEARCHED = layout.CACHE / "searched.json"
_SHOWN = 5


class PushFilter:
    """Made in the workspace, before DVC lists anything."""

    def __init__(self, repo: Any) -> None:
        self.root, self.members = Path.cwd(), partial(members, repo)
        self.restrictions = apply_restrictions()
        self.blocked = _holding_blocked_text(repo) if read_requests(layout.BLOCKLIST) else set()
        self.held_back: dict[str, set[str]] = {"restricted text": set(), "blocked text": set()}

    def at_commit(self, lockfile: bytes) -> Callable[[str], bool]:
        """Whether an output may go, by its path in the commit that has this dvc.lock."""
        records, reasons = skim_records(lockfile), {}
        for record in records.values():
            for path, md5 in hashes(record, "outs").items():
                if md5 in self.blocked:
                    reasons[path] = "blocked text"
        for stage in self.restrictions.withheld(records, self.members):
            reasons |= dict.fromkeys(text_outputs(stage, records[stage]), "restricted text")

        def allows(path: str) -> bool:
            with chdir(self.root):
                is_marked = self.restrictions.covers(path)
            if reason := "restricted text" if is_marked else reasons.get(path):
                self.held_back[reason].add(path)
            return not reason

        return allows

    def report(self) -> None:
        for reason, paths in self.held_back.items():
            if paths:
                more = f" and {len(paths) - _SHOWN} more" if len(paths) > _SHOWN else ""
                listed = ", ".join(sorted(paths)[:_SHOWN]) + more
                fix = "; `gumun corpus purge` erases it" if reason == "blocked text" else ""
                print(f"Not pushed, for the {reason} in them: {listed}{fix}.", file=sys.stderr)


def _holding_blocked_text(repo: Any) -> set[str]:
    """The objects of the cache that do, and the folders that list one."""
    from gumun.flows.dvc.object_search import Stores
    from gumun.flows.versions.corpus.purge import open_search

    search, stores, passed = open_search(load_params()), Stores(repo, remotes=()), set[str]()
    saved = json.loads(_SEARCHED.read_bytes()) if _SEARCHED.exists() else {}
    if (saved.get("format"), saved.get("key")) == (FORMAT, search.key):
        passed = set(saved["passed"])
    key, found = search.key, stores.holding(search, skip=passed)
    if passed and search.key != key:  # It has learnt of more sentences.
        found = stores.holding(search)
    saved = {"format": FORMAT, "key": search.key, "passed": sorted(stores.copies.keys() - found)}
    write_atomically(_SEARCHED, json.dumps(saved).encode())
    return found | stores.listings_of(found)
