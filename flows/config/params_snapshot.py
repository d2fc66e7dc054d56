"""A flow runs on params.yaml as it was at its start, however the user edits it meanwhile.

DVC reads the file anew before and after each stage, so it is shown the copy too.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gumun.base.atomic import write_atomically
from gumun.flows.config import layout

_VARIABLE = "GUMUN_FROZEN_PARAMS"
_COPY = layout.STATE / "params.yaml"


def params_in_force() -> Path:
    """params.yaml or, in a flow and the stages that it runs, the flow's copy."""
    return _COPY if os.environ.get(_VARIABLE) == str(Path.cwd()) else layout.PARAMS


@contextmanager
def freezing_params() -> Iterator[None]:
    """The caller holds the workspace's lock."""
    write_atomically(_COPY, layout.PARAMS.read_bytes())
    os.environ[_VARIABLE] = str(Path.cwd())
    try:
        yield
    finally:
        del os.environ[_VARIABLE]
