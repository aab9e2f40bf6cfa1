"""Gathers from the store all that one month's run is given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.analysis import recent
from monitor.analysis.evaluate import Book
from monitor.analysis.outcomes import Sightings, early_columns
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
    keys = stored_loans.columns_to_read(model)
    kept = [cohort for cohort in spec.cohorts(month) if cohort not in ledger.purged]
    with_loans = [cohort for cohort in kept if reader.has_loans(cohort)]
    cohorts = choose_cohorts(spec, month, with_loans, baseline.facts.months)
    loans = stored_loans.prepare(model, ledger, reader.loans([month], keys), None)
    others = [other for other in spec.recent(month) if other not in ledger.purged]
    watched = {*cohorts, *(others if early_columns(spec) else ())}
    sightings = Sightings(spec, reader.outcomes(watched) if watched else ())
    few = reader.loans(others, stored_loans.columns_to_read(model, narrow=True))
    young = stored_loans.prepare(model, ledger, few, sightings, narrow=True).loans
    matured = stored_loans.prepare(model, ledger, reader.loans(cohorts, keys), sightings)
    data = _data(ledger, month, [*cohorts, *others], loans.by_load, reader.unmatched_outcomes())
    book = Book(
        month, loans.loans, cohorts, matured.loans, data, [run.summary for run in earlier], young
    )
    return Gathered(book, loans.digest, matured.digest + recent.digest(spec, month, young))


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
