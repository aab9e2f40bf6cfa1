"""Posts an event as JSON, signed so that its receiver can tell who sent it."""

import hmac
import json
import logging
import os
from typing import Any

from monitor import clock
from monitor.jobs.notify.smtp import TIMEOUT_SECONDS, Unreachable, is_loopback
from monitor.spec.operations import Notify


def post(settings: Notify, event: dict[str, Any]) -> None:
    """A chat service's URL is itself a secret, so no message shows it."""
    import httpx2 as httpx

    logging.getLogger(httpx.__name__).setLevel(logging.WARNING)  # it logs each URL
    variable, secret = settings.webhook_url_env or "", settings.webhook_secret_env or ""
    for name in (variable, secret):
        if not os.environ.get(name):
            raise Unreachable(f"The environment variable {name} is not set.")
    body, moment = json.dumps(event).encode(), str(int(clock.now().timestamp()))
    signature = hmac.new(os.environ[secret].encode(), f"{moment}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "X-Monitor-Timestamp": moment,
        "X-Monitor-Signature": f"sha256={signature.hexdigest()}",
    }
    try:
        url = httpx.URL(os.environ[variable].strip())
        local = is_loopback(url.host)
        if url.scheme != "https" and not (url.scheme == "http" and local):
            raise Unreachable(f"{variable} must be an https:// URL.")
        with httpx.stream(
            "POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=not local
        ) as response:
            if not response.is_success:
                raise Unreachable(f"The webhook answered {response.status_code}.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unreachable(f"The webhook could not be reached: {type(error).__name__}.") from None
