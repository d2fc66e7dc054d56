"""Child processes that cannot outlive this one."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO

from gumun.flows.config.stage_inputs import PROGRAMS

# A watcher in the child's process group ends that group once our end of its stdin closes, which
# the kernel does even after a `kill -9`.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill -TERM 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'


@contextmanager
def tethered(
    command: Sequence[str],
    *,
    output: IO[str] | int | None = None,
    env: Mapping[str, str] = {},
    cwd: str | None = None,
) -> Iterator[subprocess.Popen[str]]:
    """Run one of this environment's programs. Leaving the block ends it, and all it started."""
    path = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    process = subprocess.Popen(
        ["sh", "-c", _TETHER, "sh", *command],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.STDOUT if output else None,
        env={**os.environ, **env, "PATH": path},
        cwd=cwd,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    )
    try:
        yield process
    finally:
        assert process.stdin
        process.stdin.close()
        if process.stdout:  # It ends when the last of the group has, with its checkpoint saved.
            with process.stdout:
                process.stdout.read()
        process.wait()
