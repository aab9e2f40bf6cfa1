"""Turns a failure into a page, or into JSON for a program."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from monitor.errors import InputError, MonitorError
from monitor.web.visit import Visit

log = logging.getLogger(__name__)
_TITLES = {400: "That could not be done", 403: "Not allowed", 404: "Not found"}
_WRITTEN = ("title", "comment", "evidence")  # the fields that take time to fill in


def install(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, MonitorError):
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        problems = (f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors())
        status, message = 400, " ".join(problems)
    elif isinstance(error, InputError):
        status, message = 400, str(error)
    else:
        log.error("%r failed. %s", request.url.path, error)
        # It may name the database's host, which is not for a stranger.
        known = getattr(request.state, "user", None)
        status, message = 503, str(error) if known else "The service's log says what went wrong."
    sent: dict[str, str] = getattr(request.state, "sent", {})
    written = [sent[name] for name in _WRITTEN if sent.get(name, "").strip()]
    if status == 303 and written:  # the way to the sign-in page would lose it
        status, message, headers = 403, "Your session has ended. Sign in again.", None
    response: Response
    if status == 303:
        response = Response(status_code=status)
    elif request.url.path.startswith(("/api/", "/metrics")):
        response = JSONResponse({"detail": message}, status)
    else:
        response = Visit(request).page(
            "failure",
            status,
            title=_TITLES.get(status, HTTPStatus(status).phrase),
            message=message,
            written=written,
            # Only a form that passed the gate comes back with a token, ready to be sent again.
            sent=sent if hasattr(request.state, "admitted") else {},
        )
    response.headers.update(headers or {})
    return response
