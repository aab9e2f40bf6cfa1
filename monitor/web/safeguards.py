"""What holds for every request and response, whatever its route."""

from fastapi import Request
from fastapi.responses import PlainTextResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.web import gate

LARGEST_FORM = 256 * 1024
_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; font-src 'self'; "
    "img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Safeguards:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if gate.is_secure(request):
                    headers["strict-transport-security"] = "max-age=31536000"
            await send(message)

        return await (_refusal(request) or self._app)(scope, receive, send_with_headers)


def _refusal(request: Request) -> PlainTextResponse | None:
    """A form is read before its sender is known, so its size is settled first."""
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers or not length.isdecimal():
        return PlainTextResponse("Say how long the request is, in Content-Length.", 411)
    if int(length) > LARGEST_FORM:
        return PlainTextResponse("That is too much text for one form. Go back and shorten it.", 413)
    return None
