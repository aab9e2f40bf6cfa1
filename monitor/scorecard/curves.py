"""Three ways to map a model's log-odds to new ones, each fitted on loans with outcomes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from monitor.analysis import pd_tests
from monitor.analysis.counts import Distribution
from monitor.analysis.loans import Floats
from monitor.errors import InputError

ISOTONIC_BANDS = 20


@dataclass(frozen=True)
class Outcomes:
    """At each distinct log-odds, the weight of all loans and of the bad ones."""

    risk: Floats
    loans: Floats
    bads: Floats

    def bands(self, count: int) -> np.ndarray:
        """Which of up to `count` bands of equal weight each value is in."""
        edges = Distribution(self.risk, self.loans).quantiles(np.arange(1, count) / count)
        return np.unique(np.searchsorted(edges, self.risk), return_inverse=True)[1]


@dataclass(frozen=True)
class Line:
    intercept: float
    slope: float

    def __call__(self, risk: Floats) -> Floats:
        return self.intercept + self.slope * risk


@dataclass(frozen=True)
class Steps:
    """Straight between its points, and level beyond the first and the last."""

    risk: Floats
    log_odds: Floats

    def __call__(self, risk: Floats) -> Floats:
        return np.asarray(np.interp(risk, self.risk, self.log_odds))


def shift(seen: Outcomes) -> Line:
    return Line(_balance(seen, seen.risk), 1.0)


def sigmoid(seen: Outcomes) -> Line:
    sides = seen.loans - seen.bads, seen.bads
    goods, bads = (Distribution(expit(seen.risk)[side > 0], side[side > 0]) for side in sides)
    found = pd_tests.line(goods, bads, loans=1)  # the size only sets intervals, which are not used
    if found is None:
        raise InputError(
            "The score does not rank these loans, or parts goods from bads with no overlap, so no "
            "curve can be fitted. Check the score, or pool more months with --cohorts."
        )
    return Line(found.intercept, found.slope)


def isotonic(seen: Outcomes, half_loan: float) -> Steps:
    """On bands, since on single loans its ends are PDs of 0 and 1."""
    from scipy.optimize import isotonic_regression

    band = seen.bands(ISOTONIC_BANDS)
    loans, bads, risk = (
        np.bincount(band, w) for w in (seen.loans, seen.bads, seen.loans * seen.risk)
    )
    starts = isotonic_regression(bads / loans, weights=loans).blocks[:-1]
    loans, bads, risk = (np.add.reduceat(sums, starts) for sums in (loans, bads, risk))
    rates = np.maximum.accumulate((bads + half_loan) / (loans + 2 * half_loan))
    rough = Steps(risk / loans, logit(rates))
    return Steps(rough.risk, rough.log_odds + _balance(seen, rough(seen.risk)))


def _balance(seen: Outcomes, log_odds: Floats) -> float:
    """What to add to all log-odds for expected bads to equal actual."""
    from scipy.optimize import brentq

    def excess(added: float) -> float:
        return float((seen.loans * expit(log_odds + added)).sum() - seen.bads.sum())

    level = float(logit(seen.bads.sum() / seen.loans.sum()))
    return float(brentq(excess, level - log_odds.max() - 1, level - log_odds.min() + 1))
