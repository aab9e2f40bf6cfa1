"""Inference on a bad rate. Counts may have fractions, since they are effective sizes."""

import math
from dataclasses import dataclass

from scipy.special import betainc, betaincinv

from monitor.analysis.lights import GREEN_ALPHA, Evidence

Z95 = 1.959963984540054


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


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


@dataclass(frozen=True)
class TwoCounts:
    """Actual bads against a number expected from another sample, so that both are noisy.

    Each is taken as a Poisson count of units. Given their total, the actual ones are binomial,
    which holds at small counts too.
    """

    actual: float
    expected: float
    actual_unit: float  # how much one independent bad adds to each
    expected_unit: float

    def evidence(self, red: float) -> Evidence:
        """Whether there are more bads than expected, and whether `red` times is ruled out."""
        actual = self.actual / self.actual_unit
        total = actual + self.expected / self.expected_unit
        odds = self.expected_unit / self.actual_unit
        return Evidence(
            chance_of_at_least(actual, total, odds / (1 + odds)),
            chance_of_at_most(actual, total, red * odds / (1 + red * odds)) < GREEN_ALPHA,
        )

    @property
    def interval(self) -> tuple[float, float] | None:
        """Of actual over expected."""
        actual, expected = self.actual / self.actual_unit, self.expected / self.expected_unit
        low = float(betaincinv(actual, expected + 1, 0.025)) if actual else 0.0
        high = float(betaincinv(actual + 1, expected, 0.975))
        scale = self.actual_unit / self.expected_unit
        return (scale * low / (1 - low), scale * high / (1 - high)) if high < 1 else None
