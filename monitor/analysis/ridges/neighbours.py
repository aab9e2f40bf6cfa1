"""What a card shows around a region: its control group and its borrowers."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from monitor.analysis.bins import NumericBins
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats
from monitor.analysis.ridges import axes, regions
from monitor.analysis.ridges.axes import Axis
from monitor.analysis.ridges.regions import Region
from monitor.analysis.ridges.rules import words
from monitor.analysis.ridges.sample import Sample
from monitor.result.ridges import Condition, Trait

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
