"""Who may act, and what they may write."""

import re

from monitor.errors import InputError
from monitor.roles import Role
from monitor.store import users
from monitor.store.database import Session

LONGEST_COMMENT, LONGEST_LINE = 4000, 200
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class NotAllowedError(InputError):
    """The actor lacks the role, or would be both people of a two-person rule."""


def require(session: Session, role: Role, action: str) -> str:
    """The actor's name. The caller has made sure that they are who they say."""
    user = users.find(session, session.actor)
    if user is None or user.name != session.actor or not user.may(role):
        raise NotAllowedError(f"Only an {role} may {action}, and {session.actor} is not one.")
    return user.name


def optional(text: str | None, what: str, longest: int = LONGEST_COMMENT) -> str:
    text = (text or "").replace("\r\n", "\n").strip()
    if len(text) > longest:
        raise InputError(f"{what} has {len(text):,} characters; the most is {longest:,}.")
    if _UNSTORABLE.search(text):
        raise InputError(f"{what} holds a character that is not text. Type it again.")
    return text


def written(text: str | None, what: str, longest: int = LONGEST_COMMENT) -> str:
    if text := optional(text, what, longest):
        return text
    raise InputError(f"{what} is needed, for the auditors.")


def one_of(value: str, choices: tuple[str, ...], what: str) -> str:
    if value not in choices:
        raise InputError(f"{what} must be one of {', '.join(choices)}; not {value!r:.60}.")
    return value
