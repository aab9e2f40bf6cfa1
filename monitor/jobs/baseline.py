"""Freezes a baseline, opens it again for a run, and completes it once its outcomes are in."""

from dataclasses import replace
from datetime import date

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
from monitor.store import baselines, history, models, row_tables, tables
from monitor.store.baselines import StoredBaseline
from monitor.store.database import Session
from monitor.store.ledger import Ledger
from monitor.store.models import Model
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
) -> StoredBaseline:
    model = models.hold(session, name)
    spec, draft = model.spec, _draft(session, model, sample, reason)
    today = clock.today(spec, session.now)
    delivery = intake.read_loans(spec, source, as_of=as_of, today=today, baseline=True)
    loans, sightings = Spool(), Sightings(spec)

    def keep(chunk: intake.Chunk) -> None:
        if chunk.loans is not None:
            loans.add(chunk.loans)
        if chunk.outcomes is not None:
            sightings.add(chunk.outcomes)

    number = loading.store(session, model, "baseline", delivery, progress, keep).number
    keys = frozenset(field.key for field in delivery.fields)
    launch = Launch(spec, LocalLoans(spec, Spool(map(sightings.label, loans)), keys), sample)
    launch.refuse_if_unfit(delivery.name)
    assert number is not None  # an empty file has been refused
    row_tables.refresh_view(session, model)
    return _append(session, model, replace(draft, file_load=number, loans_through=number), launch)


def set_from_months(
    session: Session,
    name: str,
    first: str,
    last: str,
    *,
    sample: SampleKind = "unknown",
    reason: str | None = None,
) -> StoredBaseline:
    """The months are frozen as they stand: a later correction does not reach the baseline."""
    if first > last:
        raise InputError(f"--from {first} is after --to {last}.")
    model = models.hold(session, name)
    draft, through = _draft(session, model, sample, reason), Ledger.read(session, model).last
    facts = draft.facts.model_copy(update={"months": months.between(first, last)})
    draft = replace(draft, facts=facts, loans_through=through, outcomes_through=through)
    launch = Launch(model.spec, _loans(session, model, draft), sample)
    launch.refuse_if_unfit(f"{name}, {first} to {last}")
    return _append(session, model, draft, launch)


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
    if launch.outcomes not in UNFINISHED or not any(load.contents.outcomes.months for load in later):
        return baseline
    draft = replace(
        baseline, version=baseline.version + 1, outcomes_through=ledger.last, reason=COMPLETED
    )
    filled = Launch(model.spec, _loans(session, model, draft), launch.sample, launch.freeze())
    if filled.outcomes != "complete":
        return baseline
    filled.refuse_if_unfit(f"The baseline of {model.name}")
    return _append(session, model, draft, filled)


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


def _append(
    session: Session, model: Model, draft: StoredBaseline, launch: Launch
) -> StoredBaseline:
    history.append(
        session,
        tables.baselines,
        f"Set version {draft.version} of the baseline"
        + (f": {draft.reason}" if draft.reason else ""),
        model_id=model.id,
        version=draft.version,
        model_version=model.version,
        file_load=draft.file_load,
        loans_through=draft.loans_through,
        outcomes_through=draft.outcomes_through,
        facts=launch.facts.model_dump(mode="json"),
        profiles={key: frozen.model_dump(mode="json") for key, frozen in launch.freeze().items()},
        reason=draft.reason,
    )
    return baselines.versions(session, model)[-1]
