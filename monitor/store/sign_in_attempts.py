"""Recent tries at a password that have not succeeded."""

from datetime import timedelta

from sqlalchemy import delete, func, insert, select

from monitor.store.database import Session
from monitor.store.tables.access import sign_in_attempts as attempts
from monitor.store.users import sha256

WINDOW = timedelta(minutes=15)
MOST_FOR_A_NAME, MOST_FROM_AN_ADDRESS = 5, 50
_COUNTING = 0x51671A  # an advisory lock


def admit(session: Session, name: str, address: str) -> bool:
    """Count a try, unless there have been too many. Commit before checking its password."""
    run, digest = session.connection.execute, _digest(name)
    run(select(func.pg_advisory_xact_lock(_COUNTING)))
    run(delete(attempts).where(attempts.c.created_at <= session.now - WINDOW))
    for_name, from_address = run(
        select(
            func.count().filter(attempts.c.name_sha256 == digest),
            func.count().filter(attempts.c.address == address),
        )
    ).one()
    if for_name >= MOST_FOR_A_NAME or from_address >= MOST_FROM_AN_ADDRESS:
        return False
    run(insert(attempts).values(created_at=session.now, name_sha256=digest, address=address))
    return True


def forget(session: Session, name: str) -> None:
    session.connection.execute(delete(attempts).filter_by(name_sha256=_digest(name)))


def _digest(name: str) -> str:
    return sha256(name.strip().lower())
