"""When things fall due. It is derived from the calendar and the history, and never stored."""

from datetime import date, datetime, timedelta

from monitor import clock, months
from monitor.spec import Spec
from monitor.store import attempts, runs
from monitor.store.database import Session
from monitor.store.ledger import Ledger
from monitor.store.models import Model
from monitor.store.reader import Reader
from monitor.store.runs import Run

LONGEST_PAUSE_MINUTES = 60


def due_day(spec: Spec, month: str) -> date:
    """`report_day` of the next month, or its last day if it is shorter."""
    start, end = (months.first_day(months.shift(month, by)) for by in (1, 2))
    return min(start + timedelta(spec.schedule.report_day - 1), end - timedelta(1))


def last_due(spec: Spec, now: datetime) -> str:
    """The latest month whose day has come."""
    today = clock.today(spec, now)
    month = months.shift(months.of(today), -1)
    return month if due_day(spec, month) <= today else months.shift(month, -1)


def due_months(session: Session, model: Model, ledger: Ledger | None = None) -> list[str]:
    """Every month that should have been reported by now, whether or not it has been."""
    ledger = ledger or Ledger.read(session, model)
    has_loans, purged = Reader(session, model, ledger).has_loans, ledger.purged
    first = next((month for month in ledger.months if month in purged or has_loans(month)), None)
    if model.spec.source.on_spark:  # each pull notes the source's first month
        pulls = attempts.recent(session, model, job="pull")
        first = min(filter(None, [first, *(pull.month for pull in pulls)]), default=None)
    first = first or next((run.month for run in runs.every(session, model)), None)
    last = last_due(model.spec, session.now)
    return months.between(first, min(last, model.last_month or last)) if first else []


def is_partial(spec: Spec, run: Run) -> bool:
    """Whether it was made before its month was over."""
    return months.of(clock.today(spec, run.created_at)) <= run.month


def may_retry(failures: int, last: datetime, now: datetime) -> bool:
    """After a pause of one minute, then two, four and so on, up to an hour."""
    pause = timedelta(minutes=min(2 ** min(failures - 1, 10), LONGEST_PAUSE_MINUTES))
    return not last <= now < last + pause
