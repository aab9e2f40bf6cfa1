"""Where browsers find the web app, which behind a proxy is not where it listens."""

import os
import re

from monitor.errors import InputError


def public_url() -> str:
    """With no closing slash; empty if it is not set."""
    url = os.environ.get("MONITOR_WEB_URL", "").strip().rstrip("/")
    if url and not re.fullmatch(r"https?://[^/@?#\s]+", url):
        raise InputError(
            "MONITOR_WEB_URL must look like https://monitor.example.com, with no path."
        )
    return url
