"""The versions of a model's baseline."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import select

from monitor.result.record import BaselineFacts
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.tables import baselines


@dataclass(frozen=True)
class StoredBaseline:
    version: int
    model_version: int
    file_load: int | None
    loans_through: int
    outcomes_through: int
    facts: BaselineFacts
    reason: str | None
    created_at: datetime
    created_by: str


def versions(session: Session, model: Model) -> list[StoredBaseline]:
    """Oldest first."""
    names = tuple(field.name for field in fields(StoredBaseline))
    query = select(*baselines.c[names]).where(baselines.c.model_id == model.id)
    found = [row._asdict() for row in session.connection.execute(query.order_by("version"))]
    for row in found:
        row["facts"] = BaselineFacts.model_validate(row["facts"])
    return [StoredBaseline(**row) for row in found]


def profiles(session: Session, model: Model, version: int) -> dict[str, Any]:
    """The bins that were frozen with it, as JSON."""
    query = select(baselines.c.profiles).filter_by(model_id=model.id, version=version)
    return dict(session.connection.execute(query).scalar_one())
