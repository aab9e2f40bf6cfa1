"""Books with a ridge in them, and runs that remember the months before."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import monitor
from monitor.analysis.evaluate import PARTS, Book, evaluate
from monitor.analysis.loans import LocalLoans
from monitor.result.record import Data
from tests import books


def corner(loans):
    return (loans.fico > 720) & (loans.dti > 22)


def plant(loans, where=corner, odds=5.0, seed=0):
    """The same borrowers, with outcomes at `odds` times the model's inside the region."""
    chance = expit(logit(loans.pd) + np.log(odds) * where(loans))
    random = np.random.default_rng([seed, int(loans.fico.sum())])
    return loans.assign(bad=(random.random(len(loans)) < chance).astype(int))


def typed(spec, frame):
    if frame is None or frame.empty:
        return LocalLoans(spec, (), frozenset(field.key for field in spec.fields))
    return monitor.Baseline.fit(spec, frame).launch.loans


def run(launch, month, frames, earlier=None, parts=PARTS):
    """`frames` are the loans of each month."""
    spec = launch.spec
    cohorts = [cohort for cohort in spec.cohorts(month) if cohort in frames]
    matured = pd.concat([frames[cohort] for cohort in cohorts]) if cohorts else None
    data = Data(received=0, used=0, left_out={}, receipts=[])
    book = Book(month, typed(spec, frames.get(month)), cohorts, typed(spec, matured), data, earlier)
    return evaluate(launch, book, parts)


def history(launch, months, frames):
    """Each month's result. Summaries go through JSON, as they do when stored."""
    results = []
    for month in months:
        earlier = [
            type(r.summary).model_validate_json(r.summary.model_dump_json()) for r in results
        ]
        results.append(run(launch, month, frames, earlier, ["ridges"]))
    return results


def fit(frame=None, **changes):
    frame = books.launch(20_000) if frame is None else frame
    return monitor.Baseline.fit(books.model(**changes), frame)


def overlap(loans, ridge, where=corner):
    flagged, true = set(loans.query(ridge.pandas).index), set(loans[where(loans)].index)
    return len(flagged & true) / len(flagged | true)
