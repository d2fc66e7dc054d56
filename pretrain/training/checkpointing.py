"""Writing checkpoints while training goes on."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

from torch import Tensor

from gumun.base.checkpoints import Checkpoints, State


class Saver:
    """Writes one checkpoint at a time, from a copy. Leaving its context waits for the last."""

    def __init__(self, checkpoints: Checkpoints) -> None:
        self._checkpoints, self._writer = checkpoints, ThreadPoolExecutor(1, "checkpoints")
        self._writing: Future[None] | None = None

    def save(self, step: int, state: State) -> None:
        """Returns once the state is copied to the host, and may change again."""
        self.wait()
        self._writing = self._writer.submit(self._checkpoints.save, step, _copy(state, {}))

    def check(self) -> None:
        """Raise the error of a write that has failed, so that no more work goes unsaved."""
        if self._writing and self._writing.done():
            self.wait()

    def wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._writer.shutdown()
        if not failure:
            self.wait()


def _copy(state: Any, copies: dict[object, Tensor]) -> Any:
    """Tied weights stay one tensor, so that the file holds them once."""
    if isinstance(state, Tensor):
        key = (state.data_ptr(), state.shape, state.stride())
        if key not in copies:
            copies[key] = state.to("cpu", copy=True)
        return copies[key]
    if isinstance(state, dict):
        return {name: _copy(value, copies) for name, value in state.items()}
    # What a list holds, such as a curve's points, is never changed.
    return state.copy() if isinstance(state, list) else state
