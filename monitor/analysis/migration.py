"""How accounts moved between grades since last month."""

import numpy as np

from monitor import months
from monitor.analysis.ageing import cohort_codes
from monitor.analysis.grades import Grading, grading
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Loans
from monitor.result.cuts import Migration


def migration(launch: Launch, month: str, loans: Loans, recent: Loans) -> Migration | None:
    """An account weighs what it does this month; one that has left, what it did last month."""
    if not launch.spec.recurring:
        return None
    since, scale = months.shift(month, -1), grading(launch, loans, recent)
    known, was, earlier_weights = _graded(recent, since, scale)
    accounts, grades, weights = _graded(loans, month, scale)
    _both, old, new = np.intersect1d(known, accounts, assume_unique=True, return_indices=True)
    if not len(old):
        return None
    size = scale.steps
    moves = np.bincount(was[old] * size + grades[new], weights[new], size**2).reshape(size, size)
    left = np.bincount(np.delete(was, old), np.delete(earlier_weights, old), size)
    joined = np.bincount(np.delete(grades, new), np.delete(weights, new), size)
    used = np.flatnonzero(moves.sum(0) + moves.sum(1) + left + joined)
    return Migration(
        source=scale.source,
        since=since,
        grades=[scale.labels[code] for code in used],
        accounts=moves[np.ix_(used, used)].tolist(),
        left=left[used].tolist(),
        joined=joined[used].tolist(),
        stayed=np.trace(moves) / moves.sum(),
        improved=np.triu(moves, 1).sum() / moves.sum(),
        worsened=np.tril(moves, -1).sum() / moves.sum(),
    )


def _graded(loans: Loans, month: str, scale: Grading) -> list[np.ndarray]:
    """The month's accounts that have a grade; their grades; their weights."""

    def pick(batch: Batch) -> list[np.ndarray]:
        assert batch.accounts is not None
        codes = scale.codes(batch)
        chosen = batch.lent & (cohort_codes(batch, [month]) == 0) & (codes < scale.steps)
        return [values[chosen] for values in (batch.accounts, codes, batch.weighted(chosen))]

    return [np.concatenate(parts) for parts in zip(*loans.map(pick), strict=True)]
