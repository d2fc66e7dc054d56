"""git: commits and tags of the pipeline's own files, and every earlier version of those."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from gumun.base.errors import Interrupted, require
from gumun.flows.config import layout
from gumun.flows.config.params_snapshot import params_in_force

# Not .dvc/config, where `dvc remote modify` puts keys.
PIPELINE_FILES = (
    *(layout.PIPELINE, layout.LOCKFILE, layout.STAGE_SCRIPT, layout.CORPUS_LEDGER),
    *(layout.PARAMS, layout.PINS, layout.REMOTES, layout.SOURCES_LOCK, layout.BLOCKLIST),
    *(layout.RELEASES, layout.RELEASED_POINTER, layout.PREVIOUS_POINTER),
)
_STAND_IN = ("-c", "user.name=gumun", "-c", "user.email=gumun@localhost")
# In git's folder while we write. It holds our own index, and a line of the object that we add.
_SCRATCH, _EXPECTED = "gumun", "expected"
# Our lock on the index is a link to this name, so it is marked as ours in the step that makes it.
_OUR_LOCK = "locked-by-gumun"
_PATIENCE_SECONDS = 10
_NEW_BLOB = re.compile(r"(?m)^:\d+ 100\d+ \w+ (\w+) ")


def has_git() -> bool:
    return Path(".git").exists()


def commit(message: str, files: Iterable[str | Path] = PIPELINE_FILES) -> None:
    """Commit those of `files` that changed. What else the user has staged stays staged."""
    if not has_git():
        return
    require(not ask("rev-parse", "--verify", "MERGE_HEAD"), "git is in a merge; finish it first")
    paths = [str(file) for file in files if os.path.lexists(file)]
    with _writing() as scratch:
        with _locked(_git_path("index.lock")):
            pass  # A commit that the user is making would fail if HEAD moved under it.
        index = {"GIT_INDEX_FILE": str(scratch / "index")}
        git("read-tree", "HEAD" if ask("rev-parse", "--verify", "HEAD") else "--empty", env=index)
        git("add", "--force", "--", *paths, env=index)
        if str(layout.PARAMS) in paths:
            blob = git("hash-object", "-w", f"--path={layout.PARAMS}", str(params_in_force()))
            git("update-index", "--cacheinfo", f"100644,{blob.strip()},{layout.PARAMS}", env=index)
        if git("diff", "--cached", "--name-only", env=index):
            (scratch / _EXPECTED).write_text(f"tree {git('write-tree', env=index).strip()}")
            git(*_identity(), "commit", "--message", message, env=index)
        _reset_index(paths, scratch / "users-index")


def tag(name: str, message: str) -> None:
    with _writing() as scratch:
        (scratch / _EXPECTED).write_text(f"tag {name}")
        git(*_identity(), "tag", "--annotate", "--message", message, name)


def tags(pattern: str) -> list[str]:
    return ask("tag", "--list", "--sort=version:refname", pattern).split()


def file_at(revision: str, path: str | Path) -> bytes:
    """Empty if there is no such revision, or it has no such file."""
    return ask("show", f"{revision}:./{path}").encode()


def git(*arguments: str, env: Mapping[str, str] = {}) -> str:
    done = _run(arguments, env)
    cause = done.stderr.strip().partition("\n")[0]
    require(not done.returncode, f"git failed: {cause}; fix that and rerun")
    return done.stdout


def ask(*arguments: str) -> str:
    """What a query prints; nothing if it fails, or there is no repository."""
    done = _run(arguments, {}) if has_git() else None
    return done.stdout if done and not done.returncode else ""


def _run(arguments: Iterable[str], env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", *arguments],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, **env},
    )


@contextmanager
def _writing() -> Iterator[Path]:
    """A folder for one write. One that is still there tells of a kill, which may leave locks."""
    scratch = _git_path(_SCRATCH)
    if scratch.exists():
        for lock in _our_locks(scratch):
            lock.unlink()
        shutil.rmtree(scratch)
    scratch.mkdir()
    try:
        yield scratch
    except Exception:  # Not a signal. git may have had one all the same, and left its locks.
        if not _our_locks(scratch):
            shutil.rmtree(scratch)
        raise
    shutil.rmtree(scratch)


def _our_locks(scratch: Path) -> list[Path]:
    """Those that are ours by their content. Any other may belong to a git that is running."""
    index, head, refs = map(_git_path, ("index.lock", "HEAD.lock", "refs"))
    locks = [index] if index.is_symlink() and index.readlink().name == _OUR_LOCK else []
    if not (scratch / _EXPECTED).exists():
        return locks
    expected = (scratch / _EXPECTED).read_text()
    for lock in [head, *refs.rglob("*.lock")]:
        if expected and expected in _object_named_in(lock):
            # git locks HEAD along with its branch, and writes nothing in that lock.
            if lock.is_relative_to(refs / "heads") and head.exists():
                locks.append(head)
            locks.append(lock)
    return locks


def _object_named_in(lock: Path) -> list[str]:
    """The header lines of the commit or tag that a locked ref is about to name."""
    with suppress(FileNotFoundError):
        if name := re.fullmatch(rb"([0-9a-f]{40,64})\n?", lock.read_bytes()):
            return ask("cat-file", "-p", name[1].decode()).partition("\n\n")[0].splitlines()
    return []


def _reset_index(paths: Iterable[str], draft: Path) -> None:
    """`git reset` on a copy of the index, since git's own lock on it names no owner."""
    index = _git_path("index")
    with _locked(_git_path("index.lock")):
        if index.exists():
            shutil.copy2(index, draft)  # git compares its date with those of the files.
        git("reset", "--quiet", "--", *paths, env={"GIT_INDEX_FILE": str(draft)})
        draft.replace(index)


@contextmanager
def _locked(lock: Path) -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            lock.symlink_to(_OUR_LOCK)
            break
        except FileExistsError as error:
            if time.monotonic() > deadline:
                raise Interrupted(
                    f"another git holds {lock}; let it finish, or delete that file if none is "
                    "running, and rerun"
                ) from error
            time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _git_path(name: str) -> Path:
    return Path(git("rev-parse", "--git-path", name).strip()).absolute()


def _identity() -> tuple[str, ...]:
    return () if ask("var", "GIT_AUTHOR_IDENT") else _STAND_IN


def file_versions(*patterns: str | Path) -> Iterator[bytes]:
    """Of the files that match, oldest first."""
    changes = ("--all", "--reverse", "--date-order", "--full-history", "-m", "--no-renames")
    raw = ask("log", *changes, "--format=", "--raw", "--no-abbrev", "--", *map(str, patterns))
    return read_blobs(_NEW_BLOB.findall(raw))


def read_blobs(names: Iterable[str]) -> Iterator[bytes]:
    """Through one process. A name that git does not know gives no bytes."""
    if not has_git():
        return
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["git", "cat-file", "--batch"], **pipes) as process:  # type: ignore[call-overload]
        for name in names:
            process.stdin.write(f"{name}\n".encode())
            process.stdin.flush()
            size = process.stdout.readline().split()[-1]
            yield process.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""
