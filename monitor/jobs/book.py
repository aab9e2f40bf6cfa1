"""Gathers from the store all that one month's run is given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from monitor.analysis import recent
from monitor.analysis.evaluate import Book
from monitor.analysis.outcomes import early_columns
from monitor.analysis.performance import choose_cohorts
from monitor.jobs import stored_loans
from monitor.jobs.spark_source import SparkSource
from monitor.result.record import Data, LeftOut
from monitor.store.baselines import StoredBaseline
from monitor.store.database import Session
from monitor.store.ledger import Ledger
from monitor.store.models import Model
from monitor.store.reader import Reader
from monitor.store.runs import Run

MAX_RECEIPTS = 60  # daily pulls make hundreds; the ledger has them all


@dataclass(frozen=True)
class Gathered:
    book: Book
    loans_digest: str
    cohorts_digest: str


def gather(
    session: Session,
    model: Model,
    baseline: StoredBaseline,
    ledger: Ledger,
    month: str,
    earlier: Sequence[Run],
    spark: SparkSource | None = None,
) -> Gathered:
    if spark:
        summaries = [run.summary for run in earlier]
        return Gathered(*spark.gather(model.spec, month, baseline.facts.months, summaries))
    spec, reader = model.spec, Reader(session, model, ledger)
    kept = [cohort for cohort in spec.cohorts(month) if cohort not in ledger.purged]
    with_loans = [cohort for cohort in kept if reader.has_loans(cohort)]
    cohorts = choose_cohorts(spec, month, with_loans, baseline.facts.months)
    others = [other for other in spec.recent(month) if other not in ledger.purged]
    read = partial(stored_loans.read, session, model, ledger)
    # Where outcomes are final the month is one of its own cohorts, and is read only once.
    loans = read([month], outcomes=month in cohorts)
    before = read([cohort for cohort in cohorts if cohort != month], outcomes=True)
    matured = stored_loans.joined([before, loans]) if month in cohorts else before
    young = read(others, outcomes=bool(early_columns(spec)), narrow=True).loans
    data = _data(ledger, month, [*cohorts, *others], loans.by_load, reader.unmatched_outcomes())
    book = Book(
        month, loans.loans, cohorts, matured.loans, data, [run.summary for run in earlier], young
    )
    cohorts_digest = matured.digest(outcomes=True) + recent.digest(spec, month, young)
    return Gathered(book, loans.digest(outcomes=False), cohorts_digest)


def _data(
    ledger: Ledger, month: str, cohorts: Sequence[str], used: Counter[int], unmatched: int
) -> Data:
    left_out: Counter[LeftOut] = Counter()
    withdrawn, received = ledger.withdrawn, 0
    for load in ledger.deliveries:
        part = load.contents.loans.months.get(month)
        delivered, stored = load.contents.received.get(month, 0), part.rows if part else 0
        received += delivered
        left_out["repeated"] += delivered - stored
        left_out["withdrawn" if load.number in withdrawn else "corrected"] += (
            stored - used[load.number]
        )
    receipts = [
        load.contents.receipt
        for load in ledger.standing
        if load.contents.receipt and load.contents.changed.intersection([month, *cohorts])
    ]
    return Data(
        received=received,
        used=used.total(),
        left_out=+left_out,
        receipts=receipts[-MAX_RECEIPTS:],
        unmatched_outcomes=unmatched,
    )
