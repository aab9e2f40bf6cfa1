"""One process at a time does a model's scheduled work."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import func, select, text

from monitor.store import models
from monitor.store.database import Database, Lock

ACTOR = "scheduler"


@contextmanager
def turn(database: Database, name: str, *, wait: bool) -> Iterator[bool]:
    """Whether it is ours. It only saves effort: each step is safe if a restart loses the lock."""
    with database.session() as session:
        number = models.get(session, name).id
        session.connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        if wait:
            session.lock(Lock.SCHEDULE, number)
        taken = func.pg_try_advisory_xact_lock(Lock.SCHEDULE.value, number)
        yield bool(session.connection.scalar(select(taken)))
