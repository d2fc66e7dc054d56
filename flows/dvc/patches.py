"""What gumun changes inside DVC. Outside a gumun workspace, DVC behaves as it always does.

Nothing in dvc.yaml can hold text back from a push of earlier commits, or from a push that follows
an edit of params.yaml. So the decision is made in DVC's own process, as it lists what to send.
"""

import os
from collections.abc import Callable
from contextlib import chdir
from functools import wraps
from pathlib import Path
from typing import Any

from gumun.flows.config import layout
from gumun.flows.config.params_snapshot import params_in_force

# A section of .dvc/config.local. A DVC without these patches refuses it, and prints its name.
PATCHED_ONLY = "earlier commits hold restricted text, so use .gumun/bin/dvc, which never pushes it"
STAGE_COMMAND = "sh stage.sh "


def patch_dvc() -> None:
    from dvc.config_schema import SCHEMA
    from dvc.dependency.base import Dependency
    from dvc.output import Output
    from dvc.repo import Repo
    from dvc.utils.serialize import LOADERS

    if PATCHED_ONLY in SCHEMA:
        return
    SCHEMA[PATCHED_ONLY] = dict
    LOADERS[".yaml"] = _reading_params_in_force(LOADERS[".yaml"])
    Dependency._build = _hashing_params_in_force(Dependency._build)
    Output.commit = _noting_new_outputs(Output.commit)
    Repo.push = _holding_text_back(Repo.push)


def _reading_params_in_force(load: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(load)
    def load_in_force(path: str, *arguments: Any, **options: Any) -> Any:
        return load(_in_force(path), *arguments, **options)

    return load_in_force


def _hashing_params_in_force(build: Callable[..., Any]) -> Callable[..., Any]:
    """Or `check` would be recorded as having seen an edit that was made while a flow ran."""

    @wraps(build)
    def build_in_force(dep: Any, odb: Any, path: str, *arguments: Any, **options: Any) -> Any:
        return build(dep, odb, _in_force(path), *arguments, **options)

    return build_in_force


def _in_force(path: str) -> str:
    return str(params_in_force().absolute()) if Path(path) == layout.PARAMS.absolute() else path


def _noting_new_outputs(commit: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(commit)
    def note_and_commit(out: Any, *arguments: Any, **options: Any) -> Any:
        md5, is_ours = out.hash_info.value, str(out.stage.cmd).startswith(STAGE_COMMAND)
        if is_ours and md5 and out.use_cache and not out.cache.exists(md5):
            from gumun.flows.dvc.ownership import note_made

            # An experiment runs in a copy, which lies under the workspace's .dvc/tmp.
            with chdir(out.repo.root_dir.partition(f"{os.sep}.dvc{os.sep}")[0]):
                note_made([md5])
        return commit(out, *arguments, **options)

    return note_and_commit


def _holding_text_back(push: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(push)
    def push_allowed(repo: Any, *arguments: Any, **options: Any) -> Any:
        root = Path(repo.root_dir)
        script = root / layout.STAGE_SCRIPT
        if not (script.is_file() and b"gumun" in script.read_bytes()):
            return push(repo, *arguments, **options)
        from dvc.exceptions import DvcException
        from dvc.repo import index

        from gumun.base.errors import GumunError
        from gumun.flows.versions.push import PushFilter

        try:
            with chdir(root):
                allowed = PushFilter(repo)
        except GumunError as error:
            raise DvcException(f"gumun cannot tell what may be pushed: {error}") from error

        def collect_allowed(repo: Any, *given: Any, outs_filter: Any, **more: Any) -> Any:
            """DVC calls this for each commit, with `repo.fs` showing that one's files."""
            lockfile = repo.fs.join(repo.root_dir, "dvc.lock")
            text = repo.fs.read_bytes(lockfile) if repo.fs.exists(lockfile) else b""
            with chdir(root):
                allows = allowed.at_commit(text)

            def keeps(out: Any) -> bool:
                return (
                    outs_filter(out)
                    and out.remote != "local"
                    and allows("/".join(out.index_key[1]))
                )

            return collect(repo, *given, outs_filter=keeps, **more)

        collect, index.index_from_targets = index.index_from_targets, collect_allowed
        try:
            return push(repo, *arguments, **options)
        finally:
            index.index_from_targets = collect
            allowed.report()

    return push_allowed
