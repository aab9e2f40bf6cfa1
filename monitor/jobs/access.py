"""Adds and changes users and tokens, and checks who someone is."""

import re
import secrets
import unicodedata
from dataclasses import replace
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from monitor.errors import InputError
from monitor.roles import Role, Scope
from monitor.store import sign_in_attempts, tokens, users, web_sessions
from monitor.store.database import Lock, Session
from monitor.store.tokens import Token
from monitor.store.users import User

SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 1024
LONGEST_TOKEN_DAYS = 3650
_HASHER = PasswordHasher()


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
        _HASHER.verify(hashed or _decoy(), _bytes(password))
    except VerifyMismatchError:
        return None
    return user if hashed else None


def identify(session: Session, name: str, identity: str) -> User | None:
    """The user that a sign-on provider vouches for. A name counts only the first time.

    Providers let people change their names, and hand old ones to someone else.
    """
    session.lock(Lock.CHAIN)
    if known := next((user for user in users.every(session) if user.identity == identity), None):
        return known if known.active else None
    user = users.find(session, name) if name.isascii() else None
    if user is None or not user.active or user.identity:
        return None
    said = f"Tied {user.name} to a single sign-on identity"
    return users.record(replace(session, actor=user.name), replace(user, identity=identity), said)


def forget_identity(session: Session, name: str) -> User:
    user = replace(_hold(session, name), identity=None)
    return _change(session, user, f"Untied {user.name} from their single sign-on identity")


def sign_in_link(session: Session, name: str) -> str:
    """A path that signs a user in once. It is logged, since its maker could use it too."""
    user = _hold(session, name)
    if not user.active:
        raise InputError(f"{user.name} is disabled.")
    users.record(session, user, f"Made a one-time sign-in link for {user.name}")
    return f"/sign-in/link?secret={web_sessions.start(session, user.name, 'link')}"


def add_token(session: Session, name: str, scope: Scope, days: int) -> str:
    """Returns the secret, which is not kept."""
    name = checked_name(name)
    if not 1 <= days <= LONGEST_TOKEN_DAYS:
        raise InputError(f"A token lasts 1 to {LONGEST_TOKEN_DAYS:,} days.")
    session.lock(Lock.CHAIN)
    if any(token.name == name for token in tokens.standing(session)):
        raise InputError(f"There is already a token named {name}. Revoke it, or use another name.")
    secret, expires = f"scm_{secrets.token_urlsafe(32)}", session.now + timedelta(days)
    token = Token(name, scope, users.sha256(secret), expires, True, session.now, session.actor)
    tokens.record(session, token, f"Added the {scope} token {name}, until {expires:%Y-%m-%d}")
    return secret


def revoke_token(session: Session, name: str) -> None:
    session.lock(Lock.CHAIN)
    token = next((each for each in tokens.standing(session) if each.name == name.lower()), None)
    if token is None:
        raise InputError(f"No active token is named {name!r}. See them with: monitor token list")
    tokens.record(session, replace(token, active=False), f"Revoked the token {token.name}")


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
    sign_in_attempts.forget(session, user.name)
    return users.record(session, user, description)


def _hash(name: str, password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(
            f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters."
        )
    if password.lower() == name.lower():
        raise InputError("A password cannot be the user's name.")
    return _HASHER.hash(_bytes(password))


def _bytes(password: str) -> bytes:
    """Keyboards differ in how they compose accents."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


@cache
def _decoy() -> str:
    return _HASHER.hash(b"")
