"""Line charts, laid out for the page's template to draw as inline SVG."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

Points = Sequence[tuple[float, float]]
Ticks = Sequence[tuple[float, str]]

# The plotting area, in the SVG's units.
WIDTH, HEIGHT = 380, 170
_MOST_POINTS, _MOST_TICKS = 200, 7


@dataclass(frozen=True)
class Chart:
    """Every position is in the SVG's units, with y downwards."""

    title: str
    lines: Mapping[str, Points]
    x_ticks: Ticks
    y_ticks: Ticks
    breaks: Sequence[float]
    dotted: bool = False

    def stretches(self, line: Points) -> list[Points]:
        """The parts of a line whose points are joined. Each break starts one."""
        parts = groupby(line, lambda point: bisect_right(self.breaks, point[0]))
        return [list(points) for _, points in parts]


def lay_out(
    title: str,
    series: Mapping[str, Points],
    labels: Sequence[str] = (),
    *,
    breaks: Sequence[float] = (),
    from_zero: bool = False,
) -> Chart | None:
    """Fit the series to the area. With `labels`, each x is an index into them. None if empty."""
    if not (series := {name: points for name, points in series.items() if points}):
        return None
    xs, ys = zip(*(point for points in series.values() for point in points), strict=True)
    x_ticks = list(enumerate(labels))[:: math.ceil(len(labels) / _MOST_TICKS) or 1] or _ticks(xs)
    y_ticks = _ticks([0, *ys] if from_zero else ys)

    def across(x: float) -> float:
        return _scale(x, x_ticks[0][0], max(x_ticks[-1][0], *xs), WIDTH)

    def down(y: float) -> float:
        return HEIGHT - _scale(y, y_ticks[0][0], y_ticks[-1][0], HEIGHT)

    return Chart(
        title,
        {name: [(across(x), down(y)) for x, y in _thinned(line)] for name, line in series.items()},
        [(across(x), label) for x, label in x_ticks],
        [(down(y), label) for y, label in y_ticks],
        [across(x) for x in breaks],
    )


def _ticks(values: Sequence[float]) -> Ticks:
    """A few round numbers that enclose the values."""
    low, high = min(values), max(values)
    rough = (high - low or abs(high) or 1) / 4
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    steps = range(math.floor(low / step), math.ceil(high / step) + 1)
    return [(n * step, f"{n * step:,.10g}") for n in steps]


def _scale(value: float, low: float, high: float, length: int) -> float:
    return round(length * (value - low) / (high - low), 1) if high > low else length / 2


def _thinned(points: Points) -> Points:
    return points[:: -math.ceil(len(points) / _MOST_POINTS)][::-1]
