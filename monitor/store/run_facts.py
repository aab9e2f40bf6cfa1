"""One small fact from each of a model's runs, read without the rest."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import distinct_on

from monitor.result.checks import Status
from monitor.result.record import Data
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.tables import reports, runs

_NEWEST = (
    select(runs.c.id)
    .ext(distinct_on(runs.c.month))
    .order_by(runs.c.month.desc(), runs.c.version.desc())
)


@dataclass(frozen=True)
class Verdict:
    id: int
    month: str
    version: int
    status: Status


def verdicts(session: Session, model: Model) -> dict[str, Verdict]:
    """By month, of its newest version."""
    query = _NEWEST.add_columns(*runs.c["month", "version", "status"]).filter_by(model_id=model.id)
    return {row.month: Verdict(*row) for row in session.connection.execute(query)}


def data(session: Session, run_ids: list[int]) -> dict[int, Data]:
    """By run id."""
    query = select(runs.c.id, runs.c.result["data"]).where(runs.c.id.in_(run_ids))
    return {run: Data.model_validate(found) for run, found in session.connection.execute(query)}


def report_hashes(session: Session, model: Model) -> dict[int, str]:
    """By run id, for the runs whose PDF has been rendered."""
    query = select(*reports.c["run_id", "sha256"]).filter_by(model_id=model.id)
    return dict(session.connection.execute(query).all())
