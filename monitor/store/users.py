"""Users, and the hashes of their passwords."""

import hashlib
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.dialects.postgresql import distinct_on, insert

from monitor.errors import InputError
from monitor.roles import Role
from monitor.store import history
from monitor.store.database import Session
from monitor.store.tables.access import passwords, users


@dataclass(frozen=True)
class User:
    name: str  # in lower case, so that one person is never two
    role: Role
    active: bool
    password_sha256: str | None
    identity: str | None
    created_at: datetime  # of the latest change
    created_by: str

    def may(self, role: Role | str) -> bool:
        return self.active and self.role.includes(Role(role))


_NEWEST = (
    select(*users.c[tuple(field.name for field in fields(User))])
    .ext(distinct_on(users.c.name))
    .order_by(users.c.name, users.c.id.desc())
)


def _user(row: Row[Any]) -> User:
    values: dict[str, Any] = row._asdict() | {"role": Role(row.role)}
    return User(**values)


def every(session: Session) -> list[User]:
    """By name, disabled ones included."""
    return list(map(_user, session.connection.execute(_NEWEST)))


def find(session: Session, name: str) -> User | None:
    if not name.isprintable():
        return None
    row = session.connection.execute(_NEWEST.where(users.c.name == name.strip().lower())).first()
    return _user(row) if row else None


def get(session: Session, name: str) -> User:
    if user := find(session, name):
        return user
    raise InputError(f"There is no user named {name!r}. See them with: monitor user list")


def has_approver(session: Session) -> bool:
    return any(user.may(Role.approver) for user in every(session))


def record(session: Session, user: User, description: str) -> User:
    state = {
        name: getattr(user, name)
        for name in ("name", "role", "active", "password_sha256", "identity")
    }
    history.append(session, users, description, **state)
    return get(session, user.name)


def keep_password(session: Session, name: str, hashed: str) -> str:
    """Returns what the user's next row must hold for the password to count."""
    row = insert(passwords).values(name=name, hash=hashed)
    session.connection.execute(
        row.on_conflict_do_update(index_elements=["name"], set_={"hash": hashed})
    )
    return sha256(hashed)


def password_hash(session: Session, user: User) -> str | None:
    """None also if the stored one is not the one that the history vouches for."""
    hashed: str | None = session.connection.scalar(
        select(passwords.c.hash).filter_by(name=user.name)
    )
    return hashed if hashed and sha256(hashed) == user.password_sha256 else None


def sha256(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
