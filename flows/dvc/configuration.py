"""The settings that DVC needs in a workspace, kept in .dvc/config.local, which git ignores."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gumun.base.atomic import write_atomically
from gumun.flows.config import layout
from gumun.flows.dvc.patches import PATCHED_ONLY
from gumun.flows.system import git

_SHARED, _LOCAL = Path(".dvc/config"), Path(".dvc/config.local")


def configure_dvc() -> None:
    """Say whether there is a git repository, as a downloaded zip has none, and where `local` is.

    That remote must not be DVC's cache, which `dvc gc --cloud` would then empty of all but
    restricted text.
    """
    remote = 'remote "local"'
    with _editing() as local:
        if git.has_git():
            local.get("core", {}).pop("no_scm", None)
        else:
            local.merge({"core": {"no_scm": "true"}})
        if (local.get(remote) or _read(_SHARED).get(remote, {})).get("url", "cache") == "cache":
            local[remote] = {"url": f"../{layout.RESTRICTED}"}


def require_patched_dvc(required: bool) -> None:
    """Say whether a DVC that was installed apart from gumun must refuse to work here."""
    with _editing() as local:
        if required:
            local[PATCHED_ONLY] = {"required": "true"}
        else:
            local.pop(PATCHED_ONLY, None)


@contextmanager
def _editing() -> Iterator[Any]:
    local = _read(_LOCAL)
    before = local.dict()
    yield local
    if local.dict() != before:
        local.filename = None
        write_atomically(_LOCAL, b"".join(line + b"\n" for line in local.write()))


def _read(path: Path) -> Any:
    from configobj import ConfigObj

    return ConfigObj(str(path), encoding="utf-8")
