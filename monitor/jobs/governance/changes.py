"""Changes of model file and baseline: those in force, and deciding on those that wait.

`registry.update` and `baseline.set_from_*` make the proposals. Anyone with a shell can do that
under any account name, so a proposal counts only once a user sponsors it. Another then approves.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from monitor.errors import InputError
from monitor.jobs import baseline, registry
from monitor.jobs.governance import rules
from monitor.result.governance import Change, ChangeKind
from monitor.roles import Role
from monitor.spec import Spec
from monitor.store import baselines, models, proposals
from monitor.store.baselines import StoredBaseline
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.proposals import Proposal, every, get, pending

__all__ = ["Proposal", "every", "pending"]


def made(session: Session, model: Model) -> list[Change]:
    """Every change that took effect, oldest first."""
    approved = {
        (proposal.kind, proposal.decision.version): proposal
        for proposal in every(session, model)
        if proposal.decision and proposal.decision.version
    }

    def change(kind: ChangeKind, new: Model | StoredBaseline, **more: Any) -> Change:
        proposal = approved.get((kind, new.version))
        return Change(
            kind=kind,
            version=new.version,
            reason=new.reason or "",
            made_at=new.created_at,
            proposed_by=(proposal and proposal.sponsor) or new.created_by,
            approved_by=new.created_by if proposal else None,
            **more,
        )

    found = [
        change("model_file", new, settings=settings(old.spec, new.spec))
        for old, new in pairwise(models.versions(session, model.name))
    ] + [
        change("baseline", new, automatic=baseline.completes(new, old))
        for old, new in pairwise(baselines.versions(session, model))
    ]
    return sorted(found, key=lambda each: each.made_at)


def settings(old: Spec, new: Spec) -> list[str]:
    """A line for each setting that differs. Where data comes from or mail goes is only named."""
    before, after = (dict(_flat(spec.model_dump(mode="json"))) for spec in (old, new))
    return [
        key
        if key.startswith(("source.", "notify."))
        else f"{key}: {before.get(key, '–')} → {after.get(key, '–')}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def _flat(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None and value != []:
            yield (
                prefix + key,
                ", ".join(map(str, value)) if isinstance(value, list) else str(value),
            )


def proposed_spec(proposal: Proposal) -> Spec:
    text, folder = proposal.content["text"], Path(proposal.content["folder"])
    return Spec.parse(text, folder, f"proposal {proposal.id}")


def describe(session: Session, proposal: Proposal) -> list[str]:
    """What approval would change, in a few lines."""
    if proposal.kind == "model_file":
        before = models.get(session, proposal.model, proposal.replaces)
        return settings(before.spec, proposed_spec(proposal)) or ["No setting changes."]
    facts, load = proposal.content["facts"], proposal.content["file_load"]
    source = f"the file in load {load}" if load else "stored months"
    dated = f", {facts['months'][0]} to {facts['months'][-1]}" if facts["months"] else ""
    return [
        f"{facts['loans']:,.0f} loans from {source}{dated}",
        f"Sample: {facts['sample']}; outcomes: {facts['outcomes']}",
    ]


def require_proposer(session: Session) -> str:
    return rules.require(session, Role.analyst, "propose a change")


def sponsor(session: Session, number: int) -> Proposal:
    """Put the actor's name to a proposal."""
    user = require_proposer(session)
    _model, proposal = _hold(session, number)
    if proposal.sponsor not in (None, user):
        raise InputError(f"{proposal.sponsor} already sponsors proposal {number}.")
    return proposal if proposal.sponsor else proposals.record(session, proposal, "sponsored")


def approve(session: Session, number: int, comment: str | None = None) -> Proposal:
    user = rules.require(session, Role.approver, "approve a change")
    model, proposal = _hold(session, number)
    if user in (proposal.sponsor, proposal.created_by.lower()):
        raise rules.NotAllowedError(f"{user} proposed this change, so another must approve it.")
    if proposal.sponsor is None:
        raise rules.NotAllowedError(
            f"Proposal {number} came from the account {proposal.created_by}, which could be "
            "anyone. Another user must sponsor it first: "
            f"monitor change sponsor {number} --user NAME"
        )
    comment = rules.optional(comment, "The comment") or None
    if proposal.kind == "model_file":
        spec = proposed_spec(proposal)
        version = registry.add_version(session, model.id, spec, model, proposal.reason).version
    else:
        version = baseline.add_version(session, model, proposal.content, proposal.reason).version
    return proposals.record(session, proposal, "approved", comment, version)


def reject(session: Session, number: int, comment: str | None) -> Proposal:
    rules.require(session, Role.approver, "reject a change")
    _model, proposal = _hold(session, number)
    return proposals.record(session, proposal, "rejected", rules.written(comment, "A comment"))


def withdraw(session: Session, number: int, comment: str | None = None) -> Proposal:
    user = rules.require(session, Role.analyst, "withdraw a change")
    _model, proposal = _hold(session, number)
    if proposal.sponsor not in (None, user):
        raise rules.NotAllowedError(f"Only {proposal.sponsor} may withdraw proposal {number}.")
    comment = rules.optional(comment, "The comment") or None
    return proposals.record(session, proposal, "withdrawn", comment)


def _hold(session: Session, number: int) -> tuple[Model, Proposal]:
    model = models.hold(session, get(session, number).model)
    proposal = get(session, number)
    if proposal.decision:
        raise InputError(f"Proposal {number} has already been {proposal.state}.")
    return model, proposal
