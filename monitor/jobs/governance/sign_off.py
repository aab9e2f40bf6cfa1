"""Two people sign one version of a month's report, each bound to the hash of its PDF."""

import hashlib
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import select

from monitor.errors import InputError
from monitor.jobs import reporting
from monitor.jobs.governance import rules
from monitor.roles import Role
from monitor.store import history, models, runs
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.runs import Run
from monitor.store.tables.governance import signatures

Opinion = Literal["keep", "conditions", "recalibrate", "rebuild"]
Step = Literal["prepared", "approved"]
OPINIONS: dict[Opinion, str] = {
    "keep": "Keep in use",
    "conditions": "Keep, with conditions",
    "recalibrate": "Recalibrate",
    "rebuild": "Rebuild or withdraw",
}


@dataclass(frozen=True)
class Signature:
    run_id: int
    step: Step
    opinion: Opinion
    comment: str
    pdf_sha256: str
    created_at: datetime
    created_by: str


@dataclass(frozen=True)
class SignOff:
    prepared: Signature | None = None
    approved: Signature | None = None

    @property
    def state(self) -> Literal["unsigned", "prepared", "approved"]:
        return "approved" if self.approved else "prepared" if self.prepared else "unsigned"


def every(session: Session, model: Model | None = None) -> dict[int, SignOff]:
    """By run id, for the runs that someone has signed; with no model, of them all."""
    query = select(*signatures.c[tuple(field.name for field in fields(Signature))])
    found: dict[int, dict[str, Signature]] = {}
    for row in session.connection.execute(query.filter_by(model_id=model.id) if model else query):
        found.setdefault(row.run_id, {})[row.step] = Signature(*row)
    return {run_id: SignOff(**steps) for run_id, steps in found.items()}


def of(session: Session, model: Model, run: Run) -> SignOff:
    return every(session, model).get(run.id, SignOff())


def prepare(
    session: Session,
    name: str,
    month: str,
    version: int | None,
    opinion: str,
    comment: str | None,
    pdf_sha256: str | None = None,
) -> SignOff:
    """`pdf_sha256` is that of the copy which the signer read, if it is known."""
    rules.require(session, Role.analyst, "prepare a sign-off")
    model, run, signed = _hold(session, name, month, version)
    if signed.prepared:
        raise InputError(f"{signed.prepared.created_by} has already prepared this sign-off.")
    return _sign(session, model, run, "prepared", opinion, comment, pdf_sha256)


def approve(
    session: Session,
    name: str,
    month: str,
    version: int | None,
    opinion: str,
    comment: str | None,
    pdf_sha256: str | None = None,
) -> SignOff:
    """The approver gives an opinion of their own, which may differ from the preparer's."""
    user = rules.require(session, Role.approver, "approve a sign-off")
    model, run, signed = _hold(session, name, month, version)
    if signed.approved:
        raise InputError(f"{signed.approved.created_by} has already approved this sign-off.")
    if signed.prepared is None:
        raise InputError(f"Nobody has prepared the sign-off of version {run.version} yet.")
    if signed.prepared.created_by == user:
        raise rules.NotAllowedError(f"{user} prepared this sign-off, so another must approve it.")
    seen = pdf_sha256 or signed.prepared.pdf_sha256
    return _sign(session, model, run, "approved", opinion, comment, seen)


def _hold(
    session: Session, name: str, month: str, version: int | None
) -> tuple[Model, Run, SignOff]:
    model = models.hold(session, name)
    run, newest = runs.get(session, model, month, version), runs.get(session, model, month)
    if run.id != newest.id:
        raise InputError(f"{month} has been restated. Read and sign version {newest.version}.")
    return model, run, of(session, model, run)


def _sign(
    session: Session,
    model: Model,
    run: Run,
    step: Step,
    opinion: str,
    comment: str | None,
    seen: str | None,
) -> SignOff:
    rules.one_of(opinion, get_args(Opinion), "The opinion")
    clean = opinion == "keep" and run.status == "green"
    comment = (rules.optional if clean else rules.written)(comment, "A comment")
    stored = hashlib.sha256(reporting.report(session, model, run)).hexdigest()
    if seen and seen.lower() != stored:
        raise InputError(
            f"That PDF is not the stored report of {run.month}, version {run.version}."
        )
    history.append(
        session,
        signatures,
        f"{step.capitalize()} the sign-off of {run.month}, version {run.version}: {opinion}",
        model_id=model.id,
        run_id=run.id,
        step=step,
        opinion=opinion,
        comment=comment,
        pdf_sha256=stored,
    )
    return of(session, model, run)
