"""The database, for a command that needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from monitor.store.database import Session


@contextmanager
def transaction() -> Iterator["Session"]:
    from monitor.store.database import connect

    with connect() as database, database.session() as session:
        yield session
