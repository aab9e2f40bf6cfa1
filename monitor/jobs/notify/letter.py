"""What an email says, apart from its form, and how it gets into the outbox."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from monitor.report.formats import clip, printable
from monitor.result.checks import Light
from monitor.store import history, outbox
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.runs import Run
from monitor.store.tables.operations import mail

_SUBJECT_ROOM = 180
_TITLE_ROOM = 60


@dataclass(frozen=True)
class Item:
    title: str
    light: Light | None = None
    value: str = ""
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Section:
    """It is left out if it is empty."""

    heading: str
    items: Sequence[Item] = ()
    paragraphs: Sequence[str] = ()
    command: str = ""


@dataclass(frozen=True)
class Letter:
    subject: str
    eyebrow: str
    light: Light | None
    lead: str
    sections: Sequence[Section]


def title(model: Model) -> str:
    return clip(" ".join(printable(model.spec.title or model.name).split()), _TITLE_ROOM)


def queue(
    session: Session,
    model: Model,
    kind: outbox.Kind,
    key: str,
    letter: Letter,
    recipients: Iterable[str],
    *,
    month: str | None = None,
    run: Run | None = None,
    breaches: Sequence[outbox.Told] = (),
) -> None:
    """Call it inside `speaking`, holding the model's lock."""
    from monitor.report.templating import environment

    number, head = history.head(session)
    shown = {"letter": letter, "title": title(model), "model": model.name}
    shown["language"] = model.spec.language
    text, html = (
        environment().get_template(f"email/letter.{form}").render(shown, number=number, head=head)
        for form in ("txt", "html")
    )
    subject, identity = clip(printable(letter.subject), _SUBJECT_ROOM), uuid.uuid4().hex
    month, told = run.month if run else month, [each.model_dump() for each in breaches]
    hook = [outbox.WEBHOOK] if model.spec.notify.webhook_url_env else []
    event = {
        "id": identity,
        "kind": kind,
        "created_at": session.now.isoformat(),
        "model": model.name,
        "month": month,
        "version": run.version if run else None,
        "status": run.status if run else None,
        "subject": subject,
        # Chat services show this key, and take <...> in it for a mention or a link.
        "text": f"{subject}\n{printable(letter.lead)}".translate({60: "‹", 62: "›"}),
        "breaches": told,
        "history": {"number": number, "hash": head},
    }
    history.append(
        session,
        mail,
        f"Queued the email: {subject}",
        model_id=model.id,
        kind=kind,
        key=key,
        month=month,
        run_id=run.id if run else None,
        breaches=told,
        recipients=[*dict.fromkeys(recipients), *hook],
        message_id=f"<{identity}@scorecard-monitor.invalid>",
        subject=subject,
        text=text,
        html=html,
        event=event,
    )
