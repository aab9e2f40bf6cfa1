"""Erases old months of loan rows, for retention rules. Results and reports stay."""

from dataclasses import dataclass

from monitor import clock, months
from monitor.errors import InputError, MonitorError
from monitor.jobs.registry import required_reason
from monitor.jobs.schedule import due
from monitor.store import baselines, erasure, history, integrity, models, proposals, runs, tables
from monitor.store.database import Session
from monitor.store.ledger import NO_MONTH, SIDES, Contents, Ledger, Purged
from monitor.store.models import Model


@dataclass(frozen=True)
class Purge:
    months: list[str]
    loans: int
    outcomes: int
    spared: dict[str, str]  # month: why
    moved: int  # rows of these months that stay, since a month that stays has the same loan


def purge(session: Session, name: str, before: str, reason: str | None, *, act: bool) -> Purge:
    """Months earlier than `before`. Without `act`, only say what would go."""
    model = models.hold(session, name)
    if before > months.of(clock.today(model.spec, session.now)):
        raise InputError(f"--before {before} is in the future.")
    reason = required_reason(reason, "A purge") if act else None
    ledger = Ledger.read(session, model)
    live = {load.number for load in ledger.deliveries}
    held = {unit: part.rows for unit, part in ledger.units("loans").items() if unit[0] in live}
    old = sorted({month for _load, month in held if NO_MONTH < month < before})
    needed = _needed(session, model, ledger)
    chosen = [month for month in old if month not in needed]
    planned = Purged(months=[], units=[])
    if chosen:
        _refuse_if_altered(session, model, ledger)
        planned = erasure.plan(session, model, ledger, chosen)
    loans, outcomes = (sum(u.erased for u in planned.units if u.side == side) for side in SIDES)
    if act and planned.units:
        erasure.erase(session, model, ledger, chosen)
        history.append(
            session,
            tables.loads,
            f"Purged {loans:,} rows of loans and {outcomes:,} of outcomes, of "
            f"{months.span(chosen)}: {reason}",
            model_id=model.id,
            number=ledger.last + 1,
            kind="purge",
            contents=Contents(purged=planned).model_dump(mode="json"),
            repeats={},
            reason=reason,
        )
    moved = sum(rows for (_load, month), rows in held.items() if month in chosen) - loans
    spared = {month: needed[month] for month in old if month in needed}
    return Purge(chosen if planned.units else [], loans, outcomes, spared, moved)


def _needed(session: Session, model: Model, ledger: Ledger) -> dict[str, str]:
    """The months that must stay, and why."""
    spec, this_month = model.spec, months.of(clock.today(model.spec, session.now))
    done = {run.month for run in runs.every(session, model) if not due.is_partial(spec, run)}
    first, last = min(ledger.months, default=this_month), model.last_month or this_month
    to_run = [month for month in months.between(first, last) if month not in done]
    needed: dict[str, str] = {}
    for month in to_run:
        needed |= dict.fromkeys(spec.months_used(month), "a run that is still to come needs it")
    needed |= dict.fromkeys(to_run, "it has not been run")
    if spec.outcome:
        still_open = months.between(
            months.shift(this_month, -spec.outcome.window_months), this_month
        )
        needed |= dict.fromkeys(still_open, "its outcome window is open")
    frozen = [b.facts.months for b in baselines.versions(session, model) if b.file_load is None]
    waiting = proposals.waiting(session, model, "baseline")
    if waiting and waiting.content["file_load"] is None:
        frozen.append(waiting.content["facts"]["months"])
    return needed | {month: "a baseline is made of it" for each in frozen for month in each}


def _refuse_if_altered(session: Session, model: Model, ledger: Ledger) -> None:
    """A purge takes new digests of what is left, and must not put its seal on tampering."""
    for side in SIDES:
        for fault in integrity.row_faults(session, model, ledger, side):
            raise MonitorError(f"{fault.message} Nothing was purged. See: monitor verify")
