"""Tokens, with which programs read the API or the metrics."""

from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import distinct_on

from monitor.store import history
from monitor.store.database import Session
from monitor.store.tables.access import tokens
from monitor.store.users import sha256


@dataclass(frozen=True)
class Token:
    name: str
    scope: str
    sha256: str
    expires_at: datetime
    active: bool
    created_at: datetime
    created_by: str

    def state(self, now: datetime) -> str:
        return "revoked" if not self.active else "expired" if self.expires_at <= now else "active"


def every(session: Session) -> list[Token]:
    """By name, each as it now stands."""
    query = (
        select(*tokens.c[tuple(field.name for field in fields(Token))])
        .ext(distinct_on(tokens.c.name))
        .order_by(tokens.c.name, tokens.c.id.desc())
    )
    return [Token(*row) for row in session.connection.execute(query)]


def standing(session: Session) -> list[Token]:
    return [token for token in every(session) if token.state(session.now) == "active"]


def find(session: Session, secret: str) -> Token | None:
    digest = sha256(secret)
    return next((token for token in standing(session) if token.sha256 == digest), None)


def record(session: Session, token: Token, description: str) -> None:
    names = ("name", "scope", "sha256", "expires_at", "active")
    history.append(session, tokens, description, **{name: getattr(token, name) for name in names})
