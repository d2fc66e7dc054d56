"""Some of DVC's writes are not atomic. A kill or a full disk just then stops every later run."""

import json
import re
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ruamel.yaml.error import YAMLError

from gumun.base.atomic import write_atomically
from gumun.flows.config import layout
from gumun.flows.dvc.lockfile import editing_records, parse_records, parse_yaml
from gumun.flows.dvc.patches import patch_dvc
from gumun.flows.system.locks import CLAIMS

_RUNS = Path(".dvc/cache/runs")
_SPARE = layout.STATE / "dvc.lock.spare"
_STAGE_START = re.compile(rb"(?m)^(?=  \S)")


def keep_spare_records() -> None:
    """Copy dvc.lock, which DVC is about to rewrite."""
    if layout.LOCKFILE.exists():
        write_atomically(_SPARE, layout.LOCKFILE.read_bytes())


def repair_dvc_files() -> None:
    """Put back what was cut short. A stage that loses its record comes from DVC's run cache."""
    if not (_claims_are_cut() or _records_are_cut() or _unfinished_runs()):
        return
    from dvc.lock import LockError
    from dvc.repo import Repo

    patch_dvc()
    # Whoever holds the lock may be writing them at this moment.
    with Repo() as repo, suppress(LockError), repo.lock:
        if _claims_are_cut():
            CLAIMS.unlink()
        if _records_are_cut():
            _repair_records()
        for folder in _unfinished_runs():
            shutil.rmtree(folder)


def _unfinished_runs() -> list[Path]:
    """Folders of the run cache that were made, and got no whole entry. DVC fails on each."""
    return [folder for folder in _RUNS.glob("*/*/") if not any(folder.glob("[!.]*"))]


def _claims_are_cut() -> bool:
    try:
        json.loads(CLAIMS.read_bytes())
    except FileNotFoundError:
        return False
    except ValueError:
        return True
    return False


def _records_are_cut() -> bool:
    return layout.LOCKFILE.exists() and not _is_whole(layout.LOCKFILE.read_bytes())


def _repair_records() -> None:
    """Other damage, such as a merge conflict, is left for DVC to report."""
    parts = _STAGE_START.split(layout.LOCKFILE.read_bytes())[:-1]
    before = b"".join(parts) if len(parts) > 1 else b"schema: '2.0'\nstages: {}\n"
    if _is_whole(before):
        spare = _SPARE.read_bytes() if _SPARE.exists() else b""
        write_atomically(layout.LOCKFILE, before)
        if _is_whole(spare):
            with editing_records() as records:
                records |= parse_records(spare) | records


@lru_cache(maxsize=2)
def _is_whole(records: bytes) -> bool:
    from dvc.dvcfile import Lockfile
    from dvc.exceptions import DvcException

    try:
        Lockfile.validate(parse_yaml(records))
    except (YAMLError, DvcException):
        return False
    return True
