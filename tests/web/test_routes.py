"""Every route, as a stranger, as each role and with each kind of token."""

import re

import pytest
from fastapi.routing import APIRoute, iter_route_contexts

from monitor.roles import Role, Scope
from monitor.store.database import Database
from tests.web.site import Site

RUN = "/models/{name}/runs/{month}"
USERS = {"auditor", "analyst", "approver", "admin"}
EVERYONE = USERS | {"stranger", "api", "metrics"}
# Written out, and not read from the app, so that opening a route takes a change here too.
OPENED = [
    (
        EVERYONE,
        """GET /healthz, GET /static/{name}, GET /sign-in, POST /sign-in, GET /sign-in/link,
        POST /sign-in/link, GET /sign-in/sso, GET /sign-in/sso/done""",
    ),
    (
        USERS,
        f"""GET /, GET /api, GET /account, POST /account/password, GET /access, GET /log,
        GET /proof, POST /proof, GET /findings, GET /findings/{{number}}, POST /sign-out,
        GET /models/{{name}}, GET /models/{{name}}/runs, GET /models/{{name}}/data,
        GET /models/{{name}}/terrain, GET /models/{{name}}/breaches, GET /models/{{name}}/findings,
        GET /models/{{name}}/changes, GET /models/{{name}}/sign-offs,
        GET {RUN}, GET {RUN}/compare, GET {RUN}/{{version}}, GET {RUN}/{{version}}/report.pdf,
        GET {RUN}/{{version}}/result.{{form}}, POST {RUN}/{{version}}/replay""",
    ),
    (
        USERS | {"api"},
        f"""GET /api/openapi.json, GET /api/models, GET /api/findings, GET /api/events,
        GET /api/models/{{name}}/runs, GET /api/models/{{name}}/breaches,
        GET /api/models/{{name}}/changes,
        GET /api{RUN}, GET /api{RUN}/report.pdf, GET /api{RUN}/difference""",
    ),
    ({"metrics"}, "GET /metrics"),
    (
        {"analyst", "approver", "admin"},
        f"""POST {RUN}/{{version}}/prepare, POST /models/{{name}}/breaches/acknowledge,
        POST /models/{{name}}/findings, POST /findings/{{number}}/change,
        POST /findings/{{number}}/close, POST /changes/{{number}}/sponsor,
        POST /changes/{{number}}/withdraw""",
    ),
    (
        {"approver"},
        f"""POST {RUN}/{{version}}/approve, POST /models/{{name}}/breaches/accept,
        POST /changes/{{number}}/approve, POST /changes/{{number}}/reject""",
    ),
    (
        {"admin"},
        """POST /access/users, POST /access/users/change, POST /access/tokens,
        POST /access/tokens/revoke""",
    ),
]
WHO_MAY = {route.strip(): who for who, routes in OPENED for route in routes.split(",")}


def address(path):
    return path.format(name="loans", month="2024-06", version=1, number=1, form="json")


def is_stopped(response):
    if response.status_code == 303:
        return response.headers["location"].startswith("/sign-in?next=")
    return response.status_code == 403 or "www-authenticate" in response.headers


def test_each_route_lets_in_only_those_it_is_open_to(site):
    routes = list(iter_route_contexts(site.app.routes))
    # Any other kind, such as a mount, would go round the gate.
    assert all(isinstance(route.original_route, APIRoute) for route in routes)
    served = {f"{method} {route.path}" for route in routes for method in route.methods - {"HEAD"}}
    assert served == set(WHO_MAY)

    visitors = {"stranger": site.stranger()}
    visitors |= {role.value: site.visitor(role) for role in Role}
    visitors |= {scope.value: site.program(scope) for scope in Scope}
    got_in = {route: set() for route in served}
    for who, visitor in visitors.items():
        token = re.search(r'name="csrf" value="(\w+)"', visitor.get("/sign-in").text)[1]
        with visitor:
            for route in sorted(served, key=lambda route: route == "POST /sign-out"):
                method, path = route.split()
                form = {"csrf": token} if method == "POST" else None
                response = visitor.request(method, address(path), data=form)
                assert response.status_code < 500, route
                assert "default-src 'none'" in response.headers["content-security-policy"]
                if not is_stopped(response):
                    got_in[route].add(who)
    assert got_in == WHO_MAY


def test_a_new_route_is_closed_even_to_an_admin(site):
    site.app.get("/new")(lambda: "a secret")
    for visitor in (site.stranger(), site.visitor("admin"), site.program(Scope.api)):
        response = visitor.get("/new")
        assert response.status_code == 403
        assert "a secret" not in response.text


def test_every_form_needs_this_sessions_token(site):
    other = re.search(r'name="csrf" value="(\w+)"', site.visitor("admin").get("/").text)[1]
    visitors = {role: site.visitor(role) for role in ("approver", "admin")}
    for route, who in WHO_MAY.items():
        if route.startswith("POST"):
            visitor = visitors["admin" if "admin" in who else "approver"]
            for form in ({}, {"csrf": other}):
                response = visitor.post(address(route.split()[1]), data=form)
                assert (response.status_code, "form has expired" in response.text) == (403, True)


def test_a_form_from_another_site_is_refused(site):
    visitor = site.visitor("admin")
    visitor.headers["sec-fetch-site"] = "cross-site"
    assert visitor.send_form("/sign-out").status_code == 403
    assert visitor.is_signed_in


@pytest.mark.parametrize("unwell", ["the scheduler", "the database"])
def test_health_fails_with(unwell, database, tmp_path):
    assert Site(database, lambda: True).stranger().get("/healthz").text == "ok"
    gone = Database(f"postgresql:///nothing?host={tmp_path}")
    site = Site(database, lambda: False) if unwell == "the scheduler" else Site(gone)
    assert site.stranger().get("/healthz").status_code == 503
    assert str(tmp_path) not in site.stranger().get("/sign-in").text
