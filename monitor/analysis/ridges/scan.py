"""Scores every rectangle of every table, and picks the best that chance cannot explain."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from monitor.analysis.loans import Floats, Mask
from monitor.analysis.profile import MIN_CELL_LOANS
from monitor.analysis.ridges import evidence
from monitor.analysis.ridges.axes import Axis, Group, Indices
from monitor.analysis.ridges.evidence import BADS, EXPECTED, LOANS, MIN_EXCESS, Trials
from monitor.analysis.ridges.sample import Sample
from monitor.analysis.ridges.tables import Tables

Spans = tuple[Indices, Indices, Floats]

SINGLES_SHARE = 0.15  # of the allowance for false alarms; pairs have the rest
SCREEN = 0.6  # a rectangle is tested in full if its χ² reaches this share of what is needed
PROMISING_Z = 1.5
PROMISING_SHARE = 0.8

# A single feature is scanned as a pair whose other axis has one step.
_WHOLE: Spans = np.array([0]), np.array([1]), np.array([1.0])


@dataclass(frozen=True)
class Rectangle:
    steps: dict[str, Mask]  # chosen, by feature
    sign: int  # 1 for riskier than expected, -1 for safer
    rows: float
    z: float  # against launch, if that was asked
    margin: float  # how many times over it has the z-score that it needs
    merit: float


@dataclass(frozen=True)
class Reference:
    """Launch's counts, for a search that asks what has got worse."""

    tables: Tables
    independence: float
    for_each: float  # launch's loans for each of the searched


@dataclass(frozen=True)
class _Grid:
    """One feature's table, or one pair's."""

    group: Group
    table: Floats
    independence: float
    x: Spans
    y: Spans
    share: float  # of the allowance

    def promising(self, launch: Reference) -> Mask:
        """Rectangles, by y and x, that look bad with launch and today's loans taken together.

        If nothing has changed, the total of their bads says nothing about which side has them.
        So the test against launch may spend most of its allowance on these few, at no risk.
        """
        both = _residuals(self.table, self.independence)
        both += _residuals(launch.tables[self.group], launch.independence)
        surplus, variance = _every_sum(both, self.x, self.y)
        return np.asarray(surplus > PROMISING_Z * np.sqrt(np.maximum(variance, 1e-3)))


def best(
    sample: Sample, tables: Tables, alpha: float, launch: Reference | None = None
) -> Rectangle | None:
    """Each rectangle is tested at its own part of `alpha`, and the parts add up to no more."""
    counts = Counter(map(len, tables))
    shares = {1: SINGLES_SHARE if counts[2] else 1.0, 2: 1 - SINGLES_SHARE}
    grids = []
    for group, table in tables.items():
        x, y, *_rest = *(sample.axes[name].spans for name in group), _WHOLE
        share = shares[len(group)] / counts[len(group)]
        grids.append(_Grid(group, table, sample.whole.independence, x, y, share))
    promise = 1.0
    if launch:
        promise = sum(g.share * (g.promising(launch) * g.x[2]).sum(1) @ g.y[2] for g in grids)
    found = (_best_of(grid, sample.axes, alpha, launch, promise) for grid in grids)
    return max(filter(None, found), key=lambda rectangle: rectangle.merit, default=None)


def _best_of(
    grid: _Grid, axes: Mapping[str, Axis], alpha: float, launch: Reference | None, promise: float
) -> Rectangle | None:
    """`promise` is the share of the allowance that promising rectangles had to begin with."""
    (x_starts, x_ends, x_shares), (y_starts, y_ends, y_shares) = grid.x, grid.y
    x, y = _screen(grid, -ndtri(alpha * grid.share * x_shares.max() * y_shares.max()))
    if not len(x):
        return None
    corners = x_starts[x], x_ends[x], y_starts[y], y_ends[y]
    trials = Trials.of(_sums(grid.table, *corners), grid.independence)
    allowed = alpha * grid.share * x_shares[x] * y_shares[y]
    signed = trials.z(trials.pd)
    z = signed if launch else np.abs(signed)
    margin, merit = z / -ndtri(allowed), z**2 / 2 + np.log(allowed)
    passed = (margin >= 1) & (trials.rows >= MIN_CELL_LOANS - 0.5)
    if launch and passed.any():
        before = Trials.of(_sums(launch.tables[grid.group], *corners), launch.independence)
        z, by = evidence.change(trials, before, launch.for_each)
        bonus = grid.promising(launch)[y, x] * PROMISING_SHARE / max(promise, 1e-3)
        margin = np.minimum(
            margin, z / -ndtri(np.minimum(allowed * (1 - PROMISING_SHARE + bonus), alpha))
        )
        passed &= (margin >= 1) & (by >= MIN_EXCESS)
    if not passed.any() or not (passed := passed & (np.abs(trials.excess) >= MIN_EXCESS)).any():
        return None
    top = int(np.where(passed, merit, -np.inf).argmax())
    steps = {}
    for name, starts, ends in zip(grid.group, corners[::2], corners[1::2], strict=False):
        steps[name] = np.zeros(len(axes[name]), bool)
        steps[name][starts[top] : ends[top]] = True
    sign = int(np.sign(signed[top]))
    return Rectangle(steps, sign, trials.rows[top], z[top], margin[top], merit[top])


def _screen(grid: _Grid, needed: float) -> tuple[Indices, Indices]:
    """The few rectangles that are worth a test, found without a logarithm."""
    residuals = _residuals(grid.table, grid.independence)
    residuals[1] *= needed**2 * SCREEN
    surplus, bar = _every_sum(residuals, grid.x, grid.y)
    hits = np.flatnonzero(np.square(surplus, out=surplus) > np.maximum(bar, 1, out=bar))
    return hits % len(grid.x[0]), hits // len(grid.x[0])


def _residuals(table: Floats, independence: float) -> Floats:
    """Each cell's bads beyond the expected, and their variance, in independent loans."""
    unit = (float(evidence.mean_weight(table.reshape(len(table), -1).sum(1)))) / independence
    loans, bads, expected = table[[LOANS, BADS, EXPECTED]] / unit
    variance = expected * (1 - expected / np.maximum(loans, evidence.TINY))
    return np.array([bads - expected, variance * evidence.mean_weight(table) / unit / independence])


def _summed(table: Floats) -> Floats:
    """The summed-area table of each layer."""
    table = table.reshape(*table.shape[:2], -1)
    summed = np.zeros((len(table), table.shape[1] + 1, table.shape[2] + 1))
    table.cumsum(1).cumsum(2, out=summed[:, 1:, 1:])
    return summed


def _sums(table: Floats, left: Indices, right: Indices, low: Indices, high: Indices) -> Floats:
    summed = _summed(table)
    above = summed[:, right, high] - summed[:, left, high]
    return np.asarray(above - summed[:, right, low] + summed[:, left, low])


def _every_sum(table: Floats, x: Spans, y: Spans) -> np.ndarray:
    """Each layer's sum over every rectangle, by y and x, in single precision."""
    summed = _summed(table)
    strips = (summed[:, x[1]] - summed[:, x[0]]).swapaxes(1, 2).astype(np.float32, order="C")
    sums = strips.take(y[1], axis=1)
    sums -= strips.take(y[0], axis=1)
    return sums
