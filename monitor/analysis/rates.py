"""Inference on a bad rate. Counts may have fractions, since they are effective sizes."""

import math

from scipy.special import betainc

from monitor.analysis.lights import GREEN_ALPHA, Evidence

Z95 = 1.959963984540054


def wilson_interval(rate: float, loans: float) -> tuple[float, float]:
    prior = Z95**2 / loans
    middle = (rate + prior / 2) / (1 + prior)
    reach = math.sqrt(prior * max(rate * (1 - rate), 0) + prior**2 / 4) / (1 + prior)
    return max(middle - reach, 0.0), min(middle + reach, 1.0)


def chance_of_at_least(bads: float, loans: float, pd: float) -> float:
    """The binomial tail. With PDs that vary around `pd` the true tail is thinner, so it is safe."""
    return float(betainc(bads, loans - bads + 1, pd)) if bads > 0 else 1.0


def chance_of_at_most(bads: float, loans: float, pd: float) -> float:
    return chance_of_at_least(loans - bads, loans, 1 - pd)


def calibration_evidence(rate: float, pd: float, loans: float, red: float) -> Evidence:
    """Whether the bad rate differs from the mean PD, and whether `red` times it is ruled out."""
    bads = rate * loans
    tail = min(chance_of_at_least(bads, loans, pd), chance_of_at_most(bads, loans, pd))
    ruled_out = chance_of_at_most(bads, loans, min(red * pd, 1.0)) < GREEN_ALPHA
    return Evidence(min(2 * tail, 1.0), ruled_out)
