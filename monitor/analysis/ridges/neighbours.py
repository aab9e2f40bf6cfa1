"""What a card shows around a region: its control group, its borrowers, and its terrain."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from monitor.analysis import terrain
from monitor.analysis.bins import NumericBins
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.ridges import axes, regions
from monitor.analysis.ridges.axes import Axis
from monitor.analysis.ridges.regions import Region
from monitor.analysis.ridges.rules import words
from monitor.analysis.ridges.sample import Sample
from monitor.result.ridges import Condition, Outline, Trait
from monitor.result.terrain import Cell

CONTROL_REACH = 0.1  # of launch's loans, beyond each limit
MAX_TRAITS = 3
TRAIT_GAP = 0.1
TRAIT_Z = 4.0  # many features and limits are tried


def surroundings(launch: Launch, region: Region) -> Region:
    """The region with its limits moved outward or, if it has none, without its last condition."""
    wider = [_widened(launch, condition) for condition in region]
    return region[:-1] if tuple(wider) == region else tuple(filter(None, wider))


def _widened(launch: Launch, condition: Condition) -> Condition | None:
    if not condition.has_range or regions.key_of(condition) not in launch.loans.keys:
        return condition
    axis = axes.search_axis(launch, condition.feature)
    assert isinstance(axis.bins, NumericBins)
    shares = np.array([0, *axis.shares, 1])
    low, high = regions.bounds(condition)
    first, last = np.searchsorted(axis.bins.edges, [low, high])
    chosen = np.zeros(len(axis), bool)
    reach = CONTROL_REACH * 0.9  # deciles are only roughly a tenth apart
    chosen[: axis.ordered] = (shares[1:] > shares[first] - reach) & (
        shares[:-1] < shares[last + 1] + reach
    )
    return None if chosen[: axis.ordered].all() else axis.condition(chosen)


def traits(sample: Sample, places: Sequence[Region]) -> dict[Region, list[Trait]]:
    if not places:
        return {}
    parts = list(sample.loans.map(partial(_by_step, along=sample.axes, places=places)))
    counts = {name: np.sum([part[name] for part in parts], axis=0) for name in sample.axes}
    found = {}
    for index, region in enumerate(places, 1):
        size = sample.tally(region).size.effective
        others = (
            _trait(axis, counts[name][index], counts[name][0] - counts[name][index], size)
            for name, axis in sample.axes.items()
            if name not in regions.features_of(region)
        )
        ranked = sorted(filter(None, others), key=lambda trait: trait.share_elsewhere - trait.share)
        found[region] = ranked[:MAX_TRAITS]
    return found


def _by_step(
    batch: Batch, along: Mapping[str, Axis], places: Sequence[Region]
) -> dict[str, Floats]:
    """For each feature, all judged loans by step, and then those of each region."""
    loans = batch.weighted(batch.judged)
    members = [np.flatnonzero(regions.inside(batch, place)) for place in places]
    counts = {}
    for name, axis in along.items():
        codes = axis.bins.codes(batch, axis.key)
        within = (np.bincount(codes[member], loans[member], len(axis)) for member in members)
        counts[name] = np.array([np.bincount(codes, loans, len(axis)), *within], np.float64)
    return counts


def _trait(axis: Axis, within: Floats, elsewhere: Floats, size: float) -> Trait | None:
    """The one limit or category on which the region most exceeds the rest of the book."""
    if not size or elsewhere.sum() <= within.sum() * 1e-9:
        return None
    choices = np.eye(len(axis), dtype=bool)
    if isinstance(axis.bins, NumericBins):
        under = np.tri(axis.ordered - 1, len(axis), dtype=bool)
        over = ~under & (np.arange(len(axis)) < axis.ordered)
        choices = np.vstack([under, over, choices[axis.ordered :]])
    else:
        choices = np.delete(choices, axis.bins.unseen, axis=0)
    here, there = ((choices * loans).sum(1) / loans.sum() for loans in (within, elsewhere))
    best = int((here - there).argmax())
    if here[best] - there[best] < max(TRAIT_GAP, TRAIT_Z * 0.5 / math.sqrt(size)):
        return None
    return Trait(
        feature=axis.feature,
        words=words((axis.condition(choices[best]),)),
        share=here[best],
        share_elsewhere=there[best],
    )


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
    drawn = terrain.terrain(launch, names[0], names[1], None, cohorts)
    if drawn.cohorts is None:
        return None
    x_cells, y_cells = drawn.cohorts.x_cells, drawn.cohorts.y_cells
    return Outline(
        terrain=drawn,
        x_spans=_spans(launch, region[0], x_cells),
        y_spans=_spans(launch, region[1], y_cells) if region[1:] else [(0, len(y_cells))],
    )


def _spans(launch: Launch, condition: Condition, cells: list[Cell]) -> list[tuple[float, float]]:
    profile = launch.profile(regions.key_of(condition))
    bins = profile.axis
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
