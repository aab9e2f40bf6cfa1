"""The record of scheduled work. A tick that finds nothing to do adds nothing to it."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.dialects.postgresql import distinct_on

from monitor.store import history
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.tables.operations import attempts

# `tick` is a model's work as a whole, which fails by crashing or by taking too long.
Job = Literal["pull", "run", "report", "watch", "alert", "tick"]
# `rejected` is a failure that only a person can cure; `held` is a wait for a file to settle.
Outcome = Literal["done", "failed", "rejected", "held"]


@dataclass(frozen=True)
class Attempt:
    id: int
    created_at: datetime
    created_by: str
    job: Job
    month: str | None
    outcome: Outcome
    summary: str
    detail: str | None
    last_load: int | None


@dataclass(frozen=True)
class Streak:
    """A job's attempts since it last worked."""

    count: int
    first: Attempt
    last: Attempt


_COLUMNS = attempts.c[tuple(field.name for field in fields(Attempt))]


def record(
    session: Session,
    model: Model,
    job: Job,
    outcome: Outcome,
    summary: str,
    *,
    month: str | None = None,
    detail: str | None = None,
    last_load: int | None = None,
) -> None:
    history.append(
        session,
        attempts,
        f"Job {job}, {outcome}: {summary}",
        model_id=model.id,
        job=job,
        month=month,
        outcome=outcome,
        summary=summary,
        detail=detail and detail.replace("\0", ""),
        last_load=last_load,
    )


def recent(
    session: Session,
    model: Model,
    most: int | None = None,
    *,
    job: Job | None = None,
    month: str | None = None,
) -> list[Attempt]:
    """Newest first."""
    wanted = {name: value for name, value in (("job", job), ("month", month)) if value}
    query = select(*_COLUMNS).filter_by(model_id=model.id, **wanted)
    found = session.connection.execute(query.order_by(attempts.c.id.desc()).limit(most))
    return [Attempt(*row) for row in found]


def last_done(session: Session, model: Model, job: Job) -> Attempt | None:
    query = select(*_COLUMNS).filter_by(model_id=model.id, job=job, outcome="done")
    row = session.connection.execute(query.order_by(attempts.c.id.desc()).limit(1)).first()
    return Attempt(*row) if row else None


def checked_through(session: Session, model: Model) -> int:
    """The load up to which every reported month is known to be current."""
    query = select(func.max(attempts.c.last_load)).filter_by(model_id=model.id, job="run")
    return session.connection.scalar(query) or 0


def failing(session: Session, model: Model) -> dict[Job, Streak]:
    """The jobs whose latest attempt did not work."""
    mine = select(*_COLUMNS).filter_by(model_id=model.id).ext(distinct_on(attempts.c.job))
    latest = session.connection.execute(mine.order_by(attempts.c.job, attempts.c.id.desc()))
    streaks = {}
    for last in [Attempt(*row) for row in latest if row.outcome != "done"]:
        done = last_done(session, model, last.job)
        since: ColumnElement[bool] = attempts.c.id > (done.id if done else 0)
        query = select(*_COLUMNS, func.count().over()).filter_by(model_id=model.id, job=last.job)
        oldest = query.where(since).order_by(attempts.c.id).limit(1)
        if found := session.connection.execute(oldest).first():
            streaks[last.job] = Streak(found[-1], Attempt(*found[:-1]), last)
    return streaks
