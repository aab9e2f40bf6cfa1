"""Things to put right, each with an owner and a date."""

from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any, Literal, get_args

from sqlalchemy import func, select

from monitor import clock
from monitor.errors import InputError
from monitor.jobs.governance import breaches, rules
from monitor.jobs.governance.breaches import Key
from monitor.result.governance import Severity
from monitor.roles import Role
from monitor.store import history, models, tables
from monitor.store.database import Lock, Session
from monitor.store.models import Model
from monitor.store.tables.governance import findings

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
Step = Literal["raised", "changed", "closed"]


@dataclass(frozen=True)
class Entry:
    """A finding as one step left it."""

    step: Step
    owner: str
    severity: Severity
    due: date
    comment: str  # on closing, the evidence
    created_at: datetime
    created_by: str


@dataclass(frozen=True)
class Finding:
    number: int  # counted over all models
    model: str
    title: str
    breach: Key | None
    entries: list[Entry]  # oldest first

    @property
    def latest(self) -> Entry:
        return self.entries[-1]

    @property
    def original_due(self) -> date:
        return self.entries[0].due

    @property
    def is_open(self) -> bool:
        return self.latest.step != "closed"

    def state(self, today: date) -> Literal["open", "overdue", "closed"]:
        return "closed" if not self.is_open else "overdue" if self.latest.due < today else "open"


def every(session: Session, model: Model | None = None) -> list[Finding]:
    """Oldest first; with no model, of them all."""
    query = select(findings, tables.models.c.name.label("model")).join_from(findings, tables.models)
    if model:
        query = query.where(findings.c.model_id == model.id)
    found: dict[int, Finding] = {}
    for row in session.connection.execute(query.order_by(findings.c.id)):
        breach = Key(row.name, row.subject, row.since) if row.name else None
        finding = found.setdefault(
            row.number, Finding(row.number, row.model, row.title, breach, [])
        )
        finding.entries.append(Entry(*(getattr(row, field.name) for field in fields(Entry))))
    return list(found.values())


def get(session: Session, number: int) -> Finding:
    for finding in every(session):
        if finding.number == number:
            return finding
    raise InputError(f"There is no finding {number}. See them with: monitor finding list")


def add(
    session: Session,
    name: str,
    title: str,
    owner: str,
    severity: str,
    due: date,
    comment: str | None = None,
    breach: Key | None = None,
) -> Finding:
    rules.require(session, Role.analyst, "raise a finding")
    model = models.hold(session, name)
    key = breaches.find(session, model, *breach).key if breach else None
    title = rules.written(title, "A title", rules.LONGEST_LINE)
    _refuse_if_past(session, model, due)
    session.lock(Lock.CHAIN)
    number = (session.connection.scalar(select(func.max(findings.c.number))) or 0) + 1
    finding = Finding(number, name, title, key, [])
    comment = rules.optional(comment, "The comment")
    return _append(session, model, finding, "raised", owner, severity, due, comment)


def change(
    session: Session,
    number: int,
    comment: str | None,
    *,
    owner: str | None = None,
    severity: str | None = None,
    due: date | None = None,
) -> Finding:
    """More time, or a lower severity, is an approver's to give."""
    rules.require(session, Role.analyst, "change a finding")
    model, finding = _hold(session, number)
    was = finding.latest
    owner, severity, due = owner or was.owner, severity or was.severity, due or was.due
    if due != was.due:
        _refuse_if_past(session, model, due)
    if due > was.due or severity in SEVERITIES[: SEVERITIES.index(was.severity)]:
        rules.require(session, Role.approver, "put off a finding or lower its severity")
    comment = rules.written(comment, "A comment")
    return _append(session, model, finding, "changed", owner, severity, due, comment)


def close(session: Session, number: int, evidence: str | None) -> Finding:
    rules.require(session, Role.analyst, "close a finding")
    model, finding = _hold(session, number)
    was, evidence = finding.latest, rules.written(evidence, "Evidence")
    return _append(session, model, finding, "closed", was.owner, was.severity, was.due, evidence)


def _hold(session: Session, number: int) -> tuple[Model, Finding]:
    model = models.hold(session, get(session, number).model)
    finding = get(session, number)
    if not finding.is_open:
        raise InputError(f"Finding {number} is closed. If the matter is back, raise a new one.")
    return model, finding


def _refuse_if_past(session: Session, model: Model, due: date) -> None:
    if due < clock.today(model.spec, session.now):
        raise InputError(f"{due} has passed. Give a due date that is to come.")


def _append(
    session: Session,
    model: Model,
    finding: Finding,
    step: Step,
    owner: str,
    severity: str,
    due: date,
    comment: str,
) -> Finding:
    breach: dict[str, Any] = finding.breach._asdict() if finding.breach else {}
    history.append(
        session,
        findings,
        f"{step.capitalize()} finding {finding.number}: {finding.title}",
        model_id=model.id,
        number=finding.number,
        title=finding.title,
        owner=rules.written(owner, "An owner", rules.LONGEST_LINE),
        severity=rules.one_of(severity, SEVERITIES, "The severity"),
        due=due,
        step=step,
        comment=comment,
        **breach,
    )
    return get(session, finding.number)
