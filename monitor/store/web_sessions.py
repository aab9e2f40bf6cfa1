"""Signed-in browsers, and one-time links. Only a digest of each secret is kept."""

import secrets
from collections import Counter
from datetime import timedelta
from typing import Literal

from sqlalchemy import ColumnElement, and_, delete, insert, or_, select, update

from monitor.store.database import Session
from monitor.store.tables.access import web_sessions
from monitor.store.users import sha256

Kind = Literal["browser", "link"]
LONGEST = timedelta(hours=12)
IDLE = timedelta(hours=1)  # also the life of a link
_TOUCH_EVERY = timedelta(minutes=1)


def start(session: Session, name: str, kind: Kind = "browser") -> str:
    """Returns the secret."""
    session.connection.execute(delete(web_sessions).where(_expired(session)))
    secret = secrets.token_urlsafe(32)
    row = {"sha256": sha256(secret), "kind": kind, "name": name}
    session.connection.execute(
        insert(web_sessions).values(**row, created_at=session.now, seen_at=session.now)
    )
    return secret


def resume(session: Session, secret: str) -> str | None:
    """Whose session it is, if it still stands."""
    this = _standing(session, secret, "browser")
    found = session.connection.execute(
        select(*web_sessions.c["name", "seen_at"]).where(this)
    ).first()
    if found and session.now - found.seen_at > _TOUCH_EVERY:
        session.connection.execute(update(web_sessions).where(this).values(seen_at=session.now))
    return found.name if found else None


def link_holder(session: Session, secret: str) -> str | None:
    """Whom a link would sign in. Asking neither spends it nor prolongs it."""
    holder = select(web_sessions.c.name).where(_standing(session, secret, "link"))
    name: str | None = session.connection.scalar(holder)
    return name


def end(session: Session, secret: str, kind: Kind = "browser") -> str | None:
    """Whose it was, if it still stood."""
    ended = delete(web_sessions).where(_standing(session, secret, kind))
    name: str | None = session.connection.scalar(ended.returning(web_sessions.c.name))
    return name


def end_all(session: Session, name: str) -> None:
    session.connection.execute(delete(web_sessions).filter_by(name=name))


def counts(session: Session) -> Counter[str]:
    """Signed-in browsers, by user."""
    live = select(web_sessions.c.name).filter_by(kind="browser").where(~_expired(session))
    return Counter(session.connection.scalars(live))


def _standing(session: Session, secret: str, kind: Kind) -> ColumnElement[bool]:
    columns = web_sessions.c
    return and_(columns.sha256 == sha256(secret), columns.kind == kind, ~_expired(session))


def _expired(session: Session) -> ColumnElement[bool]:
    columns = web_sessions.c
    return or_(columns.created_at < session.now - LONGEST, columns.seen_at < session.now - IDLE)
