"""A region's terrain, and where the region lies on it."""

import math

import numpy as np

from monitor import categories
from monitor.analysis import terrain
from monitor.analysis.bins import Bins, CategoryBins, NumericBins
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Loans
from monitor.analysis.ridges import axes, regions
from monitor.analysis.ridges.axes import Axis
from monitor.analysis.ridges.regions import Region
from monitor.language import _
from monitor.result.ridges import Condition, Outline
from monitor.result.terrain import Cell

CATEGORIES_BESIDE = 4
RANGES_BESIDE = 8


class _Joined(CategoryBins):
    """The commonest categories outside a region; the region's own as one step; then the rest."""

    @property
    def cells(self) -> list[Cell]:
        *named, _pooled, _unseen, missing = super().cells
        labels = _("the {count} named").format(count=len(self.pooled)), _("all others")
        return [*named, *(Cell(kind="category", label=label) for label in labels), missing]


def outline(launch: Launch, cohorts: Loans, region: Region) -> Outline | None:
    """A region of one feature is drawn against the strongest other."""
    features = launch.spec.features
    names = regions.features_of(region)
    if len(names) == 1:
        others = [n for n in axes.strongest(launch) if features.key(n) in cohorts.keys]
        others.sort(key=lambda name: name not in features.numeric)
        names += [name for name in others if name not in names][:1]
    if len(names) != 2:
        return None
    grid = launch
    if any(len(condition.categories) > 1 for condition in region):
        grid = launch.once(("card grid", region, *names), lambda: _regridded(launch, region, names))
    drawn = terrain.terrain(grid, names[0], names[1], None, cohorts)
    if drawn.cohorts is None:
        return None
    x_cells, y_cells = drawn.cohorts.x_cells, drawn.cohorts.y_cells
    return Outline(
        terrain=drawn,
        x_spans=_spans(launch, grid, region[0], x_cells),
        y_spans=_spans(launch, grid, region[1], y_cells) if region[1:] else [(0, len(y_cells))],
    )


def _regridded(launch: Launch, region: Region, names: list[str]) -> Launch:
    """Launch with larger cells: apart, a region's categories are each too thin to draw."""
    listed = {condition.feature: condition.categories for condition in region}
    profiles, frozen = {}, launch.freeze()
    for name in names:
        key = launch.spec.features.key(name)
        axis = _coarser(frozen[key].axis, listed.get(name, ()))
        profiles[key] = frozen[key].model_copy(update={"axis": axis})
    return Launch(launch.spec, launch.loans, launch.sample, frozen | profiles)


def _coarser(axis: Bins, joined: tuple[str, ...]) -> Bins:
    if isinstance(axis, NumericBins):
        step = math.ceil((len(axis.edges) + 1) / RANGES_BESIDE)
        return axis.model_copy(update={"edges": axis.edges[step - 1 :: step]})
    if len(joined) < 2:
        return axis
    inside = set(map(categories.key, joined))
    others = [name for name in axis.names if categories.key(name) not in inside]
    return _Joined(names=tuple(others[:CATEGORIES_BESIDE]), pooled=joined)


def _spans(
    launch: Launch, grid: Launch, condition: Condition, cells: list[Cell]
) -> list[tuple[float, float]]:
    bins = grid.profile(regions.key_of(condition)).axis
    if isinstance(bins, NumericBins):
        bins = bins.model_copy(update={"strips": (*bins.strips, 0.0)})  # zero may fill up later
    labels = [cell.label for cell in bins.cells]
    if isinstance(bins, NumericBins):
        apart = np.array([*bins.strips, *bins.special, np.nan])
        met = dict(zip(labels[-len(apart) :], regions.amounts_meet(condition, apart), strict=True))
    else:
        codes = set(bins.place([*condition.categories, *[""] * condition.missing]).tolist())
        met = {label: np.bool_(code in codes) for code, label in enumerate(labels)}
    spans: list[tuple[float, float]] = []
    for index, cell in enumerate(cells):
        if cell.kind == "range":
            start, end = _part_of(cell, condition, axes.fine_axis(launch, condition.feature))
        else:
            start, end = 0.0, float(met[cell.label])
        if start < end:
            joins = spans and spans[-1][1] == index + start
            spans.append((spans.pop()[0] if joins else index + start, index + end))
    return spans


def _part_of(cell: Cell, condition: Condition, axis: Axis) -> tuple[float, float]:
    """Where a condition's range starts and ends in a cell, by launch's loans, from 0 to 1."""
    assert isinstance(axis.bins, NumericBins)
    if not condition.has_range or not axis.shares:
        return 0.0, float(condition.has_range)
    ends = [
        -math.inf if cell.low is None else cell.low,
        math.inf if cell.high is None else cell.high,
    ]
    low, high = np.clip(regions.bounds(condition), ends[0], ends[1])
    tied = [
        share for e, share in zip(axis.bins.edges, axis.shares, strict=True) if e in axis.fences
    ]
    # A tied minimum has a strip of its own, so it is no part of the first range.
    floor = tied[0] if tied and tied[0] == axis.shares[0] else 0.0
    first, last, start, end = np.interp([*ends, low, high], axis.bins.edges, axis.shares, floor, 1)
    if last <= first:
        return 0.0, float(low < high)
    return round((start - first) / (last - first), 3), round((end - first) / (last - first), 3)
