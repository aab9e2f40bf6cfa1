"""Mail, and each try at delivering it. Both only grow, so what waits is derived from them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, func, select, true

from monitor.result.checks import Level
from monitor.result.part import Part
from monitor.store import history
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.tables import models
from monitor.store.tables.operations import deliveries, mail

Kind = Literal["report", "restated", "breach", "early", "no_data", "failing", "refused"]
Outcome = Literal["sent", "deferred", "refused"]
State = Literal["sent", "waiting", "refused", "unaddressed"]
WEBHOOK = "webhook"  # stands among the recipients


class Told(Part):
    """What one email said of one breach."""

    name: str
    subject: str | None
    # `withdrawn`: the full month, or a restatement, no longer shows it.
    # `passed`: it opened and cleared between two emails.
    news: Literal["opened", "worsened", "open", "cleared", "withdrawn", "passed"]
    level: Level
    since: str


@dataclass(frozen=True)
class Delivery:
    created_at: datetime
    recipient: str
    outcome: Outcome
    detail: str | None


@dataclass(frozen=True)
class Mail:
    """One email, without its bodies."""

    id: int
    created_at: datetime
    model_id: int
    model: str
    kind: Kind
    key: str
    month: str | None
    run_id: int | None
    message_id: str
    subject: str
    recipients: list[str]
    breaches: list[Told]
    deliveries: list[Delivery]  # oldest first

    def tries(self, recipient: str) -> list[Delivery]:
        return [delivery for delivery in self.deliveries if delivery.recipient == recipient]

    def state_for(self, recipient: str) -> State:
        outcome = tries[-1].outcome if (tries := self.tries(recipient)) else "deferred"
        return "waiting" if outcome == "deferred" else outcome

    @property
    def state(self) -> State:
        """`sent` only when it has reached everyone."""
        states = set(map(self.state_for, self.recipients))
        worst_first: tuple[State, ...] = ("waiting", "refused", "sent")
        return next((state for state in worst_first if state in states), "unaddressed")


@dataclass(frozen=True)
class Body:
    text: str
    html: str
    event: dict[str, Any]


def every(session: Session, model: Model) -> list[Mail]:
    """Oldest first."""
    return _read(session, mail.c.model_id == model.id)


def get(session: Session, number: int) -> Mail | None:
    return next(iter(_read(session, mail.c.id == number)), None)


def undelivered(session: Session) -> list[Mail]:
    """Of all models, the mail that some recipient has not been sent."""
    reached = select(func.count(deliveries.c.recipient.distinct())).where(
        deliveries.c.mail_id == mail.c.id, deliveries.c.outcome == "sent"
    )
    short = reached.correlate(mail).scalar_subquery() < func.json_array_length(mail.c.recipients)
    return _read(session, short)


def everything(session: Session) -> list[Mail]:
    return _read(session, true())


def body(session: Session, message: Mail) -> Body:
    query = select(*mail.c["text", "html", "event"]).filter_by(id=message.id)
    return Body(*session.connection.execute(query).one())


def has(session: Session, model: Model, key: str) -> bool:
    query = select(mail.c.id).filter_by(model_id=model.id, key=key)
    return session.connection.scalar(query) is not None


def record(
    session: Session, message: Mail, recipient: str, outcome: Outcome, detail: str | None
) -> None:
    history.append(
        session,
        deliveries,
        f"Mail {message.id} to {recipient}: {outcome}",
        model_id=message.model_id,
        mail_id=message.id,
        recipient=recipient,
        outcome=outcome,
        detail=detail,
    )


def _read(session: Session, where: ColumnElement[bool]) -> list[Mail]:
    names = ("id", "created_at", "model_id", "kind", "key", "month", "run_id", "message_id")
    query = select(
        *mail.c[(*names, "subject", "recipients", "breaches")], models.c.name.label("model")
    )
    rows = session.connection.execute(
        query.join_from(mail, models).where(where).order_by(mail.c.id)
    ).all()
    tried = defaultdict(list)
    tries = select(*deliveries.c["mail_id", "created_at", "recipient", "outcome", "detail"])
    tries = tries.where(deliveries.c.mail_id == func.any([row.id for row in rows]))
    for number, *delivery in (
        session.connection.execute(tries.order_by(deliveries.c.id)) if rows else ()
    ):
        tried[number].append(Delivery(*delivery))
    found = []
    for row in rows:
        values = row._asdict()
        values["breaches"] = list(map(Told.model_validate, row.breaches))
        found.append(Mail(**values, deliveries=tried[row.id]))
    return found
