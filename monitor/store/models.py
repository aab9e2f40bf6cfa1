"""Registered models, and the versions of their model files."""

from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, select

from monitor.errors import InputError
from monitor.store.database import Lock, Session
from monitor.store.tables import model_versions, models, retirements

if TYPE_CHECKING:
    from monitor.spec import Spec


@dataclass(frozen=True)
class Model:
    """A model, under one version of its model file."""

    id: int
    name: str
    version: int
    text: str
    folder: str
    row_columns: dict[str, str]
    reason: str | None
    created_at: datetime
    created_by: str
    last_month: str | None  # set once it is retired

    @cached_property
    def spec(self) -> "Spec":
        from monitor.spec import Spec

        return Spec.parse(self.text, Path(self.folder), f"the stored model file of {self.name}")


def _versions() -> Select[Any]:
    names = ("version", "text", "folder", "row_columns", "reason", "created_at", "created_by")
    return (
        select(models.c.id, models.c.name, *model_versions.c[names], retirements.c.last_month)
        .join_from(models, model_versions)
        .outerjoin(retirements, retirements.c.model_id == models.c.id)
        .order_by(models.c.name, model_versions.c.version)
    )


def every(session: Session) -> list[Model]:
    """Each model under its newest model file, by name."""
    rows = session.connection.execute(_versions())
    return list({row.id: Model(**row._asdict()) for row in rows}.values())


def versions(session: Session, name: str) -> list[Model]:
    """Oldest first; empty if there is no such model."""
    rows = session.connection.execute(_versions().where(models.c.name == name))
    return [Model(**row._asdict()) for row in rows]


def get(session: Session, name: str, version: int | None = None) -> Model:
    found = versions(session, name)
    if not found:
        nearest = get_close_matches(name, [model.name for model in every(session)], n=1)
        cure = f"Did you mean {nearest[0]}?" if nearest else "Add it with: monitor model add FILE"
        raise InputError(f"There is no model named {name!r}. {cure}")
    if version is not None and not 1 <= version <= len(found):
        raise InputError(f"The model file of {name} has versions 1 to {len(found)}.")
    return found[(version or len(found)) - 1]


def hold(session: Session, name: str) -> Model:
    """The model, with every other writer to it kept waiting until this transaction ends."""
    session.lock(Lock.MODEL, get(session, name).id)
    return get(session, name)
