"""Empties the outbox. Mail is recorded as sent only after it has been, so none is lost."""

import logging
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from email.message import EmailMessage
from threading import Event

from monitor.errors import MonitorError
from monitor.jobs import reporting
from monitor.jobs.notify import smtp, webhook
from monitor.jobs.schedule import due
from monitor.store import models, outbox, runs
from monitor.store.database import Database, Lock, Session
from monitor.store.outbox import WEBHOOK, Mail, Outcome

log = logging.getLogger(__name__)


def send_waiting(
    database: Database,
    *,
    now: datetime | None = None,
    actor: str | None = None,
    patient: bool = False,
    refused_too: bool = False,
    stop: Event | None = None,
) -> Counter[Outcome]:
    """Try each waiting recipient once, oldest mail first. `patient` pauses after a failure.

    With no mail server set up, email is left as it is.
    """
    with database.session(actor, now) as session:
        listed = outbox.undelivered(session)
    counts: Counter[Outcome] = Counter()
    down: dict[str, str] = {}  # ways that have failed in this pass, and are not waited for again
    for seen in listed:
        if stop and stop.is_set():
            break
        if seen.state == "refused" and not refused_too:
            continue
        with database.session(actor, now) as session:
            session.lock(Lock.SCHEDULE, -seen.id)
            mail = outbox.get(session, seen.id)
            if mail != seen:  # another process has just tried it
                continue
            wanted = [r for r in mail.recipients if _is_due(session, mail, r, patient, refused_too)]
            for recipient, (outcome, detail) in _deliver(session, mail, wanted, down).items():
                outbox.record(session, mail, recipient, outcome, detail)
                counts[outcome] += 1
                level = logging.INFO if outcome == "sent" else logging.WARNING
                told = f"{mail.model}: mail {mail.id} ({mail.kind}) to {recipient}: {outcome}."
                log.log(level, "%s", f"{told} {detail or ''}".strip())
    return counts


def _is_due(session: Session, mail: Mail, recipient: str, patient: bool, refused_too: bool) -> bool:
    state, tries = mail.state_for(recipient), mail.tries(recipient)
    if state != "waiting":
        return state == "refused" and refused_too
    return not (patient and tries) or due.may_retry(len(tries), tries[-1].created_at, session.now)


def _deliver(session: Session, mail: Mail, wanted: list[str], down: dict[str, str]) -> smtp.Results:
    def by(way: str, recipients: list[str], send: Callable[[], smtp.Results]) -> smtp.Results:
        if way not in down:
            try:
                return send()
            except MonitorError as error:
                down[way] = str(error)
        return dict.fromkeys(recipients, ("deferred", down[way]))

    def email() -> smtp.Results:
        server = smtp.Server.from_environment()
        return server.send(_email(session, server, mail), addresses)

    def post() -> smtp.Results:
        settings = models.get(session, mail.model).spec.notify
        if not settings.webhook_url_env:
            return {WEBHOOK: ("refused", "The model file no longer has a webhook.")}
        webhook.post(settings, outbox.body(session, mail).event)
        return {WEBHOOK: ("sent", None)}

    addresses = [recipient for recipient in wanted if recipient != WEBHOOK]
    # The webhook is first, to keep short the moment in which a crash would repeat the email.
    results = by(f"{WEBHOOK} {mail.model}", [WEBHOOK], post) if WEBHOOK in wanted else {}
    return results | (by("smtp", addresses, email) if addresses and smtp.is_set_up() else {})


def _email(session: Session, server: smtp.Server, mail: Mail) -> EmailMessage:
    body, to = outbox.body(session, mail), [r for r in mail.recipients if r != WEBHOOK]
    message = server.email(to, mail.subject, mail.message_id, mail.created_at, body.text)
    message.add_alternative(body.html, subtype="html")
    if mail.kind in ("report", "restated"):
        model = models.get(session, mail.model)
        run = next(run for run in runs.every(session, model, mail.month) if run.id == mail.run_id)
        pdf, name = runs.report(session, run), reporting.file_name(model, run)
        message.add_attachment(pdf, maintype="application", subtype="pdf", filename=name)
    return message
