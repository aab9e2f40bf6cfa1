"""How well a score separates bads from goods: AUC and KS, exactly, with their sampling errors."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from monitor.analysis.counts import Distribution
from monitor.analysis.lights import GREEN_ALPHA, MIN_TO_TEST, Evidence
from monitor.analysis.loans import Floats
from monitor.result.performance import Curve


@dataclass(frozen=True)
class Estimate:
    """A measure of separation. Its variance is each side's spread over that side's size."""

    value: float
    bad_spread: float
    good_spread: float
    bads: float  # effective sizes
    goods: float
    optimism: float = 0.0  # the value is too high by this times (1/bads + 1/goods) ^ (2/3)
    blind_spread: float = 0.25  # each side's, for a score that separates nothing

    @property
    def variance(self) -> float:
        return self.bad_spread / self.bads + self.good_spread / self.goods

    @property
    def bias(self) -> float:
        return float(self.optimism * (1 / self.bads + 1 / self.goods) ** (2 / 3))

    def times(self, factor: float) -> Self:
        """The same, from a sample that is `factor` times as large."""
        return replace(self, bads=self.bads * factor, goods=self.goods * factor)

    def at_least(self, other: Self) -> Self:
        """The same, with spreads that are no narrower than the other's."""
        return replace(
            self,
            bad_spread=max(self.bad_spread, other.bad_spread),
            good_spread=max(self.good_spread, other.good_spread),
        )

    def shrunk(self, kept: float) -> Self:
        """What a KS or Gini would be like at `kept` times this. A spread goes as 1 − value²."""
        blind = (1 - kept**2) * self.blind_spread
        return replace(
            self,
            value=kept * self.value,
            bad_spread=kept**2 * self.bad_spread + blind,
            good_spread=kept**2 * self.good_spread + blind,
        )


def place(risks: Floats, among: Distribution) -> Floats:
    """The share of the others that each risk is over, a tie counting half."""
    under, up_to = among.shares(risks)
    return (under + up_to) / 2


def auc(goods: Distribution, bads: Distribution, sizes: tuple[float, float]) -> Estimate:
    """With DeLong's variance. Higher values are riskier; `sizes` are the goods' and the bads'."""
    outranked, outranking = place(bads.values, goods), 1 - place(goods.values, bads)
    area = float((outranked * bads.weights).sum() / bads.total)

    def spread(places: Floats, side: Distribution, size: float) -> float:
        squares = float((np.square(places - area) * side.weights).sum() / side.total)
        return squares * size / (size - 1) if size > 1 else 0.25  # the most that it can be

    good_size, bad_size = sizes
    return Estimate(
        area,
        spread(outranked, bads, bad_size),
        spread(outranking, goods, good_size),
        bad_size,
        good_size,
        blind_spread=1 / 12,
    )


def gini(area: Estimate) -> Estimate:
    return replace(
        area,
        value=2 * area.value - 1,
        bad_spread=4 * area.bad_spread,
        good_spread=4 * area.good_spread,
        blind_spread=4 * area.blind_spread,
    )


def _gaps(goods: Distribution, bads: Distribution) -> tuple[Floats, Floats]:
    """Shares of goods and of bads at or over each bad's risk, then of those strictly over it."""
    at = bads.values
    return 1 - np.concatenate(goods.shares(at)), 1 - np.concatenate(bads.shares(at))


def ks(
    goods: Distribution, bads: Distribution, sizes: tuple[float, float]
) -> tuple[float, Estimate]:
    """The plain KS, and the estimate to test: the widest gap in the direction that is right."""
    good_share, bad_share = _gaps(goods, bads)
    gaps = bad_share - good_share
    widest = int(gaps.argmax())
    gap, bad, good = float(gaps[widest]), float(bad_share[widest]), float(good_share[widest])
    estimate = Estimate(gap, bad * (1 - bad), good * (1 - good), sizes[1], sizes[0], _optimism(gap))
    return float(np.abs(gaps).max()), estimate


def _optimism(gap: float) -> float:
    """The highest of many noisy gaps is too high, and more so where the peak is flat.

    Near its peak the gap is a parabola plus Brownian noise, whose maximum has a mean of about
    curvature ^ (-1/3) × size ^ (-2/3). The curvature is that of two normal scores with this KS.
    """
    half_distance = float(ndtri((1 + min(max(gap, 0.1), 0.99)) / 2))
    density = math.exp(-(half_distance**2) / 2) / math.sqrt(2 * math.pi)
    return float((half_distance / density) ** (-1 / 3))


def curve(goods: Distribution, bads: Distribution) -> Curve:
    steps = np.linspace(0, 1, 50)
    good_share, bad_share = _gaps(goods, bads)
    cuts = np.concatenate([goods.quantiles(steps), bads.quantiles(steps)])
    widest = int(np.abs(bad_share - good_share).argmax())
    good = np.append(1 - goods.share_under(cuts), [0, good_share[widest]])
    bad = np.append(1 - bads.share_under(cuts), [0, bad_share[widest]])
    loans = (good * goods.total + bad * bads.total) / (goods.total + bads.total)
    firsts = np.unique(loans, return_index=True)[1]
    loans, good, bad = (shares[firsts].round(5) for shares in (loans, good, bad))
    return Curve(loans=loans.tolist(), goods=good.tolist(), bads=bad.tolist())


def drop_evidence(launch: Estimate, now: Estimate, red: float) -> Evidence:
    """Whether separation has fallen at all, and whether a fall of `red` is ruled out."""
    if min(launch.bads, launch.goods, now.bads, now.goods) < MIN_TO_TEST:
        return Evidence(None, supports_green=False)
    # A lucky sample looks precise as well as good, so each test takes its spreads from its own
    # hypothesis: with no change both samples have the same, and at the red line they are wider.
    same = now.at_least(launch).variance + launch.at_least(now).variance
    kept = 1 - red
    fallen = now.at_least(launch.shrunk(kept)).variance + kept**2 * launch.variance
    # Ties shrink the bias by an unknown amount, so it only ever counts against a conclusion.
    fall = launch.value - now.value - max(launch.bias - now.bias, 0)
    margin = now.value - kept * launch.value - max(now.bias - kept * launch.bias, 0)
    return Evidence(
        float(ndtr(-fall / math.sqrt(same + 1e-12))),
        bool(stdtr(min(now.bads, now.goods) - 1, -margin / math.sqrt(fallen)) < GREEN_ALPHA),
    )


def runs_backwards(area: Estimate) -> bool:
    """Whether the AUC is under a half by more than chance, at 1%."""
    chance = math.sqrt((area.bads + area.goods + 1) / (12 * area.bads * area.goods))
    return bool(ndtr((area.value - 0.5) / chance) < 0.01)
