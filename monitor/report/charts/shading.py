"""The colours of terrains. Red is kept for riskier than thought, or than at launch."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from monitor.language import _
from monitor.report.charts.plot import round_step
from monitor.result.terrain import Grid, MapName, Surface

RISK = ("#e9eef4", "#d2dce8", "#b6c6d8", "#97adc5", "#7892b0", "#5a7799", "#3f5c80")
COVERAGE = ("#e6f2ef", "#cbe5e0", "#a8d3cc", "#82beb6", "#5ba69f", "#3a8b86", "#216f6d")
SAFER_TO_RISKIER = ("#3773a8", "#85b0d3", "#cbdfee", "#efeeea", "#f6cfc3", "#e38c78", "#b92d2b")
FEWER_TO_MORE = ("#6f5a9c", "#a99ac8", "#dad3e9", "#efeeea", "#c3e2dc", "#72b5ad", "#23756f")

_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


@dataclass(frozen=True)
class Shading:
    """Steps of colour. The first and last are open-ended, so an outlier stretches nothing."""

    bounds: Sequence[float]
    colours: Sequence[str]
    unit: str  # of a share, which is shown times 100; empty for points

    def colour(self, value: float) -> str:
        return self.colours[bisect_right(self.bounds, value)]


def of_map(surface: Surface, name: MapName, higher_is_safer: bool) -> tuple[Shading, Shading]:
    """One shading for launch and now, and one for the change."""
    heights = surface.maps[name]
    both, diff = _known([heights.launch, heights.now]), _known([heights.diff])
    red_above, red_below = SAFER_TO_RISKIER, SAFER_TO_RISKIER[::-1]
    points = _("pp")
    if name == "coverage":
        return _levels(both, COVERAGE, "%"), _around_zero(diff, FEWER_TO_MORE, points, fmean(both))
    if name == "points":
        level = _levels(both, RISK[::-1] if higher_is_safer else RISK, "")
        least = level.bounds[2] - level.bounds[0]
        return level, _around_zero(diff, red_below if higher_is_safer else red_above, "", least)
    # Predicted and actual share a scale, so that one can be read against the other.
    maps = [rate for other, rate in surface.maps.items() if other in ("predicted", "actual")]
    rates = _known(grid for rate in maps for grid in (rate.launch, rate.now))
    if name == "gap":
        shared = _around_zero(both + diff, red_below, points, fmean(rates) / 2)
        return shared, shared
    return _levels(rates, RISK, "%"), _around_zero(diff, red_above, points, fmean(rates) / 2)


def _known(grids: Iterable[Grid]) -> list[float]:
    return [value for grid in grids for row in grid for value in row if value is not None] or [0]


def _levels(values: list[float], colours: Sequence[str], unit: str) -> Shading:
    values, tail = sorted(values), len(values) // 30
    low, high = values[tail], values[-1 - tail]
    step = round_step((high - low or abs(high) or 0.01) / len(colours), _STEPS)
    first = math.floor(low / step) + 1
    return Shading([(first + index) * step for index in range(len(colours) - 1)], colours, unit)


def _around_zero(values: list[float], colours: Sequence[str], unit: str, least: float) -> Shading:
    """Only the largest changes get full colour, and none under `least`: a quiet map looks quiet."""
    sizes = sorted(map(abs, values))
    half_step = round_step(max(sizes[-1 - len(sizes) // 20] / 6, least / 5, 1e-6), _STEPS)
    return Shading([half_step * multiple for multiple in (-5, -3, -1, 1, 3, 5)], colours, unit)
