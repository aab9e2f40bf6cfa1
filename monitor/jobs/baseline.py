"""Freezes a baseline, opens it again for a run, and completes it once its outcomes are in."""

from dataclasses import replace
from datetime import date
from typing import Any

from pydantic import TypeAdapter

from monitor import clock, intake, months
from monitor.analysis.launch import Launch
from monitor.analysis.loans import LocalLoans
from monitor.analysis.outcomes import Sightings
from monitor.analysis.profile import Profile
from monitor.errors import InputError
from monitor.jobs import loading, stored_loans
from monitor.jobs.registry import required_reason
from monitor.result.record import BaselineFacts, SampleKind
from monitor.spool import Spool
from monitor.store import baselines, history, models, proposals, row_tables, tables, users
from monitor.store.baselines import StoredBaseline
from monitor.store.database import Session
from monitor.store.ledger import Ledger
from monitor.store.models import Model
from monitor.store.proposals import Proposal
from monitor.store.reader import Reader

UNFINISHED = ("open", "incomplete")
COMPLETED = "Its outcomes are now complete"


def set_from_file(
    session: Session,
    name: str,
    source: intake.Source,
    *,
    sample: SampleKind = "unknown",
    as_of: date | None = None,
    reason: str | None = None,
    progress: loading.Progress | None = None,
) -> StoredBaseline | Proposal:
    model = models.hold(session, name)
    spec, draft = model.spec, _draft(session, model, sample, reason)
    today = clock.today(spec, session.now)
    delivery = intake.read_loans(spec, source, as_of=as_of, today=today, baseline=True)
    loans, sightings = Spool(), Sightings(spec)

    def keep(chunk: intake.Chunk) -> intake.Chunk:
        if chunk.loans is not None:
            loans.add(chunk.loans)
        if chunk.outcomes is not None:
            sightings.add(chunk.outcomes)
        return chunk

    number = loading.store(session, model, "baseline", delivery, progress, keep).number
    keys = frozenset(field.key for field in delivery.fields)
    launch = Launch(spec, LocalLoans(spec, Spool(map(sightings.label, loans)), keys), sample)
    launch.refuse_if_unfit(delivery.name)
    assert number is not None  # an empty file has been refused
    row_tables.refresh_view(session, model)
    return _set_or_propose(
        session, model, replace(draft, file_load=number, loans_through=number), launch
    )


def set_from_months(
    session: Session,
    name: str,
    first: str,
    last: str,
    *,
    sample: SampleKind = "unknown",
    reason: str | None = None,
) -> StoredBaseline | Proposal:
    """The months are frozen as they stand: a later correction does not reach the baseline."""
    if first > last:
        raise InputError(f"--from {first} is after --to {last}.")
    model = models.hold(session, name)
    ledger = Ledger.read(session, model)
    if gone := sorted(month for month in ledger.purged if first <= month <= last):
        raise InputError(f"The rows of {months.span(gone)} were purged. Choose later months.")
    draft, through = _draft(session, model, sample, reason), ledger.last
    facts = draft.facts.model_copy(update={"months": months.between(first, last)})
    draft = replace(draft, facts=facts, loans_through=through, outcomes_through=through)
    launch = Launch(model.spec, _loans(session, model, draft), sample)
    launch.refuse_if_unfit(f"{name}, {first} to {last}")
    return _set_or_propose(session, model, draft, launch)


def current(session: Session, model: Model) -> StoredBaseline:
    found = baselines.versions(session, model)
    if not found:
        raise InputError(
            f"{model.name} has no baseline. Set one with: monitor baseline set {model.name} FILE"
        )
    return found[-1]


def open_launch(session: Session, model: Model, baseline: StoredBaseline) -> Launch:
    frozen = baselines.profiles(session, model, baseline.version)
    profiles = TypeAdapter(dict[str, Profile]).validate_python(frozen)
    return Launch(model.spec, _loans(session, model, baseline), baseline.facts.sample, profiles)


def completed(
    session: Session, model: Model, baseline: StoredBaseline, launch: Launch
) -> StoredBaseline:
    """A new version of an open baseline, if the outcomes loaded since then complete it."""
    ledger = Ledger.read(session, model)
    later = [load for load in ledger.standing if load.number > baseline.outcomes_through]
    if launch.outcomes not in UNFINISHED or not any(
        load.contents.outcomes.months for load in later
    ):
        return baseline
    draft = replace(baseline, outcomes_through=ledger.last)
    filled = Launch(model.spec, _loans(session, model, draft), launch.sample, launch.freeze())
    if filled.outcomes != "complete":
        return baseline
    filled.refuse_if_unfit(f"The baseline of {model.name}")
    return add_version(session, model, _content(model, draft, filled), COMPLETED)


def completes(later: StoredBaseline, earlier: StoredBaseline) -> bool:
    """Whether it is the same loans, with the outcomes that have come in since."""
    return (later.file_load, later.loans_through) == (
        earlier.file_load,
        earlier.loans_through,
    ) and later.outcomes_through > later.loans_through


def _draft(
    session: Session, model: Model, sample: SampleKind, reason: str | None
) -> StoredBaseline:
    version = len(baselines.versions(session, model)) + 1
    return StoredBaseline(
        version=version,
        model_version=model.version,
        file_load=None,
        loans_through=0,
        outcomes_through=0,
        facts=BaselineFacts(loans=0, months=[], sample=sample, outcomes="none"),
        reason=reason if version == 1 else required_reason(reason, "A new baseline"),
        created_at=session.now,
        created_by=session.actor,
    )


def _loans(session: Session, model: Model, baseline: StoredBaseline) -> LocalLoans:
    ledger = Ledger.read(session, model, baseline.loans_through)
    loans, keys = Reader(session, model, ledger), stored_loans.columns_to_read(model)
    outcomes = Reader(session, model, Ledger.read(session, model, baseline.outcomes_through))
    if baseline.file_load is None:
        batches = loans.loans(baseline.facts.months, keys)
        observations = outcomes.outcomes(baseline.facts.months)
    else:
        batches = loans.baseline_loans(baseline.file_load, keys)
        observations = outcomes.baseline_outcomes(baseline.file_load)
    return stored_loans.prepare(model, ledger, batches, Sightings(model.spec, observations)).loans


def _content(model: Model, draft: StoredBaseline, launch: Launch) -> dict[str, Any]:
    return {
        "model_version": model.version,
        "file_load": draft.file_load,
        "loans_through": draft.loans_through,
        "outcomes_through": draft.outcomes_through,
        "facts": launch.facts.model_dump(mode="json"),
        "profiles": {key: each.model_dump(mode="json") for key, each in launch.freeze().items()},
    }


def _set_or_propose(
    session: Session, model: Model, draft: StoredBaseline, launch: Launch
) -> StoredBaseline | Proposal:
    content = _content(model, draft, launch)
    if draft.version > 1 and users.has_approver(session):
        reason = draft.reason or ""
        return proposals.add(session, model, "baseline", reason, draft.version - 1, content)
    proposals.supersede(session, model, "baseline")
    return add_version(session, model, content, draft.reason)


def add_version(
    session: Session, model: Model, content: dict[str, Any], reason: str | None
) -> StoredBaseline:
    """Put a baseline in force. The caller has seen to any approval that it needs."""
    version = len(baselines.versions(session, model)) + 1
    history.append(
        session,
        tables.baselines,
        f"Set version {version} of the baseline" + (f": {reason}" if reason else ""),
        model_id=model.id,
        version=version,
        reason=reason,
        **content,
    )
    return baselines.versions(session, model)[-1]
