"""Weight of evidence, information value and shifts in points, from counts by bin."""

import numpy as np

from monitor.analysis import drift
from monitor.analysis.loans import Floats


def weights_of_evidence(goods: Floats, bads: Floats, half_loan: float = 0.5) -> Floats:
    """ln(bad share / good share), so above zero is risky. An empty cell is half a loan."""
    good, bad = (np.where(side > 0, side, half_loan) / side.sum() for side in (goods, bads))
    return np.asarray(np.log(bad / good))


def information_value(goods: Floats, bads: Floats, half_loan: float = 0.5) -> float:
    """It is the PSI between goods and bads."""
    used = goods + bads > 0
    return float(drift.psi_terms(goods[used], bads[used], (half_loan, half_loan)).sum())


def mean_points(loans: Floats, points: Floats) -> float | None:
    """Over the bins that have points."""
    known = ~np.isnan(points)
    return float(np.average(points[known], weights=loans[known])) if loans[known].any() else None
