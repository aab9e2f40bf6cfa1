"""The search: take the best region, leave its loans out, and look again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scipy.special import ndtri

from monitor.analysis import profile
from monitor.analysis.bins import CategoryBins, by_category
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Loans, Mask
from monitor.analysis.ridges import axes, evidence, scan
from monitor.analysis.ridges.axes import Axis
from monitor.analysis.ridges.expectation import Expectation
from monitor.analysis.ridges.refine import refine
from monitor.analysis.ridges.regions import Region, adjoin, recorded
from monitor.analysis.ridges.sample import Sample

# The 2% chance of a false ridge in a run is spent in three places.
COHORTS_ALPHA = 0.014
LAUNCH_ALPHA = 0.004
FIXED_ALPHA = 0.002  # shared by the watched regions and the quiet ridges that are followed

MAX_ROUNDS = 12
PLAINLY_WRONG = float(-ndtri(0.001))  # what a whole region must show against the model itself
KEPT_EVIDENCE = 0.85  # of its z-score against launch, for a refined region to replace the first


@dataclass(frozen=True)
class Found:
    region: Region
    sign: int  # 1 for a ridge, -1 where the model is too harsh
    shown: bool  # False for the flank of a larger one, or if it is wrong only beside others


@dataclass(frozen=True)
class Ground:
    """Launch's outcomes, and the places where the model was already wrong."""

    sample: Sample
    found: list[Found]

    def change(self, now: Sample, region: Region) -> tuple[float, float]:
        """How much worse than at launch a region is: a z-score, and in log-odds."""
        trials = now.tally(region).trials
        if recorded(region, self.sample.loans):
            z, by = evidence.change(trials, self.sample.tally(region).trials, self.for_each(now))
        else:
            z, by = trials.z(trials.pd), trials.excess
        return float(z), float(by)

    def for_each(self, now: Sample) -> float:
        return self.sample.whole.size.rows / max(now.whole.size.rows, 1)

    def sample_of(self, loans: Loans) -> Sample:
        """Other loans, on the features that were recorded for them."""
        ours, known = self.sample, self.sample.known
        kept = [i for i, region in enumerate(known.regions) if recorded(region, loans)]
        regions = tuple(known.regions[i] for i in kept)
        offsets = tuple(known.offsets[i] for i in kept)
        usable = {name: axis for name, axis in ours.axes.items() if axis.key in loans.keys}
        groups = [group for group in ours.groups if usable.keys() >= set(group)]
        allowed = Expectation(known.curve, regions, offsets, known.level)
        return Sample(loans, ours.plain, allowed, usable, groups).part(loans)


def ground(launch: Launch, model: Expectation) -> Ground:
    def survey() -> Ground:
        loans, groups = launch.matured_loans, axes.groups(launch)
        coarse = {name: axes.search_axis(launch, name) for name in axes.features(launch)}
        plain = model.levelled(loans)
        sample = Sample(loans, plain, plain, coarse, groups)
        found = search(launch, sample, LAUNCH_ALPHA) if sample.whole.size.rows else []
        if found:
            known = model.corrected(loans, [one.region for one in found])
            sample = Sample(loans, plain, known, coarse, groups)
        return Ground(sample, found)

    return launch.once("ridge ground", survey)


def search(
    launch: Launch,
    sample: Sample,
    alpha: float,
    known: Sequence[Region] = (),
    worse_than: Ground | None = None,
) -> list[Found]:
    """Regions that are worse than at launch or, without `worse_than`, wrong in either direction.

    The loans of `known` regions are left out from the start. Either search may return harsh ones.
    """
    found: list[Found] = []
    while len(found) < MAX_ROUNDS:
        left_out = [*known, *(one.region for one in found)]
        tables = sample.tables(left_out)
        # Launch need only be counted again if something stands out against the model.
        rectangle = scan.best(sample, tables, alpha)
        if rectangle and worse_than:
            worse = scan.best(sample, tables, alpha, _reference(worse_than, sample, left_out))
            # Where a part of the book has improved, the larger rest only seems to be worse.
            if not (worse and rectangle.sign < 0 and rectangle.rows < worse.rows):
                rectangle = worse
        if rectangle is None:
            break
        held_to = worse_than if rectangle.sign > 0 else None
        region = _region(launch, sample, rectangle, left_out, held_to)
        found.append(Found(region, rectangle.sign, _holds(sample, region, rectangle, left_out)))
    return found


def _reference(ground: Ground, now: Sample, left_out: Sequence[Region]) -> scan.Reference:
    before = ground.sample
    tables = before.tables([region for region in left_out if recorded(region, before.loans)])
    return scan.Reference(tables, before.whole.independence, ground.for_each(now))


def _region(
    launch: Launch,
    sample: Sample,
    rectangle: scan.Rectangle,
    left_out: Sequence[Region],
    ground: Ground | None,
) -> Region:
    fine = {name: axes.fine_axis(launch, name) for name in rectangle.steps}
    first = _conditions(sample.loans, sample.axes, rectangle.steps)
    refined = _conditions(sample.loans, fine, refine(sample, rectangle, fine, left_out))
    if not refined or refined in left_out:
        return first
    if ground and ground.change(sample, refined)[0] < KEPT_EVIDENCE * rectangle.z:
        return max(refined, first, key=lambda region: ground.change(sample, region)[0])
    return refined


def _conditions(loans: Loans, along: Mapping[str, Axis], steps: Mapping[str, Mask]) -> Region:
    return tuple(
        along[name].condition(on, unseen(loans, along[name], on)) for name, on in steps.items()
    )


def unseen(loans: Loans, axis: Axis, chosen: Mask) -> list[str]:
    """The categories that launch did not have, if their step is among the chosen."""
    bins = axis.bins
    if not isinstance(bins, CategoryBins) or not chosen[bins.unseen]:
        return []
    names = list(by_category(profile.spellings(loans, axis.key)))
    return [
        name for name, code in zip(names, bins.place(names), strict=True) if code == bins.unseen
    ]


def _holds(
    sample: Sample, region: Region, rectangle: scan.Rectangle, earlier: Sequence[Region]
) -> bool:
    """Whether a region is a cause of its own, and wrong as a whole."""
    tally, sign = sample.tally(region), rectangle.sign
    # The scan took accounts to recur in the region as often as in the whole book.
    doubt = min(math.sqrt(tally.independence / sample.whole.independence), 1.0)
    if rectangle.margin * doubt < 1 or sign * tally.z < PLAINLY_WRONG:
        return False
    return not any(
        sign * sample.tally(region, other).surplus < sign * sample.tally(other).surplus
        for other in earlier
        if adjoin(region, other)
    )
