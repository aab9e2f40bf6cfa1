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

SINGLES_SHARE = 0.15  # of the allowance for false alarms; pairs have the rest
SCREEN = 0.6  # a rectangle is tested in full if its χ² reaches this share of what is needed

# A single feature is scanned as a pair whose other axis has one step.
_WHOLE = np.array([0]), np.array([1]), np.array([1.0])


@dataclass(frozen=True)
class Rectangle:
    steps: dict[str, Mask]  # chosen, by feature
    sign: int  # 1 for riskier than expected, -1 for safer
    z: float
    needed: float
    merit: float


@dataclass(frozen=True)
class Reference:
    """Launch's counts, for a search that asks what has got worse."""

    tables: Tables
    independence: float
    for_each: float  # launch's loans for each of the searched


def best(
    sample: Sample, tables: Tables, alpha: float, launch: Reference | None = None
) -> Rectangle | None:
    """Each rectangle is tested at its own part of `alpha`, and the parts add up to no more."""
    counts = Counter(map(len, tables))
    shares = {1: SINGLES_SHARE if counts[2] else 1.0, 2: 1 - SINGLES_SHARE}
    independence = sample.whole.independence
    found = (
        _best_of(
            group,
            table,
            sample.axes,
            alpha * shares[len(group)] / counts[len(group)],
            independence,
            launch,
        )
        for group, table in tables.items()
    )
    return max(filter(None, found), key=lambda rectangle: rectangle.merit, default=None)


def _best_of(
    group: Group,
    table: Floats,
    axes: Mapping[str, Axis],
    alpha: float,
    independence: float,
    launch: Reference | None,
) -> Rectangle | None:
    (x_starts, x_ends, x_shares), (y_starts, y_ends, y_shares) = [
        *(axes[name].spans for name in group),
        _WHOLE,
    ][:2]
    least = -ndtri(alpha * x_shares.max() * y_shares.max())
    x, y = _screen(table, (x_starts, x_ends), (y_starts, y_ends), least**2 / independence)
    if not len(x):
        return None
    corners = x_starts[x], x_ends[x], y_starts[y], y_ends[y]
    trials = Trials.of(_sums(table, *corners), independence)
    allowed = alpha * x_shares[x] * y_shares[y]
    signed, needed = trials.z(trials.pd), -ndtri(allowed)
    z = signed if launch else np.abs(signed)
    passed = (z >= needed) & (trials.rows >= MIN_CELL_LOANS - 0.5)
    if not passed.any():
        return None
    passed &= np.abs(trials.excess) >= MIN_EXCESS
    merit = z**2 / 2 + np.log(allowed)
    if launch:
        before = Trials.of(_sums(launch.tables[group], *corners), launch.independence)
        worse, by = evidence.change(trials, before, launch.for_each)
        passed &= (worse >= needed) & (by >= MIN_EXCESS)
        z = np.minimum(z, worse)
    if not passed.any():
        return None
    top = int(np.where(passed, merit, -np.inf).argmax())
    steps = {}
    for name, starts, ends in zip(group, corners[::2], corners[1::2], strict=False):
        steps[name] = np.zeros(len(axes[name]), bool)
        steps[name][starts[top] : ends[top]] = True
    return Rectangle(steps, int(np.sign(signed[top])), z[top], needed[top], merit[top])


def _summed(table: Floats) -> Floats:
    """The summed-area table of each layer."""
    table = table.reshape(*table.shape[:2], -1)
    summed = np.zeros((len(table), table.shape[1] + 1, table.shape[2] + 1))
    table.cumsum(1).cumsum(2, out=summed[:, 1:, 1:])
    return summed


def _sums(table: Floats, left: Indices, right: Indices, low: Indices, high: Indices) -> Floats:
    summed = _summed(table)
    return np.asarray(
        summed[:, right, high]
        - summed[:, left, high]
        - summed[:, right, low]
        + summed[:, left, low]
    )


def _screen(
    table: Floats, x: tuple[Indices, Indices], y: tuple[Indices, Indices], needed: float
) -> tuple[Indices, Indices]:
    """The few rectangles that are worth a test, found without a logarithm."""
    weight = evidence.mean_weight(table)
    unit = table[LOANS].sum() / max(evidence.rows_of(table).sum(), 1) or 1.0
    expected, loans = table[EXPECTED] / unit, table[LOANS] / unit
    variance = expected * (1 - expected / np.maximum(loans, evidence.TINY)) * weight / unit
    summed = _summed(np.array([table[BADS] / unit - expected, variance * (needed * SCREEN)]))
    strips = (summed[:, x[1]] - summed[:, x[0]]).swapaxes(1, 2).astype(np.float32, order="C")
    sums = strips.take(y[1], axis=1)
    sums -= strips.take(y[0], axis=1)
    surplus, bar = sums
    hits = np.flatnonzero(np.square(surplus, out=surplus) > np.maximum(bar, 1, out=bar))
    return hits % len(x[0]), hits // len(x[0])
