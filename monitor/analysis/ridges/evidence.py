"""Tests of a region's bad rate, on arrays of regions at once. Each gives a z-score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit, rel_entr

from monitor.analysis.loans import Batch, Floats, Mask
from monitor.analysis.profile import MIN_CELL_LOANS

# What is added up, along the first axis of a count. Unweighted loans need only the first three.
LOANS, BADS, EXPECTED, ROWS, ERRORS, WEIGHTED_ERRORS = range(6)

MIN_EXCESS = float(np.log(1.1))  # in a large book, odds that are off by less can be significant
TINY = 1e-12


def layers(batch: Batch, pd: Floats, judged: Mask) -> list[Floats]:
    """What each loan adds to a count."""
    loans, bads = batch.weighted(judged), batch.weighted(judged & batch.bad)
    amounts = [loans, bads, batch.weighted(judged, pd)]
    if batch.weight is None:
        return amounts
    errors = batch.weighted(judged, np.square(batch.bad - pd))
    return [*amounts, judged.astype(np.float64), errors, errors * batch.weight]


def mean_weight(counts: Floats) -> Floats:
    """The weight of one independent loan. Those whose outcome is a surprise matter most."""
    if len(counts) <= ROWS:
        return np.ones(counts.shape[1:])
    known = (counts[ROWS] > 0.5) & (counts[ERRORS] > 0) & (counts[WEIGHTED_ERRORS] > 0)
    return np.where(known, counts[WEIGHTED_ERRORS] / np.where(known, counts[ERRORS], 1), 1.0)


def rows_of(counts: Floats) -> Floats:
    return np.asarray(counts[ROWS if len(counts) > ROWS else LOANS])


@dataclass(frozen=True)
class Trials:
    """Regions as binomial samples, at their effective sizes."""

    rows: Floats
    size: Floats
    rate: Floats
    pd: Floats

    @classmethod
    def of(cls, counts: Floats, independence: float) -> Self:
        rows = rows_of(counts)
        loans = np.where(rows > 0.5, counts[LOANS], np.inf)
        size = np.maximum(counts[LOANS] / mean_weight(counts) * independence, TINY)
        rate, pd = counts[BADS] / loans, counts[EXPECTED] / loans
        return cls(rows, size, np.clip(rate, 0, 1), np.clip(pd, TINY, 1 - TINY))

    @property
    def excess(self) -> Floats:
        """Actual over expected, in log-odds."""
        return np.asarray(logit((self.rate * self.size + 0.5) / (self.size + 1)) - logit(self.pd))

    def fit(self, pd: Floats) -> Floats:
        """The log-likelihood ratio of the actual rate against `pd`, below zero if it is lower."""
        return np.asarray(np.sign(self.rate - pd) * self.size * _divergence(self.rate, pd))

    def z(self, pd: Floats) -> Floats:
        """The signed root of that ratio. With half a loan given up, it matches the exact tail."""
        return np.asarray(np.sign(self.rate - pd) * np.sqrt(self._deviance(pd)))

    def _deviance(self, pd: Floats) -> Floats:
        gap = self.rate - pd
        nearer = pd + np.sign(gap) * np.maximum(np.abs(gap) - 0.5 / self.size, 0)
        return 2 * self.size * _divergence(np.clip(nearer, 0, 1), pd)


def _divergence(rate: Floats, pd: Floats) -> Floats:
    return np.asarray(np.maximum(rel_entr(rate, pd) + rel_entr(1 - rate, 1 - pd), 0))


def change(now: Trials, launch: Trials, launch_for_each: float) -> tuple[Floats, Floats]:
    """How much worse than at launch the model does in a region: a z-score, and in log-odds.

    `launch_for_each` is launch's loans for each of today's, in the whole book. Where launch has
    no outcomes, or hardly lent although the book now does, the test is against the model.
    """
    now_odds, launch_odds = now.pd / (1 - now.pd), launch.pd / (1 - launch.pd)
    bads, loans = now.rate * now.size + launch.rate * launch.size, now.size + launch.size
    # The one factor on both sides' odds that best explains their bads solves a quadratic.
    linear = (now.size - bads) * now_odds + (launch.size - bads) * launch_odds
    square = now_odds * launch_odds * np.maximum(loans - bads, 0)
    factor = 2 * bads / np.maximum(linear + np.sqrt(linear**2 + 4 * square * bads), TINY)
    now_pd, launch_pd = (
        np.clip(odds * factor / (1 + odds * factor), TINY, 1 - TINY)
        for odds in (now_odds, launch_odds)
    )
    z = np.sign(now.rate - now_pd) * np.hypot(now.z(now_pd), launch.z(launch_pd))
    due = now.rows * launch_for_each
    uncharted = (launch.rows < np.minimum(MIN_CELL_LOANS, due / 5)) & (due >= MIN_CELL_LOANS / 2)
    uncharted |= launch_for_each == 0
    return (
        np.where(uncharted, now.z(now.pd), z),
        np.where(uncharted, now.excess, now.excess - launch.excess),
    )
