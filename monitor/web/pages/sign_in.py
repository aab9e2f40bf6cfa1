"""Signing in, by password, by a one-time link or through a provider, and signing out."""

import re
import secrets
from threading import BoundedSemaphore

from fastapi import APIRouter, HTTPException, Response
from starlette.concurrency import run_in_threadpool

from monitor.jobs import access
from monitor.roles import Role
from monitor.store import sign_in_attempts, users, web_sessions
from monitor.store.users import User
from monitor.web import gate
from monitor.web.gate import allow
from monitor.web.single_sign_on import CALLBACK, Provider, Vouched
from monitor.web.visit import Text, Visit, Visiting

router = APIRouter()
_hashing = BoundedSemaphore(4)  # each check of a password takes 64 MB
_SPENT = "That link has been used, or is over an hour old."


@router.get("/sign-in")
@allow(everyone=True)
def form(visit: Visiting, next: str = "/") -> Response:
    return _form(visit, 200, next)


@router.post("/sign-in")
@allow(everyone=True)
def by_password(
    visit: Visiting, name: Text = "", password: Text = "", next: Text = "/"
) -> Response:
    if user := check_password(visit, name, password):
        return _enter(visit, user.name, next)
    return _form(visit, 401, next, name, "That name and password do not match an active user.")


@router.get("/sign-in/link")
@allow(everyone=True)
def link_form(visit: Visiting, secret: str = "") -> Response:
    """Previews and mail scanners fetch links, so only this page's button spends one."""
    with visit.session() as session:
        name = web_sessions.link_holder(session, secret)
    if name is None:
        return _form(visit, 401, problem=_SPENT)
    return _form(visit, 200, name=name, link=secret)


@router.post("/sign-in/link")
@allow(everyone=True)
def by_link(visit: Visiting, secret: Text = "") -> Response:
    with visit.session() as session:
        name = web_sessions.end(session, secret, "link")
    return _enter(visit, name, "/") if name else _form(visit, 401, problem=_SPENT)


@router.get("/sign-in/sso")
@allow(everyone=True)
async def to_provider(visit: Visiting) -> Response:
    secret = secrets.token_urlsafe(32)
    response = visit.go(await _provider(visit).start(secret))
    gate.set_cookie(visit.request, response, secret, "sso")
    return response


@router.get(CALLBACK)
@allow(everyone=True)
async def from_provider(visit: Visiting, state: str = "", code: str = "") -> Response:
    vouched = await _provider(visit).finish(gate.cookie(visit.request, "sso"), state, code)
    response = await run_in_threadpool(_enter_vouched, visit, vouched)
    gate.set_cookie(visit.request, response, "", "sso")
    return response


@router.post("/sign-out")
@allow(Role.auditor)
def sign_out(visit: Visiting) -> Response:
    with visit.session() as session:
        web_sessions.end(session, gate.cookie(visit.request))
    response = visit.go("/sign-in", "You are signed out.")
    gate.set_cookie(visit.request, response, "")
    return response


def check_password(visit: Visit, name: str, password: str) -> User | None:
    client = visit.request.client
    with visit.session() as session:
        admitted = sign_in_attempts.admit(session, name, client.host if client else "")
    if not admitted:
        wait = sign_in_attempts.WINDOW.seconds
        message = f"There have been too many wrong passwords. Try again in {wait // 60} minutes."
        raise HTTPException(429, message, {"retry-after": str(wait)})
    with _hashing, visit.session() as session:
        if user := access.authenticate(session, name, password):
            sign_in_attempts.forget(session, name)
    return user


def _provider(visit: Visit) -> Provider:
    provider: Provider | None = visit.request.app.state.provider
    if provider is None:
        raise HTTPException(404, "Single sign-on is not set up.")
    return provider


def _enter_vouched(visit: Visit, vouched: Vouched) -> Response:
    with visit.session() as session:
        user = access.identify(session, vouched.name, vouched.identity)
    if user is None:
        return _form(visit, 403, problem=f"{vouched.name} has no access here. Ask an admin.")
    return _enter(visit, user.name, "/")


def _enter(visit: Visit, name: str, next: str) -> Response:
    with visit.session() as session:
        web_sessions.end(session, gate.cookie(visit.request))
        secret = web_sessions.start(session, name)
    is_ours = re.fullmatch(r"/(?!/)[\w/.%?&=+~-]*", next, re.ASCII)
    response = visit.go(next if is_ours else "/")
    gate.set_cookie(visit.request, response, secret)
    return response


def _form(
    visit: Visit, status: int, next: str = "/", name: str = "", problem: str = "", link: str = ""
) -> Response:
    # A stranger's cookie only backs this form. Signing in replaces it.
    secret = gate.cookie(visit.request) or secrets.token_urlsafe(32)
    with visit.session() as session:
        nobody = not users.every(session)
    response = visit.page(
        "sign_in",
        status,
        csrf=gate.derive(secret, "csrf"),
        next=next,
        name=name,
        problem=problem,
        link=link,
        nobody=nobody,
        has_provider=visit.request.app.state.provider is not None,
    )
    gate.set_cookie(visit.request, response, secret)
    return response
