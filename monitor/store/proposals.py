"""Changes of model file or baseline that wait for a second person, and what became of them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, select, true

from monitor.errors import InputError
from monitor.result.governance import ChangeKind
from monitor.store import history
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.tables import models
from monitor.store.tables.governance import proposal_steps, proposals

StepKind = Literal["sponsored", "approved", "rejected", "withdrawn", "superseded"]
NOUNS: dict[ChangeKind, str] = {"model_file": "model file", "baseline": "baseline"}


@dataclass(frozen=True)
class Step:
    step: StepKind
    comment: str | None
    version: int | None
    created_at: datetime
    created_by: str


@dataclass(frozen=True)
class Proposal:
    id: int
    model_id: int
    model: str
    kind: ChangeKind
    reason: str
    replaces: int
    content: dict[str, Any]
    created_at: datetime
    created_by: str  # may be an operating-system account, which proves nothing
    steps: list[Step]

    @property
    def sponsor(self) -> str | None:
        """The user who answers for it."""
        return next((step.created_by for step in self.steps if step.step == "sponsored"), None)

    @property
    def decision(self) -> Step | None:
        return next((step for step in self.steps if step.step != "sponsored"), None)

    @property
    def state(self) -> StepKind | Literal["pending"]:
        return self.decision.step if self.decision else "pending"


def every(session: Session, model: Model | None = None) -> list[Proposal]:
    """Oldest first; with no model, of them all."""
    return _read(session, proposals.c.model_id == model.id if model else true())


def pending(session: Session, model: Model | None = None) -> list[Proposal]:
    return [proposal for proposal in every(session, model) if proposal.decision is None]


def waiting(session: Session, model: Model, kind: ChangeKind) -> Proposal | None:
    """A model has at most one of each kind."""
    return next((each for each in pending(session, model) if each.kind == kind), None)


def get(session: Session, number: int) -> Proposal:
    for proposal in _read(session, proposals.c.id == number) if 0 < number < 2**31 else ():
        return proposal
    raise InputError(f"There is no proposal {number}. See them with: monitor change list")


def add(
    session: Session,
    model: Model,
    kind: ChangeKind,
    reason: str,
    replaces: int,
    content: dict[str, Any],
) -> Proposal:
    """The caller holds the model's lock. Proposing the same again adds nothing."""
    earlier = waiting(session, model, kind)
    if earlier and (earlier.reason, earlier.content) == (reason, content):
        return earlier
    supersede(session, model, kind)
    row = history.append(
        session,
        proposals,
        f"Proposed a new {NOUNS[kind]}: {reason}",
        model_id=model.id,
        kind=kind,
        reason=reason,
        replaces=replaces,
        content=content,
    )
    return get(session, row.id)


def supersede(session: Session, model: Model, kind: ChangeKind) -> None:
    if earlier := waiting(session, model, kind):
        record(session, earlier, "superseded")


def record(
    session: Session,
    proposal: Proposal,
    step: StepKind,
    comment: str | None = None,
    version: int | None = None,
) -> Proposal:
    history.append(
        session,
        proposal_steps,
        f"Proposal {proposal.id}, of a new {NOUNS[proposal.kind]}, was {step}"
        + (f": {comment}" if comment else ""),
        model_id=proposal.model_id,
        proposal_id=proposal.id,
        step=step,
        comment=comment,
        version=version,
    )
    return get(session, proposal.id)


def _read(session: Session, where: ColumnElement[bool]) -> list[Proposal]:
    names = ("proposal_id", "step", "comment", "version", "created_at", "created_by")
    taken = select(*proposal_steps.c[names]).join_from(proposal_steps, proposals).where(where)
    steps = defaultdict(list)
    for number, *step in session.connection.execute(taken.order_by(proposal_steps.c.id)):
        steps[number].append(Step(*step))
    query = select(proposals, models.c.name.label("model")).join_from(proposals, models)
    rows = session.connection.execute(query.where(where).order_by(proposals.c.id))
    return [Proposal(**row._asdict(), steps=steps[row.id]) for row in rows]
