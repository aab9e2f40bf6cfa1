"""The customary tests of a PD and its grades. Counts may be effective sizes, with fractions."""

import math

import numpy as np
from scipy.special import betainc, chdtrc, expit, logit, ndtr, ndtri

from monitor.analysis.counts import Distribution
from monitor.analysis.loans import Floats
from monitor.analysis.ranking import Estimate
from monitor.analysis.rates import Z95
from monitor.result.calibration import Concentration, Line, Statistic

_EDGE = 1e-12  # a PD of 0 or 1 has no log-odds
_NEWTON_STEPS = 30


def jeffreys(bads: float, loans: float, pd: float) -> float:
    return float(betainc(bads + 0.5, loans - bads + 0.5, pd))


def correlated_binomial(bads: float, loans: float, pd: float, correlation: float) -> float:
    """The chance of at least this many bads, when one common factor moves every loan's PD."""
    if bads <= 0:
        return 1.0
    # In a large grade the tail is almost a step in the factor, which needs a fine, even grid.
    factor = np.linspace(-8, 8, 3201)
    density = np.exp(-np.square(factor) / 2)
    pds = ndtr((ndtri(pd) - math.sqrt(correlation) * factor) / math.sqrt(1 - correlation))
    return float(np.average(betainc(bads, loans - bads + 1, pds), weights=density))


def hosmer_lemeshow(bads: Floats, loans: Floats, pds: Floats) -> Statistic:
    """No degree of freedom is lost, since the PDs were not fitted on these loans."""
    value = float((np.square(loans * pds - bads) / (loans * pds * (1 - pds))).sum())
    return Statistic(value=value, p_value=chdtrc(len(loans), value))


def _mean(goods: Distribution, bads: Distribution, of_goods: Floats, of_bads: Floats) -> float:
    total = (of_goods * goods.weights).sum() + (of_bads * bads.weights).sum()
    return float(total / (goods.total + bads.total))


def brier(goods: Distribution, bads: Distribution) -> float:
    """Here and below, the distributions are of PDs."""
    return _mean(goods, bads, np.square(goods.values), np.square(1 - bads.values))


def spiegelhalter(goods: Distribution, bads: Distribution, loans: float) -> Statistic | None:
    good, bad = goods.values, bads.values
    gap = _mean(goods, bads, -good * (1 - 2 * good), (1 - bad) * (1 - 2 * bad))
    spread = _mean(goods, bads, *(np.square(1 - 2 * p) * p * (1 - p) for p in (good, bad)))
    if spread < _EDGE:
        return None
    z = gap / math.sqrt(spread / loans)
    return Statistic(value=z, p_value=2 * ndtr(-abs(z)))


def line(goods: Distribution, bads: Distribution, loans: float) -> Line | None:
    """A logistic regression on the log-odds. None unless goods and bads overlap."""
    good, bad = (logit(side.values.clip(_EDGE, 1 - _EDGE)) for side in (goods, bads))
    if not (len(good) and len(bad) and bad[0] < good[-1] and good[0] < bad[-1]):
        return None
    x = np.concatenate([good, bad])
    weights = np.concatenate([goods.weights, bads.weights]) / (goods.total + bads.total)
    actual = np.array([weights[len(good) :].sum(), (weights * x)[len(good) :].sum()])
    fit = np.array([logit(actual[0]), 0.0])  # from a flat line Newton's steps seldom overshoot
    for _step in range(_NEWTON_STEPS):
        chance = expit(fit[0] + fit[1] * x)
        expected = weights * chance
        spread = expected * (1 - chance)
        moment = spread * x
        information = np.array([[spread.sum(), moment.sum()], [moment.sum(), (moment * x).sum()]])
        if np.linalg.det(information) <= _EDGE * information.diagonal().prod():
            return None
        covariance = np.linalg.inv(information)
        step = covariance @ (actual - [expected.sum(), (expected * x).sum()])
        fit += step / max(np.abs(step).max() / 3, 1)
        if np.abs(step).max() < 1e-6:
            reach = Z95 * np.sqrt(covariance.diagonal() / loans)
            low, high = fit - reach, fit + reach
            return Line(
                intercept=fit[0],
                intercept_interval=(low[0], high[0]),
                slope=fit[1],
                slope_interval=(low[1], high[1]),
            )
    return None


def auc_test(at_launch: float, now: Estimate) -> Statistic | None:
    """The ECB's test for a fall, which takes launch's AUC as exact."""
    if not now.variance:
        return None
    value = (at_launch - now.value) / math.sqrt(now.variance)
    return Statistic(value=value, p_value=ndtr(-value))


def concentration(at_launch: Floats, now: Floats) -> Concentration | None:
    """The ECB's Herfindahl index, from the loans in each grade."""
    grades = len(now)
    if grades < 2:
        return None

    def variation(loans: Floats) -> float:
        return math.sqrt(grades * np.square(loans / loans.sum() - 1 / grades).sum())

    def index(cv: float) -> float:
        return 1 + math.log((cv**2 + 1) / grades) / math.log(grades)

    after, before = variation(now), variation(at_launch) if at_launch.any() else None
    p_value = None
    if before is not None and after > _EDGE:
        p_value = ndtr(
            -math.sqrt(grades - 1) * (after - before) / after / math.sqrt(0.5 + after**2)
        )
    return Concentration(
        index=index(after),
        herfindahl=(after**2 + 1) / grades,
        launch_index=None if before is None else index(before),
        p_value=p_value,
    )
