"""The colours of terrains. Red is kept for riskier than thought, or than at launch."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from monitor.report.charts.plot import round_step
from monitor.result.terrain import Grid

RISK = ("#eef2f6", "#d5dee8", "#b5c4d5", "#90a6be", "#6b86a4", "#496687", "#2b4565")
COVERAGE = ("#edf5f3", "#cfe7e2", "#a8d3cc", "#7bbab2", "#4f9e97", "#2d7f7b", "#175f5f")
SAFER_TO_RISKIER = ("#3773a8", "#85b0d3", "#cbdfee", "#f1f0ed", "#f6cfc3", "#e38c78", "#b92d2b")
FEWER_TO_MORE = ("#6f5a9c", "#a99ac8", "#dad3e9", "#f1f0ed", "#c3e2dc", "#72b5ad", "#23756f")


@dataclass(frozen=True)
class Shading:
    """Steps of colour. The first and last are open-ended, so an outlier stretches nothing."""

    bounds: Sequence[float]
    colours: Sequence[str]
    contours: Sequence[float]

    def colour(self, value: float) -> str:
        return self.colours[bisect_right(self.bounds, value)]


def _known(grids: Iterable[Grid]) -> list[float]:
    return [value for grid in grids for row in grid for value in row if value is not None] or [0]


def levels(grids: Iterable[Grid], colours: Sequence[str]) -> Shading:
    values = sorted(_known(grids))
    tail = len(values) // 30
    low, high = values[tail], values[-1 - tail]
    step = round_step((high - low or abs(high) or 0.01) / (len(colours) + 1))
    first = math.floor(low / step) + 1
    bounds = [(first + index) * step for index in range(len(colours) - 1)]
    return Shading(bounds, colours, bounds)


def around_zero(grids: Iterable[Grid], colours: Sequence[str], least: float) -> Shading:
    """Changes under `least` are never drawn in full colour, so a quiet map looks quiet."""
    sizes = sorted(abs(value) for value in _known(grids))
    half_step = round_step(max(sizes[-1 - len(sizes) // 20], least, 1e-6) / 7)
    bounds = [half_step * multiple for multiple in (-5, -3, -1, 1, 3, 5)]
    return Shading(bounds, colours, bounds)
