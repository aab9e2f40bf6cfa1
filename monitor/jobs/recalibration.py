"""Proposes a recalibration from a model's latest matured cohorts. It stores nothing."""

from monitor import clock, months
from monitor.analysis.loans import Loans
from monitor.errors import InputError
from monitor.jobs import stored_loans
from monitor.result.recalibration import Proposal
from monitor.scorecard import recalibration
from monitor.store import models
from monitor.store.database import Session
from monitor.store.ledger import Ledger
from monitor.store.reader import Reader


def propose(
    session: Session, name: str, month: str | None = None, count: int = recalibration.COHORTS
) -> Proposal:
    """From the cohorts that had matured by `month`; by default, the latest with their outcomes."""
    model = models.get(session, name)
    spec, ledger = model.spec, Ledger.read(session, model)
    if spec.outcome is None:
        raise InputError(f"The model {name} has no [outcome], so there is nothing to calibrate to.")
    if spec.source.on_spark:
        raise InputError(
            f"{name} is evaluated in Spark, and recalibration needs stored loans. Add a copy of "
            "the model with another name and no [source], load its matured cohorts or a random "
            "sample of them, and recalibrate that."
        )
    reader = Reader(session, model, ledger)

    def read(cohorts: list[str]) -> Loans:
        return stored_loans.read(session, model, ledger, cohorts, outcomes=True).loans

    finished = months.shift(months.of(clock.today(spec, session.now)), -1)
    last = spec.cohorts(min(month or finished, finished))[-1]
    kept = (cohort for cohort in ledger.months if cohort not in ledger.purged)
    due = [cohort for cohort in kept if cohort <= last and reader.has_loans(cohort)]
    while due and not month and not recalibration.count(read(due[-1:])).is_covered(None):
        due.pop()
    if not due:
        raise InputError(
            f"{name} has no matured cohort with its outcomes, up to {last}. Load the loans, and "
            "their statuses as seen after the window closed."
        )
    return recalibration.propose(spec, read(due[-count:]), due[-count:])
