"""Stored results, and their reports."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import distinct_on

from monitor.errors import InputError
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.tables import reports, runs

if TYPE_CHECKING:
    from monitor.result import Evaluation
    from monitor.result.checks import Status, Summary
    from monitor.result.record import Record


@dataclass(frozen=True)
class Run:
    """One version of one month's result, without its bulk."""

    id: int
    month: str
    version: int
    status: "Status"
    created_at: datetime
    created_by: str
    record_json: dict[str, Any]
    summary_json: dict[str, Any]

    @property
    def record(self) -> "Record":
        from monitor.result.record import Record

        return Record.model_validate(self.record_json)

    @property
    def summary(self) -> "Summary":
        from monitor.result.checks import Summary

        return Summary.model_validate(self.summary_json)


_NAMES = ("id", "month", "version", "status", "created_at", "created_by", "record", "summary")


def every(session: Session, model: Model, month: str | None = None) -> list[Run]:
    """By month, then version."""
    query = select(*runs.c[_NAMES]).filter_by(model_id=model.id)
    if month is not None:
        query = query.filter_by(month=month)
    found = session.connection.execute(query.order_by(runs.c.month, runs.c.version))
    return [Run(*row) for row in found]


def before(session: Session, model: Model, month: str, most: int) -> list[Run]:
    """The newest version of each of the last months that were run before this one, oldest first."""
    query = (
        select(*runs.c[_NAMES])
        .where(runs.c.model_id == model.id, runs.c.month < month)
        .ext(distinct_on(runs.c.month))
        .order_by(runs.c.month.desc(), runs.c.version.desc())
        .limit(most)
    )
    return [Run(*row) for row in session.connection.execute(query)][::-1]


def first_versions(session: Session, model: Model, month: str) -> list[Run]:
    """Of the last month that was run before this one, and of this one. Empty with none before."""
    query = select(*runs.c[_NAMES]).filter_by(model_id=model.id, version=1)
    query = query.where(runs.c.month <= month).order_by(runs.c.month.desc()).limit(2)
    found = [Run(*row) for row in session.connection.execute(query)]
    if found and found[0].month < month:
        return found[:1]
    return found if len(found) == 2 else []


def latest(session: Session) -> dict[int, Run]:
    """By model id, the newest version of its latest month."""
    query = (
        select(runs.c.model_id, *runs.c[_NAMES])
        .ext(distinct_on(runs.c.model_id))
        .order_by(runs.c.model_id.desc(), runs.c.month.desc(), runs.c.version.desc())
    )
    return {model_id: Run(*row) for model_id, *row in session.connection.execute(query)}


def get(session: Session, model: Model, month: str | None, version: int | None = None) -> Run:
    """By default the newest version, and the latest month."""
    found = every(session, model, month)
    if not found:
        which, option = (f" for {month}", f" --month {month}") if month else ("", "")
        raise InputError(
            f"{model.name} has no result{which}. Make one with: monitor run {model.name}{option}"
        )
    found = [run for run in found if run.month == found[-1].month]
    if version is not None and not 1 <= version <= len(found):
        raise InputError(
            f"There is no version {version} of {model.name} for {found[0].month}; "
            f"the newest is {len(found)}."
        )
    return found[(version or len(found)) - 1]


def result(session: Session, run: Run) -> dict[str, Any]:
    """The result exactly as it was stored."""
    return dict(session.connection.execute(select(runs.c.result).filter_by(id=run.id)).scalar_one())


def evaluation(session: Session, run: Run) -> "Evaluation":
    from monitor.result import Evaluation

    return Evaluation.model_validate(result(session, run))


def report(session: Session, run: Run) -> bytes | None:
    pdf: bytes | None = session.connection.scalar(select(reports.c.pdf).filter_by(run_id=run.id))
    return pdf
