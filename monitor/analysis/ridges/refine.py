"""Moves a rectangle's sides to where the loans put them, and drops those that add nothing."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from monitor.analysis.bins import NumericBins
from monitor.analysis.loans import Floats, Mask
from monitor.analysis.profile import MIN_CELL_LOANS
from monitor.analysis.ridges import tables
from monitor.analysis.ridges.axes import Axis
from monitor.analysis.ridges.evidence import LOANS, Trials, rows_of
from monitor.analysis.ridges.regions import Region
from monitor.analysis.ridges.sample import Sample
from monitor.analysis.ridges.scan import Rectangle

# What each part of a rule must add to the log-likelihood ratio, to earn its place.
LIMIT_COST = 2.5
DIGIT_COST = 0.4
CATEGORY_COST = 1.0
STEADYING_BADS = 5
ROUNDS = 4


def refine(
    sample: Sample, rectangle: Rectangle, axes: Mapping[str, Axis], left_out: Sequence[Region]
) -> dict[str, Mask]:
    """The steps of the finer `axes`, for each feature that still has a condition."""
    group = tuple(rectangle.steps)
    table = tables.count(sample.loans, sample.known, axes, [group], left_out)[group]
    table = tables.levelled(table) if left_out else table
    chosen = [_finer(rectangle.steps[name], sample.axes[name], axes[name]) for name in group]
    independence = sample.whole.independence
    for _round in range(ROUNDS):
        before = list(chosen)
        for index, name in enumerate(group):
            line = table
            if len(group) == 2:
                line = table.compress(chosen[1 - index], 2 - index).sum(2 - index)
            chosen[index] = _best_steps(line, axes[name], rectangle.sign, independence)
        if all(map(np.array_equal, before, chosen)):
            break
    return {name: steps for name, steps in zip(group, chosen, strict=True) if not steps.all()}


def _finer(steps: Mask, coarse: Axis, fine: Axis) -> Mask:
    if not (isinstance(coarse.bins, NumericBins) and isinstance(fine.bins, NumericBins)):
        return steps
    within = np.searchsorted(coarse.bins.edges, [*fine.bins.edges, np.inf])
    return np.concatenate([steps[within], steps[coarse.ordered :]])


def _best_steps(line: Floats, axis: Axis, sign: int, independence: float) -> Mask:
    """The best choice along one feature, with the other held. All steps mean no condition."""
    trials = Trials.of(line, independence)
    used = np.flatnonzero(rows_of(line) > 0.5)
    if isinstance(axis.bins, NumericBins):
        ranked = used[np.argsort(-sign * (trials.rate / trials.pd)[used], kind="stable")]
        choices, costs = _ranges(axis, axis.bins, ranked[ranked >= axis.ordered])
    else:
        # A rare category tops the order by luck, and would then be in every choice.
        due = trials.size * trials.pd
        steadied = (trials.size * trials.rate + STEADYING_BADS) / (due + STEADYING_BADS)
        ranked = used[np.argsort(-sign * steadied[used], kind="stable")]
        choices = np.zeros((len(ranked), len(axis)), bool)
        choices[:, ranked] = np.tri(len(ranked), dtype=bool)
        named = np.arange(1, len(ranked) + 1)
        costs = LIMIT_COST + CATEGORY_COST * np.minimum(named, named[::-1])
    choices, costs = np.vstack([np.ones(len(axis), bool), choices]), np.append(0.0, costs)
    sums = np.einsum("ls,cs->lc", line, choices.astype(np.float64))
    trials = Trials.of(sums, independence)
    enough = (trials.rows >= MIN_CELL_LOANS - 0.5) & (sums[LOANS] > 0)
    return np.asarray(
        choices[np.where(enough, sign * trials.fit(trials.pd) - costs, -np.inf).argmax()]
    )


def _ranges(axis: Axis, bins: NumericBins, apart: np.ndarray) -> tuple[Mask, Floats]:
    """Every range, and none, each also with the best few of the codes and blanks."""
    starts, ends = (np.append(side, 0) for side in np.triu_indices(axis.ordered + 1, 1))
    steps = np.arange(len(axis))
    ranges = (steps >= starts[:, None]) & (steps < ends[:, None])
    digits = [len(Decimal(repr(axis.limit(e))).normalize().as_tuple().digits) for e in bins.edges]
    limit_costs = np.array([0, *(LIMIT_COST + DIGIT_COST * min(d, 5) for d in digits), 0])
    costs = np.maximum(limit_costs[starts] + limit_costs[ends], LIMIT_COST)
    costs[-1] = 0
    extras = range(min(len(apart), 3) + 1)
    return (
        np.vstack([ranges | np.isin(steps, apart[:count]) for count in extras]),
        np.concatenate([costs + LIMIT_COST * count for count in extras]),
    )
