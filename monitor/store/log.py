"""Reads the chain of events as an audit log."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from sqlalchemy import func, select

from monitor.store.database import Session
from monitor.store.tables import events, history_tables, models


@dataclass(frozen=True)
class Event:
    number: int
    created_at: datetime
    created_by: str
    model: str | None
    table_name: str
    row_id: int
    description: str
    row_sha256: str
    hash: str


@dataclass(frozen=True)
class Search:
    """An empty field narrows nothing."""

    words: str = ""  # each in the description or the actor's name, or a whole hash
    model: str = ""
    kind: str = ""
    first_day: date | None = None
    last_day: date | None = None
    before: int | None = None  # an event's number


def kinds() -> list[str]:
    return sorted(table.name for table in history_tables())


def search(session: Session, wanted: Search, most: int) -> list[Event]:
    """Newest first."""
    query = select(
        *events.c["number", "created_at", "created_by"],
        models.c.name.label("model"),
        *events.c["table_name", "row_id", "description", "row_sha256", "hash"],
    ).outerjoin_from(events, models, events.c.model_id == models.c.id)
    for word in wanted.words.split():
        text = events.c.description + " " + events.c.created_by
        found = text.icontains(word, autoescape=True)
        query = query.where(found | (events.c.hash == word.lower().rpartition(":")[2]))
    if wanted.model:
        query = query.where(models.c.name == wanted.model)
    if wanted.kind:
        query = query.where(events.c.table_name == wanted.kind)
    if wanted.first_day:
        query = query.where(
            events.c.created_at >= datetime.combine(wanted.first_day, time.min, UTC)
        )
    if wanted.last_day:
        query = query.where(events.c.created_at <= datetime.combine(wanted.last_day, time.max, UTC))
    if wanted.before:
        query = query.where(events.c.number < wanted.before)
    rows = session.connection.execute(query.order_by(events.c.number.desc()).limit(most))
    return [Event(**row._asdict()) for row in rows]


def newest_by_model(session: Session) -> dict[int, int]:
    """By model id, the number of its newest event: while that stands, nothing of it has changed."""
    newest = select(events.c.model_id, func.max(events.c.number)).group_by(events.c.model_id)
    return dict(session.connection.execute(newest.where(events.c.model_id.is_not(None))).all())
