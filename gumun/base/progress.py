"""How far long work has come: a bar on a terminal, and anywhere else a line each minute."""

import logging
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Self, TypeVar

from tqdm import tqdm

T = TypeVar("T")
SECONDS_BETWEEN_LINES = 60.0
BYTES = "bytes"

log = logging.getLogger(__name__)


class Progress:
    """Counts up to `total`, from `done` if the work is resumed. A `quiet` one shows nothing.

    `total` is None where it is not known beforehand.
    """

    def __init__(
        self,
        name: str,
        total: int | None,
        *,
        unit: str = "steps",
        done: int = 0,
        quiet: bool = False,
    ) -> None:
        self._name, self._total, self._unit, self._done = name, total, unit, done
        # Most files are fetched too soon to deserve a bar.
        style = (
            {"unit": "B", "unit_scale": True, "delay": 2} if unit == BYTES else {"unit": f" {unit}"}
        )
        self._bar = tqdm(None, name, total, initial=done, disable=quiet or None, **style)
        self._logs = self._bar.disable and not quiet
        self._figures: dict[str, float] = {}
        self._last_line = time.monotonic(), done

    def advance(self, count: int = 1, **figures: float) -> None:
        """Count work as done. A figure, such as `loss=2.1`, is shown until it is given again."""
        self._done += count
        self._figures |= figures
        if not self._logs:
            self._bar.set_postfix_str(", ".join(self._described()), refresh=False)
            self._bar.update(count)
            return
        now, (then, done_then) = time.monotonic(), self._last_line
        if now - then >= SECONDS_BETWEEN_LINES and self._done > done_then:
            # The speed since the last line, so that a slow start does not stay in the estimate.
            log.info("%s", self._line((self._done - done_then) / (now - then)))
            self._last_line = now, self._done

    def close(self) -> None:
        self._bar.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _line(self, speed: float) -> str:
        of_total = "" if self._total is None else f" of {self._total:,}"
        count = f"{self._done:,}{of_total} {self._unit}"
        parts = [count, *self._described(), f"{_number(speed)} {self._unit}/s"]
        if self._total is not None:
            parts.append(f"{tqdm.format_interval(max(0, self._total - self._done) / speed)} left")
        return f"{self._name}: {', '.join(parts)}"

    def _described(self) -> list[str]:
        return [f"{name.replace('_', ' ')} {_number(n)}" for name, n in self._figures.items()]


def track(items: Iterable[T], name: str, *, unit: str, total: int | None = None) -> Iterator[T]:
    """The items, each counted as done when the next is asked for."""
    with Progress(name, len(items) if isinstance(items, Sized) else total, unit=unit) as progress:
        for item in items:
            yield item
            progress.advance()


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
