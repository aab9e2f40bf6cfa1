"""Passwords, sessions, links and tokens."""

import io
from datetime import timedelta

import pytest

from monitor import clock
from monitor.jobs import access
from monitor.jobs.proof.verify import verify
from monitor.roles import Role, Scope
from monitor.store import log, sign_in_attempts, users, web_sessions
from tests.web.site import PASSWORD, Site, words


def test_a_new_installation_lets_nobody_in(database):
    visitor = Site(database).stranger()
    assert "no default password" in visitor.read("/")
    assert visitor.sign_in("admin", "admin").status_code == 401
    assert visitor.sign_in("admin", "").status_code == 401


def test_signing_in_starts_a_new_session_and_returns_to_the_page(site):
    visitor = site.stranger()
    assert visitor.get("/log?words=a").headers["location"] == "/sign-in?next=%2Flog%3Fwords%3Da"
    visitor.get("/sign-in")
    before = visitor.cookies["monitor_session"]
    response = visitor.sign_in(" Auditor ", next="/log?words=a")
    assert response.headers["location"] == "/log?words=a"
    assert {"HttpOnly", "SameSite=lax"} <= set(response.headers["set-cookie"].split("; "))
    assert visitor.cookies["monitor_session"] != before
    for elsewhere in ("//other.invalid", "https://other.invalid", "/\\other.invalid", "/\t/x"):
        assert visitor.sign_in("auditor", next=elsewhere).headers["location"] == "/"


def test_over_https_the_cookie_is_bound_to_it(site):
    response = site.stranger(base_url="https://testserver").sign_in("auditor")
    assert response.headers["set-cookie"].startswith("__Host-")
    assert "Secure" in response.headers["set-cookie"]
    assert "strict-transport-security" in response.headers


@pytest.mark.parametrize("name", ["auditor", "nobody"])
def test_wrong_passwords_pause_a_name_whether_or_not_it_exists(site, name, monkeypatch):
    visitor = site.stranger()
    assert [visitor.sign_in(name, "wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    assert visitor.sign_in(name.upper()).status_code == 429
    assert visitor.sign_in("analyst").status_code == 303
    later = clock.now() + sign_in_attempts.WINDOW
    monkeypatch.setattr(clock, "now", lambda: later)
    assert visitor.sign_in(name).status_code == (303 if name == "auditor" else 401)


def test_one_address_cannot_try_many_names(site):
    with site.database.session() as session:
        tries = [sign_in_attempts.admit(session, f"n{n}", "here") for n in range(51)]
        assert tries == [True] * 50 + [False]
        assert sign_in_attempts.admit(session, "n50", "there")


def test_sessions_end(site):
    for job, *arguments in [
        (access.sign_out,),
        (access.set_password, "another long password"),
        (access.set_role, Role.analyst),
        (access.set_active, False),
    ]:
        visitor = site.visitor("auditor")
        assert visitor.is_signed_in
        site.call(job, "auditor", *arguments)
        assert not visitor.is_signed_in
    assert site.stranger().sign_in("auditor", "another long password").status_code == 401

    assert not site.visitor("admin", since=clock.now() - web_sessions.IDLE).is_signed_in
    visitor, copy = site.visitor("admin"), site.stranger()
    copy.cookies["monitor_session"] = visitor.cookies["monitor_session"]
    visitor.send_form("/sign-out")
    assert not copy.is_signed_in


def test_a_busy_session_still_ends_after_twelve_hours(site):
    secret, start, alive = site.call(web_sessions.start, "admin"), clock.now(), []
    for step in range(1, 17):
        with site.database.session(now=start + timedelta(minutes=50 * step)) as session:
            alive.append(web_sessions.resume(session, secret))
    assert alive == ["admin"] * 14 + [None] * 2


def test_a_link_works_once_and_is_no_session(site):
    link = site.call(access.sign_in_link, "auditor")
    first, second = site.stranger(), site.stranger()
    second.cookies["monitor_session"] = link.partition("=")[2]
    assert not second.is_signed_in
    scanner = site.stranger()
    opened = scanner.get(link, follow_redirects=True)
    assert "Sign in as auditor" in words(opened)
    assert not scanner.is_signed_in
    assert first.use_link(link).status_code == 303
    assert first.is_signed_in
    assert scanner.send_again(opened).status_code == 401
    assert site.stranger().get(link).status_code == 401


def test_a_password_swapped_in_the_database_does_not_work(site):
    with site.database.session() as session:
        users.keep_password(session, "approver", access._HASHER.hash("a planted password"))
    assert site.stranger().sign_in("approver", "a planted password").status_code == 401


def test_tokens_expire_and_can_be_revoked(site):
    old = site.program(Scope.api, since=clock.now() - timedelta(30))
    assert old.get("/api/models").status_code == 401
    program = site.program(Scope.api)
    assert program.get("/api/models").json() == []
    site.visitor("admin").send_form("/access/tokens/revoke", name="for-api")
    assert program.get("/api/models").status_code == 401


def test_an_admin_manages_access_and_no_secret_is_stored(site):
    admin = site.visitor("admin")
    admin.send_form("/access/users", name="Second", role="analyst", password=PASSWORD)
    admin.send_form("/access/users/change", name="second", change="approver")
    own = admin.send_form("/access/users/change", name="admin", change="approver")
    assert "Another admin must" in words(own)
    made = admin.send_form("/access/tokens", name="bi", scope="api", days=1)
    (token,) = (word for word in words(made).split() if word.startswith("scm_"))
    assert token not in admin.read("/access")

    second = site.stranger()
    second.sign_in("second")
    change = {"new": "a brand new password", "again": "a brand new password"}
    assert second.send_form("/account/password", old="wrong", **change).status_code == 400
    second.send_form("/account/password", old=PASSWORD, **change)
    assert second.sign_in("second", change["new"]).status_code == 303

    events = site.call(log.search, log.Search("second"), 9)
    assert [(event.created_by, event.description) for event in events] == [
        ("second", "Changed the password of second"),
        ("admin", "Changed the role of second from analyst to approver"),
        ("admin", "Added the user second as analyst"),
    ]
    assert verify(site.database).is_sound
    with site.database.session() as session:
        tables = ("users", "tokens", "passwords", "web_sessions", "sign_in_attempts", "events")
        stored = str([session.driver.execute(f"TABLE {table}").fetchall() for table in tables])
    assert "$argon2id$" in stored
    assert not [s for s in (token, PASSWORD, second.cookies["monitor_session"]) if s in stored]


def test_the_commands(cli, database, monkeypatch):
    def typing(text, *arguments, **options):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        return cli(*arguments, **options)

    assert "12 to" in typing("short\n", "user", "add", "chair", status=2).err
    assert "cannot be a name" in typing(PASSWORD, "user", "add", "сhair", status=2).err
    typing(PASSWORD + "\r\n", "user", "add", "chair", "--role", "approver")
    assert "already" in typing(PASSWORD, "user", "add", "CHAIR", status=2).err
    site = Site(database)
    visitor = site.stranger()
    visitor.sign_in("chair")
    listed = {"name": "chair", "role": "approver", "state": "active", "sessions": 1}
    assert cli("user", "list", "--json").json == [listed]
    cli("user", "sign-out", "chair")
    assert not visitor.is_signed_in
    visitor.use_link(cli("user", "link", "chair").out.strip())
    assert visitor.is_signed_in
    cli("user", "disable", "chair")
    assert not site.call(users.has_approver)
    assert "no user named" in cli("user", "role", "nobody", "admin", status=2).err

    header = {"authorization": f"Bearer {cli('token', 'add', 'bi').out.strip()}"}
    assert visitor.get("/api/models", headers=header).status_code == 200
    cli("token", "revoke", "bi")
    assert cli("token", "list", "--json").json[0]["state"] == "revoked"
