"""Contour lines over a terrain's range cells."""

from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray

from monitor.report.charts.canvas import Point
from monitor.report.charts.terrain_side import Span
from monitor.result.terrain import Grid

_SPECK = 18  # points: a smaller contour looks like dirt


def trace(
    grid: Grid, columns: Sequence[Span], rows: Sequence[Span], levels: Sequence[float]
) -> list[list[Point]]:
    """Lines through the smoothed surface. They never cross a blank cell."""
    if len(columns) < 3 or len(rows) < 3:
        return []
    heights = np.array(grid, dtype=float)
    known = ~np.isnan(heights)
    sums, weights = np.where(known, heights, 0), known.astype(float)
    # Raw cells are noisy: the finer the grid, the more blur it needs to show a shape.
    for _pass in range(1 + min(heights.shape) // 6):
        sums, weights = _blur(sums), _blur(weights)
    smooth = np.divide(sums, weights, out=np.full_like(sums, np.nan), where=known)
    generator = contour_generator(
        _centres(columns), _centres(rows), np.pad(smooth, 1, "edge"), corner_mask=False
    )
    lines = [np.asarray(line) for level in levels for line in generator.lines(level)]
    long_enough = [line for line in lines if np.ptp(line, axis=0).max() > _SPECK]
    return [[(x, y) for x, y in _rounded(line).tolist()] for line in long_enough]


def _centres(spans: Sequence[Span]) -> list[float]:
    """With both outer edges, so that lines run to the rim."""
    return [spans[0][0], *((start + end) / 2 for start, end in spans), spans[-1][1]]


def _blur(values: NDArray[np.float64]) -> NDArray[np.float64]:
    padded = np.pad(values, 1, "edge")
    down = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    return (down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]) / 16


def _rounded(line: NDArray[np.float64]) -> NDArray[np.float64]:
    """Chaikin's corner cutting."""
    quarters = [line[:-1] * 0.75 + line[1:] * 0.25, line[:-1] * 0.25 + line[1:] * 0.75]
    cut = np.stack(quarters, axis=1).reshape(-1, 2)
    if (line[0] == line[-1]).all():
        return np.vstack([cut, cut[:1]])
    return np.vstack([line[:1], cut, line[-1:]])
