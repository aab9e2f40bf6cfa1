"""Two simple ways to look for ridges. Both get the search's own grid, tails and strips included."""

from collections.abc import Iterator

import numpy as np

from benchmarks.simulation.books import Loans
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Mask
from monitor.analysis.rates import chance_of_at_least
from monitor.analysis.ridges.axes import search_axis

MIN_LOANS = 30
MARGIN = 0.10
LEAF_ALPHA = 0.001


class Grids:
    """Loans, bads and expected bads over any pair, and optionally the loans that were planted."""

    def __init__(self, launch: Launch, loans: Loans, planted: Mask | None = None) -> None:
        self._launch, self._batch = launch, Batch(loans.spec, loans.table)
        self._amounts = [None, loans.columns["bad"].astype(float), self._batch.pd]
        self._amounts += [] if planted is None else [planted]
        self._codes: dict[str, np.ndarray] = {}

    def over(self, pair: tuple[str, ...]) -> Floats:
        x, y = (search_axis(self._launch, name) for name in pair)
        for axis in (x, y):
            if axis.key not in self._codes:
                self._codes[axis.key] = axis.bins.codes(self._batch, axis.key).astype(np.intp)
        cells = self._codes[x.key] * len(y) + self._codes[y.key]
        counts = [np.bincount(cells, amount, len(x) * len(y)) for amount in self._amounts]
        return np.array(counts, float).reshape(-1, len(x), len(y))


def red_cells(grid: Floats) -> list[Floats]:
    """The counts of each cell of 30 loans whose bad rate is 10 points over the model's."""
    loans, bads, expected = grid[:3]
    return list(grid[:, (loans >= MIN_LOANS) & (bads - expected >= MARGIN * loans)].T)


def tree_leaves(grid: Floats) -> list[Floats]:
    """The counts of each leaf of a depth-2 tree on the residuals that is too bad at 0.1%."""
    leaves = (leaf.sum((1, 2)) for half in _split(grid) for leaf in _split(half))
    return [
        leaf
        for leaf in leaves
        if leaf[0] and chance_of_at_least(leaf[1], leaf[0], leaf[2] / leaf[0]) < LEAF_ALPHA
    ]


def _split(grid: Floats) -> list[Floats]:
    _gain, axis, step = max(_gains(grid), default=(0, 0, 0))
    return np.split(grid, [step], axis) if step else [grid]


def _gains(grid: Floats) -> Iterator[tuple[float, int, int]]:
    """For each axis, the cut that takes most from the squared error."""
    for axis in (1, 2):
        loans, bads, expected = grid[:3].sum(3 - axis).cumsum(1)
        left, surplus = loans[:-1], (bads - expected)[:-1]
        right, rest = loans[-1] - left, bads[-1] - expected[-1] - surplus
        allowed = np.minimum(left, right) >= MIN_LOANS
        if allowed.any():
            gains = allowed * (surplus**2 / np.maximum(left, 1) + rest**2 / np.maximum(right, 1))
            yield float(gains.max()), axis, int(gains.argmax()) + 1


RIVALS = {"red cells": red_cells, "tree": tree_leaves}
