"""Grades: the lender's master scale, else launch's score bands."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from monitor.analysis import profile
from monitor.analysis.bins import CategoryBins
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.result.calibration import GradeSource
from monitor.spec import text_key


@dataclass(frozen=True)
class Grading:
    source: GradeSource
    labels: list[str]  # riskiest first
    steps: int  # how many of the labels are the scale itself; the others are for odd values
    codes: Callable[[Batch], np.ndarray]  # each scored loan's index in `labels`
    at_launch: bool = True  # whether launch's loans can be graded too


def grading(launch: Launch, *samples: Loans) -> Grading:
    """The grades for these samples. A column that one of them lacks gives way to the bands."""
    grades = launch.spec.grades
    if grades.pd_up_to:
        limits = np.array(list(grades.pd_up_to.values()))
        labels = list(grades.pd_up_to)[::-1]
        return Grading("master_scale", labels, len(labels), partial(_by_pd, limits=limits[:-1]))
    key = text_key(grades.column or "")
    if all(key in loans.keys for loans in samples):
        if key in launch.loans.keys:
            return _by_column(key, [launch.loans, *samples], at_launch=True)
        return _by_column(key, list(samples), at_launch=False)
    bins = launch.score_bins
    order = np.arange(len(bins.edges) + 1)[:: 1 if launch.spec.higher_is_safer else -1]
    cells, rank = bins.cells, np.zeros(len(bins), np.intp)
    rank[order] = np.arange(len(order))
    labels = [cells[code].label for code in order]
    return Grading("launch_bands", labels, len(labels), lambda b: rank[bins.place(b.score)])


def _by_pd(batch: Batch, limits: Floats) -> np.ndarray:
    assert batch.pd is not None
    return len(limits) - np.searchsorted(limits, batch.pd)


def _by_column(key: str, samples: list[Loans], at_launch: bool) -> Grading:
    """Grades are put in order by their loans' mean score, since names need not sort."""
    spellings = sum((profile.spellings(loans, key) for loans in samples), Counter[str]())
    bins = CategoryBins.commonest(spellings)

    def count(batch: Batch) -> Floats:
        codes = bins.codes(batch, key)
        amounts = batch.weighted(batch.scored), batch.weighted(batch.scored, batch.risk)
        return np.array([np.bincount(codes, amount, len(bins)) for amount in amounts])

    loans, risk = np.sum([part for sample in samples for part in sample.map(count)], axis=0)
    steps = len(bins.names)
    mean_risk = (risk / np.where(loans > 0, loans, 1))[:steps]
    order = np.append(np.argsort(-mean_risk, kind="stable"), np.arange(steps, len(bins)))
    cells, rank = bins.cells, np.argsort(order)
    labels = [cells[code].label for code in order]
    return Grading("column", labels, steps, lambda b: rank[bins.codes(b, key)], at_launch)
