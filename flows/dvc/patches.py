"""What gumun changes inside DVC. Outside a gumun workspace, DVC behaves as it always does.

Nothing in dvc.yaml can hold text back from a push of earlier commits, or from a push that follows
an edit of params.yaml. So the decision is made in DVC's own process, as it lists what to send.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from gumun.base.errors import GumunError
from gumun.flows.config import layout
from gumun.flows.config.params_snapshot import params_in_force
from gumun.flows.config.stages import fill_edges
from gumun.flows.dvc.lockfile import editing_lockfile, parse_yaml

# A section of .dvc/config.local. A DVC without these patches refuses it, and prints its name.
PATCHED_ONLY = "earlier commits hold restricted text, so use .gumun/bin/dvc, which never pushes it"
STAGE_COMMAND = "sh stage.sh "
_INPUTS = str(layout.STAGE_INPUTS)


def patch_dvc() -> None:
    """What every use of DVC needs."""
    from dvc import dvcfile
    from dvc.config_schema import SCHEMA
    from dvc.dependency.base import Dependency
    from dvc.output import Output
    from dvc.utils import strictyaml
    from dvc.utils.serialize import LOADERS

    if PATCHED_ONLY in SCHEMA:
        return
    SCHEMA[PATCHED_ONLY] = dict
    strictyaml.parse_yaml = _parsing_once(strictyaml.parse_yaml)
    dvcfile.modify_yaml = _writing_whole(dvcfile.modify_yaml)
    LOADERS[".yaml"] = _reading_params(LOADERS[".yaml"])
    Dependency._build = _hashing_params_in_force(Dependency._build)
    Output.commit = _noting_new_outputs(Output.commit)


def patch_commands(before_repro: Callable[[], None], push_filter: Callable[[Any], Any]) -> None:
    """What the user's own `dvc repro` and `dvc push` need. Both are called in the workspace."""
    from dvc.repo import Repo
    from dvc.repo.params import show

    patch_dvc()
    show._collect_params = _showing_the_user_s_params(show._collect_params)
    Repo.reproduce = _preparing(Repo.reproduce, before_repro)
    Repo.push = _holding_text_back(Repo.push, push_filter)


def _is_workspace(repo: Any) -> bool:
    script = Path(repo.root_dir, layout.STAGE_SCRIPT)
    return script.is_file() and b"gumun" in script.read_bytes()


@contextmanager
def _as_dvc_error(root: str, doing: str) -> Iterator[None]:
    from dvc.exceptions import DvcException

    try:
        with chdir(root):
            yield
    except GumunError as error:
        raise DvcException(f"gumun cannot {doing}: {error}") from None


def _parsing_once(parse: Callable[..., Any]) -> Callable[..., Any]:
    """DVC parses dvc.yaml and dvc.lock anew for each command, and params for each stage."""

    @wraps(parse)
    def parse_or_recall(text: str, path: str, typ: str = "safe") -> Any:
        with suppress(YAMLError):  # DVC has its own words for it.
            if typ == "safe":
                return parse_yaml(text.encode()) or {}
        return parse(text, path, typ)

    return parse_or_recall


def _reading_params(load: Callable[..., Any]) -> Callable[..., Any]:
    """A flow's copy of params.yaml, and with `none` for each edge that the user left out."""

    @wraps(load)
    def load_in_force(path: str, fs: Any = None, **options: Any) -> Any:
        if fs is None:
            return load(path, **options)
        try:
            document = parse_yaml(fs.read_bytes(_in_force(path))) or {}
        except YAMLError:
            return load(_in_force(path), fs, **options)
        if _is_ours(fs, path, layout.PARAMS):
            fill_edges(document)
        return document

    return load_in_force


def _writing_whole(modify: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(modify)
    def modify_whole(path: str, fs: Any = None) -> Any:
        is_ours = fs and _is_ours(fs, path, layout.LOCKFILE)
        return editing_lockfile(Path(path)) if is_ours else modify(path, fs)

    return modify_whole


def _is_ours(fs: Any, path: str, name: Path) -> bool:
    """Whether it is the file of that name beside a dvc.yaml of this gumun, in any commit."""
    pipeline = fs.join(fs.parent(path), str(layout.PIPELINE))
    is_named = fs.name(path) == str(name) and fs.exists(pipeline)
    return bool(is_named and _INPUTS.encode() in fs.read_bytes(pipeline))


def _showing_the_user_s_params(collect: Callable[..., Any]) -> Callable[..., Any]:
    """`dvc params diff` and `dvc exp show` would list gumun's copies, which no commit has."""

    @wraps(collect)
    def collect_originals(*arguments: Any, **options: Any) -> Any:
        files = collect(*arguments, **options)
        originals = {path: keys for path, keys in files.items() if _INPUTS not in path}
        return originals if originals == files else originals | {f"/{layout.PARAMS}": []}

    return collect_originals


def _preparing(reproduce: Callable[..., Any], prepare: Callable[[], None]) -> Callable[..., Any]:
    @wraps(reproduce)
    def prepare_and_reproduce(repo: Any, *arguments: Any, **options: Any) -> Any:
        if _is_workspace(repo) and not options.get("dry"):
            with _as_dvc_error(repo.root_dir, "prepare this workspace"):
                prepare()
        return reproduce(repo, *arguments, **options)

    return prepare_and_reproduce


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


def _holding_text_back(
    push: Callable[..., Any], push_filter: Callable[[Any], Any]
) -> Callable[..., Any]:
    @wraps(push)
    def push_allowed(repo: Any, *arguments: Any, **options: Any) -> Any:
        if not _is_workspace(repo):
            return push(repo, *arguments, **options)
        from dvc.repo import index

        with _as_dvc_error(root := repo.root_dir, "tell what may be pushed"):
            allowed = push_filter(repo)

        def collect_allowed(repo: Any, *given: Any, outs_filter: Any, **more: Any) -> Any:
            """DVC calls this for each commit, with `repo.fs` showing that one's files."""
            lockfile = repo.fs.join(repo.root_dir, str(layout.LOCKFILE))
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
