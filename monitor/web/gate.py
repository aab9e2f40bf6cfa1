"""Who gets past. Every request comes through `admit`, and a route with no rule is closed."""

import hmac
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from fastapi import HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from monitor.roles import Role, Scope
from monitor.store import tokens, users, web_sessions
from monitor.store.database import Database
from monitor.store.users import User
from monitor.web.address import public_url

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Rule:
    role: Role | None = None
    token: Scope | None = None
    everyone: bool = False


_rules: dict[object, Rule] = {}


def allow(
    role: Role | None = None, *, token: Scope | None = None, everyone: bool = False
) -> Callable[[Endpoint], Endpoint]:
    """Open a route to a role, to tokens of a scope, or to everyone."""

    def register(endpoint: Endpoint) -> Endpoint:
        _rules[endpoint] = Rule(role, token, everyone)
        return endpoint

    return register


async def admit(request: Request) -> None:
    rule = _rules.get(request.scope["endpoint"])
    if rule is None:
        raise HTTPException(403, "This address is closed.")
    reading = request.method in ("GET", "HEAD")
    fields = [] if reading else (await request.form()).multi_items()
    if _is_from_our_page(request):  # another site must not put words on our refusal
        request.state.sent = {name: _UNSTORABLE.sub("\ufffd", str(text)) for name, text in fields}
    if not rule.everyone:
        await run_in_threadpool(_check_visitor, request, rule, reading)
    given = [*request.path_params.items(), *request.query_params.multi_items(), *fields]
    if any(not isinstance(text, str) or _UNSTORABLE.search(text) for _, text in given):
        raise HTTPException(400, "That is not text that can be stored or searched for.")
    if not reading:
        _check_origin(request, str(dict(fields).get("csrf", "")))
    request.state.admitted = True


def _check_visitor(request: Request, rule: Rule, reading: bool) -> None:
    database: Database = request.app.state.database
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if rule.token and scheme.lower() == "bearer":
        with database.session() as session:
            token = tokens.find(session, bearer.strip())
        if token is None:
            raise _unknown("The token is unknown, expired or revoked.")
        if token.scope != rule.token:
            raise HTTPException(403, f"This needs a token with the scope {rule.token}.")
        return
    user = request.state.user = _signed_in(database, cookie(request)) if rule.role else None
    if user is None or rule.role is None:
        if rule.token:
            raise _unknown("Send a token in the header: Authorization: Bearer TOKEN")
        back = f"{quote(request.url.path)}?{request.url.query}".rstrip("?") if reading else "/"
        raise HTTPException(303, headers={"location": f"/sign-in?{urlencode({'next': back})}"})
    if not user.may(rule.role):
        raise HTTPException(403, f"This needs the role {rule.role}, and yours is {user.role}.")


def _unknown(message: str) -> HTTPException:
    return HTTPException(401, message, {"www-authenticate": "Bearer"})


def _signed_in(database: Database, secret: str) -> User | None:
    with database.session() as session:
        name = web_sessions.resume(session, secret) if secret else None
        user = users.find(session, name) if name else None
    return user if user and user.active else None


def _is_from_our_page(request: Request) -> bool:
    return request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")


def _check_origin(request: Request, sent: str) -> None:
    secret, ours = cookie(request), _is_from_our_page(request)
    if not (
        ours and secret and hmac.compare_digest(sent.encode(), derive(secret, "csrf").encode())
    ):
        raise HTTPException(403, "The form has expired. Go back, reload the page and try again.")


def derive(secret: str, purpose: str) -> str:
    """A value that only the holder of the secret can make, and that does not give it away."""
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()


def is_secure(request: Request) -> bool:
    return request.url.scheme == "https" or public_url().startswith("https:")


def _cookie_name(request: Request, name: str) -> str:
    """With this prefix, browsers let no neighbouring host set it."""
    return f"{'__Host-' if is_secure(request) else ''}monitor_{name}"


def cookie(request: Request, name: str = "session") -> str:
    return request.cookies.get(_cookie_name(request, name), "")


def set_cookie(request: Request, response: Response, value: str, name: str = "session") -> None:
    """An empty value removes it."""
    response.set_cookie(
        _cookie_name(request, name),
        value,
        max_age=None if value else 0,
        secure=is_secure(request),
        httponly=True,
        samesite="lax",
    )
