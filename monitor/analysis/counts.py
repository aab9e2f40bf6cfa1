"""Counts that add up over batches."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from monitor.analysis.loans import Batch, Floats, Mask


@dataclass(frozen=True)
class Size:
    """How many loans there are, and how much evidence they amount to."""

    rows: int
    weight: float
    squares: float
    lightest: float  # the weight of "one loan"
    # The rows of each account, where accounts recur. The sum of their squares is enough when no
    # two batches share an account.
    accounts: "Distribution | int | None"

    @classmethod
    def of(cls, batch: Batch, where: Mask | None = None) -> Self:
        chosen = slice(None) if where is None else where
        count = len(batch) if where is None else int(np.count_nonzero(where))
        accounts = None
        if batch.accounts is not None:  # 53 bits of a hash still tell accounts apart
            accounts = Distribution.of(batch.accounts[chosen].astype(np.float64), None)
        if batch.weight is None:
            return cls(count, count, count, 1.0, accounts)
        weights = batch.weight[chosen]
        total, squares = float(weights.sum()), float(np.square(weights).sum())
        return cls(count, total, squares, float(weights.min(initial=np.inf)), accounts)

    @classmethod
    def merge(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts)
        accounts = [part.accounts for part in parts if isinstance(part.accounts, Distribution)]
        counted = [part.accounts for part in parts if isinstance(part.accounts, int)]
        return cls(
            sum(part.rows for part in parts),
            sum(part.weight for part in parts),
            sum(part.squares for part in parts),
            min(part.lightest for part in parts),
            Distribution.merge(accounts) if accounts else sum(counted) or None,
        )

    @cached_property
    def account_squares(self) -> int:
        """The sum over accounts of the square of each one's number of rows."""
        if isinstance(self.accounts, Distribution):
            return int(np.square(self.accounts.weights).sum())
        return self.accounts or self.rows

    @property
    def independence(self) -> float:
        """Accounts for each row, by Kish's size: one seen in three months is not three loans."""
        return self.rows / self.account_squares if self.rows else 1.0

    @property
    def effective(self) -> float:
        """Kish's effective sample size, rounded so that the scale of the weights cannot tip it."""
        return round(self.weight**2 / self.squares * self.independence, 6) if self.rows else 0.0


def run_starts(ordered: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts."""
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return np.flatnonzero(starts)


@dataclass(frozen=True)
class Distribution:
    """Distinct values in rising order, with the weight of each. It is exact: ties stay ties."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None, where: Mask | None = None) -> Self:
        """Count the values, leaving out blanks."""
        if where is not None:
            values, weights = values[where], None if weights is None else weights[where]
        if weights is not None:
            present = ~np.isnan(values)
            return cls._gather(values[present], weights[present])
        ordered = np.sort(values)
        ordered = ordered[: np.searchsorted(ordered, np.nan)]
        starts = run_starts(ordered)
        return cls(ordered[starts], np.diff(starts, append=len(ordered)).astype(np.float64))

    @classmethod
    def merge(cls, parts: Iterable[Self]) -> Self:
        parts = list(parts)
        if len(parts) == 1:
            return parts[0]
        return cls._gather(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    @classmethod
    def _gather(cls, values: Floats, weights: Floats) -> Self:
        order = np.argsort(values, kind="stable")  # which merges sorted runs in linear time
        ordered = values[order]
        starts = run_starts(ordered)
        return cls(ordered[starts], np.add.reduceat(weights[order], starts))

    def without(self, values: Iterable[float]) -> "Distribution":
        dropped = list(values)
        if not dropped:
            return self
        kept = ~np.isin(self.values, dropped)
        return Distribution(self.values[kept], self.weights[kept])

    @cached_property
    def _cumulative(self) -> Floats:
        return np.concatenate([[0.0], np.cumsum(self.weights)])

    @property
    def total(self) -> float:
        return float(self._cumulative[-1])

    @property
    def mean(self) -> float:
        return float((self.values * (self.weights / self.total)).sum())

    def share_up_to(self, values: Floats) -> Floats:
        return self._cumulative[np.searchsorted(self.values, values, "right")] / self.total

    def share_under(self, values: Floats) -> Floats:
        return self._cumulative[np.searchsorted(self.values, values, "left")] / self.total

    def shares(self, values: Floats) -> tuple[Floats, Floats]:
        """`share_under` and `share_up_to`, from one search."""
        under = np.searchsorted(self.values, values, "left")
        up_to = under + (self.values.take(under, mode="clip") == values)
        return self._cumulative[under] / self.total, self._cumulative[up_to] / self.total

    def quantiles(self, shares: Floats) -> Floats:
        """Observed values: for each share, the lowest value with that much at or under it."""
        # The allowance keeps 0.3 × 10 from landing a hair above three loans.
        reached = np.searchsorted(self._cumulative[1:], shares * self.total * (1 - 1e-12))
        return self.values[reached]
