"""What is frozen about each column at launch: its bins, their counts, and its terrain axis."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from monitor.analysis.bins import CategoryBins, NumericBins, count_spellings
from monitor.analysis.counts import Distribution, Size
from monitor.analysis.loans import Floats, Loans
from monitor.result.part import Part

MIN_CELL_LOANS = 30
LOANS_A_CELL = 60  # on average, which leaves most cells above the minimum
STEPS = (2, 3, 4, 6, 8, 12, 18, 24, 30)  # counts that merge evenly for a thin month
MAX_AXIS_CATEGORIES = 12


class NumericProfile(Part):
    bins: NumericBins
    counts: list[float]
    axis: NumericBins
    low: float | None
    high: float | None
    magnitude: float | None  # the mean logarithm of its positive amounts


class CategoryProfile(Part):
    bins: CategoryBins
    counts: list[float]
    axis: CategoryBins


Profile = NumericProfile | CategoryProfile


def distribution(loans: Loans, key: str) -> Distribution:
    return Distribution.merge(
        loans.map(lambda batch: Distribution.of(batch.numbers(key), batch.weight))
    )


def spellings(loans: Loans, key: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for part in loans.map(partial(count_spellings, key=key)):
        total.update(part)
    return total


def magnitude(amounts: Distribution) -> float | None:
    positive = amounts.values > 0
    if not positive.any():
        return None
    return float(np.average(np.log(amounts.values[positive]), weights=amounts.weights[positive]))


def numeric_profile(
    launch: Distribution, size: Size, special: Sequence[float], percent: bool = False
) -> NumericProfile:
    bins, amounts = NumericBins.deciles(launch, special), launch.without(special)
    counts = np.bincount(bins.place(launch.values), launch.weights, len(bins)).astype(np.float64)
    blank = size.weight - launch.total
    counts[-1] = blank if blank > size.weight * 1e-9 else 0  # sums of weights differ by rounding
    return NumericProfile(
        bins=bins.model_copy(update={"percent": percent}),
        counts=counts.tolist(),
        axis=_axis(amounts, size, special),
        low=amounts.values[0] if amounts.total else None,
        high=amounts.values[-1] if amounts.total else None,
        magnitude=magnitude(amounts),
    )


def category_profile(launch: Counter[str]) -> CategoryProfile:
    bins = CategoryBins.commonest(launch)
    counts = np.bincount(bins.place(list(launch)), list(launch.values()), len(bins))
    axis = CategoryBins.commonest(launch, MAX_AXIS_CATEGORIES)
    return CategoryProfile(bins=bins, counts=counts.tolist(), axis=axis)


def _axis(amounts: Distribution, size: Size, special: Sequence[float]) -> NumericBins:
    """Steps that hold equal numbers of loans, so that no outlier stretches them."""
    places = amounts.values == 0
    places[:1] = places[-1:] = True
    tied = amounts.weights * size.rows / size.weight >= MIN_CELL_LOANS - 1e-9
    strips = amounts.values[places & tied].tolist()
    rest = amounts.without(strips)
    edges: list[float] = []
    if len(rest.values) > 1:
        room = math.isqrt(size.rows // LOANS_A_CELL)
        steps = max((count for count in STEPS if count <= room), default=STEPS[0])
        rounded = _rounded(np.unique(rest.quantiles(np.arange(steps + 1) / steps)))
        # Of edges with no loan between them, one is enough.
        shares, firsts = np.unique(rest.share_up_to(rounded), return_index=True)
        edges = rounded[firsts[(shares > 0) & (shares < 1)]].tolist()
    return NumericBins(edges=tuple(edges), strips=tuple(strips), special=tuple(special))


def _rounded(limits: Floats) -> Floats:
    """The inner limits, each with as few digits as keep it well apart from its neighbours."""
    if len(limits) <= 2:
        return limits
    half_gaps = np.diff(limits / 2).clip(1e-300, 1e290)  # so that no extreme value overflows
    digits = -np.floor(np.log10(np.minimum(half_gaps[:-1], half_gaps[1:]))).astype(int)
    pairs = zip(limits[1:-1].tolist(), digits.tolist(), strict=True)
    return np.array([round(limit, places) for limit, places in pairs])
