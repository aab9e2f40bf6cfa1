"""How many bads to expect: the model's odds, corrected for what is already known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.special import expit, logit

from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.ridges.regions import Region, inside

REACH = 14.0  # log-odds are held within this, so that a PD of 0 or 1 stays finite
STEPS = 280  # of log-odds, in which loans are counted to find a level
BADS_A_KNOT = 100


@dataclass(frozen=True)
class Expectation:
    curve: tuple[Floats, Floats] | None = None  # for a score with no PD: risks, and their log-odds
    regions: tuple[Region, ...] = ()  # a loan takes the offset of the first that holds it
    offsets: tuple[float, ...] = ()
    level: float = 0.0

    def model_pd(self, batch: Batch) -> Floats:
        if self.curve is not None:
            return np.asarray(expit(np.interp(batch.risk, *self.curve)))
        assert batch.pd is not None
        return batch.pd

    def odds(self, batch: Batch) -> Floats:
        pd = np.clip(self.model_pd(batch), expit(-REACH), expit(REACH))
        factors = np.exp(np.array([*self.offsets, 0.0]) + self.level)
        factor = factors[_first_holding(batch, self.regions)] if self.regions else factors[0]
        return np.asarray(pd / (1 - pd) * factor)

    def pd(self, batch: Batch) -> Floats:
        odds = self.odds(batch)
        return odds / (1 + odds)

    def by_region(self, loans: Loans, regions: Sequence[Region] = ()) -> "list[Spread]":
        """The judged loans of each region, and lastly those of none."""
        counts = sum(loans.map(partial(_spread, expectation=self, regions=regions)))
        return [
            Spread(summed / np.where(weight > 0, weight, 1), weight, bads.sum(), count.sum())
            for count, weight, summed, bads in np.asarray(counts).swapaxes(0, 1)
        ]

    def levelled(self, loans: Loans) -> Self:
        """With all odds shifted alike, until expected bads equal actual."""
        return replace(self, level=self.level + self.by_region(loans)[0].shift)

    def corrected(self, loans: Loans, regions: Sequence[Region]) -> Self:
        """With a level for each region, and one for the rest."""
        *shifts, rest = (spread.shift for spread in self.by_region(loans, regions))
        offsets = tuple(shift - rest for shift in shifts)
        return replace(self, regions=tuple(regions), offsets=offsets, level=self.level + rest)


@dataclass(frozen=True)
class Spread:
    """Loans by their expected log-odds."""

    log_odds: Floats
    loans: Floats
    bads: float
    rows: float

    def expected(self, shift: float = 0.0) -> float:
        return float((self.loans * expit(self.log_odds + shift)).sum())

    @property
    def shift(self) -> float:
        """What makes expected bads equal actual. No bads, or no goods, count as half a loan."""
        total, shift = float(self.loans.sum()), 0.0
        if self.rows < 0.5:
            return shift
        half = total / self.rows / 2
        bads = half if self.bads <= 0 else total - half if self.bads >= total else self.bads
        for _step in range(50):
            pd = expit(self.log_odds + shift)
            expected = self.loans * pd
            step = (bads - expected.sum()) / max((expected * (1 - pd)).sum(), total * 1e-12)
            shift += min(max(float(step), -1.0), 1.0)
            if abs(step) < 1e-7:
                break
        return shift


def _first_holding(batch: Batch, regions: Sequence[Region]) -> np.ndarray:
    first = np.full(len(batch), len(regions))
    for index in reversed(range(len(regions))):
        first[inside(batch, regions[index])] = index
    return first


def _spread(batch: Batch, expectation: Expectation, regions: Sequence[Region]) -> Floats:
    judged = batch.judged
    log_odds = np.log(np.where(judged, expectation.odds(batch), 1.0))
    steps = np.clip((log_odds + REACH) * (STEPS / 2 / REACH), 0, STEPS - 1).astype(np.intp)
    cells = steps + _first_holding(batch, regions) * STEPS
    loans = batch.weighted(judged)
    amounts = judged, loans, loans * log_odds, batch.weighted(batch.bad)
    counts = [np.bincount(cells, amount, (len(regions) + 1) * STEPS) for amount in amounts]
    return np.array(counts, np.float64).reshape(len(amounts), -1, STEPS)


def of_model(launch: Launch) -> Expectation | None:
    """The model's PD or, for a bare score, launch's bad rate at that score. None if unknown."""
    if launch.spec.has_pd:
        return Expectation()
    if launch.matured.bad_size.rows < 30 or not launch.matured.can_rank:
        return None
    return launch.once("bad rate by score", lambda: Expectation(_curve(launch)))


def _curve(launch: Launch) -> tuple[Floats, Floats]:
    """Log-odds by band of risk, joined by straight lines and carried on to the extremes."""
    goods, bads = launch.matured.goods, launch.matured.bads
    knots = min(max(launch.matured.bad_size.rows // BADS_A_KNOT, 2), 20)
    edges = np.unique(bads.quantiles(np.arange(1, knots) / knots))
    sums = np.zeros((2, 2, len(edges) + 1))
    for side, risks in enumerate((goods, bads)):
        bands = np.searchsorted(edges, risks.values)
        for layer, amount in enumerate((risks.weights, risks.weights * risks.values)):
            sums[side, layer] = np.bincount(bands, amount, len(edges) + 1)
    sums = sums[..., sums[:, 0].sum(0) > 0]
    (loans, risk), half = sums.sum(0), launch.size.weight / launch.size.rows / 2
    risk, log_odds = risk / loans, logit((sums[1, 0] + half) / (loans + 2 * half))
    if len(risk) == 1:
        return risk, log_odds
    slope, far = np.polyfit(risk, log_odds, 1)[0], 10 * (risk[-1] - risk[0])
    return (
        np.array([risk[0] - far, *risk, risk[-1] + far]),
        np.array([log_odds[0] - slope * far, *log_odds, log_odds[-1] + slope * far]),
    )
