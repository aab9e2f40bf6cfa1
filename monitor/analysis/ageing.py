"""Loans counted by cohort, score band and months on book. A short outcome has just one age."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from monitor import rows
from monitor.analysis.bins import NumericBins
from monitor.analysis.loans import Batch, Floats, Label, Loans
from monitor.analysis.matured import most_unknown
from monitor.analysis.rates import TwoCounts
from monitor.spec import text_key
from monitor.spec.outcome import EarlyOutcome, status_key

Codes = NDArray[np.intp]
Lives = Callable[[Batch], tuple[np.ndarray, np.ndarray]]  # the age of going bad, or 0; ages clear

_CELL = ("cohort", "band", "age")
_BAD = np.dtype([*((n, "i2") for n in _CELL), ("weight", "f8"), ("squares", "f8"), ("of", "u8")])
_ONE_BAND = NumericBins(edges=())


def months_on_book(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    return batch.table["bad_in"].to_numpy(), batch.table["clear_for"].to_numpy()


def short_outcome(number: int, early: EarlyOutcome) -> Lives:
    def lives(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        if not early.flag:
            labels = batch.table[f"early_{number}"].to_numpy()
        elif text_key(early.flag) in batch.table.schema.names:
            flags, index = rows.spellings(batch.table[text_key(early.flag)])
            means = {"1": Label.BAD, "0": Label.GOOD}
            labels = np.array([means.get(status_key(f), Label.UNKNOWN) for f in flags], "i1")[index]
        else:
            labels = np.full(len(batch), Label.UNKNOWN)
        return (labels == Label.BAD).view("i1"), (labels == Label.GOOD).view("i1")

    return lives


def cohort_codes(batch: Batch, cohorts: Sequence[str]) -> Codes:
    """Each loan's index among these consecutive months, or −1."""
    codes = (rows.months(batch.table["date"]) - np.datetime64(cohorts[0])).view(np.int64)
    return np.where((codes >= 0) & (codes < len(cohorts)), codes, -1)


@dataclass(frozen=True)
class Ageing:
    reached: Floats  # [cohort, band, age]: loans whose fate is known up to that age and no further
    sums: Floats  # [what, cohort]: squared weights, and PDs
    bads: np.ndarray  # a `_BAD` for each where accounts recur, and else for each cell of a batch

    @classmethod
    def count(
        cls,
        loans: Loans,
        lives: Lives,
        ages: int,
        cohorts: Sequence[str] | None,
        bins: NumericBins = _ONE_BAND,
    ) -> Self:
        """With no `cohorts` all the loans are one."""
        shape = len(cohorts) if cohorts else 1, len(bins), ages + 1

        def of(batch: Batch) -> tuple[Floats, Floats, np.ndarray]:
            if not len(batch):
                return np.zeros(shape), np.zeros((2, shape[0])), np.zeros(0, _BAD)
            cohort = cohort_codes(batch, cohorts) if cohorts else np.zeros(len(batch), np.intp)
            counted, band = batch.lent & (cohort >= 0), bins.place(batch.score)
            (bad_in, clear_for), weight = lives(batch), batch.weighted(counted)
            cell = (cohort * shape[1] + band) * shape[2] + np.where(bad_in, ages, clear_for)
            pd = batch.weighted(counted, np.zeros(len(batch)) if batch.pd is None else batch.pd)
            sums = [np.bincount(cohort.clip(0), each, shape[0]) for each in (weight**2, pd)]
            went = np.flatnonzero(counted & (bad_in > 0))
            weights, at = weight[went], np.arange(len(went))
            if batch.accounts is None:
                cells = np.ravel_multi_index((cohort[went], band[went], bad_in[went]), shape)
                _cells, firsts, at = np.unique(cells, return_index=True, return_inverse=True)
                went = went[firsts]
            bads = np.zeros(len(went), _BAD)
            bads["cohort"], bads["band"], bads["age"] = cohort[went], band[went], bad_in[went]
            bads["weight"], bads["squares"] = np.bincount(at, weights), np.bincount(at, weights**2)
            bads["of"] = 0 if batch.accounts is None else batch.accounts[went]
            return (
                batch.sums(cell, np.prod(shape).item(), counted).reshape(shape),
                np.array(sums),
                bads,
            )

        reached, sums, bads = zip(*loans.map(of), strict=True)
        return cls(np.sum(reached, axis=0), np.sum(sums, axis=0), np.concatenate(bads))

    @cached_property
    def known(self) -> Floats:
        """[cohort, band, age]: loans whose fate is known at that age. At 0, all of them."""
        return np.cumsum(self.reached[..., ::-1], axis=-1)[..., ::-1]

    def unknown(self, cohort: int, age: int) -> float:
        return float(self.reached[cohort, :, :age].sum())

    def observed(self, cohort: int) -> int:
        """Up to which age so few fates are unknown that the known ones are a fair sample.

        Bads and early payers are known long before the rest, so a curve must stop here.
        """
        loans = float(self.known[cohort, :, 0].sum())
        limit = most_unknown(loans, self.sums[1, cohort] or loans)
        unknown = np.cumsum(self.reached[cohort].sum(0))[:-1]
        return int((unknown <= limit).sum()) if loans else 0

    def curve(self, cohort: int, ages: int) -> list[float]:
        bads = self.bads[self.bads["cohort"] == cohort]
        so_far = np.cumsum(np.bincount(bads["age"], bads["weight"], ages + 1))[1 : ages + 1]
        return list((so_far / self.known[cohort].sum(0)[1 : ages + 1]).tolist())

    def bads_by(self, ages: dict[int, int]) -> np.ndarray:
        """The bads that each of these cohorts had by its age."""
        limits = np.array([ages.get(cohort, 0) for cohort in range(len(self.reached))])
        return np.asarray(self.bads[self.bads["age"] <= limits[self.bads["cohort"]]])

    def usual_weight(self, cohorts: list[int]) -> float:
        return float(self.sums[0, cohorts].sum() / self.known[cohorts, :, 0].sum())

    def against(self, launch: "Ageing", ages: dict[int, int]) -> TwoCounts:
        """These cohorts' bads, each to its age, and those of as many launch loans of each band."""
        stands_for = np.zeros(launch.known.shape[1:])  # [band, age]: what a launch bad then adds
        for cohort, age in ages.items():
            now, before = self.known[cohort, :, age], launch.known[0, :, age]
            # Loans in a band that launch never lent to are given launch's overall rate.
            scale = (
                now / np.where(before > 0, before, np.inf) + now[before == 0].sum() / before.sum()
            )
            stands_for[:, : age + 1] += scale[:, None]
        bads, earlier = self.bads_by(ages), launch.bads_by({0: max(ages.values())})
        times = stands_for[earlier["band"], earlier["age"]]
        expected = earlier["weight"] * times
        actual = float(bads["weight"].sum())
        unit = max(_unit(bads), self.usual_weight(list(ages)))
        if not expected.any():  # then its unit is what one launch bad would have stood for
            usual = np.average(stands_for[:, 1], weights=self.known[list(ages), :, 1].sum(0))
            return TwoCounts(actual, 0.0, unit, float(usual) * launch.usual_weight([0]))
        # A few bads may all be light by luck, so each side's count at least as its usual loan.
        lightness = max(launch.usual_weight([0]) / _unit(earlier), 1)
        return TwoCounts(actual, float(expected.sum()), unit, _unit(earlier, times) * lightness)


def _unit(bads: np.ndarray, times: Floats | float = 1.0) -> float:
    """Variance over mean. An account that is bad in several cohorts is one large event."""
    amounts, squares = bads["weight"] * times, bads["squares"] * times**2
    if bads["of"].any():
        squares = np.square(np.bincount(np.unique(bads["of"], return_inverse=True)[1], amounts))
    return float(squares.sum() / amounts.sum()) if len(amounts) else 0.0
