"""Terrains: where the loans lie, and how they fare, over a grid of two features."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from monitor.analysis.bins import Bins, NumericBins
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.profile import LOANS_A_CELL, MIN_CELL_LOANS
from monitor.result.terrain import Cell, Grid, Map, MapName, Surface, Terrain

BADS_A_CELL = 8  # on average; with fewer, a map of bad rates is a map of noise
EVEN_ENOUGH = 0.1  # the spread of the groups' sizes, over their mean
STRONGEST_FEATURES = 3

# What is added up in each cell, along the first axis of a count.
ROWS, LOANS, SCORED, EXPECTED, POINTS, BADS = range(6)

Axes = dict[str, Bins]  # by field: x, then y


def pairs(launch: Launch) -> Sequence[tuple[str, str]]:
    """The model file's pairs, or else those of the features that move the score most."""
    features = launch.spec.features
    if launch.spec.terrain.pairs is not None:
        return launch.spec.terrain.pairs
    recorded = [name for name in features.names if features.key(name) in launch.loans.keys]
    # A numeric feature makes a surface, and a category only strips, so numbers come first.
    numeric = [name for name in recorded if name in features.numeric]
    candidates = numeric if len(numeric) >= 2 else recorded
    strongest = launch.once(
        "strongest", lambda: sorted(candidates, key=lambda name: -strength(launch, name))
    )
    return list(combinations(strongest[:STRONGEST_FEATURES], 2))


def strength(launch: Launch, feature: str) -> float:
    """How much of the variance of launch's scores lies between this feature's bins."""
    key = launch.spec.features.key(feature)
    bins, mean = launch.profile(key).bins, launch.scores.mean

    def count(batch: Batch) -> Floats:
        codes = bins.codes(batch, key).astype(np.intp)
        amounts = batch.weighted(batch.scored), batch.weighted(batch.scored, batch.score - mean)
        return np.array([np.bincount(codes, amount, len(bins)) for amount in amounts])

    loans, deviations = np.sum(list(launch.loans.map(count)), axis=0)
    return float(np.nansum(_ratio(np.square(deviations), loans)) / launch.size.weight)


def terrain(launch: Launch, x: str, y: str, month: Loans | None, cohorts: Loans | None) -> Terrain:
    keys = [launch.spec.features.key(name) for name in (x, y)]
    if not launch.loans.keys.issuperset(keys):
        return Terrain(x=x, y=y, x_edges=[], y_edges=[], month=None, cohorts=None)
    axes = {key: _with_zero(launch.profile(key).axis) for key in keys}

    def surface(loans: Loans | None, matured: bool) -> Surface | None:
        if loans is None or not loans.keys.issuperset(keys):
            return None
        at_launch = launch.matured_loans if matured else launch.loans
        before = launch.once(("terrain", x, y, matured), lambda: _count(at_launch, axes, matured))
        now = _count(loans, axes, matured)
        return _surface(launch, axes, before, now, matured) if now[ROWS].any() else None

    x_edges, y_edges = (list(a.edges) if isinstance(a, NumericBins) else [] for a in axes.values())
    return Terrain(
        x=x,
        y=y,
        x_edges=x_edges,
        y_edges=y_edges,
        month=surface(month, matured=False),
        cohorts=surface(cohorts, matured=True),
    )


def _with_zero(axis: Bins) -> Bins:
    """Zero is always counted apart, since it may fill up only after launch."""
    if not isinstance(axis, NumericBins) or 0 in axis.strips + axis.special:
        return axis
    return axis.model_copy(update={"strips": tuple(sorted([*axis.strips, 0.0]))})


def _count(loans: Loans, axes: Axes, matured: bool) -> Floats:
    return np.asarray(sum(loans.map(partial(_count_batch, axes=axes, matured=matured))))


def _count_batch(batch: Batch, axes: Axes, matured: bool) -> Floats:
    (x_key, x_axis), (y_key, y_axis) = axes.items()
    cells = y_axis.codes(batch, y_key).astype(np.intp) * len(x_axis) + x_axis.codes(batch, x_key)
    counted = batch.judged if matured else np.ones(len(batch), bool)
    scored = counted & batch.scored
    amounts = {
        ROWS: counted,
        LOANS: batch.weighted(counted),
        SCORED: batch.weighted(scored),
    }
    if batch.pd is not None:
        amounts[EXPECTED] = batch.weighted(scored, batch.pd)
    if batch.spec.score_key == "score":
        amounts[POINTS] = batch.weighted(scored, batch.score)
    if matured:
        amounts[BADS] = batch.weighted(batch.bad)
    counts = np.zeros((BADS + 1, len(y_axis) * len(x_axis)))
    for layer, amount in amounts.items():
        counts[layer] = np.bincount(cells, amount, counts.shape[1])
    return counts.reshape(-1, len(y_axis), len(x_axis))


def _surface(launch: Launch, axes: Axes, before: Floats, now: Floats, matured: bool) -> Surface:
    both = np.stack([before, now])  # side, layer, y, x
    room = min(_room(side, matured) for side in both if side[ROWS].any())
    x_axis, y_axis = axes.values()
    x_steps, y_steps = _steps(x_axis), _steps(y_axis)
    side = max(math.isqrt(room), 2)
    both, x_cells = _merge(both, -1, x_axis, max(room // min(y_steps, side), 2))
    both, y_cells = _merge(both, -2, y_axis, max(room // min(x_steps, side), 2))

    rows, loans, scored, expected, points, bads = both.swapaxes(0, 1)
    thin = rows < MIN_CELL_LOANS
    heights: dict[MapName, Floats] = {}
    if launch.spec.has_pd:
        heights["predicted"] = _ratio(expected, scored)
    if launch.spec.score_key == "score":
        heights["points"] = _ratio(points, scored)
    if matured:
        heights["actual"] = _ratio(bads, loans)
        if launch.spec.has_pd:
            heights["gap"] = heights["predicted"] - heights["actual"]
    maps = {name: _map(height, thin) for name, height in heights.items()}
    if not matured:
        # That a busy cell has emptied is news, so it stays while either side has enough loans.
        shares = _ratio(loans, loans.sum((1, 2), keepdims=True))
        maps = {"coverage": _map(shares, thin.all(0)), **maps}
    return Surface(
        x_cells=x_cells,
        y_cells=y_cells,
        launch_loans=loans[0].tolist(),
        now_loans=loans[1].tolist(),
        launch_bads=bads[0].tolist() if matured else None,
        now_bads=bads[1].tolist() if matured else None,
        maps=maps,
    )


def _room(counts: Floats, matured: bool) -> int:
    """How many cells these loans can fill."""
    rows = counts[ROWS].sum()
    room = rows / LOANS_A_CELL
    if matured:
        room = min(room, rows * counts[BADS].sum() / counts[LOANS].sum() / BADS_A_CELL)
    return int(room + 1e-9)


def _steps(axis: Bins) -> int:
    return len(axis.edges) + 1 if isinstance(axis, NumericBins) else max(len(axis.names), 1)


def _merge(counts: Floats, along: int, axis: Bins, most: int) -> tuple[Floats, list[Cell]]:
    """Join neighbouring ranges until there are at most `most`, and drop steps with no loans."""
    cells = axis.cells
    if isinstance(axis, NumericBins):
        _fold_thin_strips(counts.swapaxes(along, -1), axis)
    if isinstance(axis, NumericBins) and most < (steps := _steps(axis)):
        loans = counts[:, ROWS].sum(-2 if along == -1 else -1)[:, :steps]
        bounds = _even_bounds(loans[0] if loans[0].any() else loans[1], most)
        counts = np.add.reduceat(counts, [*bounds[:-1], *range(steps, len(cells))], along)
        joined = [axis.range(cells[a].low, cells[b - 1].high) for a, b in pairwise(bounds)]
        cells = joined + cells[steps:]
    used = np.flatnonzero(counts[:, ROWS].sum((0, -2 if along == -1 else -1)))
    return counts.take(used, along), [cells[index] for index in used]


def _even_bounds(loans: Floats, most: int) -> list[int]:
    """Where to cut ranges into about equal groups: unequal ones would stripe the map."""
    before = np.append(0, np.cumsum(loans))

    def cut(groups: int) -> list[int]:
        targets = np.arange(1, groups) / groups * before[-1]
        return sorted({0, len(loans), *np.abs(before - targets[:, None]).argmin(1).tolist()})

    def unevenness(bounds: list[int]) -> float:
        sizes = np.diff(before[bounds])
        return max(float(sizes.std() / max(sizes.mean(), 1)), EVEN_ENOUGH)

    fewest = max(math.ceil(most * 2 / 3), 2)
    return min(map(cut, range(most, fewest - 1, -1)), key=unevenness)


def _fold_thin_strips(counts: Floats, axis: NumericBins) -> None:
    """Return to its range, in place, each strip that is too thin to draw on both sides."""
    for code, value in enumerate(axis.strips, _steps(axis)):
        if counts[:, ROWS, :, code].sum(1).max() < MIN_CELL_LOANS:
            counts[..., bisect_left(axis.edges, value)] += counts[..., code]
            counts[..., code] = 0


def _ratio(amounts: Floats, loans: Floats) -> Floats:
    return np.asarray(np.divide(amounts, loans, np.full(amounts.shape, np.nan), where=loans > 0))


def _map(heights: Floats, blank: NDArray[np.bool_]) -> Map:
    launch, now = np.where(blank, np.nan, heights)
    return Map(launch=_grid(launch), now=_grid(now), diff=_grid(now - launch))


def _grid(heights: Floats) -> Grid:
    return [[None if math.isnan(h) else h for h in row] for row in heights.round(6).tolist()]
