"""Gathers one month's stored results across all models, for the committee's PDF."""

import hashlib
from datetime import date

from monitor import months
from monitor.errors import InputError
from monitor.jobs import reporting
from monitor.jobs.governance import disclosure, sign_off
from monitor.jobs.schedule import due, status
from monitor.language import speaking
from monitor.report import summary, wording
from monitor.result.committee import Committee, Entry, OpenBreach, Reported
from monitor.result.governance import Governance
from monitor.store import history, models, run_facts, runs
from monitor.store.database import Database, Session
from monitor.store.models import Model
from monitor.store.runs import Run
from monitor.version import VERSION

_TREND_MONTHS = 12


def gather(database: Database, month: str | None, language: str | None) -> Committee:
    """By default the latest finished month that was run, in the language that the models share."""
    with database.session() as session:
        every = models.every(session)
        month = month or _latest_month(session)
    spoken = {model.spec.language for model in every}
    language = language or (spoken.pop() if len(spoken) == 1 else "en")
    entries = []
    for model in every:
        # A transaction each, since storing a report keeps other writers waiting.
        with database.session() as session, speaking(language):
            entries.append(_entry(session, model, month))
    if not any(entry.reported or entry.due_day for entry in entries):
        raise InputError(f"No model was due or run for {month}. Choose another --month.")
    with database.session() as session:
        number, head = history.head(session)
        return Committee(
            month=month,
            language=language,
            created_at=session.now,
            code_version=VERSION,
            chain_head=f"{number}:{head}",
            entries=entries,
        )


def _latest_month(session: Session) -> str:
    """One model's look at the month in progress must not push the others off the page."""
    latest = [run.month for run in runs.latest(session).values()]
    if not latest:
        raise InputError("No model has a result. Make one with: monitor run NAME")
    return min(max(latest), months.shift(months.of(session.now.date()), -1))


def _entry(session: Session, model: Model, month: str) -> Entry:
    verdicts, versions = run_facts.verdicts(session, model), runs.every(session, model, month)
    year = months.between(months.shift(month, 1 - _TREND_MONTHS), month)
    return Entry(
        model=model.name,
        title=model.spec.title or model.name,
        owner=model.spec.owner,
        tier=None if model.spec.tier is None else str(model.spec.tier),
        due_day=_due_day(session, model, month),
        trend={each: verdicts[each].status if each in verdicts else None for each in year},
        reported=_reported(session, model, versions[-1]) if versions else None,
        findings=disclosure.open_findings(session, model),
    )


def _due_day(session: Session, model: Model, month: str) -> date | None:
    owed = {each.month: each.due_day for each in status.standing(session, model).months}
    if owed or model.last_month:
        return owed.get(month)
    # A live model that has never had a loan owes no month, yet nobody is watching it.
    day = due.due_day(model.spec, month)
    added = models.get(session, model.name, 1).created_at.date()
    return day if added <= day and month <= due.last_due(model.spec, session.now) else None


def _reported(session: Session, model: Model, run: Run) -> Reported:
    evaluation, signed = runs.evaluation(session, run), sign_off.of(session, model, run)
    decided = Governance(accepted=disclosure.accepted(session, model, evaluation))
    signature = signed.approved or signed.prepared
    return Reported(
        point=evaluation.point,
        verdict=wording.verdict(evaluation),
        breaches=[
            OpenBreach(
                breach=breach,
                check=check,
                acceptance=decided.acceptance(breach.name, breach.subject),
            )
            for breach, check in summary.breaches(evaluation, "new", "continuing")
        ],
        partial=due.is_partial(model.spec, run),
        sign_off=signed.state,
        opinion=signature.opinion if signature else None,
        report_sha256=hashlib.sha256(reporting.report(session, model, run)).hexdigest(),
    )
