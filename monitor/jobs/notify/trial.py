"""Proves the settings, by the same ways as real mail but without the outbox."""

import uuid
from collections.abc import Sequence
from email.utils import make_msgid

from monitor import clock
from monitor.errors import InputError
from monitor.jobs.notify import smtp, webhook
from monitor.spec.operations import address
from monitor.store.models import Model

_SUBJECT = "Test from scorecard-monitor"
_TEXT = "This is a test. Reports and alerts from scorecard-monitor will reach you in this way."


def email(to: Sequence[str]) -> smtp.Results:
    """With no one named, to the sender."""
    if not smtp.is_set_up():
        raise InputError("No SMTP server is set up. Set MONITOR_SMTP_URL and MONITOR_MAIL_FROM.")
    server = smtp.Server.from_environment()
    try:
        readers = list(dict.fromkeys(map(address, to))) or [server.sender.addr_spec]
    except ValueError as error:
        raise InputError(f"{error}.") from None
    identity = make_msgid(domain=server.sender.domain)
    return server.send(server.email(readers, _SUBJECT, identity, clock.now(), _TEXT), readers)


def everyone(models: Sequence[Model]) -> smtp.Results:
    results: smtp.Results = {}
    readers = []
    for model in models:
        settings = model.spec.notify
        readers += [*settings.alerts, *settings.reports]
        if settings.webhook_url_env:
            event = {"id": uuid.uuid4().hex, "kind": "test", "model": model.name, "text": _TEXT}
            try:
                webhook.post(settings, event)
                results[f"The webhook of {model.name}"] = "sent", None
            except smtp.Unreachable as error:
                results[f"The webhook of {model.name}"] = "deferred", str(error)
    return results | email(readers) if readers or not results else results
