"""The user's own step: a function in the workspace that rewrites a document, or drops it."""

import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from gumun.base.digests import digest
from gumun.base.errors import GumunError, require
from gumun.corpus.pii.masks import conceal

# Reasons are counted in the metrics, which are public, so one must not be a document's text.
_REASON = re.compile(r"\w[\w -]{0,39}")
_MESSAGE_CHARACTERS = 200


class Drop(NamedTuple):
    reason: str


@dataclass(slots=True)
class StepDocument:
    """What a step is given. It may change `text`, and the values in `metadata`."""

    text: str
    id: str
    url: str
    metadata: dict[str, str | None]

    def drop(self, reason: str) -> Drop:
        """What a step returns to drop the document."""
        return Drop(reason)


@dataclass(frozen=True)
class Step:
    """Holds the code itself, so that every worker runs the very version that keyed the cache."""

    file: str
    function: str
    code: bytes
    path: Path
    workspace: Path

    @classmethod
    def read(cls, setting: str) -> "Step":
        """The step `FILE.py:FUNCTION`, once it is known to load."""
        file, _, function = setting.rpartition(":")
        path = Path(file).expanduser().absolute()
        require(path.is_file(), f"the step's file {file} does not exist; check `step`")
        step = cls(file, function, path.read_bytes(), path, Path.cwd())
        _load(step)
        return step

    def run(self, document: StepDocument) -> str | None:
        """Change the document in place. Returns the reason for which it is dropped, if any."""
        document_id, columns = document.id, list(document.metadata)
        function = _load(self)
        with self.running(document_id):
            result = function(document)
        where = f"the step {self.file}:{self.function}, on {document_id},"
        if isinstance(result, Drop):
            require(
                isinstance(result.reason, str)
                and _REASON.fullmatch(result.reason)
                and conceal(result.reason) == result.reason,
                f"{where} gave a reason that is no short name; give one such as 'advert'",
            )
            return result.reason
        text = document.text if result is document else result
        if not isinstance(text, str):
            raise GumunError(
                f"{where} returned {type(text).__name__}; "
                "return the text, or document.drop('REASON')"
            )
        require(
            isinstance(document.metadata, dict) and document.metadata.keys() == set(columns),
            f"{where} added or removed metadata; change only the values of {columns}",
        )
        values = {name: document.metadata[name] for name in columns}
        document.text = text
        document.metadata = {name: v if v is None else str(v) for name, v in values.items()}
        return None

    @contextmanager
    def running(self, document_id: str = "") -> Iterator[None]:
        """Around the user's code, as it loads or runs on a document."""
        count = len(sys.modules)
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self._failure(error, document_id) from error
        if own := len(sys.modules) > count and self._own_modules(list(sys.modules)[count:]):
            for name in own:
                del sys.modules[name]  # So that the next import of it is seen too.
            raise GumunError(
                f"the step {self.file} imports {own[0]}, whose edits would clean nothing again; "
                f"move that code into {self.file}, or install it as a package"
            )

    def _own_modules(self, names: list[str]) -> list[str]:
        """Those that lie in the workspace or beside the step, and are not installed there."""
        homes = self.workspace.resolve(), self.path.resolve().parent
        files = {name: getattr(sys.modules.get(name), "__file__", None) for name in names}
        paths = {name: Path(file) for name, file in files.items() if isinstance(file, str)}
        return [
            name
            for name, path in paths.items()
            if any(path.resolve().is_relative_to(home) for home in homes)
            and name.partition(".")[0] != "gumun"
            and not {"site-packages", "dist-packages"} & set(path.parts)
            and not path.is_relative_to(sysconfig.get_path("stdlib"))
        ]

    def _failure(self, error: BaseException, document_id: str) -> GumunError:
        """One line, with the last line of the user's file that the error passed through."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == str(self.path)]
        said = str(error)
        if isinstance(error, SyntaxError) and not lines:
            lines, said = [error.lineno or 1], error.msg
        place = f"{self.file}, line {lines[-1]}," if lines else f"{self.file}:{self.function}"
        said = conceal(" ".join(said.split()))[:_MESSAGE_CHARACTERS]
        failed, kind = f"the step {place} failed", type(error).__name__
        if not document_id:
            return GumunError(f"{failed} to load: {kind}: {said}; mend it and rerun")
        return GumunError(f"{failed} on {document_id}: {kind}; mend it and rerun", quote=said)


@lru_cache(maxsize=16)
def _load(step: Step) -> Callable[[StepDocument], object]:
    module = ModuleType(f"gumun_step_{digest(step.path, step.code)}")
    module.__file__ = str(step.path)
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    with step.running():
        exec(compile(step.code, step.path, "exec", dont_inherit=True), vars(module))
    function = getattr(module, step.function, None)
    if not callable(function):
        raise GumunError(f"{step.file} has no function {step.function}; check `step`")
    return function
