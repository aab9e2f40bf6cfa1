"""Fits a scorecard: equal-frequency bins, their WOE, a logistic regression, and points."""

from dataclasses import dataclass

import numpy as np

from monitor.analysis import points, woe
from monitor.analysis.bins import MAX_CATEGORIES, by_category, count_spellings
from monitor.analysis.counts import Distribution, Size
from monitor.analysis.loans import Batch, Floats
from monitor.errors import InputError
from monitor.result.part import Part
from monitor.spec.points import Row, card, exact, group

MIN_BIN_LOANS = 30  # a bin with fewer is not evidence, and gets the points of an average loan


class FittedFeature(Part):
    name: str
    bins: int
    iv: float
    coefficient: float  # of its WOE; under zero, its points run against its own bad rates


@dataclass(frozen=True)
class _Binned:
    rows: list[Row]
    woes: Floats  # of each row
    loan_woes: Floats
    iv: float


def fit(
    loans: Batch, line: tuple[float, float], most_bins: int
) -> tuple[list[Row], list[FittedFeature]]:
    """Every loan is good or bad. A feature that does not vary is left out."""
    from sklearn.linear_model import LogisticRegression

    binned = {name: _bin(loans, name, most_bins) for name in loans.spec.features.names}
    binned = {name: found for name, found in binned.items() if np.ptp(found.loan_woes) > 0}
    if not binned:
        raise InputError("No feature varies enough to score with. List others under [features].")
    regression = LogisticRegression(C=np.inf, tol=1e-8, max_iter=1000).fit(
        np.column_stack([found.loan_woes for found in binned.values()]), loans.bad, loans.weight
    )
    intercept, rows, features = float(regression.intercept_[0]), [], []
    for (name, found), beta in zip(binned.items(), regression.coef_[0].tolist(), strict=True):
        worth = to_points(found.woes, beta, intercept, len(binned), line).round(2).tolist()
        rows += [row._replace(points=each) for row, each in zip(found.rows, worth, strict=True)]
        features.append(
            FittedFeature(name=name, bins=len(found.rows), iv=found.iv, coefficient=beta)
        )
    return rows, features


def to_points(
    woes: Floats, coefficient: float, intercept: float, features: int, line: tuple[float, float]
) -> Floats:
    """The regression gives the log-odds of bad, and its intercept is shared among the features."""
    offset, factor = line
    return (offset - factor * intercept) / features - factor * coefficient * woes


def _bin(loans: Batch, name: str, most_bins: int) -> _Binned:
    one_loan = Size.of(loans).lightest
    least = MIN_BIN_LOANS * one_loan * (1 - 1e-9)
    if name in loans.spec.features.numeric:
        bins = _ranges(loans, name, most_bins, least)
    else:
        counts = by_category(count_spellings(loans, loans.spec.features.key(name)))
        common = [category for category, count in counts.items() if count >= least]
        bins = [("category", group([category])) for category in common[:MAX_CATEGORIES]]
        bins.append(("other", ""))
    # Each bin's points are its number for now, so that loans are placed as they will be scored.
    rows = [Row(name, *each, index) for index, each in enumerate([*bins, ("missing", "")])]
    places = points.total(card(rows), loans).astype(np.intp)
    goods, bads = np.array(
        [np.bincount(places, loans.weighted(s), len(rows)) for s in (loans.good, loans.bad)]
    )
    woes = np.where(goods + bads >= least, woe.weights_of_evidence(goods, bads, one_loan / 2), 0.0)
    return _Binned(rows, woes, woes[places], woe.information_value(goods, bads, one_loan / 2))


def _ranges(loans: Batch, name: str, most: int, least: float) -> list[tuple[str, str]]:
    features = loans.spec.features
    special = list(dict.fromkeys(features.special.get(name, ())))
    amounts = Distribution.of(loans.numbers(features.key(name)), loans.weight).without(special)
    limits, taken = [], 0.0
    if amounts.total:
        edges = amounts.values
        if len(edges) > most:
            # Cutting under the top value too parts it from the rest, should it hold most loans.
            edges = np.unique(amounts.quantiles(np.arange(1, most) / most))
            edges = np.unique(np.minimum(edges, amounts.values[-2]))
        for edge, count in zip(edges, amounts.share_up_to(edges) * amounts.total, strict=True):
            if min(count - taken, amounts.total - count) >= least:
                limits.append(exact(edge))
                taken = count
    lows, highs = ["-inf", *limits], [*(f"{limit}]" for limit in limits), "inf)"]
    ranges = [("range", f"({low}, {high}") for low, high in zip(lows, highs, strict=True)]
    return ranges + [("code", exact(code)) for code in special]
