"""One request, as a page sees it: who is asking, the database, and ways to answer."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, Form, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment

from monitor.errors import InputError
from monitor.jobs.governance.findings import SEVERITIES
from monitor.jobs.governance.sign_off import OPINIONS
from monitor.report.formats import ABSENT
from monitor.report.templating import environment
from monitor.store import models, runs
from monitor.store.database import Database, Session
from monitor.store.models import Model
from monitor.store.runs import Run
from monitor.store.users import User
from monitor.web import assets, gate
from monitor.web.standings import Row


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.database: Database = request.app.state.database

    @property
    def user(self) -> User:
        """Of a route that is open to a role."""
        signed_in: User = self.request.state.user
        return signed_in

    @property
    def _user_if_any(self) -> User | None:
        return getattr(self.request.state, "user", None)

    def session(self) -> AbstractContextManager[Session]:
        return self.database.session(self.user.name if self._user_if_any else "web")

    def standings(self) -> list[Row]:
        with self.session() as session:
            rows: list[Row] = self.request.app.state.standings.read(session)
        return rows

    def page(self, template: str, status: int = 200, /, **shown: Any) -> HTMLResponse:
        notice = unquote(gate.cookie(self.request, "notice"))
        frame = {
            "user": self._user_if_any,
            "csrf": gate.derive(gate.cookie(self.request), "csrf"),
            "here": self.request.url.path,
            "notice": notice,
        }
        html = _templates().get_template(f"web/{template}.html").render(frame | shown)
        response = HTMLResponse(html, status)
        if notice:
            gate.set_cookie(self.request, response, "", "notice")
        return response

    def go(self, path: str, notice: str = "") -> RedirectResponse:
        """After a form, so that reloading does not send it again."""
        response = RedirectResponse(path, 303)
        if notice:
            gate.set_cookie(self.request, response, quote(notice), "notice")
        return response


Visiting = Annotated[Visit, Depends(Visit)]
Text = Annotated[str, Form()]


@contextmanager
def or_not_found() -> Iterator[None]:
    """For looking up what an address names."""
    try:
        yield
    except InputError as error:
        raise HTTPException(404, str(error)) from None


def find_model(session: Session, name: str) -> Model:
    with or_not_found():
        return models.get(session, name)


def find_run(session: Session, model: Model, month: str | None, version: int | None) -> Run:
    with or_not_found():
        return runs.get(session, model, month, version)


def run_path(name: str, month: str, version: int | None = None) -> str:
    return f"/models/{name}/runs/{month}" + (f"/{version}" if version else "")


def download(content: bytes, media_type: str, file_name: str) -> Response:
    headers = {"content-disposition": f"attachment; filename*=utf-8''{quote(file_name)}"}
    return Response(content, media_type=media_type, headers=headers)


def _moment(when: datetime | None) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M}" if when else ABSENT


def _query(**values: object) -> str:
    return "?" + urlencode({name: value for name, value in values.items() if value})


@cache
def _templates() -> Environment:
    """The report's environment, with what pages need besides."""
    jinja = environment().overlay()
    jinja.globals = {
        **jinja.globals,
        "asset": assets.url,
        "query": _query,
        "run_path": run_path,
        "opinions": OPINIONS,
        "severities": SEVERITIES,
    }
    jinja.filters = {**jinja.filters, "moment": _moment}
    return jinja
