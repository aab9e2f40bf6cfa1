"""Statistics that compare two samples: PSI over bins, and the KS distance between scores."""

import math

import numpy as np
from scipy.special import chdtrc, kolmogorov, xlogy

from monitor.analysis.counts import Distribution
from monitor.analysis.loans import Floats


def psi_terms(baseline: Floats, current: Floats, half_loans: tuple[float, float]) -> Floats:
    """Each bin's part of the PSI. An empty side counts as half a loan, and the totals stay."""
    before, after = (
        np.where(counts > 0, counts, half) / counts.sum()
        for counts, half in zip((baseline, current), half_loans, strict=True)
    )
    return np.asarray((after - before) * np.log(after / before))


def same_shares_p_value(baseline: Floats, current: Floats) -> float:
    """The likelihood-ratio test that two samples have the same shares. No bin is empty on both.

    PSI's own chi-square law fails on thin bins, and so does Pearson's. Here a thin cell adds at
    most a sixth to the statistic's mean. Williams's correction, 1 / (6 × expected), leaves the
    tail too heavy at two to ten loans a bin, so twice that is divided out.
    """
    observed = np.stack([baseline, current])
    if observed.shape[1] < 2:
        return 1.0
    expected = np.outer(observed.sum(1), observed.sum(0)) / observed.sum()
    statistic = 2 * xlogy(observed, observed / expected).sum()
    inflation = 1 + np.minimum((1 / expected).sum(0) / 3, 1 / 6).mean()
    return float(chdtrc(observed.shape[1] - 1, max(statistic, 0) / inflation))


def ks_distance(baseline: Distribution, current: Distribution) -> float:
    # The widest gap lies at, or just under, a value of the sample that has fewer of them.
    few, many = sorted((baseline, current), key=lambda sample: len(sample.values))
    up_to = np.cumsum(few.weights) / few.total
    under = np.append(0.0, up_to[:-1])
    many_under, many_up_to = many.shares(few.values)
    gaps = up_to - many_up_to, many_under - under
    return max(float(gaps[0].max()), float(gaps[1].max()), 0.0)


def ks_distance_p_value(distance: float, baseline_size: float, current_size: float) -> float:
    """Kolmogorov's limit, which errs on the side of no alarm with small samples and ties."""
    size = baseline_size * current_size / (baseline_size + current_size)
    return float(kolmogorov(math.sqrt(size) * distance))
