"""Counts of loans whose outcomes are due, and the figures that describe one such set."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from monitor.analysis import ranking
from monitor.analysis.bins import NumericBins
from monitor.analysis.counts import Distribution, Size
from monitor.analysis.loans import Batch, Floats, Label, Loans
from monitor.analysis.ranking import Estimate
from monitor.analysis.rates import Z95, wilson_interval
from monitor.result.part import Interval
from monitor.result.performance import Band, Curve, Sample

MAX_UNKNOWN_SHARE = 0.05
MAX_UNKNOWN_TO_EXPECTED_BADS = 0.5
MIN_MEAN_PD = 1e-100  # under this a ratio to the expected bads could overflow


def most_unknown(loans: float, expected_bads: float) -> float:
    limit = min(loans * MAX_UNKNOWN_SHARE, expected_bads * MAX_UNKNOWN_TO_EXPECTED_BADS)
    return limit * (1 + 1e-9)


def trials(size: Size, bads: Size, risky_weight: float | None) -> float:
    """The effective size for a bad rate. `risky_weight` is the mean weight of an expected bad."""
    sizes = []
    if risky_weight:
        sizes.append(size.weight / risky_weight * size.independence)
    if bads.rows:  # the bads may weigh more, or recur more, than their PDs suggest
        sizes.append(bads.effective / (bads.weight / size.weight))
    return round(min(sizes, default=size.effective), 6)


@dataclass(frozen=True)
class Matured:
    goods: Distribution  # of risk
    bads: Distribution
    good_size: Size
    bad_size: Size
    size: Size  # goods and bads
    bands: Floats  # by score bin: loans, their squared weights, bads, expected bads
    sums: Floats  # see the properties

    @classmethod
    def count(cls, loans: Loans, bins: NumericBins) -> Self:
        return cls.merge(loans.map(partial(cls.of, bins=bins)))

    @classmethod
    def of(cls, batch: Batch, bins: NumericBins) -> Self:
        judged, unknown = batch.judged, batch.labelled(Label.UNKNOWN)
        pd = np.zeros(len(batch)) if batch.pd is None else batch.pd
        loans, expected = batch.weighted(judged), batch.weighted(judged, pd)
        codes = bins.place(batch.score).astype(np.intp)
        by_band = (loans, np.square(loans), batch.weighted(batch.bad), expected)
        left_out = (unknown, batch.labelled(Label.INDETERMINATE), batch.booked & ~batch.scored)
        sums = [batch.weighted(mask).sum() for mask in left_out]
        sums += [(expected * loans).sum(), batch.weighted(batch.lent, pd).sum()]
        return cls(
            Distribution.of(batch.risk, batch.weight, batch.good),
            Distribution.of(batch.risk, batch.weight, batch.bad),
            Size.of(batch, batch.good),
            Size.of(batch, batch.bad),
            Size.of(batch, judged),
            np.array([np.bincount(codes, amounts, len(bins)) for amounts in by_band], np.float64),
            np.array(sums),
        )

    @classmethod
    def merge(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts)
        return cls(
            Distribution.merge(part.goods for part in parts),
            Distribution.merge(part.bads for part in parts),
            Size.merge(part.good_size for part in parts),
            Size.merge(part.bad_size for part in parts),
            Size.merge(part.size for part in parts),
            np.sum([part.bands for part in parts], axis=0),
            np.sum([part.sums for part in parts], axis=0),
        )

    @property
    def unknown(self) -> float:
        return float(self.sums[0])

    @property
    def scored(self) -> float:
        """All loans that have a score, whatever is known of them."""
        return self.size.weight + self.unknown + float(self.sums[1])

    @property
    def expected_bads(self) -> float:
        return float(self.bands[3].sum())

    @property
    def bad_rate(self) -> float | None:
        return self.bad_size.weight / self.size.weight if self.size.rows else None

    @property
    def calibration(self) -> tuple[float, Interval] | tuple[None, None]:
        """Actual over expected bads."""
        rate = self.bad_rate
        if rate is None or self.expected_bads <= self.size.weight * MIN_MEAN_PD:
            return None, None
        mean_pd = self.expected_bads / self.size.weight
        low, high = wilson_interval(rate, self.trials)
        return rate / mean_pd, (low / mean_pd, high / mean_pd)

    @property
    def gini(self) -> float | None:
        return 2 * self.auc.value - 1 if self.can_rank else None

    @property
    def trials(self) -> float:
        risky_weight = float(self.sums[3]) / self.expected_bads if self.sums[3] else None
        return trials(self.size, self.bad_size, risky_weight)

    def is_covered(self, usual_bad_rate: float | None) -> bool:
        """Whether so few outcomes are unknown that they cannot hide many bads."""
        expected = float(self.sums[4]) or self.scored * (usual_bad_rate or self.bad_rate or 0)
        return self.size.rows > 0 and self.unknown <= most_unknown(self.scored, expected)

    @property
    def can_rank(self) -> bool:
        return self.good_size.rows > 0 and self.bad_size.rows > 0

    @cached_property
    def auc(self) -> Estimate:
        return ranking.auc(self.goods, self.bads, self._sizes)

    @cached_property
    def ks(self) -> tuple[float, Estimate]:
        return ranking.ks(self.goods, self.bads, self._sizes)

    @cached_property
    def curve(self) -> Curve:
        return ranking.curve(self.goods, self.bads)

    @property
    def _sizes(self) -> tuple[float, float]:
        return self.good_size.effective, self.bad_size.effective


def describe(matured: Matured, bands: dict[int, str], has_pd: bool) -> Sample:
    """`bands` are the labels of the score bins to show, by code, riskiest first."""
    expected, rate = matured.expected_bads, matured.bad_rate
    ratio, interval = matured.calibration
    return Sample(
        loans=matured.size.weight,
        bads=matured.bad_size.weight,
        unknown=matured.unknown,
        indeterminate=matured.sums[1],
        unscored=matured.sums[2],
        bad_rate=rate,
        expected_bads=expected if has_pd else None,
        calibration=ratio,
        calibration_interval=interval,
        bands=_bands(matured, bands, has_pd),
        **(_ranking(matured) if matured.can_rank else {}),
    )


def _ranking(matured: Matured) -> dict[str, Any]:
    area, reach = matured.auc.value, Z95 * math.sqrt(matured.auc.variance)
    low, high = max(area - reach, 0.0), min(area + reach, 1.0)
    return {
        "auc": area,
        "auc_interval": (low, high),
        "gini": matured.gini,
        "gini_interval": (2 * low - 1, 2 * high - 1),
        "ks": matured.ks[0],
        "curve": matured.curve,
    }


def _bands(matured: Matured, labels: dict[int, str], has_pd: bool) -> list[Band]:
    bands, captured, all_bads = [], 0.0, matured.bad_size.weight
    for code, label in labels.items():
        loans, squares, bads, expected = matured.bands[:, code].tolist()
        captured += bads
        size = loans**2 / squares * matured.size.independence if loans else 0
        bands.append(
            Band(
                label=label,
                loans=loans,
                bads=bads,
                bad_rate=bads / loans if loans else None,
                bad_rate_interval=wilson_interval(bads / loans, size) if loans else None,
                expected_bads=expected if has_pd else None,
                predicted_rate=expected / loans if has_pd and loans else None,
                bads_captured=captured / all_bads if all_bads else None,
            )
        )
    return bands
