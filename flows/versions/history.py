"""Every version that git has of the pipeline's files, on any branch, tag or remote."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from gumun.flows.versions import git

_NEW_BLOB = re.compile(r"(?m)^:\d+ 100\d+ \w+ (\w+) ")


def file_versions(*patterns: str | Path) -> Iterator[bytes]:
    """Of the files that match, oldest first."""
    changes = ("--all", "--reverse", "--date-order", "--full-history", "-m", "--no-renames")
    raw = git.ask("log", *changes, "--format=", "--raw", "--no-abbrev", "--", *map(str, patterns))
    return read_blobs(_NEW_BLOB.findall(raw))


def read_blobs(names: Iterable[str]) -> Iterator[bytes]:
    """Through one process. A name that git does not know gives no bytes."""
    if not git.has_git():
        return
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["git", "cat-file", "--batch"], **pipes) as process:  # type: ignore[call-overload]
        for name in names:
            process.stdin.write(f"{name}\n".encode())
            process.stdin.flush()
            size = process.stdout.readline().split()[-1]
            yield process.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""
