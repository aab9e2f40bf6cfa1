"""OpenID Connect's code flow, with PKCE. The provider says who someone is, never their role."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from monitor.errors import InputError, MonitorError
from monitor.web.address import public_url
from monitor.web.gate import derive

log = logging.getLogger(__name__)
CALLBACK = "/sign-in/sso/done"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Vouched:
    name: str
    identity: str


class Provider:
    """`secret` is one browser's, for one attempt. The state, nonce and verifier follow from it."""

    def __init__(self, issuer: str, client_id: str, client_secret: str, claim: str) -> None:
        from authlib.integrations.starlette_client import OAuth

        self._issuer, self._claim = issuer, claim
        self._client: Any = OAuth().register(
            "provider",
            client_id=client_id,
            client_secret=client_secret,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256"},
        )

    @classmethod
    def from_environment(cls) -> Self | None:
        names = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
        issuer, client_id, secret = (os.environ.get(f"MONITOR_OIDC_{name}", "") for name in names)
        if not (issuer or client_id or secret):
            return None
        if not (issuer and client_id and secret and public_url()):
            raise InputError(
                "Single sign-on needs MONITOR_OIDC_ISSUER, MONITOR_OIDC_CLIENT_ID, "
                "MONITOR_OIDC_CLIENT_SECRET and MONITOR_WEB_URL."
            )
        if urlsplit(issuer).scheme != "https" and urlsplit(issuer).hostname not in _LOOPBACK:
            raise InputError("MONITOR_OIDC_ISSUER must begin with https://")
        return cls(issuer, client_id, secret, os.environ.get("MONITOR_OIDC_CLAIM") or "email")

    async def start(self, secret: str) -> str:
        """Where to send the browser."""
        with _talking():
            made = await self._client.create_authorization_url(
                public_url() + CALLBACK,
                state=derive(secret, "state"),
                nonce=derive(secret, "nonce"),
                code_verifier=derive(secret, "verifier"),
            )
        return str(made["url"])

    async def finish(self, secret: str, state: str, code: str) -> Vouched:
        if not secret or state != derive(secret, "state"):
            raise InputError("That sign-in was not begun in this browser. Try again.")
        if not code:
            raise InputError("The sign-on provider did not let you in.")
        with _talking():
            token = await self._client.fetch_access_token(
                public_url() + CALLBACK, code=code, code_verifier=derive(secret, "verifier")
            )
            issued_by = {"iss": {"essential": True, "values": [self._issuer]}}
            claims = await self._client.parse_id_token(token, derive(secret, "nonce"), issued_by)
        if not claims or not isinstance(name := claims.get(self._claim), str):
            raise InputError(f"The sign-on provider did not say what your {self._claim} is.")
        if self._claim == "email" and claims.get("email_verified") not in (True, "true"):
            raise InputError("The sign-on provider has not verified your email address.")
        return Vouched(name, f"{self._issuer} {claims['sub']}")


@contextmanager
def _talking() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from httpx2 import HTTPError

    try:
        yield
    except AuthlibBaseError as error:
        log.warning("Single sign-on was refused: %r", str(error))
        raise InputError("The sign-on provider's answer was not accepted. Try again.") from error
    except (HTTPError, ValueError) as error:
        raise MonitorError(f"The sign-on provider failed: {error}") from error
