"""One's own password and, for an admin, users and tokens."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from monitor.errors import InputError
from monitor.jobs import access
from monitor.roles import Role, Scope
from monitor.store import tokens, users, web_sessions
from monitor.web.gate import allow
from monitor.web.pages.sign_in import check_password
from monitor.web.visit import Text, Visit, Visiting

router = APIRouter()


@router.get("/account")
@allow(Role.auditor)
def account(visit: Visiting) -> Response:
    return visit.page("account", shortest=access.SHORTEST_PASSWORD)


@router.post("/account/password")
@allow(Role.auditor)
def change_password(visit: Visiting, old: Text = "", new: Text = "", again: Text = "") -> Response:
    if new != again:
        raise InputError("The two new passwords differ.")
    if not check_password(visit, visit.user.name, old):
        raise InputError("That is not your current password.")
    with visit.session() as session:
        access.set_password(session, visit.user.name, new)
    return visit.go("/sign-in", "Your password is changed. Sign in with the new one.")


@router.get("/access")
@allow(Role.auditor)
def who_has_access(visit: Visiting) -> Response:
    return _listing(visit)


@router.post("/access/users")
@allow(Role.admin)
def add_user(
    visit: Visiting, role: Annotated[Role, Form()], name: Text = "", password: Text = ""
) -> Response:
    with visit.session() as session:
        user = access.add_user(session, name, role, password or None)
    return visit.go("/access", f"Added {user.name} as {user.role}.")


@router.post("/access/users/change")
@allow(Role.admin)
def change_user(
    visit: Visiting,
    name: Text,
    change: Annotated[Literal["disable", "enable", "sign-out"] | Role, Form()],
) -> Response:
    with visit.session() as session:
        if users.get(session, name).name == visit.user.name:
            raise InputError("Another admin must change your own account.")
        if isinstance(change, Role):
            user = access.set_role(session, name, change)
        elif change == "sign-out":
            user = access.sign_out(session, name)
        else:
            user = access.set_active(session, name, change == "enable")
    return visit.go("/access", f"Changed {user.name}.")


@router.post("/access/tokens")
@allow(Role.admin)
def add_token(
    visit: Visiting, name: Text, scope: Annotated[Scope, Form()], days: Annotated[int, Form()]
) -> Response:
    with visit.session() as session:
        secret = access.add_token(session, name, scope, days)
    return _listing(visit, secret)


@router.post("/access/tokens/revoke")
@allow(Role.admin)
def revoke_token(visit: Visiting, name: Text) -> Response:
    with visit.session() as session:
        access.revoke_token(session, name)
    return visit.go("/access", f"Revoked {name}.")


def _listing(visit: Visit, secret: str = "") -> Response:
    with visit.session() as session:
        return visit.page(
            "access",
            users=users.every(session),
            signed_in=web_sessions.counts(session),
            tokens=tokens.every(session),
            now=session.now,
            roles=list(Role),
            scopes=list(Scope),
            secret=secret,
            shortest=access.SHORTEST_PASSWORD,
        )
