"""Adds and changes users, and checks their passwords."""

import re
import unicodedata
from dataclasses import replace
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from monitor.errors import InputError
from monitor.roles import Role
from monitor.store import users, web_sessions
from monitor.store.database import Lock, Session
from monitor.store.users import User

SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 1024
HASHER = PasswordHasher()


def add_user(session: Session, name: str, role: Role | str, password: str | None = None) -> User:
    """With no password, they can sign in only by single sign-on or a one-time link."""
    name = checked_name(name)
    hashed = None if password is None else _hash(name, password)
    session.lock(Lock.CHAIN)
    if users.find(session, name):
        raise InputError(f"There is already a user named {name}.")
    digest = hashed and users.keep_password(session, name, hashed)
    user = User(name, Role(role), True, digest, None, session.now, session.actor)
    return users.record(session, user, f"Added the user {name} as {user.role}")


def set_password(session: Session, name: str, password: str) -> User:
    hashed = _hash(name, password)
    user = _hold(session, name)
    changed = replace(user, password_sha256=users.keep_password(session, user.name, hashed))
    return _change(session, changed, f"Changed the password of {user.name}")


def set_role(session: Session, name: str, role: Role) -> User:
    user = _hold(session, name)
    if user.role == role:
        return user
    said = f"Changed the role of {user.name} from {user.role} to {role}"
    return _change(session, replace(user, role=role), said)


def set_active(session: Session, name: str, active: bool) -> User:
    user = _hold(session, name)
    if user.active == active:
        return user
    said = f"{'Enabled' if active else 'Disabled'} the user {user.name}"
    return _change(session, replace(user, active=active), said)


def sign_out(session: Session, name: str) -> User:
    user = _hold(session, name)
    return _change(session, user, f"Ended every session of {user.name}")


def authenticate(session: Session, name: str, password: str) -> User | None:
    """The active user whose password this is. An unknown name takes as long as a known one."""
    user = users.find(session, name)
    hashed = users.password_hash(session, user) if user and user.active else None
    try:
        HASHER.verify(hashed or _decoy(), _bytes(password))
    except VerifyMismatchError:
        return None
    return user if hashed else None


def checked_name(name: str) -> str:
    """ASCII only, so that no name can pass for another."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,99}", name.strip()):
        raise InputError(
            f"{name!r} cannot be a name. Use up to 100 letters a to z, digits and . _ @ + -"
        )
    return name.strip().lower()


def _hold(session: Session, name: str) -> User:
    session.lock(Lock.CHAIN)
    return users.get(session, name)


def _change(session: Session, user: User, description: str) -> User:
    web_sessions.end_all(session, user.name)
    return users.record(session, user, description)


def _hash(name: str, password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(
            f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters."
        )
    if password.lower() == name.lower():
        raise InputError("A password cannot be the user's name.")
    return HASHER.hash(_bytes(password))


def _bytes(password: str) -> bytes:
    """Keyboards differ in how they compose accents."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


@cache
def _decoy() -> str:
    return HASHER.hash(b"")
