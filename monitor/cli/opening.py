"""The database, for a command that needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from monitor.store.database import Session
    from monitor.store.models import Model


@contextmanager
def transaction() -> Iterator["Session"]:
    from monitor.store.database import connect

    with connect() as database, database.session() as session:
        yield session


def one_or_all(session: "Session", name: str | None) -> list["Model"]:
    from monitor.store import models

    return [models.get(session, name)] if name else models.every(session)
